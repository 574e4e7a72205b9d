"""The affordable sets of tests that may tell the classes apart, found by branching on pairs of examples.

A rule errs on a positive or a negative example unless one of its tests splits the two. Few tests split a pair that
is much alike, so a set is grown by one of those, or else pays for an error. Each set is reached in one way only.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from vlp_asp.synthesis.candidates.terms import NEVER, SCALE
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.problem import Problem

_PAIRS, _WORDS = 4096, 16
"""So many pairs are rated, and the hardest are kept as so many words of 64 bits."""

_RATED_BY, _DECAY = 1000, 4 * SCALE
"""A pair is hard if few of the cheapest tests split it. A test counts e times less for each `_DECAY` of its cost."""

_ERRORS_IN_A_ROW = 8
_SAMPLE = 500
_BATCH, _BLOCK = 2**20, 2**15
_NONE = -1
"""In place of a pair: any test may come next."""

Rows = TypeVar("Rows", bound=tuple[Array, ...])


def rows_at(rows: Rows, chosen: Array | slice) -> Rows:
    return type(rows)(*(column[chosen] for column in rows))


def stacked(batches: list[Rows]) -> Rows:
    return type(batches[0])(*map(np.concatenate, zip(*batches, strict=True)))


def cell_gains(problem: Problem, sets: Array) -> Array:
    """For each set and each combination of its tests' values, what is gained by answering true there."""
    count, size = sets.shape
    cells = np.zeros((count, len(problem.gain)), np.intp) + np.arange(count)[:, None]
    for column in sets.T:
        cells += cells + problem.values[column]
    gains = np.bincount(cells.ravel(), np.tile(problem.gain, count), minlength=count << size)
    return gains.astype(np.int32).reshape(count, 1 << size)


def least_lost(problem: Problem, gains: Array) -> Array:
    """The part of the score that errors make, if each cell gets its better answer."""
    won = np.maximum(gains, 0).sum(axis=tuple(range(1, gains.ndim)), dtype=np.int64)
    return np.asarray((problem.lost_by_no - won) * problem.error_unit)


class Batch(NamedTuple):
    sets: Array
    floors: Array
    """No rule over a set has a lower score."""
    work: int
    """What it took to find them, in about the time of one operation on a word."""


class _Growing(NamedTuple):
    """Sets that lack some tests, a row each."""

    members: Array
    spare: Array
    """The budget, less the members' costs and the errors that are paid for."""
    room: Array
    """The share of the tree that the members leave free."""
    unsplit: Array
    """Bits for the pairs that no member splits, and that share no example with a pair that is paid for."""
    allowed: Array
    """For each test, whether it may still join."""
    pair: Array
    """Which the next member splits."""


class _Near(NamedTuple):
    """Full sets that are not ruled out yet."""

    row: Array
    last: Array
    errors: Array
    """The most that each can pay for."""


class Sets:
    def __init__(self, problem: Problem, count: int) -> None:
        """Of the `count` cheapest tests."""
        self.problem = problem
        self.costs, self.by_example = problem.least[:count], np.ascontiguousarray(problem.values[:count].T)
        deepest = ((problem.costs[:count] < NEVER) * np.arange(problem.costs.shape[1])).max(axis=1)
        self.space = float(problem.widest) ** -deepest
        """The least share of the tree that each test takes: a test at the root takes all of it."""
        self.shares = sorted(set(self.space.tolist()))
        self.stakes = np.abs(problem.gain) * problem.error_unit
        self.lightest = np.cumsum(np.r_[0, np.sort(self.stakes[self.stakes > 0])[:64]])
        """The least that each number of errors costs."""
        self.ones, self.others, self.hardness = self._hard_pairs(problem.gain)
        self.together = np.array([_bits((self.by_example[a] == self.by_example[b]).T) for a, b in self._words()])
        examples = np.arange(len(self.stakes))[:, None]
        self.without = np.column_stack([_bits((a != examples) & (b != examples)) for a, b in self._words()])
        """For each example, the pairs that it is not in."""

    def of(self, size: int, score: int, *, sample: bool = False) -> Iterator[Batch]:
        """The sets whose floor is at most `score`. A `sample` has few of them, and estimates the work for all."""
        problem, joining = self.problem, self.problem.joining_cost(size)
        unsplit, allowed = _bits(self.hardness > 0)[None], np.ones((1, len(self.costs)), bool)
        spare, room = np.array([score - joining]), np.array([1 + 1e-9])
        empty = _Growing(np.zeros((1, 0), int), spare, room, unsplit, allowed, np.array([_NONE]))
        singles = [(0, np.arange(len(self.costs))[:, None], 1)]
        step = max(1, _BLOCK // max(len(problem.gain), 2**size))
        for work, near, weight in singles if size == 1 else self._grown(empty, size, sample, 1):
            work += len(near) * (len(problem.gain) * (size + 4) + 2**size)
            yield Batch(near[:0], spare[:0], work * weight)
            for start in range(0, 0 if sample else len(near), step):
                sets = near[start : start + step]
                floors = least_lost(problem, cell_gains(problem, sets)) + self.costs[sets].sum(axis=1) + joining
                yield Batch(sets[floors <= score], floors[floors <= score], 0)

    def _words(self) -> Iterator[tuple[Array, Array]]:
        return zip(self.ones, self.others, strict=True)

    def _hard_pairs(self, gain: Array) -> tuple[Array, Array, Array]:
        """The two examples of each pair and its hardness, by word and bit. No example is twice in a word.

        Bit 64 stands for a word with no pair left, and has no hardness.
        """
        many, few = sorted((np.flatnonzero(gain > 0), np.flatnonzero(gain < 0)), key=len, reverse=True)
        lap, place = np.divmod(np.arange(min(len(many) * len(few), _PAIRS)), max(1, len(many)))
        ones, others = many[place], few[(place + lap) % max(1, len(few))]
        if len(ones) == _PAIRS:  # examples are sorted by their values, so neighbours agree on the cheapest tests
            sided = np.flatnonzero(gain)
            turns = np.flatnonzero(np.diff(gain[sided] > 0))[:_PAIRS]
            ones, others = np.r_[sided[turns], ones], np.r_[sided[turns + 1], others]
        cheap, costs = self.by_example[:, :_RATED_BY], self.costs[:_RATED_BY]
        weights = np.exp((costs[0] - costs) / _DECAY)
        order = np.argsort((cheap[ones] != cheap[others]) @ np.rint(1000 * weights).astype(np.float32), kind="stable")
        table, filled, full = np.zeros((3, _WORDS, 65), int), [0] * _WORDS, 0
        words_of = [0] * len(gain)
        for rank, (one, other) in enumerate(zip(ones[order].tolist(), others[order].tolist(), strict=True)):
            taken = words_of[one] | words_of[other] | full
            free = ~taken & (taken + 1)
            if (word := free.bit_length() - 1) < _WORDS:
                table[:, word, filled[word]] = one, other, len(order) - rank
                filled[word] += 1
                full |= free * (filled[word] == 64)
                words_of[one] |= free
                words_of[other] |= free
        ones, others, hardness = table[:, : max(1, np.count_nonzero(filled))]
        return ones, others, hardness

    def _grown(self, sets: _Growing, missing: int, sample: bool, weight: int) -> Iterator[tuple[int, Array, int]]:
        """Work, full sets, and how many times each of the two counts."""
        sets, splitting = self._branches(sets, missing)
        # Without a pair, tests join in order of cost.
        most = np.where(sets.pair == _NONE, sets.spare // missing, sets.spare - self.costs[: missing - 1].sum())
        width = splitting.shape[1]
        joining = np.flatnonzero(splitting & _up_to(self._affordable(most), width))
        parents = joining // max(1, width)
        tests = joining - parents * width
        spare, room = sets.spare[parents] - self.costs[tests], sets.room[parents] - self.space[tests]
        order = np.flatnonzero(room >= (missing - 1) * self.shares[0])
        order = order[np.argsort(spare[order])]
        yield 2 * splitting.size + 100 * len(splitting), np.zeros((0, sets.members.shape[1] + missing), int), weight
        if sample:
            stride = 1 + len(order) // min(_SAMPLE, _batch_rows(width))
            order, weight = order[stride // 2 :: stride], weight * stride
        while len(order):  # the richest first, with as many others as a batch holds of the tests that they can afford
            reach = min(width, int(self._affordable(spare[order[-1]] - self.costs[: missing - 2].sum())))
            count = _BLOCK if missing == 2 else _batch_rows(reach)
            order, rows = order[:-count], order[-count:]
            parent, test = parents[rows], tests[rows]
            if missing == 2:
                for work, full in self._completed(sets, splitting, parent, test, spare[rows], room[rows]):
                    yield work, full, weight
                continue
            # Sets with a cheaper test that splits the pair are grown from that test.
            allowed = sets.allowed[parent, :reach] & ~(splitting[parent, :reach] & _up_to(test + 1, reach))
            members = np.column_stack((sets.members[parent], test))
            unsplit = sets.unsplit.take(parent, axis=0) & self.together.T[test]
            grown = _Growing(members, spare[rows], room[rows], unsplit, allowed, sets.pair[parent])
            yield from self._grown(grown, missing - 1, sample, weight)

    def _affordable(self, spare: Array) -> Array:
        return np.asarray(np.searchsorted(self.costs, spare, side="right"))

    def _branches(self, sets: _Growing, missing: int) -> tuple[_Growing, Array]:
        """Each set with its hardest pair, then with that as an error and the next pair, and so on.

        Also, for each of these, the allowed tests that split the pair.
        """
        branches: list[_Growing] = []
        width, splits = sets.allowed.shape[1], []
        while len(sets.spare):
            first = np.bitwise_count(~sets.unsplit & (sets.unsplit - np.uint64(1))) + 65 * np.arange(len(self.ones))
            pair = first[np.arange(len(first)), self.hardness.take(first).argmax(axis=1)]
            paired = (self.hardness.take(pair) > 0) & (len(branches) < _ERRORS_IN_A_ROW)
            one, other = self.ones.take(pair), self.others.take(pair)
            splitting = self.by_example[one, :width] != self.by_example[other, :width]
            splitting[~paired] = True
            branches.append(sets._replace(pair=np.where(paired, pair, _NONE)))
            splits.append(splitting & sets.allowed)
            spare = sets.spare - np.minimum(self.stakes[one], self.stakes[other])
            erring = np.flatnonzero(paired & (spare >= self.costs[:missing].sum()))
            sets = rows_at(sets._replace(spare=spare), erring)
            sets.unsplit[:] &= self.without[one[erring]] & self.without[other[erring]]
            sets.allowed[:] &= ~splitting[erring]
        return stacked(branches), np.concatenate(splits)

    def _completed(
        self, sets: _Growing, splitting: Array, parent: Array, test: Array, spare: Array, room: Array
    ) -> Iterator[tuple[int, Array]]:
        """With each `test` added to its `parent`, the last tests that leave no more pairs than can be paid for."""
        unsplit, space = sets.unsplit.T, self.space[: splitting.shape[1]]
        first = unsplit[0][parent] & self.together[0].take(test)
        for share in self.shares:
            fitting = np.flatnonzero(room >= share)
            for work, near in self._near(spare[fitting], first[fitting], np.flatnonzero(space == share)):
                row, last, errors = fitting[near.row], near.last, near.errors
                above, before = parent[row], test[row]
                for pairs, together in zip(unsplit[1:], self.together[1:], strict=True):
                    missed = pairs[above] & together.take(before) & together.take(last)
                    on = np.flatnonzero(np.bitwise_count(missed) <= errors)
                    above, before, last, errors = above[on], before[on], last[on], errors[on]
                    work += 16 * len(missed)
                    if not len(on):
                        break
                new = sets.allowed[above, last] & ~(splitting[above, last] & (last <= before))
                yield work, np.column_stack((sets.members[above[new]], before[new], last[new]))

    def _near(self, spare: Array, unsplit: Array, tests: Array) -> Iterator[tuple[int, _Near]]:
        """The same by the first word alone, which is most of the work."""
        start, work, count, found = 0, 30 * len(spare), 0, []
        while start < len(tests) and len(spare) and spare[-1] >= (cost := self.costs[tests[start]]):
            # Rows are in order of `spare`, so each number of errors has a range of them.
            edges = np.searchsorted(spare, cost + self.lightest)
            errors = np.repeat(np.arange(len(edges), dtype=np.uint8), np.diff(edges, append=len(spare)))
            block = tests[start : start + max(8, _BLOCK // len(errors))]
            step, rows = 2 * _BLOCK // len(block), unsplit[edges[0] :]
            for offset in range(0, len(rows), step):
                missed = np.bitwise_count(self.together[0, block, None] & rows[offset : offset + step])
                near = np.flatnonzero(missed <= errors[offset : offset + step])
                last = near // missed.shape[1]
                row = near - last * missed.shape[1] + offset
                found.append(_Near(row + edges[0], block[last], errors[row]))
                work, count = work + missed.size, count + len(near)
            start += len(block)
            if count > _BLOCK:
                yield work, stacked(found)
                work, count, found = 0, 0, []
        if found:
            yield work, stacked(found)


def _batch_rows(width: int) -> int:
    """How many sets are grown at once, if each may choose among `width` tests."""
    return 1 + _BATCH // (width + 8 * _WORDS)


def _up_to(counts: Array, width: int) -> Array:
    """A row of `width` flags for each count, of which so many are set. Short integers make it quick."""
    kind = np.min_scalar_type(width)
    return np.asarray(np.arange(width, dtype=kind) < np.minimum(counts, width).astype(kind)[:, None])


def _bits(flags: Array) -> Array:
    """A word for the first 64 flags of each row."""
    return np.ascontiguousarray(np.packbits(flags[:, :64], axis=1, bitorder="little")).view("<u8")[:, 0]
