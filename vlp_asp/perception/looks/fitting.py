"""Choosing a look's words and threshold, and counting the errors that this makes on images that had no part in it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vlp_asp.perception.ranking import Array

WORDS_A_SIDE = 3

MATCHING = 150
"""A word can stand for a class if it is among so many best for some of its images. Any other would read as nonsense."""

SHRINKAGE = 0.3
"""The spread within the classes is known poorly, so this share of a typical word's variance is added for each word."""

FOLDS = 10


class Look(NamedTuple):
    """Words are columns of a table of similarities, which has a row an image."""

    like: tuple[int, ...]
    than: tuple[int, ...]
    threshold: int
    gap: float
    """Between the means of the classes."""

    def margins(self, table: Array) -> Array:
        """Above 0 where the look holds. The classes' means are at about 1 and -1."""
        scores = table[:, list(self.like)].sum(axis=1) - table[:, list(self.than)].sum(axis=1)
        return np.asarray((scores - self.threshold - 0.5) * 2 / max(1.0, self.gap))


Fit = Callable[[Array, Array], Look]
"""From a table and its labels."""


def matching(table: Array) -> Array:
    """For each image and word, whether the word is among the image's best."""
    rank = min(MATCHING, table.shape[1])
    return np.asarray(table >= np.partition(table, -rank, axis=1)[:, [-rank]])


def greedy_look(table: Array, labels: Array, matches: Array, start: Sequence[int] = ()) -> Look:
    """Adds the word that widens the gap between the classes most, for their spread, until both sides are full.

    The look begins as one that is like the `start` words.
    """
    sides = [np.flatnonzero(matches[own].sum(axis=0) >= min(2, 1 + own.sum() // 4)) for own in (labels, ~labels)]
    words = np.concatenate(sides)
    signs = np.repeat([1, -1], [len(side) for side in sides])
    options = table[:, words] * signs.astype(float)
    noise = SHRINKAGE * options.var(axis=0).mean() + 1
    chosen: dict[int, list[int]] = {1: list(start), -1: []}
    score = table[:, list(start)].sum(axis=1, keepdims=True)
    allowed = ~np.isin(words, start)
    while allowed.any():
        sums = score + options
        count = len(chosen[1]) + len(chosen[-1]) + 1
        gaps = sums[labels].mean(axis=0) - sums[~labels].mean(axis=0)
        spread = (sums[labels].var(axis=0) + sums[~labels].var(axis=0)) / 2 + noise * count
        best = int(np.where(allowed, gaps / np.sqrt(spread), -np.inf).argmax())
        score = sums[:, [best]]
        chosen[signs[best]].append(int(words[best]))
        allowed &= words != words[best]
        if len(chosen[signs[best]]) >= WORDS_A_SIDE:
            allowed &= signs != signs[best]
    return cut_midway(table, labels, chosen[1], chosen[-1])


def cut_midway(table: Array, labels: Array, like: Sequence[int], than: Sequence[int] = ()) -> Look:
    scores = table[:, list(like)].sum(axis=1) - table[:, list(than)].sum(axis=1)
    ours, theirs = float(scores[labels].mean()), float(scores[~labels].mean())
    return Look(tuple(like), tuple(than), round((ours + theirs) / 2), ours - theirs)


def left_out_margins(fit: Callable[[Array], Look], table: Array, labels: Array) -> Array:
    """Each image's margin under the look that `fit` makes from a mask of other images; 0 if its class has no other."""
    folds = min(FOLDS, int(labels.sum()), int((~labels).sum()))
    fold = np.where(labels, np.cumsum(labels), np.cumsum(~labels)) % folds
    margins = np.zeros(len(labels))
    for held in range(folds if folds > 1 else 0):
        margins[fold == held] = fit(fold != held).margins(table[fold == held])
    return margins
