"""Every command and API entry, on a small and a large task of random scenes: `python -m benchmarks.commands [SEED]`.

Each figure is the least of three runs, or one run if it takes over 3 s. A command's time includes its start-up.
`teach` and its page's actions are timed in benchmarks/teach.py, and images in benchmarks/predict.py.
"""

import json
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import vlp_asp
from benchmarks.common import command, header, python, row, write_manifest
from benchmarks.spatial import random_scene
from vlp_asp.scenes import Scene
from vlp_asp.tasks import Example

SIZES = (20, 5_000)
RULE = "(exists_object_with_property (get_objects IMG) cone red)"


def has_red_cone(scene: Scene) -> bool:
    return any(one.head == "cone" and "red" in one for one in scene.objects)


def entries(size: int, seed: int) -> Iterator[tuple[str, Callable[[], object]]]:
    rng, fresh = random.Random(f"{seed} {size}"), map(str, count())
    drawn = (Example(f"{number}.png", scene=random_scene(rng)) for number in range(size))
    examples = [replace(one, label=has_red_cone(one.scene) and len(one.scene.objects) > 4) for one in drawn]
    path, labels = write_manifest(Path("task.jsonl"), examples), [one.label for one in examples]
    classes = {name: [one for one in examples if one.label == label] for name, label in (("a", True), ("b", False))}
    for side, number in ((side, number) for side in ("left", "right") for number in range(7)):
        for problem in range(size // 14):
            Path(f"rwr/{problem}/{side}").mkdir(parents=True, exist_ok=True)
            Path(f"rwr/{problem}/{side}/{number}.png").touch()

    def bench(run: Callable[[], object]) -> None:
        os.environ["VLP_ASP_CACHE"] = f"cache-{next(fresh)}"
        run()

    yield "For comparison: Python with clingo, NumPy and Lark", lambda: python("-c", "import clingo, numpy, lark")
    yield "For comparison: parsing the JSON", lambda: list(map(json.loads, path.read_text().splitlines()))
    for grammar in ("default", "spatial"):
        options = "--grammar", grammar, "--out", grammar
        yield f"`solve --grammar {grammar}`", lambda options=options: command("solve", path, *options)
        yield f"`predict`, {grammar}", lambda grammar=grammar: command("predict", grammar, path, "--json")
    yield "`check`", lambda: command("check", path, RULE)
    yield "`check --out`", lambda: command("check", path, RULE, "--out", "checked")
    if size == SIZES[0]:
        yield "`solve RUN`", lambda: command("solve", "default", "--out", "edited")
    yield "`import bongard-rwr`", lambda: command("import", "bongard-rwr", "rwr", f"tasks-{next(fresh)}")
    parts = "--methods", "ours", "--parts", "accuracy", "--seeds", 1
    yield "`bench`, one cell", lambda: bench(lambda: command("bench", path, *parts))
    task, rule = vlp_asp.load_task(path), vlp_asp.Rule.load("default")
    yield "`load_task`", lambda: vlp_asp.load_task(path)
    yield "`make_task`", lambda: vlp_asp.make_task(*classes.values())
    yield "`import_dataset`", lambda: vlp_asp.import_dataset("bongard-rwr", "rwr", f"tasks-{next(fresh)}")
    yield "`solve()`", lambda: vlp_asp.solve(task)
    yield "`check()`", lambda: vlp_asp.check(task, RULE)
    yield "`solve_classes()`, two classes", lambda: vlp_asp.solve_classes(classes)
    yield "`RuleClassifier.fit`", lambda: vlp_asp.RuleClassifier().fit(examples, labels)
    yield "`Rule.load`", lambda: vlp_asp.Rule.load("default")
    yield "`Rule.parse`", lambda: vlp_asp.Rule.parse(RULE)
    yield "`Rule.predict`", lambda: rule.predict(examples)
    yield "`Rule.explain`, one scene", lambda: rule.explain(examples[0])
    yield "`predict_collection()`", lambda: list(vlp_asp.predict_collection(rule, [path], output=f"{next(fresh)}.csv"))


def seconds(run: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 and sum(times) < 3:
        start = perf_counter()
        run()
        times.append(perf_counter() - start)
    return min(times)


def main(seed: int = 0) -> None:
    columns = []
    for size in SIZES:
        with TemporaryDirectory() as folder, chdir(folder):
            columns.append({name: seconds(run) for name, run in entries(size, seed)})
    header("Seconds", *(f"{size:,} images" for size in SIZES))
    for name in columns[0]:
        row(name, *(column.get(name, "") for column in columns))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
