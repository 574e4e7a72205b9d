"""Finding promising thresholds: a local search for a few tests that sort the images into pure cells.

A cell is the images on which all the tests agree. This builds no rule: it only says which thresholds to offer.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from vlp_asp.synthesis.candidates.measures.ladders import Ladder, Rung, cells_of
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array

MOST_TESTS = 6
"""In one set."""

_SEEDS, _KEPT = 24, 3
"""So many ladders are tried as the start of a set, and so many of the best starts are carried on."""

_SWEEPS = 4


class Descent:
    def __init__(self, ladders: Sequence[Ladder], labels: Array, stakes: Array) -> None:
        self.ladders, self.labels = ladders, labels
        sizes = np.array([len(ladder.costs) + 1 for ladder in ladders])
        self._starts = np.cumsum(sizes) - sizes
        self._owner = np.repeat(np.arange(len(ladders)), sizes)
        self._places = np.array([ladder.heights for ladder in ladders]) + self._starts[:, None]
        self._stakes = stakes / stakes[stakes > 0].mean()
        costs = [np.append(ladder.costs, np.inf) for ladder in ladders]  # no test lies above a ladder's top
        self._tie_break = np.concatenate(costs) * 1e-9

    def grown(self, clock: Clock) -> set[Rung]:
        """The members of the best sets of each size. Some start from a median, since `xor` hides from one test."""
        alone = np.minimum.reduceat(self._impurities([], smooth=True), self._starts)
        starts: list[list[Rung]] = [[]]
        for ladder in np.argsort(alone, kind="stable")[:_SEEDS].tolist():
            heights, costs = self.ladders[ladder]
            starts.append([Rung(ladder, min(int(np.median(heights)), len(costs) - 1))])
        steps = [(self._best(start, smooth=True), start) for start in starts if not (start and clock.expired)]
        chosen = [steps[0], *sorted(steps[1:])[:_KEPT]]
        return {rung for (_, added), start in chosen for rung in self._carried_on([*start, added], clock)}

    def refitted(self, rungs: Sequence[Rung], clock: Clock) -> set[Rung]:
        """The same, from the tests of a known rule."""
        return set(self._carried_on(list(rungs[:MOST_TESTS]), clock))

    def _carried_on(self, rungs: list[Rung], clock: Clock) -> Iterator[Rung]:
        while True:
            _, rungs = self._settled(rungs, clock, smooth=True)
            lost, exact = self._settled(rungs, clock, smooth=False)
            yield from (*rungs, *exact)
            if lost < 1e-3 or len(rungs) >= MOST_TESTS or clock.expired:
                return
            rungs = [*rungs, self._best(rungs, smooth=True)[1]]

    def _settled(self, start: list[Rung], clock: Clock, smooth: bool) -> tuple[float, list[Rung]]:
        """Replaces each test in turn by the best one beside the others, until none changes."""
        rungs, impurity, unchanged = list(start), np.inf, 0
        for step in range(_SWEEPS * len(rungs)):
            place = step % len(rungs)
            impurity, best = self._best(rungs[:place] + rungs[place + 1 :], smooth)
            unchanged = unchanged + 1 if best == rungs[place] else 1
            rungs[place] = best
            if unchanged == len(rungs) or clock.expired:
                break
        return impurity, rungs

    def _best(self, others: list[Rung], smooth: bool) -> tuple[float, Rung]:
        impurities = self._impurities(others, smooth)
        place = int(impurities.argmin())
        ladder = int(self._owner[place])
        return float(impurities[place]), Rung(ladder, place - int(self._starts[ladder]))

    def _impurities(self, others: list[Rung], smooth: bool) -> Array:
        """For every test beside the others: the stakes of the cells' minorities, or if `smooth` their Gini impurity."""
        cells, total = cells_of(self.ladders, others), self._tie_break.copy()
        for cell in np.unique(cells):
            sides = [np.flatnonzero((cells == cell) & (self.labels == label)) for label in (True, False)]
            if not all(map(len, sides)):
                continue
            below = [self._stakes_below(images) for images in sides]
            above = [self._stakes[images].sum() - part for images, part in zip(sides, below, strict=True)]
            for positive, negative in (below, above):
                total += (
                    positive * negative / (positive + negative + 1e-6) if smooth else np.minimum(positive, negative)
                )
        return np.asarray(total)

    def _stakes_below(self, images: Array) -> Array:
        """For every test, the stakes of those of the images on which it is false."""
        weights = np.tile(self._stakes[images], len(self.ladders))
        running = np.bincount(self._places[:, images].ravel(), weights, len(self._owner)).cumsum()
        return np.asarray(running - self._owner * self._stakes[images].sum())
