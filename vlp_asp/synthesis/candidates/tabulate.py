"""The source of the tests that are few enough to list: every call of a primitive, on every choice of arguments."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod

import numpy as np

from vlp_asp.asp import LARGEST_NUMBER
from vlp_asp.errors import SearchError, SlowPluginError
from vlp_asp.language.grammar import Primitive
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import BOOL, FLOAT, INT, SCENE, Call, Constant, Program, mentions
from vlp_asp.synthesis.candidates.centring import FEW_NUMBERS, centred
from vlp_asp.synthesis.candidates.source import Offer
from vlp_asp.synthesis.candidates.terms import NEVER, Terms, cost, joined_terms, stacked
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import BOOLEANS
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array, Domain, Request, Table, as_argument, as_result, distinct

MOST_TERMS = 2_000_000
"""Of one primitive."""

MOST_CELLS = 300_000_000
"""Distinct tests times images. Past it, the less probable comparisons are left out."""

ONLY_THE_PROBABLE = "time or memory allows only the more probable tests"

_FEW_CALLS = 20_000
_SECONDS_A_TERM = 6e-7
_TIME_SHARE = 0.65
_PYTHON_SHARE = 0.75
_BLOCK = 2_000_000


@dataclass(frozen=True)
class Operator:
    primitive: Primitive
    costs: Array
    table: Array
    """Its result for each combination of arguments: one axis of length two for each."""

    @property
    def is_commutative(self) -> bool:
        return self.table.ndim == 2 and bool(self.table[0, 1] == self.table[1, 0])


def shortest_first(arguments: Sequence[Program]) -> tuple[Program, ...]:
    """The order in which a commutative operator's arguments are written."""
    return tuple(sorted(arguments, key=lambda argument: (str(argument).count("("), str(argument))))


def is_tabulated(primitive: Primitive) -> bool:
    """Whether all its calls are listed here, and by the rules of grammar.lp. Other tests have sources of their own."""
    return primitive.kind in ("builtin", "asp", "python", "ask") and primitive.result != FLOAT


def computed_types(prior: Prior) -> set[str]:
    """The types of which a term can have different values on different images."""
    return {BOOL} | {primitive.result for primitive in prior.primitives} - {SCENE, FLOAT}


def direct_requests(prior: Prior) -> list[Request]:
    """For the primitives whose arguments are the same on every image, so that a table holds their terms' results."""
    computed = computed_types(prior)

    @cache
    def domain(type_: str) -> Domain:
        makers = [primitive for primitive in prior.primitives if primitive.result == type_]
        calls = (Call(maker.name, given) for maker in makers for given in product(*map(domain, maker.arguments)))
        return (*prior.constants(type_), *calls)

    direct = [p for p in prior.primitives if p.result != SCENE and is_tabulated(p) and computed.isdisjoint(p.arguments)]
    requests = [Request(primitive, tuple(map(domain, primitive.arguments))) for primitive in direct]
    for request in requests:  # Clingo grounds only the calls that occur, but numbers them all.
        only_numbered = request.primitive.kind in ("builtin", "asp") and request.primitive.result == BOOL
        _check_size(request.primitive, prod(request.shape), LARGEST_NUMBER if only_numbered else MOST_TERMS)
    return requests


def _check_size(primitive: Primitive, size: int, limit: int = MOST_TERMS) -> None:
    if size > limit:
        raise SearchError(
            f"{primitive.place}: '{primitive.name}' would need a table of {size:,} calls, and the limit is "
            f"{limit:,}. Use fewer symbols, a smaller depth, or --forbid {primitive.name}."
            + (" For a wide range of numbers, return Float and not Int." if INT in primitive.arguments else "")
        )


class Tabulation:
    """Builds terms from the leaves up. Only the primitives' own tables come from `meaning`."""

    def __init__(self, prior: Prior, meaning: Meaning, clock: Clock, watched: Collection[str] = ()) -> None:
        self.prior, self.meaning, self.clock, self.watched = prior, meaning, clock, watched
        self.grammar = prior.grammar
        self.images = len(meaning.examples)
        self.computed = computed_types(prior)
        self._terms = cache(self._build)
        self._argument = cache(self._as_argument)

        operators = [primitive for primitive in prior.primitives if primitive.is_operator]
        requests = [Request(primitive, (BOOLEANS,) * len(primitive.arguments)) for primitive in operators]
        direct = direct_requests(prior)
        tables = meaning.tables(requests + [one for one in direct if one.primitive.kind != "python"], clock)
        self.too_slow = dict(self._slow_tests([one for one in direct if one.primitive.kind == "python"]))
        """The tests in Python that are left out, with the reason."""
        self._lacking = next(iter(self.too_slow.values()), None)
        self.operators = [
            Operator(primitive, self.costs(BOOL, primitive.name), table.rows[table.row_of, 0])
            for primitive, table in zip(operators, tables, strict=False)
        ]
        self._tests = self.terms(BOOL)
        self.requests = list(meaning.known)
        """For all the tables that it was built from."""

    @property
    def notes(self) -> list[str]:
        """On users' primitives that have no effect."""
        active = {request.primitive.name for request in self.requests if self.meaning.known[request].rows.any()}
        active |= self.too_slow.keys()
        plugins = (p for p in self.prior.primitives if is_tabulated(p) and p.kind != "builtin" and p.name not in active)
        never = {BOOL: "true", INT: "other than 0"}
        return [
            f"{p.place}: '{p.name}' is never {never[p.result]} on the support images."
            for p in plugins
            if p.result in never
        ]

    def tests(self, bound: int, clock: Clock, best: Sequence[Program] = ()) -> Offer:
        return Offer(self._tests, self._lacking)

    def rules(self, tests: Sequence[Call]) -> Iterator[str]:
        """None, since grammar.lp derives these tests from the productions."""
        yield from ()

    def _slow_tests(self, requests: Sequence[Request]) -> Iterator[tuple[str, str]]:
        """The search goes on without a test that outlasts its share of the time, unless that is its only one."""
        clock = self.clock.share(_PYTHON_SHARE)
        tests = [p for p in self.prior.primitives if p.result == BOOL and not p.is_operator]
        for request in requests:
            try:
                self.meaning.tables([request], clock if request.primitive in tests and tests[1:] else self.clock)
            except SlowPluginError as error:
                if request.primitive not in tests or not tests[1:]:
                    raise
                tests.remove(request.primitive)
                yield request.primitive.name, f"{error}, so its tests were left out"

    def terms(self, type_: str) -> Terms:
        return self._terms(type_, 0)

    def costs(self, type_: str, label: Constant | str) -> Array:
        """Of a production, at each level."""
        found = (self.prior.productions.get((type_, level), {}).get(label) for level in range(self.grammar.depth))
        return np.array([NEVER if log_prob is None else cost(log_prob) for log_prob in found], np.int32)

    def _build(self, type_: str, level: int) -> Terms:
        """The terms that fit at this level or a deeper one."""
        labels = {label for deeper in range(level, self.grammar.depth) for label in self._labels(type_, deeper)}
        labels -= self.too_slow.keys()
        primitives = [p for p in self.prior.primitives if p.name in labels and not p.is_operator and is_tabulated(p)]
        constants = self.prior.constants(type_)
        groups = [self._constants(type_, constants)] if constants else []
        if type_ in self.computed:
            self.meaning.tables([self._request(primitive, level) for primitive in primitives], self.clock)
        groups += [self._centred_calls(primitive, level) for primitive in primitives]
        if not groups:  # all the grammar's tests come from other sources
            return Terms.listed([], np.zeros((0, self.grammar.depth)), np.zeros((0, self.images)))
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
        if not self.computed.isdisjoint(primitive.arguments):
            self._check_affordable(primitive, prod(len(terms.row) for terms, _, _ in arguments))
        return Request(primitive, tuple(domain for _, domain, _ in arguments))

    def _check_affordable(self, primitive: Primitive, size: int) -> None:
        _check_size(primitive, size)
        if size * _SECONDS_A_TERM > max(0, self.clock.limit) + 0.1:
            raise SearchError(
                f"'{primitive.name}' makes {size:,} tests, too many to list within the time limit. "
                f"Raise --time-limit, use fewer symbols, or --forbid {primitive.name}."
            )

    def _needed_calls(self, primitive: Primitive, table: Table, arguments: Sequence[Terms]) -> Array:
        """Those that occur, and of the many that are 0 everywhere, all that could be the cheapest of their kind.

        Such a call has the cheapest arguments of its kind, or is one step dearer than a call that occurs.
        """
        if prod(table.shape) <= _FEW_CALLS or INT in primitive.arguments:  # `centred` compares all the numbers.
            _check_size(primitive, prod(table.shape))
            return np.arange(prod(table.shape))
        places = np.unravel_index(table.calls, table.shape)
        calls, cheapest = [table.calls], []
        for axis, terms in enumerate(arguments):
            kinds, firsts = terms.kinds(self.watched, np.zeros_like(terms.row)), set[int]()
            for order in {tuple(np.lexsort((costs, kinds))) for costs in terms.costs.T if costs.min() < NEVER}:
                ranked = np.array(order)
                firsts.update(ranked[np.diff(kinds[ranked], prepend=-1) != 0])
                following = np.roll(ranked, -1)[np.argsort(ranked)]
                calls.append(table.calls + (following[places[axis]] - places[axis]) * prod(table.shape[axis + 1 :]))
            cheapest.append(np.array(sorted(firsts), np.intp))
        self._check_affordable(primitive, prod(map(len, cheapest)))
        return np.union1d(np.concatenate(calls), np.ravel_multi_index(np.ix_(*cheapest), table.shape))

    def _centred_calls(self, primitive: Primitive, level: int) -> Terms:
        calls = self._calls(primitive, level)
        if INT not in primitive.arguments or len(self.grammar.numbers) <= FEW_NUMBERS:
            return calls
        return centred(calls, [terms for terms, _, _ in self._arguments(primitive, level)])

    def _calls(self, primitive: Primitive, level: int) -> Terms:
        arguments = self._arguments(primitive, level)
        shape, table = tuple(len(terms.row) for terms, _, _ in arguments), None
        if primitive.result != SCENE:
            (table,) = self.meaning.tables([self._request(primitive, level)], self.clock)
        is_direct = self.computed.isdisjoint(primitive.arguments)
        if table and is_direct:
            calls = self._needed_calls(primitive, table, [terms for terms, _, _ in arguments])
        else:
            calls = np.arange(prod(shape))
        places = list(zip(arguments, np.unravel_index(calls, shape), strict=True))
        costs = self.costs(primitive.result, primitive.name)
        for (terms, _, _), place in places:
            below = np.full_like(terms.costs, NEVER)
            below[:, :-1] = terms.costs[:, 1:]
            costs = costs + below.take(place, axis=0)
        costs = np.minimum(costs, NEVER)

        def program(index: int) -> Program:
            return Call(primitive.name, tuple(terms.program(int(place[index])) for (terms, _, _), place in places))

        def naming(name: str) -> Array:
            named = [terms.naming(name)[place] for (terms, _, _), place in places]
            return np.asarray(np.any(named, axis=0) | (name == primitive.name))

        if table is None:
            return Terms(costs, np.arange(len(costs)), np.empty(0), program, naming)
        if is_direct:
            row = np.zeros(len(calls), np.intp)
            row[np.searchsorted(calls, table.calls)] = np.arange(1, len(table.rows))
            return Terms(costs, row, self._stored(table.rows, primitive), program, naming)

        step = max(1, _BLOCK // self.images)
        order = np.arange(len(costs)) if len(costs) <= step else np.argsort(costs.min(axis=1), kind="stable")
        row = np.zeros(len(costs), np.intp)
        seen: dict[bytes, int] = {}
        for start in range(0, len(order), step):
            if start and (
                len(seen) * self.images > MOST_CELLS // 2 or self.clock.elapsed > _TIME_SHARE * self.clock.limit
            ):
                costs[order[start:]] = NEVER
                self._lacking = ONLY_THE_PROBABLE
                break
            block = order[start : start + step]
            results = table.apply([positions[place[block]] for (_, _, positions), place in places])
            row[block] = distinct(self._stored(results, primitive), seen)
        return Terms(costs, row, stacked(seen, primitive.result), program, naming)

    def _stored(self, results: Array, primitive: Primitive) -> Array:
        results = np.broadcast_to(results, (len(results), self.images))
        return np.packbits(results, axis=1) if primitive.result == BOOL else results
