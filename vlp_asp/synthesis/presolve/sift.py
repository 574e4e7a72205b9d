"""A reduction: tests that belong to no affordable set of tests that can tell the classes apart are dropped.

Whatever its operators, a rule gives one answer to all the examples on which its tests agree, so in each such cell it
loses at least the minority's stakes. It also costs at least its tests, and the operators that join them. A set of tests
whose two lower bounds add up to more than a known rule's score is in no better rule. This builds no rule, and holds for
any operators, weights and constraints.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.problem import Problem

MOST_PREFIXES = 4_000_000
MOST_TEAMS = 1_000
LARGEST_SET = 10
_PAIRS = 1024
_BLOCK = 2**17
_EXACT = 2**20


class Sifted(NamedTuple):
    kept: Array
    """The positions of the tests that a rule as good as the bound, with at most `size` tests, can use."""
    size: int
    complete: bool
    """Whether no such rule has more than `size` tests."""
    teams: list[list[int]] | None
    """The sets that passed, as positions in `kept`, unless they are too many to be of use."""

    def up_to(self, size: int) -> "Sifted":
        """The same for shorter rules."""
        if self.teams is None:
            return Sifted(self.kept, size, False, None)
        teams = [team for team in self.teams if len(team) <= size]
        place = {test: index for index, test in enumerate(sorted({test for team in teams for test in team}))}
        return Sifted(self.kept[list(place)], size, False, [[place[test] for test in team] for team in teams])


class _Prefixes(NamedTuple):
    """Sets that lack their last and dearest test, in order of cost."""

    members: Array
    cost: Array
    together: Array
    """Bits for the first 64 pairs of a positive and a negative example: whether no member tells them apart."""


class Sieve:
    """Goes through the sets size by size, so it can stop when they get too many, and go on later."""

    def __init__(
        self, problem: Problem, score: int, clock: Clock, threads: int = 1, required: Sequence[Array] = ()
    ) -> None:
        """A set must have a member in each of the `required` masks over the tests."""
        self.required = required
        self.problem, self.score, self.clock, self.threads = problem, score, clock, threads
        self.costs = problem.least[: np.searchsorted(problem.least, score, side="right")]
        self.values = problem.values[: len(self.costs)]
        self.most = problem.most_affordable(score)
        self.size = 0
        self.kept = np.zeros(len(self.costs), bool)
        self.longest = 0
        self.teams: list[list[int]] = []
        self.lightest = np.cumsum(np.sort(np.abs(problem.gain[problem.gain != 0]))) * problem.error_unit
        self.together, self.excused = self._pairs()

    def sift(self, work: int) -> Sifted:
        """As far as each size has at most about `work` sets."""
        last = min(self.most, len(self.costs))
        while self.size < min(last, LARGEST_SET) and self._sift_next(work):
            self.size += 1
        complete = self.size == last
        position = (np.cumsum(self.kept) - 1).tolist()
        teams = sorted([position[test] for test in team] for team in self.teams) if self._few_teams else None
        return Sifted(np.flatnonzero(self.kept), max(1, self.longest) if complete else self.size, complete, teams)

    @property
    def _few_teams(self) -> bool:
        return len(self.teams) <= MOST_TEAMS

    def _pairs(self) -> tuple[Array, Array]:
        """A quick filter: for some pairs of opposite examples, which tests give both the same value, as words of bits.

        Also, for each word and each number of errors, how many of its pairs those errors can excuse.
        """
        positive, negative = np.flatnonzero(self.problem.gain > 0), np.flatnonzero(self.problem.gain < 0)
        many, few = sorted((positive, negative), key=len, reverse=True)
        steps = np.arange(min(len(many) * len(few), 4 * _PAIRS))
        lap, place = np.divmod(steps, max(1, len(many)))
        ones, others = many[place], few[(place + lap) % max(1, len(few))]
        if len(steps) and self.score < self.lightest[0]:
            # Examples are sorted by their values, so neighbours agree on the cheapest tests.
            sided = np.flatnonzero(self.problem.gain)
            turns = np.flatnonzero(np.diff(self.problem.gain[sided] > 0)) if len(steps) == 4 * _PAIRS else steps[:0]
            ones, others = np.r_[sided[turns], ones], np.r_[sided[turns + 1], others]
            cheap = self.values[:200]
            ease = np.exp((self.costs[0] - self.costs[:200]) / 1000) @ (cheap[:, ones] != cheap[:, others])
            hardest = np.argsort(ease, kind="stable")
            ones, others = ones[hardest], others[hardest]
        ones, others = ones[:_PAIRS], others[:_PAIRS]
        words = max(1, -(-len(ones) // 64))
        bits = np.zeros((len(self.values), words * 64), bool)
        bits[:, : len(ones)] = self.values[:, ones] == self.values[:, others]
        excused = np.full((words, 65), 64, np.uint8)
        for word in range(words):
            ends = np.concatenate((ones[word * 64 :][:64], others[word * 64 :][:64]))
            degrees = np.sort(np.bincount(ends, minlength=64))[::-1][:64]
            excused[word] = np.minimum(64, np.concatenate(([0], np.cumsum(degrees))))
        return np.ascontiguousarray(np.packbits(bits, axis=1).view(np.uint64).T), excused

    def _sift_next(self, work: int) -> bool:
        size = self.size + 1
        budget = self.score - self.problem.joining_cost(size)
        prefixes = self._prefixes(size, budget, work)
        if prefixes is None:
            return False
        blocks, sift = self._blocks(prefixes, budget), partial(self._sift_block, prefixes, budget)
        if self.threads > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(self.threads) as pool:
                spent = list(pool.map(sift, blocks))
        else:
            spent = list(map(sift, blocks))
        if None in spent:
            return False
        cheapest = min((cost for cost in spent if cost is not None), default=budget + 1)
        # A rule may use a test of its set more than once.
        for tests in range(size, self.most + 1):
            if cheapest + (tests - size) * int(self.costs[0]) + self.problem.joining_cost(tests) > self.score:
                break
            self.longest = max(self.longest, tests)
        return True

    def _prefixes(self, size: int, budget: int, work: int) -> _Prefixes | None:
        members, last = np.zeros((1, 0), np.int32), np.array([-1])
        cost, together = np.zeros(1, np.int64), np.array([2**64 - 1], np.uint64)
        for missing in range(size, 0, -1):
            # The tests still to come cost at least as much as the next one.
            counts = np.maximum(0, np.searchsorted(self.costs, (budget - cost) // missing, side="right") - last - 1)
            total = int(counts.sum())
            if missing == 1:
                break
            if total > min(MOST_PREFIXES, work // 8) or total * 2e-7 > self.clock.left:
                return None
            parent = np.repeat(np.arange(len(counts)), counts)
            last = np.arange(total) + (last + 1 + counts - np.cumsum(counts))[parent]
            members = np.column_stack((members[parent], last.astype(np.int32)))
            cost, together = cost[parent] + self.costs[last], together[parent] & self.together[0, last]
        if total > work:
            return None
        alive = np.flatnonzero(counts)
        order = alive[np.argsort(cost[alive], kind="stable")]
        return _Prefixes(members[order], cost[order], together[order])

    def _blocks(self, prefixes: _Prefixes, budget: int) -> Iterator[tuple[int, int]]:
        """Ranges of last tests, each making about the same number of sets with the prefixes that can afford it."""
        start = prefixes.members.shape[1]
        while start < len(self.costs):
            count = int(np.searchsorted(prefixes.cost, budget - self.costs[start], side="right"))
            if not count:
                return
            stop = min(len(self.costs), start + max(16, _BLOCK // count))
            yield start, stop
            start = stop

    def _sift_block(self, prefixes: _Prefixes, budget: int, block: tuple[int, int]) -> int | None:
        """Keeps the members of the sets that pass. Returns the least cost of those sets, or None if time ran out."""
        if self.clock.expired:
            return None
        (start, stop), cheapest = block, budget + 1
        count = int(np.searchsorted(prefixes.cost, budget - self.costs[start], side="right"))
        before = prefixes.members[:count, -1] if prefixes.members.shape[1] else np.full(count, -1)
        usable = np.flatnonzero(before < stop - 1)
        step = max(1, _BLOCK // (stop - start))
        for offset in range(0, len(usable), step):
            chosen = usable[offset : offset + step]
            spare = budget - self.costs[start] - prefixes.cost[chosen]
            errors = np.minimum(64, np.searchsorted(self.lightest, spare, side="right"))
            unparted = self.together[0, start:stop, None] & prefixes.together[chosen]
            passing = np.bitwise_count(unparted) <= self.excused[0, errors] if errors[0] else unparted == 0
            last, prefix = np.divmod(np.flatnonzero(passing), len(chosen))
            last, prefix = last + start, chosen[prefix]
            cost = prefixes.cost[prefix] + self.costs[last]
            valid = (before[prefix] < last) & (cost <= budget)
            sets, cost = np.column_stack((prefixes.members[prefix[valid]], last[valid])), cost[valid]
            for mask in self.required:
                valid = mask[sets].any(axis=1)
                sets, cost = sets[valid], cost[valid]
            for word in range(1, len(self.together)):
                if not len(sets):
                    break
                unparted = np.bitwise_and.reduce(self.together[word][sets.T], axis=0)
                errors = np.minimum(64, np.searchsorted(self.lightest, budget - cost, side="right"))
                valid = np.bitwise_count(unparted) <= self.excused[word, errors]
                sets, cost = sets[valid], cost[valid]
            batch = max(1, _EXACT // max(self.values.shape[1], 2 ** sets.shape[1]))
            while len(sets) and not self.clock.expired:
                if not self._few_teams:
                    news = ~self.kept[sets].all(axis=1) | (cost < cheapest)
                    sets, cost = sets[news], cost[news]
                passed = self._minority(sets[:batch]) * self.problem.error_unit + cost[:batch] <= budget
                self.kept[sets[:batch][passed]] = True
                if self._few_teams:
                    self.teams.extend(sets[:batch][passed].tolist())
                cheapest = int(cost[:batch][passed].min(initial=cheapest))
                sets, cost = sets[batch:], cost[batch:]
            if self.clock.expired:
                return None
        return cheapest

    def _minority(self, sets: Array) -> Array:
        """The least stakes that a rule over each set loses."""
        count, size = sets.shape
        cells = np.zeros((count, self.values.shape[1]), np.intp) + np.arange(count)[:, None]
        for column in sets.T:
            cells += cells + self.values[column]
        gains = np.bincount(cells.ravel(), np.tile(self.problem.gain, count), minlength=count << size)
        won = np.maximum(gains, 0).reshape(count, 1 << size).sum(axis=1)
        return np.asarray(self.problem.lost_by_no - won.astype(np.int64))
