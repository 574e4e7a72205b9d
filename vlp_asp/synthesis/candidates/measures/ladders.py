"""Tests in ladders: each test of a ladder is true of fewer images than the one before."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vlp_asp.synthesis.meaning.table import Array


class Ladder(NamedTuple):
    """The comparisons of one measure with its thresholds. Any other test is a ladder with one rung."""

    heights: Array
    """For each image, how many of the tests are true of it."""
    costs: Array
    """Of each rung, at its cheapest level."""

    def answers(self, rung: int) -> Array:
        return np.asarray(self.heights > rung)


class Rung(NamedTuple):
    ladder: int
    number: int


def spread_rungs(costs: Array, count: int) -> list[int]:
    """The cheapest rung in each of `count` equal stretches of a ladder."""
    stretches = np.array_split(np.arange(len(costs)), max(1, min(count, len(costs))))
    return [int(stretch[costs[stretch].argmin()]) for stretch in stretches if len(stretch)]


def cells_of(ladders: Sequence[Ladder], rungs: Sequence[Rung]) -> Array:
    """For each image a number, the same for the images on which all these tests agree."""
    cells = np.zeros(len(ladders[0].heights), np.intp)
    for rung in rungs:
        cells = 2 * cells + ladders[rung.ladder].answers(rung.number)
    return cells
