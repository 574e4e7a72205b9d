"""The schedule of a search: rounds of growing effort, each finding a bound, sifting the tests and calling clingo.

Effort is counted in work and never in time, so a longer time limit only carries the same search further.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from vlp_asp.errors import SlowAspError
from vlp_asp.language.program import Program
from vlp_asp.synthesis.asp.presolved import Limits
from vlp_asp.synthesis.asp.restriction import NO_RULE, Implied, NoRuleError
from vlp_asp.synthesis.asp.solver import NOTHING, Effort, Outcome, ground_rules, outcomes
from vlp_asp.synthesis.candidates.tabulate import MOST_CELLS, Operator
from vlp_asp.synthesis.candidates.terms import SCALE, UNBOUNDED, Terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.presolve.beam import Beam
from vlp_asp.synthesis.presolve.climb import Climb
from vlp_asp.synthesis.presolve.records import Records
from vlp_asp.synthesis.presolve.sift import Sieve, Sifted
from vlp_asp.synthesis.presolve.trees import LARGEST_SET
from vlp_asp.synthesis.problem import Found, Problem, leaves
from vlp_asp.synthesis.sampling import SECONDS_A_CELL
from vlp_asp.synthesis.specification import Specification

# The first round's effort. The beam's width then doubles, and the others triple.
_WIDTH = 24
_STEPS = 12
_WORK = 4_000_000
_CONFLICTS = 10_000
_RULES, _MOST_UNSIFTED = 15_000, 400_000
"""A ground program this small is tried whole, when the sets of its tests are too many to sift."""

_WORTH_OF_PROOF = 100
"""Sifting that ends in a full proof may take up to so many times the work of a round."""

_WIDEST = 1536
_FEW_TESTS, _CLOSER_LOOK = 10, 150
"""When more tests than this survive the sieve, a beam of this width over them tries to lower the bound."""

_MANY_TESTS = 60
"""Up to this many, clingo does better alone than by guessed bounds."""

_RUNG = 2 * SCALE


class Search:
    def __init__(
        self,
        specification: Specification,
        problem: Problem,
        implied: Implied | None,
        clock: Clock,
        threads: int = 1,
        has_all_tests: bool = True,
    ) -> None:
        self.specification, self.problem, self.clock, self.threads = specification, problem, clock, threads
        self.has_all_tests = has_all_tests
        self._implied = implied
        operators = {operator.primitive.name for operator in problem.operators}
        self._required = (
            [problem.terms.naming(name) for name in sorted(implied.required - operators)] if implied else []
        )
        self.records = Records(problem, self._dislike if implied else None)
        self.beam = Beam(problem, self.records, clock)
        self.proven: Outcome | None = None
        """Clingo's answer, once that is proven best over these tests."""
        self.proven_size = 0
        """No rule with at most this many tests is better than the best of the records."""
        self._refuted = int(problem.least[0]) + _RUNG
        self._sieves: dict[int | None, Sieve] = {}

    @classmethod
    def over(
        cls, specification: Specification, tests: Terms, operators: list[Operator], clock: Clock, threads: int = 1
    ) -> "Search | None":
        """A search that has not run yet. None if no test is left for it."""
        restriction, labels, implied = specification.constraints, specification.labels, None
        if restriction:
            widest = max((operator.table.ndim for operator in operators), default=1)
            implied = restriction.implied(widest ** max(0, specification.prior.grammar.depth - 2), clock)
            for name in sorted(implied.banned):
                tests = tests.select(np.flatnonzero(~tests.naming(name)))
        tests = tests.cheapest(specification.watched)
        if not len(tests.row):
            return None
        most = max(1, int(min(MOST_CELLS, max(0.1, clock.left) / SECONDS_A_CELL)) // len(labels))
        has_all_tests = len(tests.row) <= most
        if not has_all_tests:
            tests = tests.select(np.argsort(tests.costs.min(axis=1), kind="stable")[:most])
        problem = Problem.of(tests, operators, labels, specification.stakes, specification.objective.error_unit)
        if restriction and implied:
            problem = replace(problem, longest=implied.most_tests, ordered=restriction.reads_order)
        else:  # constraints could demand a constant test
            problem = problem.without_constant_level()
        return cls(specification, problem, implied, clock, threads, has_all_tests)

    @property
    def best(self) -> Found | None:
        return self.records.best and self.problem.found(self.records.best)

    @property
    def by_size(self) -> list[Found]:
        """The best rule found with each number of tests."""
        return [self.problem.found(record) for _, record in sorted(self.records.by_size.items())]

    @property
    def bound(self) -> int:
        """The best rule's score, with the stakes that every rule over these tests loses."""
        return min(UNBOUNDED, self.records.bound + self.problem.unavoidable * self.problem.error_unit)

    @property
    def used(self) -> Terms:
        """The tests of the best rule."""
        best = self.records.best
        used = self.problem.terms.select(self.problem.ids[sorted(set(leaves(best.tree))) if best else []])
        return replace(used, row=np.arange(len(used.row)), values=used.values[used.row])

    def start_from(self, known: Iterable[Found]) -> None:
        for found in known:
            if (tree := self.problem.tree(found.rule, found.tests)) is not None:
                self.records.offer(tree)

    def run(self, rounds: int | None = None, *, prove: bool = True) -> None:
        """Until the best rule is proven, or the rounds or the time are up. After Ctrl-C the records still hold."""
        climb = Climb(self.beam)
        for round_ in count() if rounds is None else range(rounds):
            effort = 3**round_
            if _WIDTH * 2**round_ <= _WIDEST:
                self.beam.run(_WIDTH * 2**round_)
            if restriction := self.specification.constraints:
                self._try_promising_tests(restriction.names, round_)
            if round_:
                climb.run(_STEPS * effort)
            if prove:
                self._prove(effort)
            if self.proven or self.clock.expired:
                return

    def _dislike(self, rule: Program) -> int | None:
        restriction = self.specification.constraints
        assert restriction is not None and self._implied is not None
        if self.clock.expired and self.records.best:
            return None
        try:
            penalty = restriction.penalty(rule, self.specification.prior.grammar, self.clock)
        except SlowAspError:
            if self.records.best is None:
                raise
            return None
        return None if penalty is None else penalty - self._implied.least_penalty

    def _prove(self, effort: int) -> None:
        sifted = self._sift(None, effort)
        if not sifted.complete and self.records.best:
            whole = self._unsifted()
            if ground_rules(self.problem, whole.size) <= min(_RULES * effort, _MOST_UNSIFTED):
                self._settle(whole, self.records.bound, effort)
                if self.proven:
                    return
        if not sifted.complete or (sifted.teams is None and len(sifted.kept) > _MANY_TESTS):
            self._guess_bounds(effort)
            sifted = self._sift(None, effort)
        while not self.proven and not self.clock.expired and (sifted.complete or sifted.size > self.proven_size):
            if self._settle(sifted, self.records.bound, effort):
                self.proven_size = max(self.proven_size, sifted.size)
                return
            if sifted.size <= self.proven_size + 1:
                return
            sifted = sifted.up_to(self.proven_size + 1)

    def _guess_bounds(self, effort: int) -> None:
        """While the known rule is too poor to sift by, try better bounds that no rule may meet, from the best up."""
        unit = self.problem.error_unit
        while (guess := self._refuted + _RUNG) < min(self.records.bound, unit if unit > 1 else UNBOUNDED):
            sifted = self._sift(guess, effort)
            if self.records.bound <= guess or not sifted.complete or (sifted.teams is None and effort < 9):
                return
            if not self._settle(sifted, guess, effort) or self.proven:
                return
            self._refuted = guess
            if guess > self.problem.dearest:
                return

    def _sift(self, guess: int | None, effort: int) -> Sifted:
        work = _WORK * effort
        to_finish = work if guess else work * min(effort**2, _WORTH_OF_PROOF)

        def improve(tests: Array) -> int:
            self.beam.run(_CLOSER_LOOK, tests, LARGEST_SET)
            return self.records.bound

        def sift() -> Sifted:
            score = min(self.records.bound, guess or UNBOUNDED)
            if score == UNBOUNDED or self.clock.expired:
                return Sifted(np.zeros(0, int), 0, False, [])
            if guess not in self._sieves:
                self._sieves = {key: sieve for key, sieve in self._sieves.items() if key is None}
                self._sieves[guess] = Sieve(self.problem, score, self.clock, self._required)
            return self._sieves[guess].sift(score, work, to_finish, improve)

        sifted = sift()
        if len(sifted.kept) > _FEW_TESTS and not self.proven:
            self.beam.run(_CLOSER_LOOK, sifted.kept, min(sifted.size, 8))
            sifted = sift()
        return sifted

    def _unsifted(self) -> Sifted:
        return Sifted(np.arange(len(self.problem.ids)), self.problem.most_affordable(self.records.bound), True, None)

    def _settle(self, sifted: Sifted, bound: int, effort: int) -> bool:
        """Whether clingo exhausts the rules that are left. If no others can meet the bound, its best is the best."""
        if not len(sifted.kept):
            return True
        threads = self.threads if len(sifted.kept) > _FEW_TESTS else 1
        outcome = self._solve(sifted, bound, Effort(_CONFLICTS * effort, threads))
        best = self.records.best
        if sifted.complete and outcome.exhausted and best and best.tree == outcome.tree and self.records.bound <= bound:
            self.proven = outcome
            if self.records.bound < bound or threads > 1:
                # Among ties, the answer is always the first that one thread finds from the exact bound.
                exact = self._sift(None, effort)
                exact = exact if exact.complete else self._unsifted()
                self._solve(exact, self.records.bound, Effort(enough=outcome.penalties))
        return outcome.exhausted

    def _solve(self, sifted: Sifted, bound: int, effort: Effort) -> Outcome:
        problem, limits = self.problem.narrowed(sifted.kept), Limits(bound, sifted.size, sifted.teams)
        outcome = NOTHING
        for outcome in outcomes(self.specification, problem, limits, effort, self.clock):
            if outcome.tree is None or (self.proven and outcome.penalties != self.proven.penalties):
                continue
            self.records.offer(outcome.tree, wins_ties=True)
            if self.proven and self.records.best and self.records.best.tree == outcome.tree:
                self.proven = outcome
        return outcome

    def _try_promising_tests(self, names: Collection[str], round_: int) -> None:
        """The beam cannot aim at what constraints demand. Clingo can, over good tests and some for each name."""
        problem, size = self.problem, min(self.problem.most_tests, 2 + round_)
        chosen = {test for record in self.records.by_size.values() for test in leaves(record.tree)}
        chosen.update(test for tree in self.beam.tests(16 * 2**round_).trees for test in leaves(tree))
        for name in sorted(names):
            named = self.beam.tests((2 + 16 // len(names)) * 2**round_, np.flatnonzero(problem.terms.naming(name)))
            chosen.update(test for tree in named.trees for test in leaves(tree))
        promising = Sifted(np.array(sorted(chosen), int), size, False, None)
        self._solve(promising, self.records.bound, Effort(_CONFLICTS * 3**round_ // 4))
        if self.records.best is None:
            blind = replace(problem, positive=problem.positive * 0, negative=problem.negative * 0)
            limits = Limits(UNBOUNDED, problem.most_tests)
            for outcome in outcomes(self.specification, blind, limits, Effort(any_rule=True), self.clock):
                if outcome.tree is not None:
                    self.records.offer(outcome.tree)
                elif outcome.exhausted:
                    raise NoRuleError(NO_RULE)
