"""Every comparison of a measure of images with one of its thresholds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vlp_asp.language.measures import LESS_THAN, MORE_THAN, Comparison
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import BOOL, FLOAT, THRESHOLD, Call, Constant, Program, mentions
from vlp_asp.synthesis.candidates.measures.ladders import Ladder, Rung
from vlp_asp.synthesis.candidates.terms import NEVER, SCALE, Terms, cost
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.measuring import values_of
from vlp_asp.synthesis.meaning.table import Array


class _Side(NamedTuple):
    """`more_than` or `less_than`, of one measure."""

    name: str
    measure: Program
    ladder: int
    costs: Array
    """At each level, without the threshold."""
    heights: Array
    """For each image, how many of the thresholds its value is above. A missing value makes every test false."""


class Comparisons:
    """A measure's rungs are its gaps. Its two comparisons are each other's negations, and so share one ladder.

    Where a value is missing they are not, and each has a ladder of its own.
    """

    def __init__(self, prior: Prior, meaning: Meaning) -> None:
        self.prior = prior
        self.ladders: list[Ladder] = []
        self._sides: list[_Side] = []
        self._gap_costs: dict[Program, Array] = {}
        self._images = len(meaning.examples)
        levels = range(prior.grammar.depth)
        own = {
            name: np.array([cost(prior.productions.get((BOOL, level), {}).get(name, -np.inf)) for level in levels])
            for name in (MORE_THAN, LESS_THAN)
        }
        measures = [measure for measure in prior.terms(FLOAT) if len(prior.gaps[measure])]
        meaning.measure(measures)
        for measure in measures:
            gaps = prior.gaps[measure]
            self._gap_costs[measure] = np.rint(-SCALE * gaps.log_probs).astype(np.int64)
            values = np.array(values_of(measure, meaning.examples, meaning.grammar), float)
            heights, missing = np.searchsorted(gaps.middles, values), np.isnan(values)
            below = np.array([cost(prior.log_prob(measure, level + 1)) for level in levels])
            costs = {name: own[name] + below for name in own if (own[name] + below).min() < NEVER}
            groups = [[name] for name in costs] if missing.any() else [list(costs)]
            for names in filter(None, groups):
                placed = np.where(missing, 0 if names[0] == MORE_THAN else len(gaps), heights)
                self._sides += (_Side(name, measure, len(self.ladders), costs[name], placed) for name in names)
                least = min(costs[name].min() for name in names)
                self.ladders.append(Ladder(placed, least + self._gap_costs[measure]))

    def rung_of(self, test: Program) -> Rung | None:
        """None unless it is one of these tests."""
        if not isinstance(test, Call) or not (comparison := Comparison.of(test)):
            return None
        for side in self._sides:
            if (side.name, side.measure) == (test.name, comparison.measure):
                gap = self.prior.gaps[side.measure].of(comparison.threshold, above=comparison.above)
                return None if gap is None else Rung(side.ladder, gap)
        return None

    def terms(self, rungs: Iterable[Rung]) -> Terms:
        """The tests on these rungs."""
        numbers: list[list[int]] = [[] for _ in self.ladders]
        for ladder, number in sorted(rungs):
            numbers[ladder].append(number)
        costs, values = [np.zeros((0, self.prior.grammar.depth), int)], [np.zeros((0, self._images), bool)]
        for side in self._sides:
            gaps = np.array(numbers[side.ladder], int)[:, None]
            costs.append(side.costs + self._gap_costs[side.measure][gaps])
            values.append(side.heights > gaps if side.name == MORE_THAN else side.heights <= gaps)
        sides = np.repeat(np.arange(len(self._sides)), [len(numbers[side.ladder]) for side in self._sides])
        chosen = [gap for side in self._sides for gap in numbers[side.ladder]]

        def program(index: int) -> Program:
            side = self._sides[sides[index]]
            threshold = self.prior.gaps[side.measure].threshold(chosen[index])
            return Call(side.name, (side.measure, Constant(THRESHOLD, threshold)))

        def naming(name: str) -> Array:
            return np.array([name == side.name or name in mentions(side.measure) for side in self._sides], bool)[sides]

        every = np.minimum(np.concatenate(costs), NEVER).astype(np.int32)
        return Terms(every, np.arange(len(every)), np.packbits(np.concatenate(values), axis=1), program, naming)
