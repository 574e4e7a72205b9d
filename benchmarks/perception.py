"""Accuracy from pixels, with default settings and no words given: python -m benchmarks.perception DATA"""

import random
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean, quantiles
from unittest.mock import patch

import numpy as np

import vlp_asp
from benchmarks.common import header, row, run_parts
from vlp_asp import Task
from vlp_asp.cache import Cache
from vlp_asp.perception import DEFAULT_MODEL, open_perception
from vlp_asp.perception.models.matcher import Matcher
from vlp_asp.perception.pictures import identify
from vlp_asp.perception.probing.calibration import SECOND_OPINIONS
from vlp_asp.tasks import Example

NOT_PRESENCE = ("exactly-two-people", "three-or-more-people", "person-on-the-left")
SYNONYMS = {"dining-table": "table", "skis": "ski"}
SPLITS = 5


def presence_tasks(data: Path) -> list[Path]:
    return [path for path in sorted(data.glob("photos/*.jsonl")) if path.stem not in NOT_PRESENCE]


def names_the_things(program: str, task: str) -> bool:
    """A task's file name is its rule. The program must hold each of its things, and may hold others."""
    for name, synonym in SYNONYMS.items():
        task = task.replace(name, synonym)
    return set(task.split("-")) - {"and", "or", "xor", "no", "without"} <= set(program.translate(_SPACES).split())


_SPACES = str.maketrans('()"', "   ")


def balanced(answers: Sequence[bool], examples: Sequence[Example]) -> float:
    pairs = list(zip(answers, examples, strict=True))
    return 100 * fmean(fmean(answer == side for answer, e in pairs if e.label == side) for side in (True, False))


def learnt(task: Task) -> tuple[float, vlp_asp.Rule]:
    rule = vlp_asp.solve(replace(task, query=()), analyse=False).rule
    return balanced([bool(answer.prediction) for answer in rule.apply(task.query)], task.query), rule


@cache
def matcher() -> Matcher:
    return Matcher(SECOND_OPINIONS[DEFAULT_MODEL].model, None, None, Cache())


def nearest_centroid(task: Task) -> float:
    support, query = (
        np.array(list(map(matcher().embed, identify(part, Cache())))) for part in (task.support, task.query)
    )
    positive = np.array(task.labels)
    ours, theirs = (mean / np.linalg.norm(mean) for mean in (support[positive].mean(0), support[~positive].mean(0)))
    return balanced(query @ ours > query @ theirs, task.query)


def interval(scores: Sequence[float]) -> str:
    """The mean over tasks, and its 95% interval by resampling them."""
    chance = random.Random(0)
    low, *_, high = quantiles([fmean(chance.choices(scores, k=len(scores))) for _ in range(10_000)], n=40)
    return f"{fmean(scores):.1f} ({low:.1f} to {high:.1f})"


def redealt(task: Task) -> Iterator[Task]:
    """Other splits of the same images: support and query swapped, and then at random."""
    yield replace(task, support=task.query, query=task.support)
    chance, images = random.Random(task.name), task.support + task.query
    for _ in range(SPLITS - 2):
        sides = [[image for image in images if image.label == side] for side in (True, False)]
        support = tuple(image for side in sides for image in chance.sample(side, len(side) // 2))
        yield replace(task, support=support, query=tuple(image for image in images if image not in support))


def photos(arguments: Namespace) -> None:
    """Balanced accuracy on the queries of the presence tasks, as given and on four other splits."""
    header("Task", "Ours", "Centroid", "Ours, other splits", "Centroid, other splits", "Rule")
    table, named = [], 0
    for path in presence_tasks(arguments.data):
        task = vlp_asp.load_task(path)
        score, rule = learnt(task)
        others = [(learnt(other)[0], nearest_centroid(other)) for other in redealt(task)]
        table.append([score, nearest_centroid(task), *np.mean(others, axis=0)])
        named += names_the_things(rule.program, path.stem)
        row(path.stem, *(f"{score:.0f}" for score in table[-1]), rule.english)
    row("Mean", *map(interval, zip(*table, strict=True)), f"{named} name the true things")


def bongard(arguments: Namespace) -> None:
    """Bongard-RWR, with each of a problem's seven pairs as the query in turn."""
    header("Problem", "Ours", "Centroid", "Rule for the last pair")
    table = []
    for folder in sorted(arguments.data.glob("bongard-rwr/*/"), key=lambda folder: int(folder.name)):
        task = vlp_asp.load_task(folder)
        sides = ([image for image in task.support if image.label == side] for side in (True, False))
        folds = [
            replace(task, support=tuple(image for image in task.support if image not in pair), query=pair)
            for pair in zip(*sides, strict=True)
        ]
        scores, rules = zip(*map(learnt, folds), strict=True)
        table.append([fmean(scores), fmean(map(nearest_centroid, folds))])
        row(folder.name, *(f"{score:.0f}" for score in table[-1]), rules[-1].english)
    row("Mean", *map(interval, zip(*table, strict=True)), "")


if __name__ == "__main__":
    with patch("vlp_asp.perception.open_perception", cache(open_perception)):  # One model serves all the tasks.
        run_parts(__doc__, [photos, bongard])
