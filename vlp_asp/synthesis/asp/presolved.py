"""presolve.lp: the input of the search, for the tests and examples that the presolve has left."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from vlp_asp.asp import encoding, quoted
from vlp_asp.language.grammar import Primitive
from vlp_asp.language.program import Call, Program, mentions
from vlp_asp.synthesis.asp.answer_sets import Files
from vlp_asp.synthesis.candidates.terms import NEVER, UNBOUNDED
from vlp_asp.synthesis.meaning.facts import BOOLEANS, spelled
from vlp_asp.synthesis.problem import Problem
from vlp_asp.synthesis.specification import Specification

PRESOLVE = "presolve.lp"

_SEARCH = ("search_operators.lp", "search.lp", "search_costs.lp", "search_bounds.lp", "search_names.lp")
"""Their order, and that of their rules, decides which of several equally good rules clingo finds."""

_UNLIMITED = 10**8
_MOST_PENALTY = 2**30
_IMAGES_NAMED = 12
_WARNING = "% It holds only for the other files as they were written: DELETE IT AFTER EDITING ANY OF THEM."


class Limits(NamedTuple):
    score: int
    """Only rules at least this good count. It leaves out the stakes that every rule loses."""
    tests: int
    teams: list[list[int]] | None = None


def search_files(specification: Specification) -> Files:
    """All that clingo needs beside the input of the search."""
    files = {name: encoding(name) for name in _SEARCH}
    if specification.constraints:
        files["constraints.lp"] = specification.constraints.lp
    return files


def presolved(specification: Specification, problem: Problem, tests: Sequence[Program], limits: Limits) -> str:
    """`tests` are those of the problem."""
    lines = [
        "% The input of the search, as the presolve reduced it. Clingo gave the rule from this file, constraints.lp if",
        "% there is one, and the search files but search_input.lp. That one takes over if this one is deleted.",
        _WARNING,
        "presolved.",
        *priority_facts(specification),
        *_tests(specification, problem, tests),
        *_examples(specification, problem),
        *_operators(problem),
        *_limits(specification, problem, limits),
    ]
    if limits.teams:
        terms = list(map(spelled, tests))
        lines.append("\n% team(Team, Test): the affordable sets of tests that tell the classes apart well enough.")
        lines += (f"team({n},({'; '.join(terms[i] for i in team)}))." for n, team in enumerate(limits.teams, start=1))
    return "\n".join(lines) + "\n"


def only_bounded(specification: Specification, problem: Problem, score: int) -> str:
    """For a search that ended without a proof."""
    lines = [
        "% The rule is not proven best, so there is no reduction here: only its penalties, as a bound for clingo.",
        _WARNING,
        *_bounds(specification, problem, score),
    ]
    return "\n".join(lines) + "\n"


def priority_facts(specification: Specification) -> list[str]:
    errors, probability = specification.priorities
    return [f"priority(errors,{errors}).", f"priority(probability,{probability})."]


def operator_facts(operator: Primitive) -> Iterator[str]:
    yield f"named({operator.atom},{quoted(operator.name)})."
    for values in product(BOOLEANS, repeat=len(operator.arguments)):
        case = spelled(Call(operator.name, values))
        yield " ".join(f"input({operator.atom},{case},{i},{value.value})." for i, value in enumerate(values, start=1))


def _tests(specification: Specification, problem: Problem, tests: Sequence[Program]) -> Iterator[str]:
    yield "\n% candidate(Level, Test, Cost): the tests that a rule within the bound can use. passes(Test, Example)."
    for test, costs, values in zip(tests, problem.costs.tolist(), problem.values, strict=True):
        term = spelled(test)
        if isinstance(test, Call) and (charge := specification.fitted.get(test)):
            yield f"% Its costs include a charge of {charge:.3f} nats."
        yield from (f"candidate({level},{term},{cost})." for level, cost in enumerate(costs) if cost < NEVER)
        if examples := np.flatnonzero(values).tolist():
            yield f"passes({term},({';'.join(map(str, examples))}))."
        if restriction := specification.restriction:
            yield from (f"mentions({term},{quoted(name)})." for name in sorted(mentions(test) & restriction.names))


def _examples(specification: Specification, problem: Problem) -> Iterator[str]:
    yield "\n% example(Example, Label, Weight): images on which all these tests agree. The majority gives the label."
    if specification.numbers[-1] >= len(specification.numbers):
        yield "% They are a sample. Its best rule is right on all other images, so it is the best on all."
    images: list[list[int]] = [[] for _ in problem.gain]
    for number, example in zip(specification.numbers.tolist(), problem.example_of.tolist(), strict=True):
        images[example].append(number + 1)
    for example, (gain, own) in enumerate(zip(problem.gain.tolist(), images, strict=True)):
        if gain:
            named = " ".join(map(str, own[:_IMAGES_NAMED])) + (" and more" if len(own) > _IMAGES_NAMED else "")
            yield f"example({example},{BOOLEANS[gain > 0].value},{abs(gain)}).  % images: {named}"
    yield f"unavoidable(all,{problem.unavoidable}).  % the stakes of the minorities, which every rule loses"


def _operators(problem: Problem) -> Iterator[str]:
    yield "\n% operator(Level, Operator, Cost), and its truth table."
    for operator in problem.operators:
        primitive = operator.primitive
        costs = operator.costs[: problem.costs.shape[1] - 1].tolist()
        yield " ".join(f"operator({level},{primitive.atom},{c})." for level, c in enumerate(costs) if c < NEVER)
        yield from operator_facts(primitive)
        cases = zip(product(BOOLEANS, repeat=operator.table.ndim), operator.table.flat, strict=True)
        yield " ".join(f"holds({spelled(Call(primitive.name, case))})." for case, result in cases if result)


def _limits(specification: Specification, problem: Problem, limits: Limits) -> Iterator[str]:
    yield "\n% budget(Tests, Cost) limits any rule that is within bound(Priority, Penalty), the best score known."
    is_cost = limits.score < (UNBOUNDED if problem.error_unit == 1 else problem.error_unit)
    yield f"budget({limits.tests},{min(limits.score, _UNLIMITED) if is_cost else _UNLIMITED})."
    yield from _bounds(specification, problem, limits.score)


def _bounds(specification: Specification, problem: Problem, score: int) -> list[str]:
    if score >= (_MOST_PENALTY if problem.error_unit == 1 else UNBOUNDED):
        return []
    if problem.error_unit == 1:
        return [f"bound(1,{score + problem.unavoidable})."]
    lost, cost = divmod(score, problem.error_unit)
    return [f"bound({specification.priorities[0]},{lost + problem.unavoidable}).", f"bound(1,{cost})."]
