"""The conditions over a number of variables, and which of them each choice of distinct objects meets, as bits.

A conjunction selects tuples. The union of their bits then tells, for every condition at once, whether the conjunction
still holds with that condition added.
"""

from functools import cache, cached_property
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from vlp_asp.language.formula import FormulaPrior, renamed, variables_of
from vlp_asp.language.program import Call
from vlp_asp.synthesis.candidates.formulas.conditions import Conditions, Patterns
from vlp_asp.synthesis.meaning.table import Array

ALL_BITS = np.uint64(2**64 - 1)


def packed(bits: Array) -> Array:
    """The last axis as words of 64 bits."""
    words = np.zeros((*bits.shape[:-1], -(-bits.shape[-1] // 64) * 8), np.uint8)
    words[..., : -(-bits.shape[-1] // 8)] = np.packbits(bits, axis=-1, bitorder="little")
    return words.view(np.uint64)


def unpacked(words: Array, count: int | None = None) -> Array:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), -1, count, "little").view(bool)


def tuple_counts(objects: Array, size: int) -> Array:
    return np.asarray(np.prod([np.maximum(0, objects - taken) for taken in range(size)], axis=0))


class _Span(NamedTuple):
    """The conditions over one set of the variables."""

    variables: tuple[int, ...]
    patterns: Patterns
    start: int


class Literals:
    """All conditions over `size` variables, by number."""

    def __init__(self, conditions: Conditions, prior: FormulaPrior, size: int) -> None:
        self.conditions, self.size, self.names = conditions, size, prior.variables[:size]
        self.calls: list[Call] = []
        self.spans: list[_Span] = []
        for arity, patterns in conditions.patterns.items():
            for chosen in combinations(range(size), arity):
                self.spans.append(_Span(chosen, patterns, len(self.calls)))
                names = dict(zip(self.names, (self.names[index] for index in chosen), strict=False))
                self.calls += (renamed(call, names) for call in patterns.calls)
        self.variables = np.zeros(len(self.calls), np.uint8)
        """One bit for each that a condition names."""
        self.redundant = np.zeros((len(self.calls),) * 2, bool)
        for variables, patterns, start in self.spans:
            own = slice(start, start + len(patterns.calls))
            self.variables[own] = sum(1 << variable for variable in variables)
            self.redundant[own, own] = patterns.redundant
        self._blocks: dict[bytes, Block] = {}

    @cached_property
    def renamings(self) -> Array:
        """For each order of the variables, what each condition becomes."""
        starts = {span.variables: span.start for span in self.spans}

        @cache
        def reordered(ranks: tuple[int, ...]) -> Array:
            patterns, names = self.conditions.patterns[len(ranks)], self.names
            new = dict(zip(names, (names[rank] for rank in ranks), strict=False))
            return np.array([patterns.place[renamed(call, new)] for call in patterns.calls])

        rows = []
        for order in permutations(range(self.size)):
            images = [[order[variable] for variable in span.variables] for span in self.spans]
            rows.append([starts[(*sorted(to),)] + reordered((*map(sorted(to).index, to),)) for to in images])
        return np.array([np.concatenate(row) for row in rows])

    @cached_property
    def reading_order(self) -> Array:
        """A rank for each condition: one object after another, each with its relations to the earlier ones."""
        named = [(variables_of(call), call.name) for call in self.calls]
        keys = [(max(own), len(own), name != "is", name != "has", own) for own, name in named]
        return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))

    def block(self, images: Array) -> "Block":
        if (key := images.tobytes()) not in self._blocks:
            self._blocks[key] = Block(self, images)
        return self._blocks[key]


class Block:
    """The tuples of some images, image by image, and in each by their first object."""

    def __init__(self, literals: Literals, images: Array) -> None:
        self.images = images
        self.objects = literals.conditions.objects[images]
        self.counts = tuple_counts(self.objects, literals.size)
        tuples = np.concatenate([_tuples(count, literals.size) for count in self.objects.tolist()])
        image, objects = np.repeat(images, self.counts), np.repeat(self.objects, self.counts)
        words = -(-len(literals.calls) // 64)
        self.masks = np.zeros((len(tuples), words), np.uint64)
        """For each tuple, the conditions that it meets."""
        self.columns = np.zeros((len(literals.calls), len(tuples) // 64 + 1), np.uint64)
        """For each condition, the tuples that meet it."""
        for variables, patterns, start in literals.spans:
            cell = np.zeros(len(tuples), np.intp)
            for variable in variables:
                cell = cell * objects + tuples[:, variable]
            cell += patterns.starts[image]
            columns = packed(patterns.cells.take(cell, axis=1))
            self.columns[start : start + len(columns), : columns.shape[1]] = columns
            used, cell = (
                np.unique(cell, return_inverse=True) if len(cell) < patterns.starts[-1] else (slice(None), cell)
            )
            bits = packed(np.pad(patterns.cells[:, used].T, ((0, 0), (start % 64, 0))))
            self.masks[:, start // 64 : start // 64 + bits.shape[1]] |= bits.take(cell, axis=0)
        self._everything = packed(np.arange(self.columns.shape[1] * 64) < len(tuples))

    def met(self, members: Array, by_object: bool) -> Array:
        """For each conjunction and image, the conditions that one of its tuples meets.

        `by_object` adds an axis for the first object of the tuples.
        """
        selected = np.repeat(self._everything[None], len(members), axis=0)
        for column in members.T:
            selected &= self.columns[column]
        starts, width = self._starts(by_object), selected.shape[1] * 64
        found = np.flatnonzero(unpacked(selected))
        first = np.searchsorted(found, (np.arange(len(members))[:, None] * width + starts.ravel()).ravel())
        filled = np.flatnonzero(np.diff(first, append=len(found)))
        union = np.zeros((len(first), self.masks.shape[1]), np.uint64)
        if len(found):
            union[filled] = np.bitwise_or.reduceat(self.masks.take(found - found // width * width, 0), first[filled])
        return union.reshape(len(members), *starts.shape, -1)

    def _starts(self, by_object: bool) -> Array:
        starts = np.cumsum(self.counts) - self.counts
        if not by_object:
            return np.asarray(starts)
        slots = np.minimum(np.arange(max(1, self.objects.max())), self.objects[:, None])
        return np.asarray(starts[:, None] + slots * (self.counts // np.maximum(1, self.objects))[:, None])


@cache
def _tuples(objects: int, size: int) -> Array:
    grid = np.indices((objects,) * size, np.uint8).reshape(size, -1)
    apart = np.ones(grid.shape[1], bool)
    for one, other in combinations(grid, 2):
        apart &= one != other
    return grid.T[apart]
