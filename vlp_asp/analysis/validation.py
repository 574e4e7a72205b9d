"""A cross-validated accuracy, for tasks without labelled queries."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from vlp_asp.analysis.findings import Validation
from vlp_asp.language.prior import Prior
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.retrial import Retrial

FOLDS = 5
_Z = 1.96


def cross_validate(retrial: Retrial, estimate: Callable[[Array], Prior], clock: Clock) -> Validation | None:
    """`estimate` gives the prior of some of the images. None if a class has one image, or the time is too short."""
    labels = retrial.labels
    positives, negatives = int(labels.sum()), int((~labels).sum())
    folds = min(FOLDS, positives, negatives)
    if folds < 2:
        return None
    fold = np.where(labels, np.cumsum(labels), np.cumsum(~labels)) % folds
    right = np.zeros(len(labels), bool)
    for held in range(folds):
        keep = fold != held
        findings = retrial.search(clock, keep=keep, prior=estimate(retrial.numbers[keep]), effort="thorough")
        if findings is None:
            return None
        right[~keep] = (findings.best.answers == labels)[~keep]
    accuracy = float(right[labels].mean() + right[~labels].mean()) / 2
    # Wilson's interval, for the number of balanced images that would give the same variance.
    size = 4 / (1 / positives + 1 / negatives)
    centre = (accuracy + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    reach = _Z * sqrt(accuracy * (1 - accuracy) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    return Validation(accuracy, max(0.0, centre - reach), min(1.0, centre + reach), folds)
