"""Which of a task's images are the support and which the queries, for one seed."""

import random
from dataclasses import replace

from vlp_asp.errors import TaskError
from vlp_asp.tasks import Task


def deal(task: Task, seed: int, size: int | None = None) -> Task:
    """With labelled queries only, and `size` support images. A smaller support is part of every larger one."""
    sides = _sides(task)
    if not (query := tuple(example for example in task.query if example.label is not None)):
        if min(map(len, sides)) < 2:
            raise TaskError(
                f"{task.path or task.name}: it has no labelled queries, and too few images to hold any out."
            )
        query = tuple(task.support[side.pop((-1 - seed) % len(side))] for side in sides)
    if size:
        chance = random.Random(seed)
        sides = [chance.sample(side, len(side))[: size // 2] for side in sides]
    support = tuple(task.support[place] for place in sorted(sides[0] + sides[1]))
    return replace(task, support=support, query=query)


def largest_size(task: Task) -> int:
    """Of a support with as many images of each class."""
    held_out = all(example.label is None for example in task.query)
    return 2 * (min(map(len, _sides(task))) - held_out)


def _sides(task: Task) -> list[list[int]]:
    return [[place for place, label in enumerate(task.labels) if label == side] for side in (True, False)]
