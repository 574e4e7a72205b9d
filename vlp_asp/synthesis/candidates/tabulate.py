"""Every test of a grammar: its cost at each level, and its value on each image."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, product
from math import prod

import numpy as np

from vlp_asp.errors import SearchError
from vlp_asp.language.grammar import Primitive
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import BOOL, SCENE, Call, Constant, Program, mentions
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import BOOLEANS
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array, Domain, Request, as_argument, as_result, distinct

SCALE = 1000
"""Costs are minus log-probabilities, in this many units a nat."""

NEVER = 2**26
"""The cost of a term at a level where it cannot stand."""

MOST_TERMS = 2_000_000
"""Of one primitive."""

MOST_CELLS = 300_000_000
"""Distinct tests times images. Past it, the less probable comparisons are left out."""

_SECONDS_A_TERM = 6e-7
_TIME_SHARE = 0.65
_BLOCK = 2_000_000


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

    def select(self, chosen: Array) -> "Terms":
        return Terms(
            self.costs[chosen],
            self.row[chosen],
            self.values,
            lambda index: self.program(int(chosen[index])),
            lambda name: self.naming(name)[chosen],
        )

    def cheapest(self, watched: Collection[str] = ()) -> "Terms":
        """At each level, only the first of the cheapest terms with the same results. No optimum needs another.

        Terms that differ in which `watched` names they mention are kept apart, since constraints can notice that.
        """
        count, levels = self.costs.shape
        kind = self.row
        if watched and count:
            named = np.packbits([self.naming(name) for name in sorted(watched)], axis=0).T
            kind = distinct(np.column_stack((self.row[:, None].astype(np.int32).view(np.uint8), named)), {})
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
    return Terms(costs, row, _stacked(seen, type_) if seen else groups[0].values, program, naming)


@dataclass(frozen=True)
class Operator:
    primitive: Primitive
    costs: Array
    table: Array
    """Its result for each combination of arguments: one axis of length two for each."""


def cost(log_prob: float) -> int:
    return round(-SCALE * log_prob)


def computed_types(prior: Prior) -> set[str]:
    """The types of which a term can have different values on different images."""
    return {BOOL} | {primitive.result for primitive in prior.primitives} - {SCENE}


def direct_requests(prior: Prior) -> list[Request]:
    """For the primitives whose arguments are the same on every image, so that a table holds their terms' results."""
    computed = computed_types(prior)

    @cache
    def domain(type_: str) -> Domain:
        makers = [primitive for primitive in prior.primitives if primitive.result == type_]
        calls = (Call(maker.name, given) for maker in makers for given in product(*map(domain, maker.arguments)))
        return (*prior.constants(type_), *calls)

    direct = [
        p for p in prior.primitives if p.result != SCENE and not p.is_formula and computed.isdisjoint(p.arguments)
    ]
    return [_checked(Request(primitive, tuple(map(domain, primitive.arguments)))) for primitive in direct]


def _checked(request: Request, terms: int = 0) -> Request:
    primitive, size = request.primitive, max(terms, prod(request.shape))
    if size > MOST_TERMS:
        raise SearchError(
            f"{primitive.place}: '{primitive.name}' would need a table of {size:,} calls, and the limit is "
            f"{MOST_TERMS:,}. Use fewer symbols, a smaller depth, or --forbid {primitive.name}."
        )
    return request


class Tabulation:
    """Builds terms from the leaves up. Only the primitives' own tables come from `meaning`."""

    def __init__(self, prior: Prior, meaning: Meaning, clock: Clock, watched: Collection[str] = ()) -> None:
        self.prior, self.meaning, self.clock, self.watched = prior, meaning, clock, watched
        self.grammar = prior.grammar
        self.images = len(meaning.examples)
        self.complete = True
        self.computed = computed_types(prior)
        self._terms = cache(self._build)
        self._argument = cache(self._as_argument)

        operators = [primitive for primitive in prior.primitives if primitive.is_operator]
        requests = [Request(primitive, (BOOLEANS,) * len(primitive.arguments)) for primitive in operators]
        tables = meaning.tables(requests + direct_requests(prior), clock)
        self.operators = [
            Operator(primitive, self.costs(BOOL, primitive.name), table.rows[table.row_of, 0])
            for primitive, table in zip(operators, tables, strict=False)
        ]
        self.tests = self.terms(BOOL)
        """All but the formulas."""

    def terms(self, type_: str) -> Terms:
        return self._terms(type_, 0)

    def costs(self, type_: str, label: Constant | str) -> Array:
        """Of a production, at each level."""
        found = (self.prior.productions.get((type_, level), {}).get(label) for level in range(self.grammar.depth))
        return np.array([NEVER if log_prob is None else cost(log_prob) for log_prob in found], np.int32)

    def _build(self, type_: str, level: int) -> Terms:
        """The terms that fit at this level or a deeper one."""
        labels = {label for deeper in range(level, self.grammar.depth) for label in self._labels(type_, deeper)}
        primitives = [p for p in self.prior.primitives if p.name in labels and not p.is_operator and not p.is_formula]
        constants = self.prior.constants(type_)
        groups = [self._constants(type_, constants)] if constants else []
        if type_ in self.computed:
            self.meaning.tables([self._request(primitive, level) for primitive in primitives], self.clock)
        groups += [self._calls(primitive, level) for primitive in primitives]
        if not groups:  # the grammar's only tests are formulas
            costs, values = np.zeros((0, self.grammar.depth), np.int32), np.zeros((0, -(-self.images // 8)), np.uint8)
            return Terms(costs, np.arange(0), values, list[Program]().__getitem__, lambda _: np.zeros(0, bool))
        terms = joined_terms(groups, type_, computed=type_ in self.computed)
        return terms.cheapest(self.watched) if type_ in self.computed - {BOOL} else terms

    def _labels(self, type_: str, level: int) -> list[Constant | str]:
        return list(self.prior.productions.get((type_, level), ()))

    def _constants(self, type_: str, constants: list[Constant]) -> Terms:
        costs = np.array([self.costs(type_, constant) for constant in constants])
        results = [as_result(constant, self.grammar) for constant in constants if type_ in self.computed]
        values = np.repeat(np.array(results, np.int32)[:, None], self.images, axis=1)

        def naming(name: str) -> Array:
            return np.array([name in mentions(constant) for constant in constants])

        return Terms(costs, np.arange(len(constants)), values, constants.__getitem__, naming)

    def _as_argument(self, type_: str, level: int) -> tuple[Terms, Domain, Array]:
        """The terms, the values that they take, and each term's position among those on each image."""
        terms = self._terms(type_, level)
        if type_ in self.computed:
            domain, positions = as_argument(terms.values, type_, self.grammar)
            return terms, domain, positions[terms.row]
        return terms, tuple(map(terms.program, range(len(terms.row)))), terms.row[:, None].astype(np.int32)

    def _arguments(self, primitive: Primitive, level: int) -> list[tuple[Terms, Domain, Array]]:
        return [self._argument(type_, level + 1 if type_ in self.computed else 0) for type_ in primitive.arguments]

    def _request(self, primitive: Primitive, level: int) -> Request:
        arguments = self._arguments(primitive, level)
        request = Request(primitive, tuple(domain for _, domain, _ in arguments))
        size = prod(len(terms.row) for terms, _, _ in arguments)
        _checked(request, size)
        if size * _SECONDS_A_TERM > self.clock.limit + 0.1:
            raise SearchError(
                f"'{primitive.name}' makes {size:,} tests, too many to list within the time limit. "
                f"Raise --time-limit, use fewer symbols, or --forbid {primitive.name}."
            )
        return request

    def _calls(self, primitive: Primitive, level: int) -> Terms:
        arguments = self._arguments(primitive, level)
        shape = tuple(len(terms.row) for terms, _, _ in arguments)
        costs = self.costs(primitive.result, primitive.name)
        for terms, _, _ in arguments:
            below = np.full_like(terms.costs, NEVER)
            below[:, :-1] = terms.costs[:, 1:]
            costs = costs[..., None, :] + below
        costs = np.minimum(costs.reshape(-1, self.grammar.depth), NEVER)

        def program(index: int) -> Program:
            chosen = zip(arguments, np.unravel_index(index, shape), strict=True)
            return Call(primitive.name, tuple(terms.program(int(i)) for (terms, _, _), i in chosen))

        def naming(name: str) -> Array:
            named = np.array(name == primitive.name)
            for terms, _, _ in arguments:
                named = named[..., None] | terms.naming(name)
            return named.ravel()

        if primitive.result == SCENE:
            return Terms(costs, np.arange(len(costs)), np.empty(0), program, naming)
        (table,) = self.meaning.tables([self._request(primitive, level)], self.clock)
        if self.computed.isdisjoint(primitive.arguments):
            return Terms(costs, table.row_of.ravel(), self._stored(table.rows, primitive), program, naming)

        step = max(1, _BLOCK // self.images)
        order = np.arange(len(costs)) if len(costs) <= step else np.argsort(costs.min(axis=1), kind="stable")
        row = np.zeros(len(costs), np.intp)
        seen: dict[bytes, int] = {}
        for start in range(0, len(order), step):
            if start and (
                len(seen) * self.images > MOST_CELLS // 2 or self.clock.elapsed > _TIME_SHARE * self.clock.limit
            ):
                costs[order[start:]] = NEVER
                self.complete = False
                break
            block = order[start : start + step]
            chosen = zip(arguments, np.unravel_index(block, shape), strict=True)
            results = table.apply([positions[i] for (_, _, positions), i in chosen])
            row[block] = distinct(self._stored(results, primitive), seen)
        return Terms(costs, row, _stacked(seen, primitive.result), program, naming)

    def _stored(self, results: Array, primitive: Primitive) -> Array:
        results = np.broadcast_to(results, (len(results), self.images))
        return np.packbits(results, axis=1) if primitive.result == BOOL else results


def _stacked(seen: dict[bytes, int], type_: str) -> Array:
    return np.frombuffer(b"".join(seen), np.uint8 if type_ == BOOL else np.int32).reshape(len(seen), -1)
