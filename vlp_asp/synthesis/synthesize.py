"""From labelled scenes and a prior to the best rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import ThreadpoolController

from vlp_asp.errors import SearchError
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import Program
from vlp_asp.scenes import CERTAIN
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.grounded import BATCH, ground_size
from vlp_asp.synthesis.meaning import Meaning
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.problem import Problem
from vlp_asp.synthesis.search import Search
from vlp_asp.synthesis.solver import Solver
from vlp_asp.synthesis.table import Array
from vlp_asp.synthesis.tabulate import MOST_CELLS, Tabulation, Terms, direct_requests

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

_READING_SHARE = 0.4
"""Of the time limit, that grounding the scenes may take."""

_PROBE = BATCH // 10


@dataclass(frozen=True)
class Synthesis:
    """A finished search, with what it was given, so that it can be written out and examined."""

    rule: Program
    prior: Prior
    meaning: Meaning
    objective: Objective
    trust: Array
    stakes: Array
    constraints: str
    images: Array
    """The positions of the images that the search saw: all, unless it was cut down."""
    tabulation: Tabulation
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
        """A new search, not yet run, over other tests or with some images left out. None if no test is left."""
        labels = self.labels
        kept = np.ones(len(labels), bool) if keep is None else keep
        stakes = np.zeros(len(labels), np.int64)
        stakes[kept] = objective.stakes(labels[kept], self.trust[self.images][kept])
        solver = Solver(self.prior.grammar, self.constraints, clock)
        return _search(self.tabulation, tests or self.tabulation.tests, stakes, objective, solver, 1)

    @property
    def labels(self) -> Array:
        """Of the images that the search saw."""
        return _labels(self.tabulation.meaning)


def synthesize(
    meaning: Meaning,
    prior: Prior,
    clock: Clock,
    objective: Objective = Objective(),  # noqa: B008 - it is immutable
    *,
    trust: Sequence[int] | None = None,
    constraints: str = "",
    threads: int = 1,
    presolve: bool = True,
) -> Synthesis:
    """`meaning` has the labelled images. `trust` is how sure each one's facts are, in percent."""
    if not prior.productions:
        raise SearchError(
            f"The grammar '{prior.grammar.name}' has no rule for this task: no test fits within depth "
            f"{prior.grammar.depth} with the symbols and primitives that are left."
        )
    examples = meaning.examples
    percents = np.full(len(examples), CERTAIN) if trust is None else np.array(trust)
    stakes = objective.stakes(_labels(meaning), percents)
    images = _readable_in_time(meaning, prior, clock)
    cut = None
    seen = meaning
    if len(images) < len(examples):
        cut = f"the time limit allows grounding only {len(images):,} of the {len(examples):,} images"
        seen = Meaning(meaning.grammar, [examples[image] for image in images], meaning.ask)
    with limited_threads(threads):
        tabulation = Tabulation(prior, seen, clock, merge=presolve and not constraints)
        solver = Solver(prior.grammar, constraints, clock)
        search = _search(tabulation, tabulation.tests, stakes[images], objective, solver, threads, presolve)
        assert search is not None
        if not tabulation.complete:
            cut = cut or "time or memory allows only the more probable tests"
        if presolve:
            search.run()
        else:
            search.run_without_presolve()
    if search.records.best is None:
        if solver.interrupted:
            raise KeyboardInterrupt
        raise SearchError("No rule that meets the constraints was found within the time limit. Raise --time-limit.")
    rule = search.problem.program(search.records.best.tree)
    given = prior, meaning, objective, percents, stakes, constraints
    return Synthesis(rule, *given, images, tabulation, search, cut, clock.elapsed)


def limited_threads(threads: int) -> "AbstractContextManager[object]":
    return _thread_pools().limit(limits=threads, user_api="blas")  # type: ignore[no-any-return]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _labels(meaning: Meaning) -> Array:
    return np.array([bool(example.label) for example in meaning.examples])


def _search(
    tabulation: Tabulation,
    tests: Terms,
    stakes: Array,
    objective: Objective,
    solver: Solver,
    threads: int,
    presolve: bool = True,
) -> Search | None:
    # Constraints can tell apart tests that agree on every image, and can demand a dearer one.
    reduce = presolve and not solver.constraints
    tests = tests.cheapest() if reduce else tests
    if not len(tests.row):
        return None
    labels = _labels(tabulation.meaning)
    if len(tests.row) * len(labels) > MOST_CELLS:
        tests = tests.select(np.argsort(tests.costs.min(axis=1), kind="stable")[: MOST_CELLS // len(labels)])
        tabulation.complete = False
    problem = Problem.of(tests, tabulation.operators, labels, stakes, objective.error_unit)
    return Search(problem.without_constant_level() if reduce else problem, solver, threads)


def _readable_in_time(meaning: Meaning, prior: Prior, clock: Clock) -> Array:
    """All the images, or as many of each class as can be ground in a share of the limit, judging by a few."""
    examples = meaning.examples
    sizes = np.array([ground_size(example.scene) for example in examples])
    if sizes.sum() <= 4 * _PROBE:
        return np.arange(len(examples))
    labels = _labels(meaning)
    share = np.where(labels, (np.cumsum(labels) - 1) / labels.sum(), (np.cumsum(~labels) - 1) / (~labels).sum())
    order = np.argsort(share, kind="stable")
    total = np.cumsum(sizes[order])
    few = max(2, int(np.searchsorted(total, _PROBE)))
    start = clock.elapsed
    requests = [request for request in direct_requests(prior) if request.primitive.kind in ("builtin", "asp")]
    Meaning(meaning.grammar, [examples[image] for image in order[:few]]).tables(requests)
    rate = total[few - 1] / (clock.elapsed - start)
    return np.sort(order[: max(few, int(np.searchsorted(total, rate * _READING_SHARE * clock.limit, side="right")))])
