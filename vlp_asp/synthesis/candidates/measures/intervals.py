"""A reduction by branch and bound: the thresholds that no rule within a bound can use are dropped, a stretch at a time.

A rule gives one answer to all the images on which its tests agree, so in each such cell it loses the minority's stakes.
If each test is only known to lie in a stretch of its ladder, that still holds of the images outside the stretches. A
set of stretches whose cost and loss pass the bound is dropped whole. The others are halved until single tests are left.
The work grows as the number of images, where going through the sets of single tests would grow as a power of it.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vlp_asp.synthesis.candidates.measures.ladders import Ladder, Rung
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array

MOST_SETS = 3_000_000
"""Of stretches, at one time."""

LARGEST_SET = 8

_FIRST_STRETCHES = 4
_WORDS = 500_000
"""About how many words of bits are handled at a time."""


class Budget(NamedTuple):
    bound: int
    error_unit: int
    join: int
    """The least that operators add to a rule's cost for each test after the first."""
    most_tests: int


class Intervals:
    def __init__(self, ladders: Sequence[Ladder], labels: Array, stakes: Array) -> None:
        self.ladders = ladders
        self._sides = [np.flatnonzero((labels == label) & (stakes > 0)) for label in (True, False)]
        self._stakes = [int(stakes[side].min()) if len(side) else 0 for side in self._sides]
        self._words = max(1, -(-max(map(len, self._sides)) // 64))
        self._stretches: list[tuple[int, int, int]] = []
        """Each is a ladder, its first rung, and the rung after its last."""
        self._costs: list[int] = []
        self._bits: list[Array] = []
        """For each stretch, class and answer: the images on which all its tests give that answer."""
        self._halves: dict[int, tuple[int, int]] = {}
        for number, ladder in enumerate(ladders):
            ends = np.unique(np.linspace(0, len(ladder.costs), _FIRST_STRETCHES + 1).astype(int)).tolist()
            for start, end in pairwise(ends):
                self._add(number, start, end)
        self._first = np.argsort(self._costs, kind="stable")

    def usable(self, budget: Budget, clock: Clock) -> set[Rung] | None:
        """The tests that a rule within the bound can have. None if they cannot be told in time."""
        costs = np.array(self._costs)[self._first]
        sets, found = np.arange(len(costs))[:, None], set[Rung]()
        for size in range(1, budget.most_tests + 1):
            spare = budget.bound - (size - 1) * budget.join
            sets = sets[costs[sets].sum(axis=1) <= spare]
            if not len(sets):
                break
            left = self._narrowed(self._first[sets], spare, budget.error_unit, clock)
            if left is None:
                return None
            found.update(Rung(*self._stretches[stretch][:2]) for stretch in np.unique(left).tolist())
            # Each set goes on with a stretch that is no cheaper than its last.
            ends = np.searchsorted(costs, spare - budget.join - costs[sets].sum(axis=1), side="right")
            counts = np.maximum(0, ends - sets[:, -1]) * (size < budget.most_tests)
            if counts.sum() > (MOST_SETS if size < LARGEST_SET else 0):
                return None
            steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
            sets = np.repeat(sets, counts, axis=0)
            sets = np.column_stack((sets, sets[:, -1] + steps))
        return found

    def _narrowed(self, sets: Array, spare: int, error_unit: int, clock: Clock) -> Array | None:
        """The sets of single tests that lie in these sets of stretches, and pass."""
        finished = []
        while len(sets):
            passing = self._passing(sets, spare, error_unit, clock)
            if passing is None or len(passing) > MOST_SETS // 2:
                return None
            widths = np.array([end - start for _, start, end in self._stretches])[passing]
            is_single = widths.max(axis=1) == 1
            finished.append(passing[is_single])
            sets = self._halved(passing[~is_single], widths[~is_single].argmax(axis=1))
        return np.concatenate(finished)

    def _passing(self, sets: Array, spare: int, error_unit: int, clock: Clock) -> Array | None:
        bits, costs = np.array(self._bits), np.array(self._costs)
        left = spare - costs[sets].sum(axis=1)
        # The first images already rule out most sets, so each pass reads more of them for fewer sets.
        words = 0
        while words < self._words and len(sets):
            words = min(self._words, max(1, 4 * words))
            some, step = bits[..., :words].copy(), max(1, _WORDS // (words * 2 ** (sets.shape[1] + 1)))
            lost = []
            for start in range(0, len(sets), step):
                if clock.expired:
                    return None
                lost.append(self._lost(some, sets[start : start + step]))
            passes = np.concatenate(lost) * error_unit <= left
            sets, left = sets[passes], left[passes]
        return sets

    def _lost(self, bits: Array, sets: Array) -> Array:
        cells = bits[sets[:, 0]]
        for stretches in sets.T[1:]:
            cells = (cells[:, :, :, None] & bits[stretches][:, :, None]).reshape(len(sets), 2, -1, bits.shape[-1])
        counts = np.bitwise_count(cells).sum(axis=-1, dtype=np.int64)
        return np.asarray(np.minimum(counts[:, 0] * self._stakes[0], counts[:, 1] * self._stakes[1]).sum(axis=1))

    def _halved(self, sets: Array, places: Array) -> Array:
        """Two sets for each, with one half of the stretch at its place."""
        rows = np.arange(len(sets))
        widest, which = np.unique(sets[rows, places], return_inverse=True)
        for stretch in widest.tolist():
            if stretch not in self._halves:
                ladder, start, end = self._stretches[stretch]
                middle = (start + end) // 2
                self._halves[stretch] = self._add(ladder, start, middle), self._add(ladder, middle, end)
        halves = np.array([self._halves[stretch] for stretch in widest.tolist()], int).reshape(-1, 2)[which]
        both = np.array([sets, sets])
        both[:, rows, places] = halves.T
        return both.reshape(-1, sets.shape[1])

    def _add(self, ladder: int, start: int, end: int) -> int:
        heights, costs = self.ladders[ladder]
        bits = np.zeros((2, 2, self._words * 64), bool)
        for side, images in enumerate(self._sides):
            bits[side, :, : len(images)] = heights[images] <= start, heights[images] >= end
        self._stretches.append((ladder, start, end))
        self._costs.append(int(costs[start:end].min()))
        self._bits.append(np.packbits(bits, axis=-1).view(np.uint64))
        return len(self._stretches) - 1
