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


class Objective(NamedTuple):
    name: ObjectiveName = "accuracy"
    """`accuracy` is fewest errors and then highest probability. `mdl` is `price` times errors minus log-probability."""
    price: float = PRICE
    miss_cost: float = 1.0

    @property
    def error_unit(self) -> int:
        """A rule's score is this times the stakes that it loses, plus its cost."""
        return 2**30 if self.name == "accuracy" else 1

    def stakes(self, positive: Array) -> Array:
        """Each class weighs the same in all, and then `miss_cost` scales the positive one."""
        count, positives = len(positive), int(positive.sum())
        miss = Fraction(self.miss_cost).limit_denominator(1000)
        stakes = np.where(positive, (count - positives) * miss.numerator, positives * miss.denominator)
        if self.name == "mdl":
            exact = stakes * (count / stakes.sum()) * self.price * SCALE
        else:
            exact = stakes // np.gcd.reduce(stakes)
        return np.asarray(np.maximum(1, np.rint(exact * min(1.0, MOST_STAKE / exact.sum()))), np.int64)
