"""All the formulas of a grammar, as tests for the search."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from vlp_asp.language.formula import AT_LEAST, EVERY, EXACTLY, EXISTS, FOR_ALL, Formula
from vlp_asp.language.program import BOOL, SCENE
from vlp_asp.synthesis.candidates.formulas.conditions import Conditions, tabulate_conditions
from vlp_asp.synthesis.candidates.formulas.family import Counting, Everywhere, Family, Universal
from vlp_asp.synthesis.candidates.formulas.growth import Goal, Growth
from vlp_asp.synthesis.candidates.formulas.tuples import Literals
from vlp_asp.synthesis.candidates.tabulate import NEVER, Tabulation, Terms, cost, joined_terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.sampling import in_turns, triples_in_time

_EFFORT, _GROWTH = 2.5e6, 5
"""The first round's, and the factor from round to round."""

_FAMILIES = {Everywhere: (FOR_ALL,), Family: (EXISTS,), Counting: (AT_LEAST, EXACTLY), Universal: (EVERY,)}
_FIRST_STAGE = 6


class Formulas:
    def __init__(self, tabulation: Tabulation, labels: Array, stakes: Array, error_unit: int) -> None:
        """An image with no stake gets answers, but has no say in which formulas are kept."""
        self.tabulation = tabulation
        prior, scenes = tabulation.prior, tabulation.terms(SCENE)
        sources = list(map(scenes.program, range(len(scenes.row))))
        triples = triples_in_time(tabulation.meaning, prior, tabulation.clock)
        tables = list(tabulate_conditions(prior.formulas, sources, tabulation.meaning, tabulation.watched, triples))
        self._whole = all(table.complete for table in tables)
        chains = [chain for given in zip(tables, scenes.costs, strict=True) for chain in self._chains(*given)]
        goal = _goal(tabulation, [family for chain in chains for family in chain], labels, stakes, error_unit)
        self._growths: list[Growth] = []
        for chain in chains:
            for family in chain:
                self._growths.append(Growth(family, goal, None if family is chain[0] else self._growths[-1]))
        self._cheapest_scene = sources[int(scenes.costs.min(axis=1).argmin())]

    @property
    def complete(self) -> bool:
        """Whether `tests` has every test that a rule as good as the last bound can use, or one that is as good."""
        return self._whole and all(growth.complete for growth in self._growths)

    def grow(self, bound: int, round_: int, clock: Clock) -> None:
        """`bound` is a score that counts every stake that is lost. It never rises from round to round."""
        for growth in self._growths:
            share = 1 if growth.family.heads[0].scene == self._cheapest_scene else 0.3
            growth.run(bound, share * _EFFORT * _GROWTH**round_, clock)

    @property
    def tests(self) -> Terms:
        """The grammar's other tests, and the formulas so far."""
        return joined_terms([self.tabulation.tests, *map(_terms, self._growths)], BOOL)

    def _chains(self, conditions: Conditions, scene_costs: Array) -> Iterator[list[Family]]:
        """For each kind of quantifier, its families by their number of variables."""
        prior = self.tabulation.prior.formulas
        allowed = {quantifier.name for quantifier in self.tabulation.prior.quantifiers}
        literals = {size: Literals(conditions, prior, size) for size in {s for q in allowed for s in prior.sizes(q)}}
        below = np.append(scene_costs[1:], NEVER).astype(np.int64)
        for kind, quantifiers in _FAMILIES.items():
            numbers = [int(number.value) for number in prior.numbers] if kind is Counting else [None]
            premises = conditions.patterns[1].calls if kind is Universal and EVERY in allowed else [None]
            names = [name for name in quantifiers if name in allowed]
            heads = [Formula(name, conditions.scene, n, p, ()) for name in names for n in numbers for p in premises]
            own = {name: self.tabulation.costs(BOOL, name) + below for name in names}
            chain = []
            sizes = prior.sizes(names[0]) if names else {}
            for size in (size for size in sizes if kind is not Everywhere or size in conditions.patterns):
                costs = np.array([own[head.quantifier] + cost(prior.head(head, size)) for head in heads])
                chain.append(kind(literals[size], heads, np.minimum(costs, NEVER), prior))
            yield chain


def _goal(tabulation: Tabulation, families: list[Family], labels: Array, stakes: Array, error_unit: int) -> Goal:
    plain = tabulation.tests
    least = plain.costs.min(axis=1)
    varying = np.ptp(np.unpackbits(plain.values, axis=1, count=len(labels)), axis=1)[plain.row] > 0
    partner = min(least[varying].min(initial=NEVER), *(one.head_costs.min() + one.costs.min() for one in families))
    costs = [(int(operator.costs.min()), operator.table.ndim) for operator in tabulation.operators]
    join = min((own for own, arity in costs if arity > 1), default=NEVER)
    third = int(partner) + join * all(arity <= 2 for _, arity in costs)
    stages = _stages(families[0].literals.conditions.objects, labels)
    free = Goal(labels, stakes, 0, stages, 0, 0, 0, 0, 0, watching=False)

    # Where neither errors nor operators cost anything, the formulas within a bound are all that are so cheap.
    growths = [Growth(family, free, None) for family in families]
    for growth in growths if join < NEVER else ():
        growth.run(int(partner) + third, _EFFORT * _GROWTH**2, tabulation.clock)
    cheap = [plain.values[np.unique(plain.row[least <= partner + third])], *(one.tests.answers for one in growths)]
    sides = np.array([stakes * labels, stakes * ~labels])
    won = np.unpackbits(np.concatenate(cheap), axis=1, count=len(labels)) @ sides.T
    lost = (won.min(axis=1) + (sides.sum(axis=1) - won).min(axis=1)).min(initial=sides.sum(axis=1).min())
    return free._replace(
        error_unit=error_unit,
        operator=min((own for own, _ in costs), default=NEVER),
        join=join,
        partner=int(partner),
        third=third,
        partner_loses=int(lost) * all(growth.complete for growth in growths),
        watching=bool(tabulation.watched),
    )


def _terms(growth: Growth) -> Terms:
    family, pool = growth.family, growth.tests
    return Terms(
        np.minimum(family.head_costs[pool.head] + pool.cost[:, None], NEVER).astype(np.int32),
        np.arange(pool.size),
        pool.answers,
        lambda index: family.call(int(pool.head[index]), pool.members[index][pool.members[index] >= 0]),
        partial(family.naming, heads=pool.head, members=pool.members),
    )


def _stages(objects: Array, labels: Array) -> list[Array]:
    """Groups that double in size, with the classes in turn."""
    by_size = np.argsort(objects, kind="stable")
    ends = [end for power in range(4) if (end := _FIRST_STAGE * 2**power) < len(labels)]
    return np.split(by_size[in_turns(labels[by_size])], ends)
