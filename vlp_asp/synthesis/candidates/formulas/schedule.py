"""Formulas and rules in turn: a better rule tightens the bound within which the next formulas are grown."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from vlp_asp.errors import SearchError
from vlp_asp.language.program import BOOL
from vlp_asp.synthesis.candidates.formulas.formulas import Formulas
from vlp_asp.synthesis.candidates.tabulate import NEVER, Tabulation, Terms, joined_terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.presolve.records import UNBOUNDED
from vlp_asp.synthesis.problem import Node, Problem, Tree, leaves
from vlp_asp.synthesis.sampling import SECONDS_A_CELL
from vlp_asp.synthesis.search import Search

_GROWING_SHARE = 0.75
"""Of the time limit, after which no formula is added."""

_LAST_ROUND = 5
"""A further one would need too much memory."""

_CHEAP_TESTS, _WIDTH = (400, 2_000), 100


def search_formulas(
    tabulation: Tabulation, stakes: Array, error_unit: int, start: Callable[[Terms], Search | None], clock: Clock
) -> tuple[Search | None, Terms, bool]:
    """The last search, its tests, and whether they are all that the best rule can need."""
    formulas = Formulas(tabulation, tabulation.meaning.labels, stakes, error_unit)
    growing = Clock(clock.left * _GROWING_SHARE)
    search, tests, complete = None, tabulation.tests, False
    try:
        for round_ in count():
            formulas.grow(search.score if search else UNBOUNDED, round_, growing if round_ else Clock(clock.left + 0.1))
            grown = joined_terms([formulas.tests, *([_used(search)] if search else [])], BOOL)
            last = formulas.complete or growing.expired or round_ == _LAST_ROUND
            later = start(grown)
            if later and search and search.records.best:
                later.records.offer(_carried(search.records.best.tree, search.problem, later.problem))
                if later.score > search.score:  # for want of time, it lacks some of the tests
                    later, last = None, True
                    search.run()
            if later:
                search, tests, complete = later, grown, formulas.complete
                # Long formulas fit better alone, and would crowd the parts of a short rule out of the beam.
                for cheapest in _CHEAP_TESTS:
                    search.beam.run(_WIDTH, np.arange(min(cheapest, len(search.problem.ids))), largest=3)
                if last:  # one pass over so many tests cannot be interrupted
                    clock.limit -= min(clock.left / 4, 3 * SECONDS_A_CELL * search.problem.values.size)
                with suppress(*[SearchError] * (not last)):  # the constraints may need a formula that is still to come
                    search.run(None if last else round_ + 1, prove=last)
            if last or (search and search.solver.interrupted):
                break
    except KeyboardInterrupt:
        if search is None:
            raise
        search.solver.interrupted = True
    return search, tests, complete


def _used(search: Search) -> Terms:
    """The tests of the best rule, which a fuller pool may have dropped."""
    best = search.records.best
    used = search.problem.terms.select(search.problem.ids[sorted(set(leaves(best.tree))) if best else []])
    return replace(used, row=np.arange(len(used.row)), values=used.values[used.row])


def _carried(tree: Tree, old: Problem, new: Problem, level: int = 0) -> Tree:
    """The rule in another problem, which has each of its tests, or a cheaper one with the same answers."""
    if isinstance(tree, Node):
        return Node(tree.operator, tuple(_carried(argument, old, new, level + 1) for argument in tree.arguments))
    answers = np.packbits(old.predictions(tree))
    alike = np.flatnonzero((new.terms.values == answers).all(axis=1)[new.terms.row[new.ids]])
    costs = new.costs[alike, min(level, new.costs.shape[1] - 1)]
    same = [new.program(int(test)) == old.program(tree) for test in alike]
    return int(alike[np.lexsort((costs, np.logical_not(same) | (costs >= NEVER)))[0]]) if len(alike) else 0
