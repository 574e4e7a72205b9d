"""From labelled scenes and a prior to the best rule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import ThreadpoolController

from vlp_asp.errors import SearchError
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import Program
from vlp_asp.synthesis.asp.restriction import NO_RULE, Restriction
from vlp_asp.synthesis.asp.solver import Solver
from vlp_asp.synthesis.candidates.tabulate import MOST_CELLS, Tabulation, Terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.problem import Problem
from vlp_asp.synthesis.sampling import SECONDS_A_CELL, in_turns, readable_in_time
from vlp_asp.synthesis.search import Search

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

# Formulas take long on many images, so there a sample is tried first.
_FIRST_SAMPLE, _MOST_IN_A_SAMPLE = 60, 300
_SAMPLE_SHARE = 0.6
_CHECKED = 500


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
    """The positions of the images that the search saw: all, unless it was cut down or a sample was enough."""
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

    @property
    def saw_all(self) -> bool:
        return len(self.images) == len(self.meaning.examples)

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

    def quick_tests(self, tabulation: Tabulation, labels: Array, stakes: Array, margin: int, clock: Clock) -> Terms:
        """For other labels or images: the tabulated tests, and the formulas that a short look finds.

        It leaves out those that could only be in rules that are worse than this one by the `margin`.
        """
        if not self.prior.quantifiers:
            return tabulation.tests
        from vlp_asp.synthesis.candidates.formulas.formulas import Formulas

        formulas = Formulas(tabulation, labels, stakes, self.objective.error_unit)
        formulas.grow(self.search.score + margin, 0, clock)
        return formulas.tests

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
    search = partial(_synthesize, meaning, prior, objective, restriction, threads)
    if prior.quantifiers and len(meaning.examples) > _MOST_IN_A_SAMPLE:
        found = _from_a_sample(search, meaning, Clock(clock.left * _SAMPLE_SHARE))
        if found:
            return replace(found, seconds=clock.elapsed)
    images = readable_in_time(meaning, prior, clock)
    found = search(images, clock)
    if len(images) < (every := len(meaning.examples)):
        return replace(found, cut=f"time and memory allow grounding only {len(images):,} of the {every:,} images")
    return found


def _from_a_sample(search: Callable[[Array, Clock], Synthesis], meaning: Meaning, clock: Clock) -> Synthesis | None:
    """A rule that is the best on some images, and right on all the others, is the best on all: no rule gains by them.

    The sample grows by the images that its best rule gets wrong, as long as it is small enough for a proof.
    """
    order = in_turns(meaning.labels)
    images = np.sort(order[:_FIRST_SAMPLE])
    while len(images) <= _MOST_IN_A_SAMPLE and not clock.expired:
        try:
            found = search(images, Clock(clock.left / 2))
        except SearchError:  # which may be for want of time, or of images
            return None
        if found.search.solver.interrupted:
            return replace(found, cut="the search was interrupted")
        others, wrong = order[~np.isin(order, images)], list[int]()
        for start in range(0, len(others), _CHECKED):
            if clock.expired:
                return None
            some = others[start : start + _CHECKED]
            answers = meaning.among(some).evaluate([found.rule])[found.rule]
            if wrong := some[answers != meaning.labels[some]].tolist():
                break
        if not wrong:
            return found
        if not found.optimal:
            return None
        images = np.union1d(images, wrong[: _FIRST_SAMPLE // 2])
    return None


def _synthesize(
    meaning: Meaning,
    prior: Prior,
    objective: Objective,
    restriction: Restriction | None,
    threads: int,
    images: Array,
    clock: Clock,
) -> Synthesis:
    stakes, cut = objective.stakes(meaning.labels), None
    seen = meaning if len(images) == len(meaning.examples) else meaning.among(images)
    with limited_threads(threads):
        tabulation = Tabulation(prior, seen, clock, restriction.names if restriction else ())
        solver = Solver(prior.grammar, restriction, clock)
        start = partial(_search, tabulation, stakes=stakes[images], objective=objective, solver=solver, threads=threads)
        tests = tabulation.tests
        if prior.quantifiers:
            from vlp_asp.synthesis.candidates.formulas.schedule import search_formulas

            search, tests, complete = search_formulas(tabulation, stakes[images], objective.error_unit, start, clock)
            cut = None if complete else "time or memory allows only the more promising formulas"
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
