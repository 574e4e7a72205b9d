"""All that the search sees: tests, operators, and what a wrong value costs on each image."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vlp_asp.language.program import Call, Program
from vlp_asp.synthesis.candidates.tabulate import Operator, shortest_first
from vlp_asp.synthesis.candidates.terms import NEVER, Terms
from vlp_asp.synthesis.meaning.table import Array, distinct


class Node(NamedTuple):
    operator: int
    arguments: tuple["Tree", ...]


Tree = int | Node
"""A rule, with tests and operators given by their positions in a problem."""


def leaves(tree: Tree) -> Iterator[int]:
    if isinstance(tree, Node):
        for argument in tree.arguments:
            yield from leaves(argument)
    else:
        yield tree


class Scored(NamedTuple):
    """Rules compare by `score`, lowest first."""

    score: int
    lost: int
    """The stakes of the examples that it gets wrong, without those that every rule loses."""
    cost: int
    size: int
    """The number of tests."""
    tree: Tree
    dislike: int = 0
    """What users' preferences hold against it, apart from the score."""


class Found(NamedTuple):
    """A rule with what a search knows of it. Another search can start from it."""

    rule: Program
    answers: Array
    """On each image that the search saw, with or without a stake."""
    score: int
    """The objective's, lowest first: the stakes that it loses, times their unit, and its cost."""
    cost: int
    """Minus its log-probability, and its charges, in thousandths of a nat."""
    size: int
    """The number of tests."""
    tests: Mapping[Program, Array]
    """The answers of each of its tests."""


@dataclass(frozen=True)
class Problem:
    costs: Array
    """Of each test at each level. Tests are in order of their least cost."""
    values: Array
    """Of each test on each example."""
    ids: Array
    """The position of each test in the problem that this one was narrowed from."""
    terms: Terms
    """The tests, by id."""
    operators: tuple[Operator, ...]
    positive: Array
    negative: Array
    """The stakes of the positive and of the negative images that each example stands for."""
    example_of: Array
    """For each image."""
    error_unit: int
    longest: int = 2**30
    """The most tests that constraints allow."""
    ordered: bool = False
    """Whether constraints can notice the order of an operator's arguments."""

    @classmethod
    def of(cls, tests: Terms, operators: list[Operator], labels: Array, stakes: Array, error_unit: int) -> "Problem":
        tests = tests.select(_by_cost(tests.costs))
        levels = int(np.flatnonzero(tests.costs.min(axis=0) < NEVER)[-1]) + 1
        values = np.unpackbits(tests.values[tests.row], axis=1, count=len(labels))
        ids, images = np.arange(len(values)), np.arange(len(labels))
        weights = stakes * labels, stakes * ~labels
        costs = tests.costs[:, :levels]
        return cls(costs, values, ids, tests, tuple(operators), *weights, images, error_unit)._merged()

    def narrowed(self, chosen: Array) -> "Problem":
        """With only these tests, so with fewer examples too."""
        return replace(self, costs=self.costs[chosen], values=self.values[chosen], ids=self.ids[chosen])._merged()

    def _merged(self) -> "Problem":
        """Examples that no test tells apart become one. Their order depends on their values alone."""
        seen: dict[bytes, int] = {}
        group = distinct(_packed_columns(self.values), seen)
        keys = list(seen)
        group = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[group]
        first = np.empty(len(keys), np.intp)
        first[group] = np.arange(len(group))
        positive, negative = (np.bincount(group, side).astype(np.int64) for side in (self.positive, self.negative))
        values, example_of = self.values.take(first, axis=1), group[self.example_of]
        return replace(self, values=values, positive=positive, negative=negative, example_of=example_of)

    def without_constant_level(self) -> "Problem":
        """Drops the deepest level if its tests are all constant, and both constants are no dearer a level up."""
        level = self.costs.shape[1] - 1
        deepest = self.costs[:, level] < NEVER
        if not level or (self.values[deepest] != self.values[deepest, :1]).any():
            return self
        subtree = self.costs[:, level].min() + min(operator.costs[level - 1] for operator in self.operators)
        cheaper = self.values[self.costs[:, level - 1] <= subtree]
        if not (cheaper.all(axis=1).any() and not cheaper.any(axis=1).all()):
            return self
        costs = self.costs[:, :level]
        order = _by_cost(costs)
        terms, ids = self.terms.select(self.ids[order]), np.arange(len(order))
        shallower = replace(self, costs=costs[order], values=self.values[order], ids=ids, terms=terms)
        return shallower.without_constant_level()

    @cached_property
    def least(self) -> Array:
        """Each test's cost at its cheapest level."""
        return np.asarray(self.costs.min(axis=1), np.int64)

    @cached_property
    def gain(self) -> Array:
        """How much less is lost on each example by answering true than by answering false."""
        return np.asarray(self.positive - self.negative)

    @cached_property
    def unavoidable(self) -> int:
        return int(np.minimum(self.positive, self.negative).sum())

    @cached_property
    def lost_by_no(self) -> int:
        return int(np.maximum(self.gain, 0).sum())

    @cached_property
    def most_tests(self) -> int:
        """That the depth and the constraints allow."""
        return min(self.longest, int(self.widest ** (self.costs.shape[1] - 1)))

    @cached_property
    def widest(self) -> int:
        return max((operator.table.ndim for operator in self.operators), default=1)

    @cached_property
    def _cheapest_join(self) -> int:
        return min((int(operator.costs.min()) for operator in self.operators if operator.table.ndim > 1), default=NEVER)

    @cached_property
    def dearest(self) -> int:
        """No rule costs more."""
        every = np.concatenate([self.costs.ravel(), *(operator.costs for operator in self.operators)])
        return int(every[every < NEVER].max()) * self.most_tests * len(self.costs.T)

    def joining_cost(self, tests: int) -> int:
        """The least that the operators of a rule with so many tests cost."""
        return -((1 - tests) // max(1, self.widest - 1)) * self._cheapest_join

    def most_affordable(self, score: int) -> int:
        """The most tests that a rule with this score, or a better one, can have."""
        size, limit = 1, min(self.most_tests, 10**4)
        if score >= self.error_unit > 1:
            return limit
        while size < limit and self.joining_cost(size + 1) + (size + 1) * int(self.least.min()) <= score:
            size += 1
        return size

    def answers(self, tree: Tree) -> Array:
        if isinstance(tree, Node):
            return np.asarray(self.operators[tree.operator].table[tuple(map(self.answers, tree.arguments))])
        return np.asarray(self.values[tree])

    def predictions(self, tree: Tree) -> Array:
        """For each image."""
        return np.asarray(self.answers(tree)[self.example_of], bool)

    def cost(self, tree: Tree, level: int = 0) -> int:
        if level >= self.costs.shape[1]:
            return NEVER
        if isinstance(tree, Node):
            own = int(self.operators[tree.operator].costs[level])
            return own + sum(self.cost(argument, level + 1) for argument in tree.arguments)
        return int(self.costs[tree, level])

    def scored(self, tree: Tree) -> Scored:
        lost, cost = self.lost_by_no - int(self.gain @ self.answers(tree)), self.cost(tree)
        return Scored(lost * self.error_unit + cost, lost, cost, sum(1 for _ in leaves(tree)), tree)

    def program(self, tree: Tree) -> Program:
        if not isinstance(tree, Node):
            return self.terms.program(int(self.ids[tree]))
        operator, arguments = self.operators[tree.operator], tuple(map(self.program, tree.arguments))
        is_free = operator.is_commutative and not self.ordered
        return Call(operator.primitive.name, shortest_first(arguments) if is_free else arguments)

    def found(self, scored: Scored) -> Found:
        tests = {self.program(test): self.predictions(test) for test in leaves(scored.tree)}
        score = scored.score + self.unavoidable * self.error_unit
        return Found(self.program(scored.tree), self.predictions(scored.tree), score, scored.cost, scored.size, tests)

    def tree(self, rule: Program, tests: Mapping[Program, Array], level: int = 0) -> Tree | None:
        """The rule here, given the answers of its `tests`. The cheapest test with the same answers can stand in."""
        if level >= self.costs.shape[1]:
            return None
        if rule in tests:
            rows = (self.terms.values == np.packbits(tests[rule])).all(axis=1)
            alike = np.flatnonzero(rows[self.terms.row[self.ids]] & (self.costs[:, level] < NEVER))
            alike = alike[np.argsort(self.costs[alike, level], kind="stable")].tolist()
            return next((test for test in alike if self.program(test) == rule), alike[0] if alike else None)
        assert isinstance(rule, Call)
        names = [operator.primitive.name for operator in self.operators]
        below = [self.tree(argument, tests, level + 1) for argument in rule.arguments]
        if rule.name not in names or None in below:
            return None
        return Node(names.index(rule.name), tuple(tree for tree in below if tree is not None))


def _by_cost(costs: Array) -> Array:
    """The tests that fit at some level, cheapest first."""
    least = costs.min(axis=1)
    order = np.argsort(least, kind="stable")
    return np.asarray(order[least[order] < NEVER])


def _packed_columns(values: Array) -> Array:
    """`np.packbits(values, axis=0).T`, which is many times slower on a large table."""
    packed = np.zeros((-(-len(values) // 8), values.shape[1]), np.uint8)
    for bit in range(8):
        rows = values[bit::8]
        packed[: len(rows)] |= rows * np.uint8(128 >> bit)
    return packed.T
