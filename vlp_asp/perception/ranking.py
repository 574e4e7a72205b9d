"""Which of many words are worth a place in the vocabulary."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

SYNONYMOUS = 0.95
"""Two words whose evidence correlates like this name the same thing, as far as the task can tell."""


def contrast(evidence: Values, labels: Values, among: Values) -> Values:
    """For each row of evidence, from 0 to 1, how much it differs between the classes among the images given."""
    positive, negative = among * labels / labels.sum(), among * (1 - labels) / (1 - labels).sum()
    ours, theirs = positive.sum() + 1e-9, negative.sum() + 1e-9
    return np.abs(evidence @ (positive / ours - negative / theirs)) * 2 * ours * theirs / (ours + theirs)  # type: ignore[no-any-return]


def telling(evidence: Mapping[str, Sequence[float]], labels: Sequence[bool], count: int, alike: float = 2) -> list[str]:
    """The words that best tell the classes apart, alone or beside a word already chosen, without synonyms."""
    words = list(evidence)
    if not words:
        return []
    values, classes = np.array([evidence[word] for word in words], float), np.array(labels, float)
    scores = contrast(values, classes, np.ones_like(classes))
    centred = values - values.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    free = np.ones(len(words), bool)
    chosen: list[str] = []
    while free.any() and len(chosen) < count:
        best = int(np.where(free, scores, -1).argmax())
        chosen.append(words[best])
        free &= centred @ centred[best] < alike
        free[best] = False
        beside = contrast(values, classes, values[best]) + contrast(values, classes, 1 - values[best])
        scores = np.maximum(scores, beside)
    return chosen
