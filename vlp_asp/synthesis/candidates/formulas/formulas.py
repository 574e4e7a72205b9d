"""The source of formulas, which are too many to list."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from vlp_asp.language.formula import AT_LEAST, EVERY, EXACTLY, EXISTS, FOR_ALL, Formula
from vlp_asp.language.program import BOOL, SCENE, Call, Constant, Program
from vlp_asp.synthesis.candidates.formulas.conditions import Conditions, tabulate_conditions
from vlp_asp.synthesis.candidates.formulas.family import Counting, Everywhere, Family, Universal
from vlp_asp.synthesis.candidates.formulas.growth import Goal, Growth
from vlp_asp.synthesis.candidates.formulas.thresholds import Thresholds
from vlp_asp.synthesis.candidates.formulas.tuples import Literals
from vlp_asp.synthesis.candidates.source import Offer
from vlp_asp.synthesis.candidates.tabulate import Tabulation
from vlp_asp.synthesis.candidates.terms import NEVER, UNBOUNDED, Terms, cost, joined_terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import step_facts
from vlp_asp.synthesis.meaning.formula_rules import formula_rule
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.sampling import in_turns, related_in_time
from vlp_asp.synthesis.specification import Specification

_EFFORT, _GROWTH = 2.5e6, 5
"""The first round's, and the factor from round to round."""

_MOST_ROUNDS = 6
"""A further one would need too much memory."""

_FAMILIES = {Everywhere: (FOR_ALL,), Family: (EXISTS,), Counting: (AT_LEAST, EXACTLY), Universal: (EVERY,)}
_FIRST_STAGE = 6


class Formulas:
    """Each request grows them with more effort, within its bound."""

    def __init__(self, specification: Specification, tabulation: Tabulation, others: Offer, clock: Clock) -> None:
        """`others` are the tests of the other sources, which a rule may join with a formula."""
        self.tabulation = tabulation
        prior, scenes = tabulation.prior, tabulation.terms(SCENE)
        sources = list(map(scenes.program, range(len(scenes.row))))
        related = related_in_time(specification, clock)
        thresholds = Thresholds(prior.formulas, tabulation.meaning)
        tables = list(
            tabulate_conditions(prior.formulas, sources, tabulation.meaning, tabulation.watched, related, thresholds)
        )
        quantifier = min(int(tabulation.costs(BOOL, one.name).min()) for one in prior.quantifiers)
        self._left_out = quantifier + thresholds.cheapest_left_out
        """A formula with a threshold that is not among the conditions costs at least this."""
        self._whole = all(table.complete for table in tables)
        chains = [chain for given in zip(tables, scenes.costs, strict=True) for chain in self._chains(*given)]
        goal = _goal(specification, tabulation, others, [family for chain in chains for family in chain], clock)
        self._growths: list[Growth] = []
        for chain in chains:
            for family in chain:
                self._growths.append(Growth(family, goal, None if family is chain[0] else self._growths[-1]))
        self._cheapest_scene = sources[int(scenes.costs.min(axis=1).argmin())]
        self._rounds = 0
        self._known = UNBOUNDED if specification.restriction else _best_alone(specification, others.tests)

    def tests(self, bound: int, clock: Clock, best: Sequence[Program] = ()) -> Offer:
        if bound == UNBOUNDED:
            bound = self._known
        for growth in self._growths:
            share = 1 if growth.family.heads[0].scene == self._cheapest_scene else 0.3
            growth.run(bound, share * _EFFORT * _GROWTH**self._rounds, clock)
        self._rounds += 1
        grown = all(growth.complete for growth in self._growths)
        lacking = None if grown and self._whole else "time or memory allows only the more promising formulas"
        if bound >= self._left_out:
            lacking = lacking or "formulas were tried with only the more promising thresholds"
        tests = joined_terms(list(map(_terms, self._growths)), BOOL)
        return Offer(tests, lacking, grows=not grown and self._rounds < _MOST_ROUNDS)

    def rules(self, tests: Sequence[Call]) -> Iterator[str]:
        prior = self.tabulation.prior
        yield "\n% The meaning of the formulas, over the conditions of spatial.lp."
        yield f"primitive({'; '.join(condition.atom for condition in prior.formulas.conditions)})."
        yield from step_facts(label for label in prior.labels if isinstance(label, Constant))
        yield from (formula_rule(test) for test in tests if prior.grammar.primitives[test.name].is_formula)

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


def _best_alone(specification: Specification, tests: Terms) -> int:
    """The score of the best rule that is just one of these tests."""
    labels, costs = specification.labels, tests.costs[:, 0].astype(np.int64)
    lost = (np.unpackbits(tests.values, axis=1, count=len(labels)) != labels) @ specification.stakes
    scores = lost[tests.row] * specification.objective.error_unit + costs
    return int(scores[costs < NEVER].min(initial=UNBOUNDED))


def _goal(
    specification: Specification, tabulation: Tabulation, others: Offer, families: list[Family], clock: Clock
) -> Goal:
    labels, stakes = specification.labels, specification.stakes
    plain = others.tests
    least = plain.costs.min(axis=1)
    varying = np.ptp(np.unpackbits(plain.values, axis=1, count=len(labels)), axis=1)[plain.row] > 0
    partner = min(least[varying].min(initial=NEVER), *(one.head_costs.min() + one.costs.min() for one in families))
    costs = [(int(operator.costs.min()), operator.table.ndim) for operator in tabulation.operators]
    join = min((own for own, arity in costs if arity > 1), default=NEVER)
    third = int(partner) + (join if all(arity <= 2 for _, arity in costs) else 0)
    stages = _stages(families[0].literals.conditions.objects, labels)
    free = Goal(labels, stakes, 0, stages, 0, 0, 0, 0, 0, watching=False)

    # Where neither errors nor operators cost anything, the formulas within a bound are all that are so cheap.
    growths = [Growth(family, free, None) for family in families]
    for growth in growths if join < NEVER else ():
        growth.run(int(partner) + third, _EFFORT * _GROWTH**2, clock)
    cheap = [plain.values[np.unique(plain.row[least <= partner + third])], *(one.tests.answers for one in growths)]
    sides = np.array([stakes * labels, stakes * ~labels])
    won = np.unpackbits(np.concatenate(cheap), axis=1, count=len(labels)) @ sides.T
    lost = (won.min(axis=1) + (sides.sum(axis=1) - won).min(axis=1)).min(initial=sides.sum(axis=1).min())
    return free._replace(
        error_unit=specification.objective.error_unit,
        operator=min((own for own, _ in costs), default=NEVER),
        join=join,
        partner=int(partner),
        third=third,
        partner_loses=int(lost) if all(growth.complete for growth in growths) and not others.lacking else 0,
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
