"""Accuracy on other splits of the photo tasks' images: python -m benchmarks.perception DATA"""

import random
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

import vlp_asp
from benchmarks.common import run_parts
from vlp_asp import Task

NOT_PRESENCE = ("exactly-two-people", "three-or-more-people", "person-on-the-left")
SPLITS = 4


def redealt(task: Task) -> Iterator[Task]:
    """Support and query swapped, and then at random."""
    yield replace(task, support=task.query, query=task.support)
    chance, images = random.Random(task.name), task.support + task.query
    for _ in range(SPLITS - 1):
        sides = [[image for image in images if image.label == side] for side in (True, False)]
        support = tuple(image for side in sides for image in chance.sample(side, len(side) // 2))
        yield replace(task, support=support, query=tuple(image for image in images if image not in support))


def splits(arguments: Namespace) -> None:
    """The tasks about which things are present, on four splits other than the given one."""
    paths = [path for path in sorted(arguments.data.glob("photos/*.jsonl")) if path.stem not in NOT_PRESENCE]
    deals = zip(*(redealt(vlp_asp.load_task(path)) for path in paths), strict=True)
    runs = [vlp_asp.benchmark(tasks, methods="ours,centroid", parts="accuracy", seeds=1) for tasks in deals]
    results = [result for run in runs for result in run.results]
    print(replace(runs[0], results=results, planned=len(results)).markdown())


if __name__ == "__main__":
    run_parts(__doc__, [splits])
