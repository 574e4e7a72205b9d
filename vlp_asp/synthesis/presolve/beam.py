"""A first rule, to bound clingo's search: a beam over truth tables, one size of rule after another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vlp_asp.synthesis.candidates.terms import NEVER, SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array, distinct
from vlp_asp.synthesis.presolve.records import Records
from vlp_asp.synthesis.problem import Node, Problem, Tree

LARGEST_RULE = 16

_PROMISE = 3.0 * SCALE
"""What one error weighs against cost when parts are ranked."""

_CELLS = 2**22


class Pool(NamedTuple):
    """Parts of rules."""

    trees: Sequence[Tree]
    values: Array
    costs: Array
    """At each level, and then two more at which nothing fits."""

    def select(self, chosen: Array) -> "Pool":
        return Pool([self.trees[index] for index in chosen.tolist()], self.values[chosen], self.costs[chosen])


def joined(pools: Sequence[Pool]) -> Pool:
    trees = [tree for pool in pools for tree in pool.trees]
    return Pool(trees, np.concatenate([pool.values for pool in pools]), np.concatenate([pool.costs for pool in pools]))


class Join(NamedTuple):
    """A binary operator, or one with its arguments swapped."""

    operator: int
    table: Array
    swapped: bool

    def node(self, first: Tree, second: Tree) -> Node:
        return Node(self.operator, (second, first) if self.swapped else (first, second))


def joins(problem: Problem) -> list[Join]:
    found = []
    for index, operator in enumerate(problem.operators):
        if operator.table.ndim == 2:
            found.append(Join(index, operator.table, swapped=False))
            if not operator.is_commutative:
                found.append(Join(index, operator.table.T, swapped=True))
    return found


class Beam:
    def __init__(self, problem: Problem, records: Records, clock: Clock) -> None:
        self.problem, self.records, self.clock = problem, records, clock
        self.gain = problem.gain.astype(np.float32)
        self.total = float(np.abs(self.gain).sum())
        self.promise = _PROMISE * len(problem.example_of) / float((problem.positive + problem.negative).sum())
        # Large enough to put errors first, and small enough for float32 to still see the cost.
        self.error_unit = min(problem.error_unit, 100 * self.promise)
        self.joins = joins(problem)
        self.pools: dict[int, Pool] = {}
        step = max(1, _CELLS // len(self.gain))
        won = [problem.values[start : start + step] @ self.gain for start in range(0, len(problem.values), step)]
        self.test_lost = problem.lost_by_no - np.concatenate(won)
        at_root = np.flatnonzero(problem.costs[:, 0] < NEVER)
        if len(at_root):
            scores = self.test_lost[at_root].astype(float) * problem.error_unit + problem.costs[at_root, 0]
            records.offer(int(at_root[scores.argmin()]))

    def run(self, width: int, among: Array | None = None, largest: int = LARGEST_RULE) -> None:
        self.pools = {1: self._with_unary(self.tests(4 * width, among))}
        for size in range(2, largest + 1):
            if not self.joins or size > self.problem.most_affordable(self.records.bound):
                return
            self.pools[1] = self._affordable(self.pools[1], size - 1)
            parts = []
            for smaller in range(1, size // 2 + 1):
                one, other = self.pools.get(size - smaller), self.pools.get(smaller)
                if one and other and len(one.trees) and len(other.trees):
                    if size == 2:
                        one = one.select(np.arange(min(len(one.trees), 2 * width)))
                    parts += self._combined(one, other, width)
                if self.clock.expired:
                    return
            if parts:
                pool = self._affordable(joined(parts), 1)
                self.pools[size] = self._with_unary(pool.select(self._promising(pool, width)))

    def tests(self, count: int, among: Array | None = None) -> Pool:
        problem = self.problem
        among = np.flatnonzero(problem.least <= self.records.bound) if among is None else among
        least = problem.least[among]
        chosen = among[_best_and_cheapest(self._rank(self.test_lost[among]) + least, least, count)]
        costs = np.full((len(chosen), problem.costs.shape[1] + 2), NEVER, np.float32)
        costs[:, :-2] = problem.costs[chosen]
        return Pool(chosen.tolist(), problem.values[chosen], costs)

    def _rank(self, lost: Array) -> Array:
        """A part that is mostly wrong is as promising as one that is mostly right."""
        return np.asarray(np.minimum(lost, self.total - lost) * self.promise)

    def _affordable(self, pool: Pool, others: int) -> Pool:
        rest = self.problem.joining_cost(others + 1) + others * int(self.problem.least[0])
        return pool.select(np.flatnonzero(pool.costs[:, 1:].min(axis=1) <= min(self.records.bound - rest, NEVER - 1)))

    def _promising(self, pool: Pool, width: int) -> Array:
        """The best of the parts, each with other values than any part before it that fits as deep."""
        cost = pool.costs[:, 1:].min(axis=1)
        depth = (pool.costs < NEVER).sum(axis=1, dtype=np.uint8)
        by_cost = np.argsort(cost, kind="stable")
        keys = np.column_stack((np.packbits(pool.values[by_cost], axis=1), depth[by_cost]))
        numbers = distinct(keys, {})
        first = by_cost[numbers > np.maximum.accumulate(np.concatenate(([-1], numbers)))[:-1]]
        lost = self.problem.lost_by_no - pool.values[first] @ self.gain
        return np.asarray(first[_best_and_cheapest(self._rank(lost) + cost[first], cost[first], width)])

    def _with_unary(self, pool: Pool) -> Pool:
        pools = [pool]
        for index, operator in enumerate(self.problem.operators):
            if operator.table.ndim == 1 and len(pool.trees):
                trees = [Node(index, (tree,)) for tree in pool.trees]
                under = Pool(trees, operator.table[pool.values], self._lifted(index, pool.costs))
                lost = self.problem.lost_by_no - under.values @ self.gain
                self.records.offer(trees[int((lost * self.error_unit + under.costs[:, 0]).argmin())])
                pools.append(under)
        every = joined(pools)
        return every.select(np.argsort(np.arange(len(every.trees)) % max(1, len(pool.trees)), kind="stable"))

    def _lifted(self, operator: int, below: Array) -> Array:
        """The costs of an operator over arguments that together cost `below`."""
        costs = np.full_like(below, NEVER)
        costs[:, :-2] = self.problem.operators[operator].costs[: below.shape[1] - 2] + below[:, 1:-1]
        return np.minimum(costs, NEVER, out=costs)

    def _combined(self, one: Pool, other: Pool, width: int) -> list[Pool]:
        """Scores every operator over every pair by one matrix product, and builds only the best."""
        right = other.values.astype(np.float32)
        right_won = right @ self.gain
        step = max(1, min(_CELLS // 16, 2**29 // len(self.gain)) // len(right))
        parts = []
        for start in range(0, len(one.trees), step):
            if self.clock.expired:
                break
            left = one.values[start : start + step] * self.gain
            left_won, both_won = left.sum(axis=1), left @ right.T
            at_root, at_one = (one.costs[start : start + step, level, None] + other.costs[:, level] for level in (1, 2))
            share = min(at_one.size - 1, max(8, 2 * width * len(left) // len(one.trees)))
            fits = at_one.min() < NEVER
            for join in self.joins:
                (neither, second), (first, both) = join.table.astype(int).tolist()
                lost = both_won * (first + second - neither - both)
                lost += (self.problem.lost_by_no - neither * self.gain.sum() - (first - neither) * left_won)[:, None]
                lost -= (second - neither) * right_won
                row, column = divmod(int((lost * self.error_unit + at_root).argmin()), len(right))
                self.records.offer(join.node(one.trees[start + row], other.trees[column]))
                if not fits:
                    continue
                ranks = (self._rank(lost) + at_one).ravel()
                chosen = np.concatenate((_smallest(ranks, share + 1), _smallest(at_one.ravel(), share // 4 + 1)))
                rows, columns = np.divmod(chosen, len(right))
                rows += start
                pairs = zip(rows.tolist(), columns.tolist(), strict=True)
                trees = [join.node(one.trees[row], other.trees[column]) for row, column in pairs]
                values = join.table.ravel().take(2 * one.values[rows] + other.values[columns])
                parts.append(Pool(trees, values, self._lifted(join.operator, one.costs[rows] + other.costs[columns])))
        return parts


def _smallest(values: Array, count: int) -> Array:
    """Ties go to the first, so the choice is the same on every processor."""
    if count >= len(values):
        return np.argsort(values, kind="stable")
    chosen = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return np.asarray(chosen[np.argsort(values[chosen], kind="stable")[:count]])


def _best_and_cheapest(rank: Array, cost: Array, count: int) -> Array:
    """Cheap parts stay whatever they score: under xor, or as one case of several, a part shows nothing alone."""
    rank = rank.astype(float)
    rank[_smallest(cost, count // 4 + 1)] = -1
    return _smallest(rank, count)
