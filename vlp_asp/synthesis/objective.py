"""What is minimised, and what a wrong answer costs on each image."""

from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.meaning.table import Array

ObjectiveName = Literal["accuracy", "mdl"]

PRICE = 5.0
"""Of one error under `mdl`, in nats."""

MOST_STAKE = 2**29
"""Of all images together, so that clingo's 32-bit sums cannot wrap."""

_FINEST = 1000


class Objective(NamedTuple):
    name: ObjectiveName = "accuracy"
    """`accuracy` is fewest errors and then highest probability. `mdl` is `price` times errors minus log-probability."""
    price: float = PRICE
    miss_cost: float = 1.0

    @property
    def error_unit(self) -> int:
        """A rule's score is this times the stakes that it loses, plus its cost."""
        return 2**30 if self.name == "accuracy" else 1

    def stakes(self, positive: Array, weights: Array | None = None) -> Array:
        """Each class weighs the same in all, and then `miss_cost` scales the positive one.

        Within its class an image counts by its weight, to a thousandth of the mean weight.
        """
        count, shares = len(positive), np.ones(len(positive), np.int64)
        if weights is not None and np.ptp(weights):
            whole = (weights == np.rint(weights)).all() and weights.mean() <= _FINEST
            shares = np.maximum(1, np.rint(weights if whole else weights / weights.mean() * _FINEST)).astype(np.int64)
        positives, negatives = int(shares[positive].sum()), int(shares[~positive].sum())
        miss = Fraction(self.miss_cost).limit_denominator(1000)
        sides = np.array([positives * miss.denominator, negatives * miss.numerator])
        stakes = shares * (sides / np.gcd.reduce(sides))[positive.astype(int)]
        exact = stakes * (count / stakes.sum()) * self.price * SCALE if self.name == "mdl" else stakes
        return np.asarray(np.maximum(1, np.rint(exact * min(1.0, MOST_STAKE / exact.sum()))), np.int64)
