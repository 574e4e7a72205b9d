"""How well the analysis helps, on written tasks drawn from COCO's labels: python -m benchmarks.analysis DATA"""

import random
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import median

import vlp_asp
from benchmarks.common import header, row, run_parts
from benchmarks.written_tasks import Concept, coco_scenes, fresh_tasks, heads, task_of
from vlp_asp import Example, Row, Scene, Task

TASKS = 20
POOL = 200
MOST_LABELS = 100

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


def planted_tasks(scenes: list[Scene], seed: int) -> list[tuple[str, Task]]:
    sides = islice(planted(scenes, seed), 5 * TASKS)
    return [("default", task_of("planted", positives[:20], negatives[:20], 40)) for _, (positives, negatives) in sides]


def flipped(arguments: Namespace) -> None:
    """Clean tasks of 40 images with one label flipped: how often that image is the first suspect."""
    header("tasks", "number", "first suspect", "a suspect", "tasks with a suspect before the flip")
    coco = coco_scenes(arguments.data)
    suites = {
        "planted, independent objects": planted_tasks(drawn_scenes(3), 3),
        "planted, COCO scenes": planted_tasks(coco, 3),
        "COCOLogic and CLEVR-Hans3": list(fresh_tasks(coco, 5 * TASKS, 0, seed=3, size=40)),
    }
    rng = random.Random(0)
    for name, tasks in suites.items():
        counts = Counter[str]()
        for grammar, task in tasks:
            support = list(task.support)
            place = rng.randrange(len(support))
            support[place] = replace(support[place], label=not support[place].label)
            before, after = (
                [suspect.image for suspect in vlp_asp.solve(t, grammar=grammar, time_limit=1).analysis.suspects]
                for t in (task, replace(task, support=tuple(support)))
            )
            image = support[place].name
            counts.update({"first": after[:1] == [image], "any": image in after, "clean": bool(before)})
        row(name, len(tasks), counts["first"], counts["any"], counts["clean"])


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
    for _, (positives, negatives) in planted(coco_scenes(arguments.data), 5):
        task = task_of("task", positives[: 4 + POOL // 2], negatives[: 4 + POOL // 2], 8)
        pool = rng.sample(task.query, POOL)
        if first := labels_needed(task, pool, True, rng):
            needed["suggested"].append(first)
            needed["random"].append(labels_needed(task, pool, False, rng))
        if len(needed["random"]) == TASKS:
            break
    header("picks", "tasks", "labels in all", "median")
    for name, counts in needed.items():
        row(name, len(counts), sum(counts), median(counts))


def seconds(arguments: Namespace) -> None:
    """What the default analysis adds."""
    scenes = coco_scenes(arguments.data)
    header("images", "queries", "tasks", "median s", "slowest s")
    for size, count in ((20, 39), (100, 13), (1000, 3)):
        for queries in ("labelled", "unlabelled"):
            times = []
            for grammar, task in fresh_tasks(scenes, count, 0.1, seed=4, size=size):
                if queries == "unlabelled":
                    task = replace(task, query=tuple(replace(example, label=None) for example in task.query))
                times.append(vlp_asp.solve(task, grammar=grammar, time_limit=1).seconds["analysis"])
            row(size, queries, count, median(times), max(times))


if __name__ == "__main__":
    run_parts(__doc__, (flipped, labelling, seconds))
