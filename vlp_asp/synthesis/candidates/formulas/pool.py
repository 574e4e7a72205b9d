"""Formulas of one family as arrays, and which to keep when they are too many."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.meaning.table import Array

_TWIN = 0.7 * SCALE
"""What a formula's rank loses each time the number of better ones with the same answers doubles."""

_SHARES = (0.55, 0.25, 0.2)
"""Of a pool, that are chosen by each of the ranks."""


class Pool(NamedTuple):
    head: Array
    members: Array
    """The numbers of the conditions, padded with -1."""
    cost: Array
    """Of the conditions."""
    key: Array
    """The same for formulas that differ only in their order or in the names of their variables."""
    ranks: Array
    """Lower is better: as a part of a whole rule, as one case of several, and by cost."""
    answers: Array
    """On each image, packed."""

    @property
    def size(self) -> int:
        return len(self.head)

    def select(self, chosen: Array | slice) -> "Pool":
        return Pool(*(field[chosen] for field in self))

    def best(self, count: int) -> "Pool":
        if self.size <= count:
            return self
        words = np.pad(self.answers, ((0, 0), (0, -self.answers.shape[1] % 8))).view(np.uint64)
        twins = words @ random_words(words.shape[1])
        kept = np.zeros(self.size, bool)
        for column, share in enumerate(_SHARES):
            wanted = max(1, int(share * count))
            ranks = np.where(kept, np.inf, self.ranks[:, column])
            near = np.flatnonzero(ranks <= np.partition(ranks, most := min(8 * wanted, self.size - 1))[most])
            near = near[np.lexsort((ranks[near], twins[near]))]
            places = np.arange(len(near))
            new = np.diff(twins[near], prepend=~twins[near[:1]]) != 0
            better = places - np.maximum.accumulate(places * new)
            kept[near[np.argsort(ranks[near] + _TWIN * np.log2(1 + better), kind="stable")[:wanted]]] = True
        return self.select(np.flatnonzero(kept))


def merged(pools: Sequence[Pool]) -> Pool:
    """Each formula once, in an order that depends on the formulas alone."""
    pool = Pool(*map(np.concatenate, zip(*pools, strict=True)))
    return pool.select(np.unique(pool.key, return_index=True)[1])


def random_words(count: int) -> Array:
    """For hashing: the same on every run."""
    return np.random.PCG64(0).random_raw(count) | np.uint64(1)
