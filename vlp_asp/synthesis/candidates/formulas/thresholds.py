"""Which thresholds the conditions of formulas get. Each gap between two objects' values has one, which is too many."""

from collections.abc import Iterator
from math import inf

import numpy as np

from vlp_asp.language.formula import FormulaPrior
from vlp_asp.language.measures import HAS_LESS, HAS_MORE
from vlp_asp.language.program import MEASURE, THRESHOLD, Constant
from vlp_asp.language.thresholds import Gaps
from vlp_asp.synthesis.candidates.measures.ladders import spread_rungs
from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.measuring import values_of
from vlp_asp.synthesis.meaning.table import Array

MOST_THRESHOLDS, CHOSEN_THRESHOLDS = 500, 160
"""Of all the measures together. If there are more than the first, about as many as the second are chosen."""


class Thresholds:
    def __init__(self, prior: FormulaPrior, meaning: Meaning) -> None:
        measures = [measure for measure in prior.constants.get(MEASURE, ()) if measure in prior.gaps]
        meaning.measure(measures)
        self.chosen: dict[Constant, list[Constant]] = {}
        self.cheapest_left_out = inf
        """What a condition with a threshold that is not chosen costs at least."""
        likeliest = max(prior.share(name) for name in (HAS_MORE, HAS_LESS))
        room = (
            MOST_THRESHOLDS if sum(len(prior.gaps[one]) for one in measures) <= MOST_THRESHOLDS else CHOSEN_THRESHOLDS
        )
        for done, measure in enumerate(sorted(measures, key=lambda measure: len(prior.gaps[measure]))):
            gaps, count = prior.gaps[measure], max(2, room // (len(measures) - done))
            widest = np.argsort(-gaps.log_probs, kind="stable").tolist()
            telling = _telling(gaps, values_of(measure, meaning.examples, meaning.grammar), meaning.labels)
            kept = {*spread_rungs(-gaps.log_probs, count // 3), *telling}
            kept.update([gap for gap in widest if gap not in kept][: max(0, count - len(kept))])
            room -= len(kept)
            self.chosen[measure] = [Constant(THRESHOLD, gaps.threshold(gap)) for gap in sorted(kept)]
            left_out = np.delete(gaps.log_probs, sorted(kept)).max(initial=-inf) + prior.constants[MEASURE][measure]
            self.cheapest_left_out = min(self.cheapest_left_out, -SCALE * (likeliest + float(left_out)) - 1)


def _telling(gaps: Gaps, values: list[list[float | None]], labels: Array) -> Iterator[int]:
    """The gaps that best tell the classes apart, by each image's greatest value and by its least."""
    for extreme, absent in ((max, -inf), (min, inf)) if len(gaps) else ():
        extremes = np.array([extreme((one for one in row if one is not None), default=absent) for row in values])
        below = [
            np.searchsorted(np.sort(extremes[side]), gaps.middles) / max(1, side.sum()) for side in (labels, ~labels)
        ]
        yield int(np.lexsort((gaps.log_probs, np.abs(below[0] - below[1]).round(9)))[-1])
