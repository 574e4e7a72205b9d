"""The source of comparisons of measures with thresholds. There is one for each gap, so often too many to offer all."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from vlp_asp.errors import SearchError
from vlp_asp.language.program import FLOAT, Call, Program
from vlp_asp.synthesis.candidates.measures.comparisons import Comparisons
from vlp_asp.synthesis.candidates.measures.descent import Descent
from vlp_asp.synthesis.candidates.measures.intervals import LARGEST_SET, Budget, Intervals
from vlp_asp.synthesis.candidates.measures.ladders import Ladder, Rung, spread_rungs
from vlp_asp.synthesis.candidates.source import Offer
from vlp_asp.synthesis.candidates.tabulate import Operator
from vlp_asp.synthesis.candidates.terms import NEVER, Terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.comparisons import comparison_rule
from vlp_asp.synthesis.specification import Specification
from vlp_asp.text import some

ONLY_THE_PROMISING = "time or memory allows only the more promising thresholds"

_FEW = 200
"""So many thresholds are simply offered. Of more, about so many are spread over the measures for a first rule."""

_MOST_CELLS = 2_000_000
"""Thresholds times images. Up to this, all are offered if they cannot be narrowed down."""

_OTHER_TESTS = 200
"""The cheapest tests of other sources, beside which promising thresholds are sought."""

_DESCENT_SHARE = 1 / 3
_MOST_ROUNDS = 5


class Measures:
    def __init__(self, specification: Specification, operators: Sequence[Operator], others: Terms) -> None:
        """`others` are the tests of the other sources, formulas aside."""
        self.specification, self.operators = specification, operators
        self._comparisons = Comparisons(specification.prior, specification.meaning)
        self._own = self._comparisons.ladders
        self._others = others
        if not self._own and not len(others.row) and not specification.prior.quantifiers:
            names = some([one.name for one in specification.prior.primitives if one.result == FLOAT])
            raise SearchError(
                f"No measure has two different values on the support images, so there is no rule: {names}."
            )
        self._promising: set[Rung] = set()
        self._bounds: list[int] = []
        """Of each request so far."""

    def tests(self, bound: int, clock: Clock, best: Sequence[Program] = ()) -> Offer:
        images = len(self.specification.labels)
        affordable = sum(int((ladder.costs <= bound).sum()) for ladder in self._own)
        fits = affordable * images <= _MOST_CELLS
        # A formula may stand beside any threshold, so with formulas none can be ruled out by the company it keeps.
        with_formulas = bool(self.specification.prior.quantifiers)
        if affordable <= _FEW or (fits and with_formulas):
            return Offer(self._comparisons.terms(self._affordable(bound)))
        if self._gathers(bound, best, clock.share(_DESCENT_SHARE)):
            return Offer(self._comparisons.terms(self._promising), ONLY_THE_PROMISING, grows=True)
        usable = None if with_formulas else self._usable(bound, clock)
        if usable is not None:
            return Offer(self._comparisons.terms(usable))
        if fits:
            return Offer(self._comparisons.terms(self._affordable(bound)))
        return Offer(self._comparisons.terms(self._promising), ONLY_THE_PROMISING)

    def _gathers(self, bound: int, best: Sequence[Program], clock: Clock) -> bool:
        """Adds promising thresholds while the rule gets better, since narrowing is quick only at a low bound."""
        self._bounds.append(bound)
        if len(self._bounds) == 1:  # only a few at first, so that their near twins do not crowd them out of the beam
            self._promising = self._ours(self._descent.grown(clock)) or self._spread()
            return True
        if len(self._bounds) > _MOST_ROUNDS or (len(self._bounds) > 2 and bound == self._bounds[-2]):
            return False
        self._promising |= self._spread()
        if rungs := [rung for rung in map(self._comparisons.rung_of, best) if rung]:
            self._promising |= self._ours(self._descent.refitted(rungs, clock))
        return True

    def rules(self, tests: Sequence[Call]) -> Iterator[str]:
        primitives = self.specification.prior.grammar.primitives
        yield "\n% The meaning of the comparisons with thresholds, by measures.lp."
        yield from (comparison_rule(test) for test in tests if primitives[test.name].kind == "comparison")

    def _affordable(self, bound: int) -> Iterator[Rung]:
        for number, ladder in enumerate(self._own):
            yield from (Rung(number, rung) for rung in np.flatnonzero(ladder.costs <= bound).tolist())

    def _spread(self) -> set[Rung]:
        """Some thresholds of every measure, its cheapest among them."""
        each = _FEW // len(self._own)
        return {Rung(n, rung) for n, ladder in enumerate(self._own) for rung in spread_rungs(ladder.costs, each)}

    @cached_property
    def _descent(self) -> Descent:
        ladders = [*self._own, *self._other_ladders(NEVER)[:_OTHER_TESTS]]
        return Descent(ladders, self.specification.labels, self.specification.stakes)

    def _usable(self, bound: int, clock: Clock) -> set[Rung] | None:
        joining = [operator for operator in self.operators if operator.table.ndim > 1]
        join = min((int(one.costs.min()) // (one.table.ndim - 1) for one in joining), default=NEVER)
        widest = max((operator.table.ndim for operator in joining), default=1)
        cheapest = min(*(int(ladder.costs.min()) for ladder in self._own), self._others.costs.min(initial=NEVER))
        most = min(
            widest ** (self.specification.prior.grammar.depth - 2), (bound + join) // max(1, int(cheapest) + join)
        )
        if most > LARGEST_SET:
            return None
        intervals = Intervals(
            [*self._own, *self._other_ladders(bound)], self.specification.labels, self.specification.stakes
        )
        usable = intervals.usable(Budget(bound, self.specification.objective.error_unit, join, most), clock)
        return None if usable is None else self._ours(usable)

    def _other_ladders(self, bound: int) -> list[Ladder]:
        """One for each truth table of the other tests that the bound affords, the cheapest first."""
        others, least = self._others, self._others.costs.min(axis=1)
        order = np.argsort(least, kind="stable")
        order = order[least[order] <= min(bound, NEVER - 1)]
        first = order[np.sort(np.unique(others.row[order], return_index=True)[1])]
        answers = np.unpackbits(others.values[others.row[first]], axis=1, count=len(self.specification.labels))
        return [Ladder(heights, least[[test]]) for test, heights in zip(first, answers, strict=True)]

    def _ours(self, rungs: set[Rung]) -> set[Rung]:
        return {rung for rung in rungs if rung.ladder < len(self._own)}
