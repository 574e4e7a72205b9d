"""Many terms at once: each one's cost at each level, and its value on each image."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate

import numpy as np

from vlp_asp.language.program import BOOL, Program, mentions
from vlp_asp.synthesis.meaning.table import Array, distinct

SCALE = 1000
"""Costs are minus log-probabilities, in this many units a nat."""

NEVER = 2**26
"""The cost of a term at a level where it cannot stand."""

UNBOUNDED = 2**61
"""The score to beat while no rule is known."""

EVERY_TERM = "\t"
"""Among watched names, it says that constraints can tell any two terms apart. No name has a tab."""


def cost(log_prob: float) -> int:
    return round(min(NEVER, -SCALE * log_prob))


@dataclass
class Terms:
    """Terms of one type. Term `i` costs `costs[i, level]` and has the results `values[row[i]]`."""

    costs: Array
    row: Array
    values: Array
    """One column an image. Bool results are packed into bits."""
    program: Callable[[int], Program]
    naming: Callable[[str], Array]
    """Which of the terms mention a symbol or a primitive."""

    @classmethod
    def listed(cls, tests: Sequence[Program], costs: Array, answers: Array) -> "Terms":
        """A few tests, with a row of costs and a row of answers each."""

        def naming(name: str) -> Array:
            return np.array([name in mentions(test) for test in tests], bool)

        values = np.packbits(answers.astype(bool), axis=1)
        return cls(np.minimum(costs, NEVER).astype(np.int32), np.arange(len(tests)), values, tests.__getitem__, naming)

    def select(self, chosen: Array) -> "Terms":
        return Terms(
            self.costs[chosen],
            self.row[chosen],
            self.values,
            lambda index: self.program(int(chosen[index])),
            lambda name: self.naming(name)[chosen],
        )

    def kinds(self, watched: Collection[str], groups: Array) -> Array:
        """A number for each term, the same for those of one group that mention the same `watched` names."""
        if EVERY_TERM in watched:
            return np.arange(len(groups))
        if not watched or not len(groups):
            return groups
        named = np.packbits([self.naming(name) for name in sorted(watched)], axis=0).T
        return distinct(np.column_stack((groups[:, None].astype(np.int32).view(np.uint8), named)), {})

    def cheapest(self, watched: Collection[str] = ()) -> "Terms":
        """At each level, only the first of the cheapest terms with the same results. No optimum needs another.

        Terms that differ in which `watched` names they mention are kept apart, since constraints can notice that.
        """
        count, levels = self.costs.shape
        kind = self.kinds(watched, self.row)
        costs = np.full_like(self.costs, NEVER)
        for level in range(levels):
            usable = np.flatnonzero(self.costs[:, level] < NEVER)
            best = np.full(kind.max(initial=0) + 1, NEVER * count, np.int64)
            np.minimum.at(best, kind[usable], self.costs[usable, level] * np.int64(count) + usable)
            winners = best[best < NEVER * count] % count
            costs[winners, level] = self.costs[winners, level]
        return replace(self, costs=costs).select(np.flatnonzero(costs.min(axis=1) < NEVER))


def joined_terms(groups: Sequence[Terms], type_: str, *, computed: bool = True) -> Terms:
    """Terms that are not `computed` have no results."""
    starts = list(accumulate((len(group.row) for group in groups), initial=0))

    def program(index: int) -> Program:
        group = bisect_right(starts, index) - 1
        return groups[group].program(index - starts[group])

    @cache
    def naming(name: str) -> Array:
        return np.concatenate([group.naming(name) for group in groups])

    costs = np.concatenate([group.costs for group in groups])
    if not computed:
        return Terms(costs, np.arange(len(costs)), np.empty(0), program, naming)
    seen: dict[bytes, int] = {}
    row = np.concatenate([distinct(group.values, seen)[group.row] for group in groups])
    return Terms(costs, row, stacked(seen, type_) if seen else groups[0].values, program, naming)


def stacked(seen: dict[bytes, int], type_: str) -> Array:
    return np.frombuffer(b"".join(seen), np.uint8 if type_ == BOOL else np.int32).reshape(len(seen), -1)
