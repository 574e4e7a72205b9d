"""One search on one set of images: sources and rules in turn, since a better rule narrows what the sources offer."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

import numpy as np

from vlp_asp.errors import SearchError
from vlp_asp.language.program import BOOL, Program
from vlp_asp.synthesis.asp.answer_sets import Answer, until_stopped, whole_answers
from vlp_asp.synthesis.asp.compile import MOST_LISTED, folder_files, listed_tests
from vlp_asp.synthesis.asp.decode import decode
from vlp_asp.synthesis.asp.presolved import PRESOLVE, only_bounded
from vlp_asp.synthesis.asp.restriction import NO_RULE, NoRuleError
from vlp_asp.synthesis.candidates.sources import Sources
from vlp_asp.synthesis.candidates.tabulate import ONLY_THE_PROBABLE
from vlp_asp.synthesis.candidates.terms import UNBOUNDED, Terms, joined_terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.presolve.search import Search
from vlp_asp.synthesis.problem import Found
from vlp_asp.synthesis.proof import Proof
from vlp_asp.synthesis.sampling import SECONDS_A_CELL
from vlp_asp.synthesis.specification import Specification
from vlp_asp.worker import streamed

INTERRUPTED, OUT_OF_TIME = "the search was interrupted", "the time limit was reached"
YIELDED = "half of the time limit was kept for further evidence"

_GROWING_SHARE = 0.75
"""Of the time limit, after which no source is asked again."""

_CHEAP_TESTS, _WIDTH = (400, 2_000), 100


class Searched(NamedTuple):
    """What a search found on the images of its specification."""

    specification: Specification
    sources: Sources
    tests: Terms
    """The last that the sources offered."""
    best: Found
    by_size: Sequence[Found]
    proof: Proof
    interrupted: bool
    listed: Sequence[Terms]
    """Tests that grammar.lp must list, if it cannot derive them."""
    presolve: dict[str, str]
    """presolve.lp, if there is one."""


class Driver:
    def __init__(self, specification: Specification, clock: Clock, threads: int, yield_above: float = inf) -> None:
        """At half time it stops if the best rule's description length is above `yield_above` nats."""
        self.specification, self.threads = specification, threads
        self._yield_above, self._whole_clock = yield_above, clock
        self._search: Search | None = None
        self._interrupted = False
        self._yielded: bool | None = None
        self.clock = Clock(clock.left, clock, self._yields if yield_above < inf else None)
        self.sources = Sources(specification, self.clock)
        # The first request gets a moment even if no time is left, so that there is some rule.
        self._offer = self.sources.tests(UNBOUNDED, Clock(max(0, self.clock.left) + 0.1))

    def presolved(self) -> Searched:
        """The presolve bounds and reduces the problem, and clingo solves what is left."""
        try:
            self._narrow()
            self._search_of_last_offer().run()
        except KeyboardInterrupt:
            self._interrupted = True
        search = self._search
        if search is None or search.records.best is None:
            raise self._no_rule("No rule that meets the constraints was found within the time limit.")
        best, problem = search.records.best, search.problem
        lacking = self._offer.lacking or (None if search.has_all_tests else ONLY_THE_PROBABLE)
        if lacking:
            proof = self._proof(lacking, fewest_errors=not best.lost + problem.unavoidable)
        elif search.proven:
            proof = self._proof(None, fewest_errors=not best.lost, tests_left=search.proven.tests)
        else:
            proof = self._proof(OUT_OF_TIME, fewest_errors=not best.lost, up_to_tests=search.proven_size)
        text = (
            search.proven.text
            if search.proven and proof.optimal
            else only_bounded(self.specification, problem, search.records.bound)
        )
        found = problem.found(best), search.by_size
        return self._searched(*found, proof, [search.used], {PRESOLVE: text})

    def by_clingo_alone(self) -> Searched:
        """Clingo gets the whole run folder. Only tests that are too many to list are still narrowed down first."""
        specification, clock = self.specification, self.clock
        self._narrow()
        listed = [self._offer.tests.cheapest(specification.watched), *([self._search.used] if self._search else [])]
        self._search = None
        lacking = self._offer.lacking
        if len(listed_tests(specification, listed[:1], MOST_LISTED + 1)) > MOST_LISTED:
            lacking = lacking or f"grammar.lp lists only {MOST_LISTED:,} of the tests that it cannot derive"
        files = folder_files(specification, self.sources, self._offer.tests, listed)
        answer = Answer(None, {}, exhausted=False)
        try:
            for better in until_stopped(streamed(whole_answers, files, clock.left, seconds=clock.left)):
                answer = better
        except KeyboardInterrupt:
            self._interrupted = True
        shown, _, exhausted = answer
        if shown is None and exhausted:
            raise NoRuleError(NO_RULE)
        if shown is None:
            raise self._no_rule("Without the presolve, clingo found no rule within the time limit.")
        ordered = specification.restriction and specification.restriction.reads_order
        free = [one.primitive.atom for one in self.sources.tabulation.operators if one.is_commutative and not ordered]
        best = specification.found(decode(shown, specification.prior.grammar, free))
        perfect = bool((best.answers == specification.labels).all())
        proof = self._proof(lacking or (None if exhausted else OUT_OF_TIME), fewest_errors=perfect)
        return self._searched(best, [best], proof, listed, {})

    def _narrow(self) -> None:
        """While a source can offer more: find a good rule quickly, and ask again within its score."""
        growing, rounds = self.clock.share(_GROWING_SHARE), 0
        while self._offer.grows and not growing.expired:
            rounds += 1
            with suppress(NoRuleError):  # the constraints may need a test that is still to come
                self._search_over_offer(self.clock).run(rounds, prove=False)
            search = self._search
            best: list[Program] = list(search.best.tests) if search and search.best else []
            self._offer = self.sources.tests(search.bound if search else UNBOUNDED, growing, best)

    def _search_of_last_offer(self) -> Search:
        clock = self.clock
        if self._search:  # one pass over so many tests cannot be interrupted
            cells = len(self._offer.tests.values) * len(self.specification.labels)
            clock = Clock(clock.left - min(clock.left / 4, 3 * SECONDS_A_CELL * cells), clock)
        return self._search_over_offer(clock)

    def _search_over_offer(self, clock: Clock) -> Search:
        """It starts from the best rule of the search before it, whose tests a fuller offer may have dropped."""
        earlier, tests, known = self._search, self._offer.tests, []
        if earlier and earlier.best:
            tests, known = joined_terms([tests, earlier.used], BOOL), [earlier.best]
        search = Search.over(self.specification, tests, self.sources.tabulation.operators, clock, self.threads)
        if search is None:
            raise NoRuleError(NO_RULE)
        search.start_from(known)
        if earlier and search.bound > earlier.bound:  # for want of time, it lacks some of the tests
            self._offer = self._offer._replace(lacking=ONLY_THE_PROBABLE, grows=False)
            return earlier
        self._search = search
        if earlier or self._offer.grows or self.specification.prior.quantifiers:
            # Long tests fit better alone, and would crowd the parts of a short rule out of the beam.
            for cheapest in _CHEAP_TESTS:
                search.beam.run(_WIDTH, np.arange(min(cheapest, len(search.problem.ids))), largest=3)
        return search

    def _yields(self) -> bool:
        """It is decided once, since the best rule only gets better."""
        search, clock = self._search, self._whole_clock
        if self._yielded is None and search and search.records.best and clock.elapsed > clock.limit / 2:
            best = search.records.best
            length = self.specification.description_length(search.problem.predictions(best.tree), best.cost)
            self._yielded = length > self._yield_above
        return bool(self._yielded)

    def _proof(
        self, stopped: str | None, fewest_errors: bool, up_to_tests: int = 0, tests_left: int | None = None
    ) -> Proof:
        restriction = self.specification.restriction
        if stopped is None:
            fewest_errors |= self.specification.objective.name == "accuracy"
        elif self._interrupted or self._yielded:
            stopped = INTERRUPTED if self._interrupted else YIELDED
        tests = len(self._search.problem.ids) if self._search else None
        among = restriction.demands if restriction else None
        return Proof(stopped is None, fewest_errors, up_to_tests, stopped, among, tests, tests_left)

    def _searched(
        self, best: Found, by_size: Sequence[Found], proof: Proof, listed: Sequence[Terms], presolve: dict[str, str]
    ) -> Searched:
        given = self.specification, self.sources, self._offer.tests
        return Searched(*given, best, by_size, proof, self._interrupted, listed, presolve)

    def _no_rule(self, message: str) -> BaseException:
        return KeyboardInterrupt() if self._interrupted else SearchError(f"{message} Raise --time-limit.")
