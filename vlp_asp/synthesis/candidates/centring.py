"""Choosing among the whole numbers that make a test give the same answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vlp_asp.language.program import INT, Constant, Program
from vlp_asp.language.thresholds import round_between
from vlp_asp.synthesis.candidates.terms import Terms

FEW_NUMBERS = 11
"""Up to so many members of Int are taken for counts, of which the first that fits is as good as any."""


def centred(calls: Terms, arguments: Sequence[Terms]) -> Terms:
    """The calls, each spelled with a round number from the middle of the run of numbers that are as good as its own.

    `calls` has one term for each choice of the `arguments`, in counting order.
    """
    shape = tuple(len(argument.row) for argument in arguments)

    def program(index: int) -> Program:
        places = list(map(int, np.unravel_index(index, shape)))
        for axis, argument in enumerate(arguments):
            own = _number(argument.program(places[axis]))
            if own is None:
                continue
            line = np.ravel_multi_index([*places[:axis], np.arange(shape[axis]), *places[axis + 1 :]], shape)
            alike = (calls.values[calls.row[line]] == calls.values[calls.row[index]]).all(axis=1)
            alike &= (calls.costs[line] == calls.costs[index]).all(axis=1)
            numbers = {_number(argument.program(place)): place for place in np.flatnonzero(alike).tolist()}
            low = high = own
            while low - 1 in numbers:
                low -= 1
            while high + 1 in numbers:
                high += 1
            if high - low > 1:
                places[axis] = numbers[round(round_between(low, high))]
        return calls.program(int(np.ravel_multi_index(places, shape)))

    return replace(calls, program=program)


def _number(term: Program) -> int | None:
    return int(term.value) if isinstance(term, Constant) and term.type == INT else None
