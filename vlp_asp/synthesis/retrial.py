"""Searching again after a synthesis, for the analysis: with fewer images, or other tests or charges."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from vlp_asp.errors import SearchError, SlowAspError
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import BOOL, Call
from vlp_asp.synthesis.candidates.fitted import Fitted
from vlp_asp.synthesis.candidates.sources import Sources
from vlp_asp.synthesis.candidates.terms import SCALE, UNBOUNDED, Terms, joined_terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.presolve.beam import Beam, joined
from vlp_asp.synthesis.presolve.records import Records
from vlp_asp.synthesis.presolve.search import Search
from vlp_asp.synthesis.problem import Found, Problem
from vlp_asp.synthesis.sampling import SECONDS_A_CELL
from vlp_asp.synthesis.synthesize import Synthesis
from vlp_asp.tasks.task import Example
from vlp_asp.worker import time_limit

_WIDTH, _VOTING_WIDTH = 64, 150
_ROUNDS = 2


class Findings(NamedTuple):
    best: Found
    by_size: Sequence[Found]
    """The best rule found with each number of tests."""


class Retrial:
    """All arrays here have one entry for each of `examples`: the support images that the search saw."""

    def __init__(self, synthesis: Synthesis) -> None:
        self._searched = searched = synthesis.searched
        self._specification = specification = searched.specification
        self.examples, self.labels = specification.meaning.examples, specification.labels
        self.numbers = specification.numbers
        """Each example's position among all the support images."""
        self.prior, self.objective, self.fitted = specification.prior, specification.objective, specification.fitted
        self.tests = searched.tests
        """Those that the synthesis chose from."""
        self.best, self.by_size = searched.best, searched.by_size

    def search(
        self,
        clock: Clock,
        *,
        keep: Array | None = None,
        objective: Objective | None = None,
        prior: Prior | None = None,
        fitted: Mapping[Call, float] | None = None,
        meaning: Meaning | None = None,
        tests: Terms | None = None,
        known: Iterable[Found] = (),
        effort: Literal["quick", "thorough", "proof"] = "quick",
        most_tests: int = 16,
    ) -> Findings | None:
        """The best rules found, under the same constraints. None if there is none, or too little time to start.

        Whatever is not given stays as it was. Images outside the mask `keep` get answers, but have no say.
        `meaning` has the same images with other facts. `tests` are some of `self.tests`; without them the sources
        are asked anew, so that no test was chosen by an image that is left out.
        A `quick` search is one beam over rules of up to `most_tests`, and a `proof` goes on until the clock ends.
        """
        if len(self.tests.values) * len(self.labels) * SECONDS_A_CELL > clock.left:
            return None
        old = self._specification
        labels, objective = self.labels, objective or self.objective
        kept = np.ones(len(labels), bool) if keep is None else keep
        stakes = np.zeros(len(labels), np.int64)
        stakes[kept] = objective.stakes(labels[kept], old.meaning.weights[kept])
        new = replace(old, meaning=meaning or old.meaning, prior=prior or old.prior, objective=objective)
        new = replace(new, stakes=stakes, fitted=old.fitted if fitted is None else fitted)
        tabulation = self._searched.sources.tabulation
        try:
            if tests is None:
                with time_limit(lambda: clock.left):
                    sources = Sources(new, clock, None if prior or meaning else tabulation)
                score = int(stakes @ (self.best.answers != labels)) * objective.error_unit + self.best.cost
                tests = sources.tests(score + SCALE, clock).tests
                tabulation = sources.tabulation
            search = Search.over(new, tests, tabulation.operators, clock)
            if search is None:
                return None
            search.start_from(known)
            if effort == "quick":
                search.beam.run(_WIDTH, largest=most_tests)
            else:
                search.run(None if effort == "proof" else _ROUNDS, prove=effort == "proof")
        except (SearchError, SlowAspError):  # for want of time, or since the constraints need a test that is left out
            return None
        return search.best and Findings(search.best, search.by_size)

    def tests_under(self, prior: Prior, clock: Clock) -> Terms | None:
        """The `tests` at the costs of another prior. With formulas, which would have to grow again, none changes."""
        if self.prior.quantifiers:
            return self.tests
        with suppress(SearchError, SlowAspError), time_limit(lambda: clock.left):
            return Sources(replace(self._specification, prior=prior), clock).tests(UNBOUNDED, clock).tests
        return None

    def recharged(self, fitted: Mapping[Call, float]) -> Terms:
        """The `tests`, with other charges for the fitted ones."""
        if not fitted:
            return self.tests
        others = self.tests.select(np.flatnonzero(~np.any([self.tests.naming(test.name) for test in fitted], axis=0)))
        offer = Fitted(replace(self._specification, fitted=fitted)).tests(UNBOUNDED, Clock(0))
        return joined_terms([others, offer.tests], BOOL)

    def description_length(self, found: Found, keep: Array) -> float:
        """What `mdl` minimises, in nats, on the images in the mask `keep`."""
        return self._specification.among(np.flatnonzero(keep)).description_length(found.answers[keep], found.cost)

    def cheapest_answers(self, count: int) -> Array:
        """Of the cheapest tests that differ, one row each."""
        rows = self.tests.row[np.argsort(self.tests.costs.min(axis=1), kind="stable")]
        first = np.sort(np.unique(rows, return_index=True)[1])[:count]
        return np.unpackbits(self.tests.values[rows[first]], axis=1, count=len(self.labels))

    def alike(self) -> Array:
        """A number for each image, the same for those that no test tells apart."""
        tests = self.tests.cheapest()
        return Problem.of(tests, [], self.labels, self._specification.stakes, 1).example_of

    def votes(self, unlabelled: Sequence[Example], margin: int, clock: Clock) -> tuple[Array, Array]:
        """Rules that fit as well as the best one: a row of answers on the `unlabelled` images for each, and its cost.

        Tests are left out if they could only be in rules that are dearer than the best one by the `margin`.
        """
        old, more = self._specification, (0, len(unlabelled))
        meaning = Meaning(old.meaning.grammar, [*self.examples, *unlabelled], old.meaning.ask)
        labels, stakes = np.pad(old.labels, more), np.pad(old.stakes, more)
        with time_limit(lambda: clock.left):
            sources = Sources(replace(old, meaning=meaning, labels=labels, stakes=stakes, restriction=None), clock)
        tests = sources.tests(self.best.score + margin, clock).tests.cheapest()
        problem = Problem.of(tests, sources.tabulation.operators, labels, stakes, old.objective.error_unit)

        # The beam keeps what fits below an operator. With a level added on top, that is whole rules.
        operators = tuple(replace(one, costs=np.r_[one.costs[0], one.costs]) for one in problem.operators)
        problem = replace(problem, costs=np.c_[problem.costs[:, 0], problem.costs], operators=operators)
        beam = Beam(problem, Records(problem, dislike=lambda _: None), clock)
        beam.run(_VOTING_WIDTH, largest=min(self.best.size + 2, 6))
        rules = joined(list(beam.pools.values()))
        lost = problem.lost_by_no + problem.unavoidable - rules.values @ problem.gain
        fitting = np.flatnonzero(lost <= old.stakes @ (self.best.answers != old.labels))
        return rules.values[fitting][:, problem.example_of[-len(unlabelled) :]], rules.costs[fitting, 1]
