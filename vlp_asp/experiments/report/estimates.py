"""Means and their 95% intervals, by resampling the tasks of a suite and the queries of each task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlp_asp.experiments.outcome import Result

DRAWS = 4000

Marks = dict[tuple[bool | None, str], float]
"""Of one task: a mark for each query, by its label and its name."""

Sample = Sequence[Sequence[float]]
"""Of one task: the marks in each class. Its score is the mean of the classes' means."""


class Estimate(NamedTuple):
    """In percent."""

    mean: float
    low: float
    high: float
    tasks: int


def marks_of(results: Iterable[Result]) -> dict[str, Marks]:
    """By task. A query that several seeds ask has their mean, since more seeds give no more images."""
    marks: defaultdict[str, defaultdict[tuple[bool | None, str], list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        own = marks[result.cell.entry.task.name]
        for example, mark in zip(result.query, result.marks, strict=True):
            own[example.label, example.name].append(mark)
    return {task: {query: fmean(own[query]) for query in own} for task, own in marks.items() if own}


def differences(first: dict[str, Marks], second: dict[str, Marks]) -> dict[str, Marks]:
    """Query by query, where both have a mark."""
    paired = {
        task: {query: mark - second[task][query] for query, mark in marks.items() if query in second[task]}
        for task, marks in first.items()
        if task in second
    }
    return {task: marks for task, marks in paired.items() if marks}


def by_class(marks: Marks) -> Sample:
    sides = ([mark for (label, _), mark in marks.items() if label == side] for side in (True, False))
    return [side for side in sides if side]


def estimate(suites: Sequence[Sequence[Sample]]) -> Estimate:
    """The mean over suites of the mean over each one's tasks."""
    chance = np.random.default_rng(0)
    mean = fmean(fmean(fmean(map(fmean, task)) for task in suite) for suite in suites)
    low, high = np.quantile(np.mean([_draws(suite, chance) for suite in suites], axis=0), [0.025, 0.975])
    return Estimate(100 * mean, 100 * float(low), 100 * float(high), sum(map(len, suites)))


def _draws(suite: Sequence[Sample], chance: np.random.Generator) -> NDArray[np.float64]:
    scores = np.array([np.mean([_means(side, chance) for side in task], axis=0) for task in suite])
    picks = (chance.integers(count, size=(DRAWS, len(suite))) for count in scores.shape)
    return np.asarray(scores[tuple(picks)].mean(axis=1))


def _means(marks: Sequence[float], chance: np.random.Generator) -> NDArray[np.float64]:
    """Drawn as counts of each value, so that many queries take no more memory than a few."""
    values, counts = np.unique(marks, return_counts=True)
    return np.asarray(chance.multinomial(len(marks), counts / len(marks), DRAWS) @ values / len(marks))
