"""Which of many words are worth a place in the vocabulary. Evidence has a row a word and a column an image."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Word = TypeVar("Word")

SLIP = 0.03
"""The chance that a label goes against facts of which the model is sure."""

WORD_COST, NOT_COST = 1.2, 0.55
"""What a further word, or a negation, has to explain, in nats of the labels' likelihood."""

ODDS, ODDS_COSTS = np.array([1, 3, 1 / 3])[:, None, None], np.array([0, 0.7, 0.7])[:, None]
"""A word's odds are also tried raised and lowered, at a cost, since a rule may choose its threshold."""

BEAM = 60


class Explanations(NamedTuple):
    regrets: Array
    """For each word, how many nats worse the labels are explained with it than by the best words."""
    doubt: float
    """The mean chance that the best explanation gives an image's wrong label."""


def telling(evidence: Mapping[Word, Sequence[float]], labels: Sequence[bool], count: int) -> list[Word]:
    """The words whose evidence differs most between the classes: over all images, or beside a word already chosen.

    The second finds the bus of "a car but no bus", which is rare in both classes.
    """
    words = list(evidence)
    values, classes = np.array(list(evidence.values()), float).reshape(len(words), len(labels)), np.array(labels, float)
    scores = _contrast(values, classes, np.ones_like(classes))
    chosen: list[int] = []
    for _ in range(min(count, len(words))):
        scores[chosen] = -1
        chosen.append(best := int(scores.argmax()))
        beside = _contrast(values, classes, values[best]) + _contrast(values, classes, 1 - values[best])
        scores = np.maximum(scores, beside)
    return [words[index] for index in chosen]


def explanations(chances: Array, labels: Sequence[bool], word_costs: Array) -> Explanations:
    """How well each word can help to explain the labels.

    An explanation joins up to three words by and, or and xor, on the chances themselves. So a word that the model
    sees clearly beats one that only just falls on the right side in each image, which a count of errors cannot tell.
    """
    positive = np.array(labels, bool)
    weights = np.where(positive, 1 / max(1, positive.sum()), 1 / max(1, (~positive).sum())) * len(labels) / 2

    def loss(values: Array) -> Array:
        return -np.log(SLIP + (1 - 2 * SLIP) * np.where(positive, values, 1 - values)) @ weights  # type: ignore[no-any-return]

    shifted = np.concatenate(ODDS * chances / (ODDS * chances + 1 - chances))
    single = np.concatenate([shifted, 1 - shifted])
    shifted_cost = (ODDS_COSTS + word_costs).ravel()
    single_cost = np.concatenate([shifted_cost, shifted_cost + NOT_COST])
    single_words = np.tile(np.eye(len(chances), dtype=bool), (2 * len(ODDS), 1))
    single_score = loss(single) + single_cost
    values, cost, words, score = single, single_cost, single_words, single_score
    best = np.where(words, score[:, None], np.inf).min(axis=0)
    tried, scored = [values], [score]
    for _ in range(2):
        both, either = np.minimum(values[:, None], single), np.maximum(values[:, None], single)
        joined = np.stack([both, either, np.minimum(either, 1 - both)])
        costs = cost[:, None] + single_cost + WORD_COST
        scores = loss(joined) + costs
        scores[scores >= np.minimum(score[:, None], single_score)] = np.inf  # A word must add something.
        kept = np.unravel_index(scores.argsort(axis=None, kind="stable")[:BEAM], scores.shape)
        values, cost, words, score = joined[kept], costs[kept[1:]], words[kept[1]] | single_words[kept[2]], scores[kept]
        best = np.minimum(best, np.where(words, score[:, None], np.inf).min(axis=0))
        tried.append(values)
        scored.append(score)
    winner = np.concatenate(tried)[np.concatenate(scored).argmin()]
    return Explanations(best - best.min(), float(np.abs(winner - positive) @ weights / weights.sum()))


def _contrast(evidence: Array, labels: Array, among: Array) -> Array:
    """The difference of the classes' means among some images, scaled by how much of both classes those are."""
    positive, negative = among * labels / max(1, labels.sum()), among * (1 - labels) / max(1, (1 - labels).sum())
    ours, theirs = positive.sum() + 1e-9, negative.sum() + 1e-9
    difference: Array = np.abs(evidence @ (positive / ours - negative / theirs))
    return (difference * 2 * ours * theirs / (ours + theirs)).round(9)  # type: ignore[no-any-return]
