"""A reduction: tests that belong to no affordable set of tests that can tell the classes apart are dropped.

Whatever its operators, a rule gives one answer to all the examples on which its tests agree, so in each such cell it
loses at least the minority's stakes. It also costs at least its tests, and the operators that join them. A set of tests
whose two lower bounds add up to more than a known rule's score is in no better rule. If many sets are left, those go
too whose best tree is worse. This holds for any operators, weights and constraints.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from typing import NamedTuple

import numpy as np

from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.presolve.sets import Sets
from vlp_asp.synthesis.presolve.trees import LARGEST_SET, Trees
from vlp_asp.synthesis.problem import Problem

MOST_TEAMS = 1_000
FEW_TEAMS = 50
"""Clingo is as quick on so many as the search for their best trees."""

_MOST_SETS = 1_000_000
_TRIFLE = 4_000_000
"""So much work is done without an estimate."""


class Sifted(NamedTuple):
    kept: Array
    """The positions of the tests that a rule as good as the bound, with at most `size` tests, can use."""
    size: int
    complete: bool
    """Whether no such rule has more than `size` tests."""
    teams: list[list[int]] | None
    """The sets that passed, as positions in `kept`, unless they are too many to be of use."""

    def up_to(self, size: int) -> "Sifted":
        """The same for shorter rules."""
        if self.teams is None:
            return Sifted(self.kept, size, False, None)
        teams = [team for team in self.teams if len(team) <= size]
        place = {test: index for index, test in enumerate(sorted({test for team in teams for test in team}))}
        return Sifted(self.kept[list(place)], size, False, [[place[test] for test in team] for team in teams])


@dataclass
class _Passed:
    """The sets of one size."""

    sets: Array
    floors: Array
    """Lower bounds on the scores of their rules."""
    best: Array | None = None
    """The scores of their best trees, once those are known."""
    tried: int = 0
    """An amount of work that was too little to find those."""


class Sieve:
    """Goes through the sets size by size, so it can stop when they get too many, and go on later with a lower score."""

    def __init__(self, problem: Problem, score: int, clock: Clock, required: Sequence[Array] = ()) -> None:
        """A set must have a member in each of the `required` masks over the tests."""
        self.problem, self.score, self.clock, self.required = problem, score, clock, required
        self._sets = Sets(problem, max(1, self._affordable))
        self._passed: list[_Passed] = []
        self._estimates: dict[int, float] = {}

    def sift(self, score: int, work: int, to_finish: int, improve: Callable[[Array], int]) -> Sifted:
        """As far as each size takes at most `work`, or to the end if that takes at most `to_finish`.

        `improve` is given tests that make a better rule, and returns the score to go on with.
        """
        self._lower(score)
        while True:
            for passed in self._passed if self._are_many else []:
                if (better := self._find_trees(passed, max(work, to_finish // 10))) is not None:
                    self._lower(improve(better))
            if len(self._passed) >= self._last or not self._sift_next(work, to_finish):
                return self._sifted()

    @property
    def _affordable(self) -> int:
        return int(np.searchsorted(self.problem.least, self.score, side="right"))

    @property
    def _last(self) -> int:
        """The size of the largest set."""
        return min(self.problem.most_affordable(self.score), self._affordable)

    @property
    def _are_many(self) -> bool:
        return sum(int((passed.floors <= self.score).sum()) for passed in self._passed) > FEW_TEAMS

    def _lower(self, score: int) -> None:
        if score < self.score:
            self.score, self._estimates = score, {}

    def _sift_next(self, work: int, to_finish: int) -> bool:
        size = len(self._passed) + 1
        if size > LARGEST_SET or (size in self._estimates and not self._is_in_reach(size, work, to_finish)):
            return False
        sets, floors, spent, count = [np.zeros((0, size), int)], [np.zeros(0, int)], 0, 0
        for batch in self._sets.of(size, self.score):
            wanted = np.ones(len(batch.sets), bool)
            for mask in self.required:
                wanted &= mask[batch.sets].any(axis=1)
            sets.append(np.sort(batch.sets[wanted], axis=1))
            floors.append(batch.floors[wanted])
            spent, count = spent + batch.work, count + len(sets[-1])
            if count > _MOST_SETS:
                self._estimates[size] = inf
            if self.clock.expired or (spent > _TRIFLE and not self._is_in_reach(size, work, to_finish)):
                return False
        self._passed.append(_Passed(np.concatenate(sets), np.concatenate(floors)))
        return True

    def _is_in_reach(self, size: int, work: int, to_finish: int) -> bool:
        if self._estimate(size) <= work:
            return True
        totals = accumulate(map(self._estimate, range(size, self._last + 1)))
        return work < to_finish and all(total <= to_finish for total in totals)

    def _estimate(self, size: int) -> float:
        if size not in self._estimates:
            batches = self._sets.of(size, self.score, sample=True)
            self._estimates[size] = sum(batch.work for batch in batches) if size <= LARGEST_SET else inf
        return self._estimates[size]

    def _find_trees(self, passed: _Passed, work: int) -> Array | None:
        """Returns the set with the best tree, if that is news and beats the score."""
        left = passed.floors <= self.score
        if passed.best is not None or passed.tried >= work or not left.any():
            return None
        passed.sets, passed.floors = passed.sets[left], passed.floors[left]
        trees = Trees(self.problem, passed.sets, self.score)
        if any(spent > work or self.clock.expired for spent in accumulate(trees.search())):
            passed.tried = work
        else:
            passed.best = trees.scores
        return passed.sets[trees.scores.argmin()] if trees.scores.min() < self.score else None

    def _sifted(self) -> Sifted:
        by_trees = self._are_many
        left = [
            passed.sets[(passed.best if by_trees and passed.best is not None else passed.floors) <= self.score]
            for passed in self._passed
        ]
        # np.unique would import numpy.ma, which takes as long as a small search.
        kept = np.flatnonzero(np.bincount(np.concatenate([np.zeros(0, int), *(sets.ravel() for sets in left)])))
        teams = None
        if sum(map(len, left)) <= MOST_TEAMS:
            teams = sorted(team for sets in left for team in np.searchsorted(kept, sets).tolist())
        if len(left) < self._last:
            return Sifted(kept, len(left), False, teams)
        return Sifted(kept, max((size for sets in left for size in self._lengths(sets)), default=1), True, teams)

    def _lengths(self, sets: Array) -> Iterator[int]:
        """The numbers of tests that a rule over one of the sets can afford. It may use a test more than once."""
        problem, size = self.problem, sets.shape[1]
        cheapest = int(problem.least[sets].sum(axis=1).min(initial=self.score + 1))
        for tests in range(size, problem.most_affordable(self.score) + 1):
            if cheapest + (tests - size) * int(problem.least[0]) + problem.joining_cost(tests) > self.score:
                return
            yield tests
