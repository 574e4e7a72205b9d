"""From labelled scenes and a prior to the best rule."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import ThreadpoolController

from vlp_asp.errors import SearchError
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import Program
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning import Meaning
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.problem import Problem
from vlp_asp.synthesis.records import UNBOUNDED
from vlp_asp.synthesis.restriction import NO_RULE, Restriction
from vlp_asp.synthesis.sampling import SECONDS_A_CELL, readable_in_time
from vlp_asp.synthesis.search import Search
from vlp_asp.synthesis.solver import Solver
from vlp_asp.synthesis.table import Array
from vlp_asp.synthesis.tabulate import MOST_CELLS, Tabulation, Terms

if TYPE_CHECKING:
    from contextlib import AbstractContextManager


@dataclass(frozen=True)
class Synthesis:
    """A finished search, with what it was given, so that it can be written out and examined."""

    rule: Program
    prior: Prior
    meaning: Meaning
    objective: Objective
    stakes: Array
    restriction: Restriction | None
    images: Array
    """The positions of the images that the search saw: all, unless it was cut down."""
    tabulation: Tabulation
    tests: Terms
    """Those of the tabulation, and the formulas that were grown."""
    search: Search
    cut: str | None
    """Why the search did not cover the whole problem."""
    seconds: float

    @property
    def optimal(self) -> bool:
        return self.search.optimal and not self.cut

    def variant(
        self, clock: Clock, objective: Objective, *, tests: Terms | None = None, keep: Array | None = None
    ) -> Search | None:
        """A new search, not yet run, over other tests or with some images left out.

        None if no test is left, or if setting it up would take too much of the clock's time.
        """
        if not self.fits_in(clock):
            return None
        labels = self.labels
        kept = np.ones(len(labels), bool) if keep is None else keep
        stakes = np.zeros(len(labels), np.int64)
        stakes[kept] = objective.stakes(labels[kept])
        solver = Solver(self.prior.grammar, self.restriction, clock)
        return _search(self.tabulation, tests or self.tests, stakes, objective, solver, 1)

    def fits_in(self, clock: Clock) -> bool:
        return self.search.problem.values.size * SECONDS_A_CELL < clock.left

    @property
    def labels(self) -> Array:
        """Of the images that the search saw."""
        return self.tabulation.meaning.labels


def synthesize(
    meaning: Meaning,
    prior: Prior,
    clock: Clock,
    objective: Objective = Objective(),  # noqa: B008 - it is immutable
    *,
    restriction: Restriction | None = None,
    threads: int = 1,
) -> Synthesis:
    """`meaning` has the labelled images."""
    if not prior.productions:
        raise SearchError(
            f"The grammar '{prior.grammar.name}' has no rule for this task: no test fits within depth "
            f"{prior.grammar.depth} with the symbols and primitives that are left."
        )
    examples = meaning.examples
    stakes = objective.stakes(meaning.labels)
    images = readable_in_time(meaning, prior, clock)
    cut = None
    seen = meaning
    if len(images) < len(examples):
        cut = f"time and memory allow grounding only {len(images):,} of the {len(examples):,} images"
        seen = Meaning(meaning.grammar, [examples[image] for image in images], meaning.ask)
    with limited_threads(threads):
        tabulation = Tabulation(prior, seen, clock, restriction.names if restriction else ())
        solver = Solver(prior.grammar, restriction, clock)
        start = partial(_search, tabulation, stakes=stakes[images], objective=objective, solver=solver, threads=threads)
        tests = tabulation.tests
        if prior.quantifiers:
            from vlp_asp.synthesis.formulas.schedule import search_formulas

            search, tests, complete = search_formulas(tabulation, stakes[images], objective.error_unit, start, clock)
            cut = cut or (None if complete else "the time limit allows only the more promising formulas")
        elif search := start(tests):
            search.run()
        if search is None:
            raise SearchError(NO_RULE)
        if not tabulation.complete:
            cut = cut or "time or memory allows only the more probable tests"
    if search.records.best is None:
        if solver.interrupted:
            raise KeyboardInterrupt
        raise SearchError("No rule that meets the constraints was found within the time limit. Raise --time-limit.")
    rule = search.problem.program(search.records.best.tree)
    given = prior, meaning, objective, stakes, restriction
    return Synthesis(rule, *given, images, tabulation, tests, search, cut, clock.elapsed)


def quick_tests(tabulation: Tabulation, labels: Array, stakes: Array, clock: Clock) -> Terms:
    """For the analysis: the tabulated tests, and the formulas that a short look at these labels finds."""
    if not tabulation.prior.quantifiers:
        return tabulation.tests
    from vlp_asp.synthesis.formulas.formulas import Formulas

    formulas = Formulas(tabulation, labels, stakes, 1)
    formulas.grow(UNBOUNDED, 0, clock)
    return formulas.tests


def limited_threads(threads: int) -> "AbstractContextManager[object]":
    return _thread_pools().limit(limits=threads, user_api="blas")  # type: ignore[no-any-return]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _search(
    tabulation: Tabulation,
    tests: Terms,
    stakes: Array,
    objective: Objective,
    solver: Solver,
    threads: int,
) -> Search | None:
    operators = {operator.primitive.name: len(operator.table.shape) for operator in tabulation.operators}
    implied = None
    if solver.restriction:
        implied = solver.restriction.implied(max(operators.values(), default=1) ** (tabulation.grammar.depth - 2))
        for name in sorted(implied.banned):
            tests = tests.select(np.flatnonzero(~tests.naming(name)))
    tests = tests.cheapest(tabulation.watched)
    if not len(tests.row):
        return None
    labels = tabulation.meaning.labels
    most = int(min(MOST_CELLS, max(0.1, solver.clock.left) / SECONDS_A_CELL)) // len(labels)
    if len(tests.row) > most:
        tests = tests.select(np.argsort(tests.costs.min(axis=1), kind="stable")[:most])
        tabulation.complete = False
    problem = Problem.of(tests, tabulation.operators, labels, stakes, objective.error_unit)
    if implied is None:  # constraints could demand a constant test, so that reduction is only for this case
        return Search(problem.without_constant_level(), solver, threads)
    return Search(replace(problem, longest=implied.most_tests), solver, threads, implied.required - operators.keys())
