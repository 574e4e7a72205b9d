"""Clingo's part of a presolved search: the best rule over the tests that are left, and its proof."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from vlp_asp.language.program import Call, Program
from vlp_asp.synthesis.asp.answer_sets import SHORTEST, answers, until_stopped
from vlp_asp.synthesis.asp.decode import decode
from vlp_asp.synthesis.asp.presolved import PRESOLVE, Limits, presolved, search_files
from vlp_asp.synthesis.candidates.terms import NEVER
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.problem import Node, Problem, Tree
from vlp_asp.synthesis.specification import Specification

MOST_RULES = 3_000_000
"""The largest ground program that is tried: about 1 GB."""

SECONDS_A_RULE = 4e-6
"""A cautious figure for grounding, which cannot be interrupted."""


class Effort(NamedTuple):
    conflicts: int | None = None
    threads: int = 1
    enough: Mapping[int, int] | None = None
    """The penalties of a rule at which to stop."""
    any_rule: bool = False


class Outcome(NamedTuple):
    tree: Tree | None
    """With tests given by their ids."""
    exhausted: bool
    penalties: Mapping[int, int]
    text: str
    """The presolve.lp that clingo was given."""
    tests: int
    """How many that has."""


NOTHING = Outcome(None, False, {}, "", 0)


def outcomes(
    specification: Specification, problem: Problem, limits: Limits, effort: Effort, clock: Clock
) -> Iterator[Outcome]:
    """Better and better ones. None at all if the problem is too large to ground in time."""
    rules = ground_rules(problem, limits.tests)
    if rules > MOST_RULES or rules * SECONDS_A_RULE > clock.left + 0.05:
        return
    tests = [problem.program(index) for index in range(len(problem.ids))]
    text = presolved(specification, problem, tests, limits)
    options = [SHORTEST, f"--parallel-mode={effort.threads}"]
    if effort.conflicts is not None:
        options.append(f"--solve-limit={effort.conflicts}")
    if effort.any_rule:
        options.append("--models=1")
    ids: dict[Program, int] = dict(zip(tests, problem.ids.tolist(), strict=True))
    operators = {operator.primitive.name: index for index, operator in enumerate(problem.operators)}

    def tree(program: Program) -> Tree:
        if isinstance(program, Call) and program.name in operators:
            return Node(operators[program.name], tuple(map(tree, program.arguments)))
        return ids[program]

    run = specification.constraints.run if specification.constraints else answers
    for answer in until_stopped(
        run({**search_files(specification), PRESOLVE: text}, options, clock.left, effort.enough)
    ):
        found = None if answer.shown is None else tree(decode(answer.shown, specification.prior.grammar))
        yield Outcome(found, answer.exhausted, answer.penalties, text, len(tests))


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
