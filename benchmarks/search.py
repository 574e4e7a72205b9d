"""The search, beside the paper's heap search. Run it on one core: taskset -c 0 python -m benchmarks.search DATA"""

import json
import random
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median, stdev
from tempfile import TemporaryDirectory
from typing import Any

import vlp_asp
from benchmarks.common import command, header, python, row, run_parts, write_manifest
from benchmarks.written_tasks import coco_scenes, fresh_tasks, heads, task_of
from tests.reference import Reference
from vlp_asp import Row, Scene, Task
from vlp_asp.experiments.heap_search import heap_search
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.sexpression import parse_program


def suite(data: Path, large: bool, step: int = 1) -> Iterator[tuple[Path, str, Task, dict[str, Any]]]:
    listed = map(json.loads, (data / "scenes/expected.jsonl").read_text().splitlines())
    for expected in [one for one in listed if ("/100-" in one["task"]) == large][::step]:
        path = data / "scenes" / expected["task"]
        yield path, path.parent.name, vlp_asp.load_task(path), expected


def solved(path: Path, grammar: str, task: Task, *options: object) -> Any:
    """The command's result in a fresh process, checked against the reference meaning."""
    with TemporaryDirectory() as out:
        result = command("solve", path, "--grammar", grammar, "--json", "--out", out, *options).json
    reference = Reference(load_grammar(grammar), task.support)
    program = parse_program(result["program"], reference.grammar)
    assert result["errors"] == sum(map(bool.__ne__, reference.answers(program), task.labels))
    assert abs(result["log_prob"] - reference.log_prob(program)) < 1e-6
    return result


def as_good(errors: int, log_prob: float, other_errors: int, other_log_prob: float) -> bool:
    return (errors, -log_prob) <= (other_errors, 0.02 - other_log_prob)


def query_accuracy(task: Task, grammar: str, program: object) -> float:
    query = vlp_asp.check(task, str(program), grammar=grammar).query
    assert query is not None
    return 100 * query.balanced_accuracy


def compare(data: Path, large: bool, step: int) -> None:
    header("task", "heap errors", "log p", "s", "errors", "log p", "proven", "s", "proven under mdl", "s")
    sums: Counter[str] = Counter()
    for path, grammar, task, expected in suite(data, large, step):
        heap, recorded, best = heap_search(task, load_grammar(grammar)), expected["heap_search"], expected["best"]
        ours, mdl = solved(path, grammar, task), vlp_asp.solve(task, grammar=grammar, objective="mdl", analyse=False)
        proven = "yes" if ours["optimal"] else f"up to {ours['proof']['up_to_tests']} tests"
        theirs, own, seconds = (
            (heap.errors, heap.log_prob),
            (ours["errors"], ours["log_prob"]),
            ours["seconds"]["search"],
        )
        row(task.name, *theirs, heap.seconds, *own, proven, seconds, mdl.optimal, mdl.seconds["search"])
        figures = {
            "tasks": 1,
            "heap: seconds": min(10, heap.seconds),
            "heap: programs": heap.tried,
            "heap: errors": heap.errors,
            "heap: as good as the recorded one": as_good(*theirs, recorded["errors"], recorded["log_prob"]),
            "heap: as good as the best known": as_good(*theirs, best["errors"], best["log_prob"]),
            "heap: query accuracy, summed": query_accuracy(task, grammar, heap.program),
            "ours: seconds": seconds,
            "ours: errors": ours["errors"],
            "ours: proven": ours["optimal"],
            "ours: as good as the best known": as_good(*own, best["errors"], best["log_prob"]),
            "ours: query accuracy, summed": 100 * ours["query"]["balanced_accuracy"],
            "mdl: proven": mdl.optimal,
            "mdl: query accuracy, summed": query_accuracy(task, grammar, mdl.program),
        }
        sums.update(figures)
    print()
    header("in all", "value")
    for name, value in sums.items():
        row(name, value)
    row("heap: programs a second", round(sums["heap: programs"] / sums["heap: seconds"]))
    row("speed-up", sums["heap: seconds"] / sums["ours: seconds"])


def small(arguments: Namespace) -> None:
    """The 37 written tasks of 12 or 20 images. Without --full, every third."""
    compare(arguments.data, large=False, step=1 if arguments.full else 3)


def large(arguments: Namespace) -> None:
    """The 23 written tasks of 100 images. Without --full, every eighth."""
    compare(arguments.data, large=True, step=1 if arguments.full else 8)


def fresh(arguments: Namespace) -> None:
    """Fresh tasks of 20 images: how many are proven within 1 s."""
    scenes = coco_scenes(arguments.data)
    header("noise", "tasks", "accuracy: proven", "median s", "mdl: proven", "median s")
    for noise in (0, 0.1, 0.2):
        tasks, cells = list(fresh_tasks(scenes, 260 if arguments.full else 65, noise, seed=7)), []
        for objective in ("accuracy", "mdl"):
            runs = [vlp_asp.solve(t, grammar=g, objective=objective, time_limit=1, analyse=False) for g, t in tasks]
            cells += [sum(run.optimal for run in runs), median(run.seconds["search"] for run in runs)]
        row(noise, len(tasks), *cells)


def noisy(arguments: Namespace) -> None:
    """Query accuracy on fresh noisy tasks of 20 images."""
    scores: dict[str, list[float]] = {"heap search": [], "accuracy": [], "mdl": []}
    for grammar, task in fresh_tasks(coco_scenes(arguments.data), 208 if arguments.full else 13, 0.1, seed=8):
        scores["heap search"].append(query_accuracy(task, grammar, heap_search(task, load_grammar(grammar)).program))
        for objective in ("accuracy", "mdl"):
            rule = vlp_asp.solve(task, grammar=grammar, objective=objective, analyse=False).program
            scores[objective].append(query_accuracy(task, grammar, rule))
    header("search", "tasks", "balanced accuracy", "less heap search's", "95% interval of that, +-")
    for name, values in scores.items():
        gains = [ours - theirs for ours, theirs in zip(values, scores["heap search"], strict=True)]
        row(name, len(values), fmean(values), fmean(gains), 1.96 * stdev(gains) / len(gains) ** 0.5)


def scale(arguments: Namespace) -> None:
    """Planted rules of four tests over all 80 COCO objects, and the widest grammar with 30 symbols of each type."""
    rng, scenes = random.Random(0), [Scene(scene.objects) for scene in coco_scenes(arguments.data)]
    rng.shuffle(scenes)
    planted = {
        "(dog or cat) and not (person or bed)": lambda s: bool(s & {"dog", "cat"}) and not s & {"person", "bed"},
        "(car xor truck) or (cup and fork)": lambda s: ("car" in s) != ("truck" in s) or {"cup", "fork"} <= s,
        "(chair or bench) and (bottle or book)": lambda s: bool(s & {"chair", "bench"} and s & {"bottle", "book"}),
    }
    header("task", "grammar", "images", "errors", "tests", "proven", "search s", "command s", "MB")

    def report(name: str, grammar: str, task: Task, *options: object) -> None:
        with TemporaryDirectory() as folder:
            path = write_manifest(Path(folder, "task.jsonl"), task.support)
            run = command("solve", path, "--grammar", grammar, "--json", "--out", Path(folder, "run"), *options)
        result, tests = run.json, run.json["program"].count("IMG")
        figures = result["errors"], tests, result["optimal"], result["seconds"]["search"], run.seconds
        row(name, grammar, len(task.support), *figures, round(run.megabytes))

    for name, concept in planted.items():
        sides = [[scene for scene in scenes if concept(heads(scene)) == label] for label in (True, False)]
        for size, grammar in ((1000, "cocologic"), (10_000, "default")):
            positives = min(size // 2, len(sides[0]))
            task = task_of(name, sides[0][:positives], sides[1][: size - positives], 2 * size)
            report(name, grammar, task)
    for limit in (0.5, 2):
        report(f"the last, with --time-limit {limit}", "default", task, "--time-limit", limit)

    def rows(head: str, tag: str, most: int) -> tuple[Row, ...]:
        tags = [f"{tag}{number}" for number in range(30)]
        return tuple(Row(f"{head}{rng.randrange(30)}", tuple(rng.sample(tags, 2))) for _ in range(rng.randint(4, most)))

    for size in (20, 100):
        drawn = [Scene(rows("o", "p", 14), rows("a", "o", 8)) for _ in range(5000)]
        labels = [
            bool(heads(scene) & {"o1", "o2"}) and "a1" not in {row.head for row in scene.actions} for scene in drawn
        ]
        sides = [[scene for scene, own in zip(drawn, labels, strict=True) if own == label] for label in (True, False)]
        report("(o1 or o2) and not a1", "bongard-rwr", replace(task_of("wide", *sides, size), query=()))


def startup(arguments: Namespace) -> None:
    """The whole command on the small tasks, less its search, beside importing its four main libraries."""
    times: dict[str, list[float]] = {"imports": [], "solve": [], "solve --json": [], "solve --no-analysis": []}
    for path, grammar, _, _ in suite(arguments.data, large=False):
        times["imports"].append(python("-c", "import clingo, numpy, lark, typer").seconds)
        for name in list(times)[1:]:
            with TemporaryDirectory() as out:
                run = command(*name.split(), path, "--grammar", grammar, "--out", out)
            search = run.json["seconds"]["search"] if "json" in name else float(run.output.split(" search ")[-1][:4])
            times[name].append(run.seconds - search)
    header("command", "median s", "times the imports", "slowest s")
    for name, values in times.items():
        row(name, median(values), median(values) / median(times["imports"]), max(values))


if __name__ == "__main__":
    run_parts(__doc__, (small, large, fresh, noisy, scale, startup))
