"""The formulas of one kind of quantifier and one number of variables, and their answers on images."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vlp_asp.language.formula import EXACTLY, MOST_CONDITIONS, Formula, FormulaPrior
from vlp_asp.language.program import Call, mentions
from vlp_asp.synthesis.candidates.formulas.tuples import ALL_BITS, Block, Literals, packed, tuple_counts
from vlp_asp.synthesis.candidates.terms import cost
from vlp_asp.synthesis.meaning.table import Array


class Family:
    """A formula is a head, which is a formula without conditions, and the numbers of its conditions.

    This class is `exists`. For it and the others, a further condition can only shrink the images that are `possible`.
    """

    by_object = False
    share = 1.0
    """Of the effort."""
    longest = MOST_CONDITIONS

    def __init__(self, literals: Literals, heads: Sequence[Formula], costs: Array, prior: FormulaPrior) -> None:
        """`costs` are those of the heads, at each level."""
        self.literals, self.heads, self.head_costs = literals, heads, costs
        self.costs = np.array([cost(prior.listed(heads[0].quantifier, call, literals.size)) for call in literals.calls])
        self.named = int(heads[0].premise is not None)
        """A bit for each variable that the head names."""
        self.tuples = int(tuple_counts(literals.conditions.objects, literals.size).sum())

    @cached_property
    def renamings(self) -> Array:
        """Those that leave a formula's meaning as it is."""
        return np.arange(len(self.costs))[None] if self.by_object else self.literals.renamings

    def answers(self, block: Block, heads: Array, members: Array) -> tuple[Array, Array]:
        """For each formula and image, as bits: with which further condition it is true, and with which possible."""
        met = block.met(members, by_object=False)
        return met, met

    def vacuous(self) -> Array:
        """For each head and image, whether it is true when no object meets the conditions."""
        return np.zeros((len(self.heads), len(self.literals.conditions.objects)), bool)

    def call(self, head: int, members: Array) -> Call:
        """With the variables and the conditions in the order that reads best."""
        order = self.literals.reading_order
        best = min(self.renamings[:, members].tolist(), key=lambda numbers: sorted(order[numbers].tolist()))
        conditions = (self.literals.calls[number] for number in sorted(best, key=order.__getitem__))
        return self.heads[head]._replace(conditions=tuple(conditions)).call

    def naming(self, name: str, heads: Array, members: Array) -> Array:
        """Which of the formulas mention a name. Members of -1 are padding."""
        in_head = np.array([name in mentions(head.call) or name in self.literals.names for head in self.heads])
        in_condition = np.array([*(name in mentions(call) for call in self.literals.calls), False])
        return np.asarray(in_head[heads] | in_condition[members].any(axis=1))


class Counting(Family):
    """`at_least` and `exactly`."""

    by_object = True
    share = 0.4

    def answers(self, block: Block, heads: Array, members: Array) -> tuple[Array, Array]:
        met = block.met(members, by_object=True)
        numbers, exact = np.array([(head.number, head.quantifier == EXACTLY) for head in self.heads])[heads].T
        most = min(int(numbers.max()) + 1, met.shape[2] + 1)
        reached = np.zeros((most + 1, *met[:, :, 0].shape), np.uint64)
        reached[0] = ALL_BITS
        for slot in range(met.shape[2]):
            top = min(most, slot + 1)
            reached[1 : top + 1] |= reached[:top] & met[:, :, slot]
        rows = np.arange(len(heads))
        possible, beyond = reached[np.minimum(numbers, most), rows], reached[np.minimum(numbers + 1, most), rows]
        return np.where(exact[:, None, None], possible & ~beyond, possible), possible


class Universal(Family):
    """`every`. Its heads are in the order of the conditions on one object."""

    by_object = True
    share = 0.4

    def answers(self, block: Block, heads: Array, members: Array) -> tuple[Array, Array]:
        met = block.met(members, by_object=True)
        patterns, slots = self.literals.conditions.patterns[1], np.arange(met.shape[2])
        cells = np.where(slots < block.objects[:, None], patterns.starts[block.images, None] + slots, -1)
        met[~patterns.cells[:, cells][heads]] = ALL_BITS
        true = np.bitwise_and.reduce(met, axis=2)
        return true, true

    def vacuous(self) -> Array:
        patterns = self.literals.conditions.patterns[1]
        return np.asarray(_sums(patterns.cells, patterns.starts) == 0)


class Everywhere(Family):
    """`for_all`, which has one condition."""

    longest = 1

    def answers(self, block: Block, heads: Array, members: Array) -> tuple[Array, Array]:
        literals = self.literals
        patterns = literals.conditions.patterns[literals.size]
        true = np.zeros((1, len(block.images), len(literals.calls)), bool)
        true[0, :, -len(patterns.calls) :] = (
            _sums(patterns.cells, patterns.starts).T[block.images] == block.counts[:, None]
        )
        return (packed(true),) * 2


def _sums(cells: Array, starts: Array) -> Array:
    """Of each row, over each image's columns."""
    return np.diff(np.pad(cells.cumsum(axis=1), ((0, 0), (1, 0)))[:, starts], axis=1)
