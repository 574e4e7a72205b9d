"""Growing the formulas of one family, a condition at a time: exhaustive within a bound, or else a beam.

A formula is dropped, with all that grow from it, if no rule that uses it can meet the bound. A further condition only
adds to the images on which a formula is false, and on those the rule must do without it:

- With no other test the rule gives them all one answer, so the minority among them is lost.
- With one cheap test it costs that test and an operator more, and loses on them what that test loses.
- With a dear test, or with several, it costs at least two tests more.
"""

from typing import NamedTuple

import numpy as np

from vlp_asp.language.formula import MOST_CONDITIONS
from vlp_asp.synthesis.candidates.formulas.family import Family
from vlp_asp.synthesis.candidates.formulas.pool import Pool, merged, random_words
from vlp_asp.synthesis.candidates.formulas.tuples import packed, unpacked
from vlp_asp.synthesis.candidates.terms import NEVER, SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array

MOST_TUPLES = 3_000_000
"""Of one family, over all the images."""

_CHUNK = 3_000_000
"""About how many bytes of tuples or of answers are handled at a time."""

_SCREENED = 0.2
"""The work on a formula that must fit exactly, as a share of another's: most fail on the first few images."""

_RANKS = np.array([(4.0, 0.6, 0.3), (1.2, 1.5, 0.5)]) * (SCALE, SCALE, 1)
"""What counts in the first two ranks: each image of a class that is missed, each of the other that is not, and cost."""


class Goal(NamedTuple):
    """What the formulas are for."""

    labels: Array
    stakes: Array
    error_unit: int
    stages: list[Array]
    """The images in a few groups, the smallest scenes first."""
    operator: int
    join: int
    """The least cost of any operator, and of one that joins tests."""
    partner: int
    """The least cost of a test that is not constant."""
    third: int
    """The least that a third test adds to a rule's cost."""
    partner_loses: int
    """The least stakes that any one test loses, of those that cost no more than `partner + third`."""
    watching: bool
    """Whether constraints can notice a condition that changes no answer."""


class Growth:
    def __init__(self, family: Family, goal: Goal, smaller: "Growth | None") -> None:
        """The best formulas of the `smaller` family, which has one variable less, join this one's beam."""
        self.family, self.goal, self.smaller = family, goal, smaller
        self.complete = False
        self.tests = self._pool(np.zeros(0, int), np.zeros((0, 0), int), np.zeros(0, int))
        self._leaders: dict[int, Pool] = {}
        levels = np.arange(family.head_costs.shape[1])
        self._alone = (family.head_costs + levels * goal.operator).min(axis=1)
        below = (family.head_costs[:, 1:] + levels[:-1] * goal.operator).min(axis=1, initial=NEVER)
        self._joined = below + goal.join + goal.partner
        self._sides = np.array([goal.stakes * goal.labels, goal.stakes * ~goal.labels], float)
        self._lightest = int(goal.stakes[goal.stakes > 0].min()) * goal.error_unit
        self._vacuous = family.vacuous() @ goal.stakes
        self._cheapest = int(family.costs.min())
        arities, covering = np.bitwise_count(family.literals.variables), [0]
        for missing in range(1, family.literals.size + 1):
            covering.append(int((family.costs + np.take(covering, np.maximum(0, missing - arities.astype(int)))).min()))
        self._covering = np.array([covering[len(covering) - 1 - n.bit_count()] for n in range(2 ** len(covering) // 2)])
        """For each set of variables that are named, the least that naming the others costs."""

    def run(self, bound: int, effort: float, clock: Clock) -> None:
        """Adds to the tests. `effort` is for each length of formula, in about nanoseconds of work."""
        family = self.family
        if self.complete or self._alone.min() + max(self._cheapest, self._covering[family.named]) > bound:
            self.complete = True
            return
        conditions, images = len(family.costs), len(self.goal.labels)
        if family.tuples > MOST_TUPLES or family.tuples * conditions > min(20 * effort, 2e8 * clock.left):
            return
        work = 2 * family.tuples + conditions * (100 + images * (20 if family.by_object else 6))
        width = int(effort * family.share / work) + 2
        heads = np.arange(len(family.heads))
        parents = self._pool(heads, np.zeros((len(heads), 0), int), np.zeros(len(heads), int))
        step = max(1, _CHUNK // max(family.tuples, 4 * conditions * images))
        most_tests = 20 * width + 200
        complete, tests = True, [self.tests]
        for length in range(family.longest):
            children = [self._seeds(length + 1)]
            strict = self._is_strict(parents, bound)
            groups, exact = [parents.select(~strict)], parents.select(strict)
            for start in range(0, exact.size, 6 * step):
                if not clock.expired:
                    groups.append(self._screened(exact.select(slice(start, start + 6 * step)), length, bound))
            parents = merged(groups)
            for start in range(0, parents.size, step):
                if clock.expired:
                    break
                new_tests, new_parents = self._children(parents.select(slice(start, start + step)), length, bound)
                tests.append(new_tests)
                children.append(new_parents)
                for pools, most in ((tests, most_tests), (children, int(width / _SCREENED))):
                    if sum(pool.size for pool in pools) > 4 * most + 20_000:
                        pool = merged(pools)
                        pools[:] = [pool.best(most)]
                        complete &= pool.size <= most
            parents = merged(children)
            if not complete or np.where(self._is_strict(parents, bound), _SCREENED, 1).sum() > width:
                complete &= not parents.size
                parents = parents.best(width)
            self._leaders[length + 1] = parents.best(width // 8 + 2)
            if not parents.size or clock.expired:
                break
        found = merged(tests)
        self.complete = complete and found.size <= 4 * most_tests and not clock.expired
        self.tests = found if self.complete else found.best(most_tests)

    def _is_strict(self, parents: Pool, bound: int) -> Array:
        """Whether what grows from them can only be the one test of a rule that makes no error."""
        spare = bound - parents.cost - self._cheapest
        return np.asarray((self._alone[parents.head] + self._lightest > spare) & (self._joined[parents.head] > spare))

    def _affordable(self, parents: Pool, length: int, bound: int) -> tuple[Array, Array, Array, Array]:
        """For each further condition: the cost, the least that one more adds, and whether it may end or go on."""
        family, members = self.family, parents.members[:, :length]
        variables = family.literals.variables
        named = np.bitwise_or.reduce(variables[members], axis=1, initial=family.named)
        missing = self._covering[named[:, None] | variables]
        cost, more = parents.cost[:, None] + family.costs, np.maximum(missing, self._cheapest)
        spare = (bound - self._alone[parents.head])[:, None] - cost
        new = ~family.literals.redundant[members].any(axis=1)
        return cost, missing, new & (missing == 0) & (spare >= 0), new & (spare >= more) & (length + 1 < family.longest)

    def _screened(self, parents: Pool, length: int, bound: int) -> Pool:
        """Those that have a child which is true of just one class, or may go on and is possible on all of one."""
        goal, family = self.goal, self.family
        _, _, ending, going = self._affordable(parents, length, bound)
        exact, covers = (np.repeat(packed(bits)[None], 2, axis=0) for bits in (ending, going))
        for images in goal.stages:
            alive = np.flatnonzero((exact | covers).any(axis=(0, 2)))
            parents, exact, covers = parents.select(alive), exact[:, alive], covers[:, alive]
            if not parents.size or images is goal.stages[-1]:
                break
            true, possible = family.answers(family.literals.block(images), parents.head, parents.members[:, :length])
            for side, own in enumerate(self._sides[:, images] > 0):
                covers[side] &= np.bitwise_and.reduce(possible[:, own], axis=1)
                exact[side] &= np.bitwise_and.reduce(true[:, own], axis=1)
                exact[1 - side] &= ~np.bitwise_or.reduce(true[:, own], axis=1)
        return parents

    def _children(self, parents: Pool, length: int, bound: int) -> tuple[Pool, Pool]:
        """With one more condition: the tests that a rule within the bound may use, and the formulas that may go on."""
        goal, family = self.goal, self.family
        cost, missing, ending, going = self._affordable(parents, length, bound)
        members, count = parents.members[:, :length], len(family.costs)
        stages = [family.answers(family.literals.block(images), parents.head, members) for images in goal.stages]
        order = np.argsort(np.concatenate(goal.stages))
        true = unpacked(np.concatenate([stage[0] for stage in stages], axis=1)[:, order], count)
        won = reach = self._sides @ true
        if stages[0][1] is not stages[0][0]:
            reach = self._sides @ unpacked(np.concatenate([stage[1] for stage in stages], axis=1)[:, order], count)
        totals = self._sides.sum(axis=1)[:, None]

        def with_others(covered: Array) -> Array:
            lost = np.maximum(0, goal.partner_loses - covered.sum(axis=1)).astype(np.int64)
            return np.asarray(self._joined[parents.head, None] + np.minimum(lost * goal.error_unit, goal.third))

        spare = bound - cost
        alone = self._alone[parents.head, None]
        lost = (won.min(axis=1) + (totals - won).min(axis=1)).astype(np.int64)
        ending &= np.minimum(with_others(won), alone + lost * goal.error_unit) <= spare
        spare -= np.maximum(missing, self._cheapest)
        floor = (totals - reach).min(axis=1).astype(np.int64)
        going &= np.minimum(with_others(reach), alone + floor * goal.error_unit) <= spare
        if not goal.watching:
            going &= (reach.sum(axis=1) > self._vacuous[parents.head, None]) | (missing > 0)

        def pool(chosen: Array, covered: Array) -> Pool:
            parent, added = np.nonzero(chosen)
            grown = np.column_stack((members[parent], added))
            answers = np.packbits(true[parent, :, added], axis=1)
            images = np.count_nonzero(goal.stakes) / totals.sum()
            missed, extra = (totals.T - covered[parent, :, added]) * images, won[parent, ::-1, added] * images
            price = cost[parent, added] + missing[parent, added] + alone[parent, 0]
            ranks = [(miss * missed + false * extra).min(axis=1) + weight * price for miss, false, weight in _RANKS]
            return self._pool(parents.head[parent], grown, cost[parent, added], np.c_[*ranks, price], answers)

        return pool(ending, won), pool(going, reach)

    def _seeds(self, length: int) -> Pool:
        leaders = self.smaller and not self.smaller.complete and self.smaller._leaders.get(length)
        if not self.smaller or not leaders:
            return self.tests.select(slice(0))
        numbers = {call: number for number, call in enumerate(self.family.literals.calls)}
        members = np.array([numbers[call] for call in self.smaller.family.literals.calls])[leaders.members[:, :length]]
        return self._pool(leaders.head, members, self.family.costs[members].sum(axis=1), leaders.ranks, leaders.answers)

    def _pool(
        self, head: Array, members: Array, cost: Array, ranks: Array | None = None, answers: Array | None = None
    ) -> Pool:
        count, length = members.shape
        words = random_words(len(self.family.costs) + len(self.family.heads))
        key = np.zeros(count, np.uint64)
        if length:
            key = words[self.family.renamings.T][members].sum(axis=1).min(axis=1)
        padded = np.full((count, MOST_CONDITIONS), -1, np.int16)
        padded[:, :length] = members
        return Pool(
            head,
            padded,
            cost,
            key + words[-1 - head],
            np.zeros((count, 3)) if ranks is None else ranks,
            np.zeros((count, -(-len(self.goal.labels) // 8)), np.uint8) if answers is None else answers,
        )
