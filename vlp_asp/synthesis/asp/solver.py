"""Clingo's part: finding the best rule of a problem, and proving it."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import clingo
import numpy as np

from vlp_asp.asp import encoding, grounded, quoted
from vlp_asp.language.grammar import Grammar, Primitive
from vlp_asp.language.program import Call, Program, mentions
from vlp_asp.synthesis.asp.decode import decode
from vlp_asp.synthesis.asp.restriction import Restriction
from vlp_asp.synthesis.candidates.tabulate import NEVER
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import BOOLEANS, spelled
from vlp_asp.synthesis.problem import Node, Problem, Tree

MOST_RULES = 3_000_000
"""The largest ground program that is tried: about 1 GB."""

SECONDS_A_RULE = 4e-6
"""A cautious figure for grounding, which cannot be interrupted."""

UNLIMITED = 10**8


class Limits(NamedTuple):
    score: int | None
    """Only rules at least this good count."""
    tests: int
    teams: list[list[int]] | None = None


class Outcome(NamedTuple):
    tree: Tree | None
    """With tests given by their ids."""
    exhausted: bool


def run_clingo(control: clingo.Control, clock: Clock, found: list[str]) -> bool:
    """Solve until the search is exhausted or the time is up. `found` has each answer set, even after Ctrl-C."""

    def keep(model: clingo.Model) -> None:
        found.append(" ".join(str(atom) for atom in model.symbols(shown=True) if atom.match("node", 2)))

    with control.solve(on_model=keep, async_=True) as handle:
        while not handle.wait(max(0.001, min(0.05, clock.left))):
            if clock.expired:
                handle.cancel()
        return bool(handle.get().exhausted)


def ground_rules(problem: Problem, tests: int) -> int:
    """An upper estimate of the ground program's size."""
    slots, size = np.zeros(tests + 1), 0  # by the number of tests that reaching them takes
    slots[1] = 1
    per_operator = sum(operator.table.size for operator in problem.operators)
    for level in range(problem.costs.shape[1]):
        candidates = int((problem.costs[:, level] < NEVER).sum())
        size += int(slots.sum()) * (candidates + per_operator) * (int(np.count_nonzero(problem.gain)) + 8)
        slots[1:] = slots[1:] + (problem.widest - 1) * slots[:-1]
    return size


class Solver:
    def __init__(self, grammar: Grammar, restriction: Restriction | None, clock: Clock) -> None:
        self.grammar, self.restriction, self.clock = grammar, restriction, clock
        self.interrupted = False

    def solve(self, problem: Problem, limits: Limits, conflicts: int | None, threads: int = 1) -> Outcome:
        """Without a limit on `conflicts`, stops at the first rule."""
        rules = ground_rules(problem, limits.tests)
        if self.interrupted or rules > MOST_RULES or rules * SECONDS_A_RULE > self.clock.left + 0.05:
            return Outcome(None, exhausted=False)
        tests = [problem.program(index) for index in range(len(problem.ids))]
        facts = (*self._facts(problem, tests), *limit_facts(problem, limits), *team_facts(tests, limits))
        stop = "--models=1" if conflicts is None else f"--solve-limit={conflicts}"
        program = "\n".join((encoding("search.lp"), *facts))
        control = grounded(program, "constraints", f"--parallel-mode={threads}", stop)
        found: list[str] = []
        try:
            exhausted = run_clingo(control, self.clock, found)
        except KeyboardInterrupt:
            exhausted, self.interrupted = False, True
        if not found:
            return Outcome(None, exhausted)
        ids: dict[Program, int] = dict(zip(tests, problem.ids.tolist(), strict=True))
        operators = {operator.primitive.name: index for index, operator in enumerate(problem.operators)}

        def tree(program: Program) -> Tree:
            if isinstance(program, Call) and program.name in operators:
                return Node(operators[program.name], tuple(map(tree, program.arguments)))
            return ids[program]

        return Outcome(tree(decode(found[-1], self.grammar)), exhausted)

    def _facts(self, problem: Problem, tests: Sequence[Program]) -> Iterator[str]:
        """What search.lp would derive from the other files of a run, for the tests and examples that are left."""
        yield "presolved."
        if self.restriction:
            yield f"constrained.\n{self.restriction.text}"
        yield from priority_facts(problem.error_unit)
        for test, costs, values in zip(tests, problem.costs.tolist(), problem.values, strict=True):
            term = spelled(test)
            yield from (f"candidate({level},{term},{cost})." for level, cost in enumerate(costs) if cost < NEVER)
            if examples := np.flatnonzero(values).tolist():
                yield f"true_of({term},({';'.join(map(str, examples))}))."
            if self.restriction:
                yield from (
                    f"mentions({term},{quoted(name)})." for name in sorted(mentions(test) & self.restriction.names)
                )
        for example, gain in enumerate(problem.gain.tolist()):
            if gain:
                yield f"example({example},{BOOLEANS[gain > 0].value},{abs(gain)})."
        yield f"unavoidable(all,{problem.unavoidable})."
        for operator in problem.operators:
            primitive = operator.primitive
            costs = operator.costs[: problem.costs.shape[1] - 1].tolist()
            yield from (f"operator({level},{primitive.atom},{c})." for level, c in enumerate(costs) if c < NEVER)
            yield from operator_facts(primitive)
            cases = zip(product(BOOLEANS, repeat=operator.table.ndim), operator.table.flat, strict=True)
            yield from (f"holds({spelled(Call(primitive.name, case))})." for case, result in cases if result)


def operator_facts(operator: Primitive) -> Iterator[str]:
    yield f"named({operator.atom},{quoted(operator.name)})."
    for values in product(BOOLEANS, repeat=len(operator.arguments)):
        case = spelled(Call(operator.name, values))
        yield " ".join(f"input({operator.atom},{case},{i},{value.value})." for i, value in enumerate(values, start=1))


def team_facts(tests: Sequence[Program], limits: Limits) -> list[str]:
    terms = list(map(spelled, tests))
    return [f"team({n},({'; '.join(terms[i] for i in team)}))." for n, team in enumerate(limits.teams or (), start=1)]


def priority_facts(error_unit: int) -> list[str]:
    return [f"priority(errors,{1 if error_unit == 1 else 2}).", "priority(probability,1)."]


def limit_facts(problem: Problem, limits: Limits) -> list[str]:
    """`limits.score` leaves out the stakes that every rule loses; clingo counts them."""
    if limits.score is None:
        return [f"budget({limits.tests},{UNLIMITED})."]
    if problem.error_unit == 1:
        return [f"budget({limits.tests},{limits.score}).", f"bound(1,{limits.score + problem.unavoidable})."]
    lost, cost = divmod(limits.score, problem.error_unit)
    bounds = [f"bound(2,{lost + problem.unavoidable}).", f"bound(1,{cost})."]
    return [f"budget({limits.tests},{UNLIMITED if lost else cost}).", *bounds]
