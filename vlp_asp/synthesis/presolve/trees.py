"""The best score of any tree over each of many sets of tests, without regard to constraints.

Trees are built from the deepest level up. Each operator merges some of the cells that the parts cut the examples into,
so the least number of errors rises, and most trees are given up after an operator or two.
"""

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from vlp_asp.synthesis.candidates.terms import NEVER
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.presolve.sets import cell_gains, least_lost, rows_at, stacked
from vlp_asp.synthesis.problem import Problem

LARGEST_SET = 10
_CELLS = 2**20
_BUILT = -1
"""In place of a test: a part that has an operator."""


class _Forests(NamedTuple):
    """Unfinished trees, a row each."""

    origin: Array
    """The position of its set."""
    parts: Array
    cost: Array
    """Of its operators and tests. A test that has no level yet counts with its least cost."""
    gains: Array
    """Of each cell, with an axis for each part."""


class Trees:
    def __init__(self, problem: Problem, sets: Array, bound: int) -> None:
        self.problem, self.sets = problem, sets
        self.scores = np.full(len(sets), bound + 1)
        """Once `search` has ended: no tree that uses exactly the tests of a set is better."""
        dearer = np.where(problem.costs < NEVER, problem.costs - problem.least[:, None], 2**59)
        self._dearer = np.vstack((dearer, np.zeros_like(dearer[:1]))).T
        self._cheapest_operator = min((int(operator.costs.min()) for operator in problem.operators), default=NEVER)

    def search(self) -> Iterator[int]:
        """Yields the work of each step."""
        problem, origin, parts = self.problem, np.arange(len(self.sets)), self.sets
        lost, again = least_lost(problem, cell_gains(problem, parts)), np.zeros(len(parts), int)
        for size in range(parts.shape[1], problem.most_tests + 1):
            cost = problem.least[parts].sum(axis=1)
            floor = lost[origin] + cost + problem.joining_cost(size)
            hopeful = floor < self.scores[origin]
            origin, parts, cost, again = origin[hopeful], parts[hopeful], cost[hopeful], again[hopeful]
            if size > LARGEST_SET or not len(origin):
                np.minimum.at(self.scores, origin, floor[hopeful])
                return
            for start in range(0, len(origin), step := _CELLS >> size):
                some = slice(start, start + step)
                gains = cell_gains(problem, parts[some]).reshape(-1, *[2] * size)
                forests = _Forests(origin[some], parts[some], cost[some], gains)
                yield from self._build(forests, problem.costs.shape[1] - 1, size)
            # A tree may use a test more than once.
            row, again = np.nonzero(np.arange(self.sets.shape[1]) >= again[:, None])
            origin, parts = origin[row], np.column_stack((parts[row], parts[row, again]))

    def _build(self, forests: _Forests, level: int, waiting: int) -> Iterator[int]:
        """The first `waiting` parts are still to be given an operator at the level above, or to be left for later."""
        problem, size = self.problem, forests.parts.shape[1]
        if not waiting:
            level, waiting = level - 1, size
        if not level:
            lost = (problem.lost_by_no - forests.gains[:, 1].astype(np.int64)) * problem.error_unit
            np.minimum.at(self.scores, forests.origin, lost + forests.cost + self._dearer[0, forests.parts[:, 0]])
            return
        for arity in range(1, min(waiting, problem.widest) + 1):
            above = size - waiting + 1 - (arity - waiting) // problem.widest
            if above > problem.widest ** (level - 1) or not (
                steps := list(self._steps(forests, level, waiting, arity))
            ):
                continue
            yield len(steps) * (10_000 + 2 * forests.gains.size)
            grown = stacked(steps)
            for start in range(0, len(grown.origin), step := _CELLS >> size):
                yield from self._build(rows_at(grown, slice(start, start + step)), level, waiting - arity)

    def _steps(self, forests: _Forests, level: int, waiting: int, arity: int) -> Iterator[_Forests]:
        """The ways to take the first part, with `arity` - 1 others, to the level above. The new part comes last."""
        problem, size = self.problem, forests.parts.shape[1]
        if arity == 1:
            test = rows_at(forests, np.flatnonzero(forests.parts[:, 0] != _BUILT))
            yield test._replace(parts=np.roll(test.parts, -1, axis=1), gains=np.moveaxis(test.gains, 1, -1))
        to_come = max(problem.joining_cost(size - arity + 1), (level - 1) * self._cheapest_operator)
        operators = [one for one in problem.operators if one.table.ndim == arity and one.costs[level - 1] < NEVER]
        for others in combinations(range(1, waiting), arity - 1):
            taken = [0, *others]
            rest = [part for part in range(size) if part not in taken]
            cost = forests.cost + self._dearer[level, forests.parts[:, taken]].sum(axis=1)
            parts = np.column_stack((forests.parts[:, rest], np.full(len(cost), _BUILT)))
            cases = forests.gains.transpose(*np.add(taken, 1), 0, *(part + 1 for part in rest))
            cases = cases.reshape(2**arity, len(cost), *[2] * len(rest)).copy()
            whole = cases.sum(axis=0, dtype=np.int32)
            for operator in operators:
                for table in _orders(operator.table):
                    true = cases[list(table)].sum(axis=0, dtype=np.int32)
                    grown = _Forests(
                        forests.origin, parts, cost + operator.costs[level - 1], np.stack((whole - true, true), -1)
                    )
                    floor = least_lost(problem, grown.gains) + grown.cost + to_come
                    yield rows_at(grown, np.flatnonzero(floor < self.scores[grown.origin]))


def _orders(table: Array) -> list[tuple[int, ...]]:
    """The cases in which an operator is true, for each order of its arguments that makes a difference."""
    orders = permutations(range(table.ndim))
    return sorted({tuple(np.flatnonzero(table.transpose(order)).tolist()) for order in orders})
