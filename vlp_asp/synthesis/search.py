"""The schedule of a search: rounds of growing effort, each finding a bound, sifting the tests and calling clingo.

Effort is counted in work and never in time, so a longer time limit only carries the same search further.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from vlp_asp.errors import SearchError
from vlp_asp.synthesis.asp.restriction import NO_RULE
from vlp_asp.synthesis.asp.solver import Limits, Outcome, Solver, ground_rules
from vlp_asp.synthesis.candidates.tabulate import SCALE
from vlp_asp.synthesis.presolve.beam import Beam
from vlp_asp.synthesis.presolve.climb import Climb
from vlp_asp.synthesis.presolve.records import UNBOUNDED, Records
from vlp_asp.synthesis.presolve.sift import Sieve, Sifted
from vlp_asp.synthesis.problem import Problem, leaves

# The first round's effort. The beam's width then doubles, and the others triple.
_WIDTH = 24
_STEPS = 12
_SETS = 4_000_000
_CONFLICTS = 10_000
_RULES, _MOST_UNSIFTED = 15_000, 400_000
"""A ground program this small is tried whole, when the sets of its tests are too many to sift."""

_WIDEST = 1536
_FEW_TESTS, _CLOSER_LOOK = 10, 150
"""When more tests than this survive the sieve, a beam of this width over them tries to lower the bound."""

_MANY_TESTS = 60
"""Up to this many, clingo does better alone than by guessed bounds."""

_RUNG = 2 * SCALE


class Search:
    def __init__(self, problem: Problem, solver: Solver, threads: int = 1, required: Collection[str] = ()) -> None:
        """The `required` names are those that the solver's restriction demands of some test."""
        self.problem, self.solver, self.clock, self.threads = problem, solver, solver.clock, threads
        self.restriction = solver.restriction
        allows = partial(self.restriction.allows, grammar=solver.grammar) if self.restriction else None
        self.records = Records(problem, allows)
        self._required = [problem.terms.naming(name) for name in sorted(required)]
        self.beam = Beam(problem, self.records, self.clock)
        self.optimal = False
        self.proven_size = 0
        """No rule with at most this many tests is better than the best of the records."""
        self.sifted: Sifted | None = None
        """The last reduction that holds for rules of any size."""
        self._refuted = int(problem.least[0]) + _RUNG
        self._sieves: dict[int, Sieve] = {}

    def run(self, rounds: int | None = None, *, prove: bool = True) -> None:
        """Until the best rule is proven, the rounds or the time are up, or Ctrl-C."""
        climb = Climb(self.beam)
        try:
            for round_ in count() if rounds is None else range(rounds):
                effort = 3**round_
                if _WIDTH * 2**round_ <= _WIDEST:
                    self.beam.run(_WIDTH * 2**round_)
                if self.restriction:
                    self._try_promising_tests(self.restriction.names, round_)
                if round_:
                    climb.run(_STEPS * effort)
                if prove:
                    self._prove(effort)
                if self.optimal or self._stopped:
                    return
        except KeyboardInterrupt:
            self.solver.interrupted = True

    @property
    def score(self) -> int:
        """The best rule's, with the stakes that every rule over these tests loses."""
        return min(UNBOUNDED, self.records.bound + self.problem.unavoidable * self.problem.error_unit)

    @property
    def _stopped(self) -> bool:
        return self.clock.expired or self.solver.interrupted

    def _prove(self, effort: int) -> None:
        sifted = self._sift(None, effort)
        if not sifted.complete and self.records.best:
            whole = self._unsifted()
            if ground_rules(self.problem, whole.size) <= min(_RULES * effort, _MOST_UNSIFTED):
                self._settle(whole, self.records.bound, effort)
                if self.optimal:
                    return
        if not sifted.complete or (sifted.teams is None and len(sifted.kept) > _MANY_TESTS):
            self._guess_bounds(effort)
            sifted = self._sift(None, effort)
        while not self.optimal and not self._stopped and (sifted.complete or sifted.size > self.proven_size):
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
            if not self._settle(sifted, guess, effort):
                return
            self._refuted = guess
            if guess > self.problem.dearest:
                return

    def _sift(self, guess: int | None, effort: int) -> Sifted:
        def sift() -> Sifted:
            score = min(self.records.bound, guess or UNBOUNDED)
            if score == UNBOUNDED or self.clock.expired:
                return Sifted(np.zeros(0, int), 0, False, [])
            if score not in self._sieves:
                self._sieves = {key: sieve for key, sieve in self._sieves.items() if self._refuted < key}
                self._sieves[score] = Sieve(self.problem, score, self.clock, self.threads, self._required)
            return self._sieves[score].sift(_SETS * effort)

        sifted = sift()
        if len(sifted.kept) > _FEW_TESTS and not self.optimal:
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
        outcome = self._solve(sifted, bound, _CONFLICTS * effort, threads)
        if sifted.complete and outcome.tree is not None:
            self.sifted = sifted
            self.optimal = outcome.exhausted
        if self.optimal and (self.records.bound < bound or threads > 1):
            # Among ties, the answer is the first that one thread finds from the exact bound, however that was reached.
            exact = self._sift(None, effort)
            self.sifted = exact if exact.complete else self._unsifted()
            self._solve(self.sifted, self.records.bound, None, 1)
        return outcome.exhausted

    def _solve(self, sifted: Sifted, bound: int | None, conflicts: int | None, threads: int) -> Outcome:
        limits = Limits(bound, sifted.size, sifted.teams)
        outcome = self.solver.solve(self.problem.narrowed(sifted.kept), limits, conflicts, threads)
        if outcome.tree is not None:
            self.records.offer(outcome.tree, wins_ties=True)
        return outcome

    def _try_promising_tests(self, names: Collection[str], round_: int) -> None:
        """The beam cannot aim at what constraints demand. Clingo can, over good tests and some for each name."""
        problem, size = self.problem, min(self.problem.most_tests, 2 + round_)
        chosen = {test for record in self.records.by_size.values() for test in leaves(record.tree)}
        chosen.update(test for tree in self.beam.tests(16 * 2**round_).trees for test in leaves(tree))
        for name in sorted(names):
            named = self.beam.tests((2 + 16 // len(names)) * 2**round_, np.flatnonzero(problem.terms.naming(name)))
            chosen.update(test for tree in named.trees for test in leaves(tree))
        bound = self.records.best and self.records.best.score
        self._solve(Sifted(np.array(sorted(chosen)), size, False, None), bound, _CONFLICTS * 3**round_ // 4, 1)
        if self.records.best is None:
            blind = replace(problem, positive=problem.positive * 0, negative=problem.negative * 0)
            outcome = self.solver.solve(blind, Limits(None, problem.most_tests), None)
            if outcome.tree is not None:
                self.records.offer(outcome.tree)
            elif outcome.exhausted:
                raise SearchError(NO_RULE)
