"""The thresholds of a measure: one round number in each gap between its values, and how probable each is."""

from collections.abc import Sequence
from math import floor, inf, isfinite, log10
from typing import SupportsFloat

import numpy as np

from vlp_asp.language.program import NUMBER

NARROWEST, WIDEST = 0.1, 4.0
"""A gap weighs its width over the mean width, but no less and no more than these."""

_TINY = 1e-290
"""Smaller values count as 0, since floats near the end of their range have too few digits."""

_OFF_CENTRE = 0.1
"""How far a threshold may lie from the middle of its gap for the sake of roundness, as a share of the gap."""


def significant(number: SupportsFloat) -> float | None:
    """To 15 digits, so that a threshold fits between any two values. None if it is not finite."""
    try:
        rounded = float(f"{float(number):.15g}")
    except OverflowError:
        return None
    if abs(rounded) < _TINY:
        return 0.0
    return rounded if isfinite(rounded) else None


def number_text(number: float) -> str:
    """The shortest text that reads back as the number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def parsed_number(text: str) -> str | None:
    """One spelling for a finite number, or None if the text is none."""
    return number_text(float(text)) if NUMBER.fullmatch(text) and isfinite(float(text)) else None


def round_between(low: float, high: float) -> float:
    """The roundest number near the middle: 120 between 40 and 207."""
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    coarsest = -floor(log10(half)) - 2
    rounded = (round(middle, digits) for digits in range(coarsest, coarsest + 5))
    return next((number for number in rounded if abs(number - middle) <= 2 * _OFF_CENTRE * half), middle)


class Gaps:
    """All thresholds within one gap give the same answers on the support images, so a rule chooses only the gap.

    A wide gap is the more probable: a threshold that is drawn at random falls into it more often.
    """

    def __init__(self, values: Sequence[float | None]) -> None:
        every = np.array(values, float)
        self.edges = np.unique(every[~np.isnan(every)])
        self.middles = self.edges[:-1] / 2 + self.edges[1:] / 2
        self.log_probs = np.zeros(0)
        if len(widths := np.diff(self.edges / 2)):
            weights = np.clip(widths / widths.sum() * len(widths), NARROWEST, WIDEST)
            self.log_probs = np.log(weights / weights.sum())

    def __len__(self) -> int:
        return len(self.middles)

    def threshold(self, gap: int) -> str:
        return number_text(round_between(*self.edges[gap : gap + 2].tolist()))

    def of(self, threshold: str, *, above: bool) -> int | None:
        """The gap that gives the same answers as a test for being `above` the threshold, or else below it."""
        gap = int(np.searchsorted(self.edges, float(threshold), "right" if above else "left")) - 1
        return gap if 0 <= gap < len(self) else None

    def log_prob(self, threshold: str, *, above: bool) -> float:
        gap = self.of(threshold, above=above)
        return -inf if gap is None else float(self.log_probs[gap])
