"""How far the verdict can be trusted: python -m benchmarks.trust DATA [PART]... [--full] [--runs DIR] [--model]"""

import random
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import vlp_asp
from benchmarks.common import header, row, run_parts
from benchmarks.written_tasks import Concept, coco_scenes, fresh_tasks, heads, task_of
from vlp_asp import Example, Row, Rule, Scene, Task, load_task
from vlp_asp.rules.result import Confusion

POOL = 200
MOST_LABELS = 100
SEARCH_SECONDS = 0.3

GOOD = SURE = 0.9

SHAPES = (
    lambda a, b, c: a or b,
    lambda a, b, c: a and not b,
    lambda a, b, c: a and b,
    lambda a, b, c: a != b,
    lambda a, b, c: (a or b) and not c,
)


def planted(scenes: list[Scene], seed: int) -> Iterator[tuple[Concept, list[list[Scene]]]]:
    """Rules of two or three tests over common objects, each with its positive and its negative scenes."""
    rng, scenes = random.Random(seed), scenes[:30_000]
    common = [word for word, _ in Counter(word for scene in scenes for word in sorted(heads(scene))).most_common(12)]
    scenes = [Scene(tuple(row for row in scene.objects if row.head in common)) for scene in scenes]
    while True:
        words, shape = rng.sample(common, 3), rng.choice(SHAPES)

        def concept(seen: set[str], words: list[str] = words, shape=shape) -> bool:
            return bool(shape(*(word in seen for word in words)))

        rng.shuffle(scenes)
        sides = [[scene for scene in scenes if concept(heads(scene)) == label] for label in (True, False)]
        if min(map(len, sides)) > 2 * POOL:
            yield concept, sides


def drawn_scenes(seed: int) -> list[Scene]:
    """Objects that occur independently of each other, as in a drawn task."""
    rng = random.Random(seed)

    def rows() -> Iterator[Row]:
        for thing in range(10):
            for _ in range(rng.choice((0, 0, 0, 0, 1, 1, 2))):
                yield Row(f"thing{thing}", (f"colour{rng.randrange(4)}",))

    return [Scene(tuple(rows())) for _ in range(5000)]


def planted_tasks(scenes: list[Scene], count: int, seed: int) -> list[tuple[str, Task]]:
    sides = islice(planted(scenes, seed), count)
    return [("default", task_of("planted", positives[:20], negatives[:20], 40)) for _, (positives, negatives) in sides]


coco = cache(coco_scenes)


def drawn(arguments: Namespace) -> int:
    """How many tasks of each kind."""
    return 60 if arguments.full else 20


def photo_tasks(data: Path) -> dict[str, list[Task]]:
    paths = {"wild": filter(Path.is_dir, data.glob("wild/*")), "pile": data.glob("pile/*/*.jsonl")}
    return {name: [load_task(path) for path in sorted(own)] for name, own in paths.items()}


def solve_written(grammar: str, task: Task) -> vlp_asp.Solution:
    return vlp_asp.solve(task, grammar=grammar, time_limit=SEARCH_SECONDS)


def solve_photos(task: Task, arguments: Namespace) -> vlp_asp.Solution:
    return vlp_asp.solve(task, fast=not arguments.model)


def shuffled(task: Task, size: int, rng: random.Random) -> Task:
    examples = rng.sample(task.support, size)
    return Task(task.name, tuple(replace(one, label=place % 2 == 0) for place, one in enumerate(examples)), ())


def with_a_flip(task: Task, rng: random.Random) -> tuple[Task, str]:
    support, place = list(task.support), rng.randrange(len(task.support))
    support[place] = replace(support[place], label=not support[place].label)
    return replace(task, support=tuple(support)), support[place].name


def chance(arguments: Namespace) -> None:
    """Random labels. The baseline is the accuracy on the support images, which is all that a proof speaks of."""
    header("images", "facts", "tasks", "flagged", "mean expected", "mean on the support")
    rng = random.Random(1)
    written = list(fresh_tasks(coco(arguments.data), drawn(arguments), 0, seed=1))
    photos = [task for tasks in photo_tasks(arguments.data).values() for task in tasks]
    photos = list(islice(cycle(rng.sample(photos, len(photos))), drawn(arguments)))
    for size in (12, 20):
        solved = {
            "written": [solve_written(grammar, shuffled(task, size, rng)) for grammar, task in written],
            "pixels": [solve_photos(shuffled(task, size, rng), arguments) for task in photos],
        }
        for name, own in solved.items():
            flagged, expected = mean(one.may_be_chance for one in own), mean(one.expected.accuracy for one in own)
            row(size, name, len(own), float(flagged), expected, mean(one.support.balanced_accuracy for one in own))


class Outcome(NamedTuple):
    """What a rule promised, and how it did on its queries."""

    rule: Rule
    answers: Sequence[vlp_asp.Prediction]

    @property
    def accuracy(self) -> float:
        return Confusion.of(self.answers).balanced_accuracy


def finished(run: Path) -> Outcome:
    rule = Rule.load(run)
    return Outcome(rule, rule.apply(load_task(run / "scenes.jsonl").query))


def expected(arguments: Namespace) -> None:
    """The expected accuracy, its interval and the confidence, against the queries. Good rules get 90% on those."""
    if arguments.runs:
        runs = [file.parent for file in sorted(arguments.runs.rglob("scenes.jsonl"))]
        suites = {name: [finished(run) for run in runs if run.parent == name] for name in {run.parent for run in runs}}
        suites = {folder.name: outcomes for folder, outcomes in sorted(suites.items())}
    else:
        solved = {
            name: [solve_photos(task, arguments) for task in tasks]
            for name, tasks in photo_tasks(arguments.data).items()
        }
        suites = {name: [Outcome(one.rule, one.query_predictions) for one in own] for name, own in solved.items()}
    suites["all of these"] = [outcome for outcomes in suites.values() for outcome in outcomes]
    if not arguments.runs:
        files = sorted(arguments.data.glob("scenes/*/*.jsonl"))
        written = [solve_written(file.parent.name, load_task(file)) for file in files]
        suites["written scenes"] = [Outcome(one.rule, one.query_predictions) for one in written]
    header("tasks", "number", "expected", "on queries", "covered", "width", "sure", "sure and right", "good, flagged")
    for name, outcomes in suites.items():
        pairs = [(outcome.rule.calibration, outcome.accuracy) for outcome in outcomes]
        answers = [answer for outcome in outcomes for answer in outcome.answers]
        sure = [answer.prediction == answer.example.label for answer in answers if answer.confidence >= SURE]
        good = [promise.may_be_chance for promise, accuracy in pairs if round(accuracy, 6) >= GOOD]
        row(
            name,
            len(outcomes),
            mean(promise.accuracy for promise, _ in pairs),
            mean(accuracy for _, accuracy in pairs),
            sum(promise.low <= round(accuracy, 6) <= promise.high for promise, accuracy in pairs) / len(pairs),
            mean(promise.high - promise.low for promise, _ in pairs),
            len(sure) / len(answers),
            sum(sure) / max(1, len(sure)),
            f"{sum(good)} of {len(good)}",
        )


def flipped(arguments: Namespace) -> None:
    """Tasks with right labels, and again with one flipped. The written ones have 40 images, and the others 20."""
    header("tasks", "number", "a doubtful label before the flip", "the flipped one is first")
    count, scenes, rng = drawn(arguments), coco(arguments.data), random.Random(0)
    written = {
        "planted, independent objects": planted_tasks(drawn_scenes(3), count, 3),
        "planted, COCO scenes": planted_tasks(scenes, count, 3),
        "COCOLogic and CLEVR-Hans3": list(fresh_tasks(scenes, count, 0, seed=3, size=40)),
    }
    photos = {name: [(None, task) for task in tasks[:count]] for name, tasks in photo_tasks(arguments.data).items()}
    for name, tasks in (written | photos).items():
        clean = first = 0
        for grammar, task in tasks:
            wrong, image = with_a_flip(task, rng)
            before, after = (
                (solve_written(grammar, one) if grammar else solve_photos(one, arguments)).analysis.suspects
                for one in (replace(task, query=()), replace(wrong, query=()))
            )
            clean += bool(before)
            first += [suspect.image for suspect in after[:1]] == [image]
        row(name, len(tasks), clean, first)


def labels_needed(task: Task, pool: list[Example], suggested: bool, rng: random.Random) -> int:
    """Until the rule agrees with the true one on the whole pool. With no suggestion, the pick is random."""
    support, waiting = list(task.support), list(pool)
    for labels in range(MOST_LABELS):
        query = tuple(replace(example, label=None) for example in waiting)
        solution = vlp_asp.solve(Task("task", tuple(support), query), analyse=suggested, time_limit=1)
        if [answer.prediction for answer in solution.query_predictions] == [example.label for example in waiting]:
            return labels
        named = [example for example in waiting if example.name in solution.analysis.label_next[:1]]
        support.append(named[0] if named else rng.choice(waiting))
        waiting.remove(support[-1])
    return MOST_LABELS


def labelling(arguments: Namespace) -> None:
    """Ambiguous tasks of 4 + 4 images with 200 unlabelled: the labels that it takes to reach the true rule."""
    rng, needed = random.Random(0), {"suggested": [], "random": []}
    for _, (positives, negatives) in planted(coco(arguments.data), 5):
        task = task_of("task", positives[: 4 + POOL // 2], negatives[: 4 + POOL // 2], 8)
        pool = rng.sample(task.query, POOL)
        if first := labels_needed(task, pool, True, rng):
            needed["suggested"].append(first)
            needed["random"].append(labels_needed(task, pool, False, rng))
        if len(needed["random"]) == drawn(arguments) // 3:
            break
    header("picks", "tasks", "labels in all", "median")
    for name, counts in needed.items():
        row(name, len(counts), sum(counts), median(counts))


def seconds(arguments: Namespace) -> None:
    """What the whole analysis adds, on noisy written scenes."""
    header("images", "queries", "tasks", "median s", "slowest s")
    for size, count in ((20, 13), (100, 3), (1000, 1)):
        for queries in ("labelled", "unlabelled"):
            times = []
            for grammar, task in fresh_tasks(coco(arguments.data), count, 0.1, seed=4, size=size):
                if queries == "unlabelled":
                    task = replace(task, query=tuple(replace(example, label=None) for example in task.query))
                times.append(solve_written(grammar, task).seconds["analysis"])
            row(size, queries, count, median(times), max(times))


if __name__ == "__main__":
    options = ArgumentParser(add_help=False)
    options.add_argument("--runs", type=Path, help="for `expected`: finished run folders, in place of solving")
    options.add_argument("--model", action="store_true", help="solve photos with the default settings, not with --fast")
    run_parts(__doc__, (chance, expected, flipped, labelling, seconds), options)
