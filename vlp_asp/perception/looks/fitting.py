"""Choosing a look's words and threshold, and counting the errors that this makes on images that had no part in it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vlp_asp.perception.ranking import Array

WORDS_A_SIDE = 4

MATCHING = 300
"""A word can stand for a class if it is among so many best for some of its images. Any other would read as nonsense."""

SOME = 0.1
"""The share of a class's images that a word has to match."""

PLAINNESS = 0.08
"""The share of the first word's merit that is lost for each step in the log of its rank. Later words lose less."""

SHRINKAGE = 1.5
"""The spread within the classes is known poorly, so each word adds this many times a typical variance."""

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


def word_ranks(table: Array) -> Array:
    """For each image and word, how many words match the image better, up to twice MATCHING."""
    most = min(2 * MATCHING, table.shape[1])
    best = np.argpartition(-table, most - 1, axis=1)[:, :most]
    in_order = np.take_along_axis(best, np.take_along_axis(-table, best, axis=1).argsort(kind="stable"), axis=1)
    ranks = np.full(table.shape, most, np.int16)
    np.put_along_axis(ranks, in_order, np.arange(most), axis=1)
    return ranks


def greedy_look(table: Array, labels: Array, ranks: Array, start: Sequence[int] = ()) -> Look:
    """Adds the word that widens the gap between the classes most, for their spread, until both sides are full.

    Of words that do about as well, it takes the one that matches its class better. The look begins as one that is like
    the `start` words.
    """
    (ours, our_ranks), (theirs, their_ranks) = _matching(ranks[labels]), _matching(ranks[~labels])
    words, oddness = np.concatenate([ours, theirs]), np.log1p(np.concatenate([our_ranks, their_ranks]))
    signs = np.repeat([1, -1], [len(ours), len(theirs)])
    options = table[:, words] * signs.astype(float)
    noise = SHRINKAGE * options.var(axis=0).sum() / max(1, len(words)) + 1
    chosen: dict[int, list[int]] = {1: list(start), -1: []}
    score = table[:, list(start)].sum(axis=1, keepdims=True)
    allowed = ~np.isin(words, start)
    while allowed.any():
        sums = score + options
        count = len(chosen[1]) + len(chosen[-1]) + 1
        gaps = sums[labels].mean(axis=0) - sums[~labels].mean(axis=0)
        spread = (sums[labels].var(axis=0) + sums[~labels].var(axis=0)) / 2 + noise * count
        merits = np.where(allowed, gaps / np.sqrt(spread), -np.inf)
        best = int((merits - PLAINNESS * oddness * abs(merits.max()) / count).argmax())
        score = sums[:, [best]]
        chosen[signs[best]].append(int(words[best]))
        allowed &= words != words[best]
        if len(chosen[signs[best]]) >= WORDS_A_SIDE:
            allowed &= signs != signs[best]
    return cut_midway(table, labels, chosen[1], chosen[-1])


def _matching(ranks: Array) -> tuple[Array, Array]:
    """The words that match some of these images, and the rank that each has there."""
    words = np.flatnonzero((ranks < MATCHING).mean(axis=0) >= SOME)
    own = np.quantile(ranks[:, words], SOME, axis=0)
    return words[own < MATCHING], own[own < MATCHING]


def cut_midway(table: Array, labels: Array, like: Sequence[int], than: Sequence[int] = ()) -> Look:
    scores = table[:, list(like)].sum(axis=1) - table[:, list(than)].sum(axis=1)
    ours, theirs = float(scores[labels].mean()), float(scores[~labels].mean())
    return Look(tuple(like), tuple(than), round((ours + theirs) / 2), abs(ours - theirs))


def left_out_margins(fit: Callable[[Array], Look], table: Array, labels: Array) -> Array:
    """Each image's margin under the look that `fit` makes from a mask of other images; 0 if its class has no other."""
    folds = min(FOLDS, int(labels.sum()), int((~labels).sum()))
    fold = np.where(labels, np.cumsum(labels), np.cumsum(~labels)) % folds
    margins = np.zeros(len(labels))
    for held in range(folds if folds > 1 else 0):
        margins[fold == held] = fit(fold != held).margins(table[fold == held])
    return margins
