"""Which unlabelled images would teach the most."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vlp_asp.synthesis.candidates.tabulate import SCALE, Tabulation
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.presolve.beam import Beam, joined
from vlp_asp.synthesis.presolve.records import Records
from vlp_asp.synthesis.problem import Problem
from vlp_asp.synthesis.synthesize import Synthesis
from vlp_asp.tasks.task import Example

MOST_SUGGESTIONS = 5
_WIDTH = 150

_TEMPERATURE = 2 * SCALE
"""Rivals vote with the square root of their probability, so that longer ones are heard too."""


def label_next(synthesis: Synthesis, unlabelled: Sequence[Example], clock: Clock) -> tuple[str, ...]:
    """The images that best split the rules that fit. Each splits what the earlier ones leave together."""
    seen, main = synthesis.tabulation.meaning, synthesis.search
    assert main.records.best is not None
    meaning = Meaning(seen.grammar, [*seen.examples, *unlabelled], seen.ask)
    tabulation = Tabulation(synthesis.prior, meaning, clock)
    labels, stakes = (
        np.pad(known, (0, len(unlabelled))) for known in (synthesis.labels, synthesis.stakes[synthesis.images])
    )
    tests = synthesis.quick_tests(tabulation, labels, stakes, 3 * _TEMPERATURE, clock).cheapest()
    problem = Problem.of(tests, tabulation.operators, labels, stakes, main.problem.error_unit)

    # The beam keeps what fits below an operator. With a level added on top, that is whole rules.
    operators = tuple(
        replace(operator, costs=np.r_[operator.costs[0], operator.costs]) for operator in problem.operators
    )
    problem = replace(problem, costs=np.c_[problem.costs[:, 0], problem.costs], operators=operators)
    beam = Beam(problem, Records(problem, allows=lambda _: False), clock)
    beam.run(_WIDTH, largest=min(main.records.best.size + 2, 6))
    rules = joined(list(beam.pools.values()))
    lost = problem.lost_by_no + problem.unavoidable - rules.values @ problem.gain
    fitting = np.flatnonzero(lost <= main.records.best.lost + main.problem.unavoidable)
    if not len(fitting):
        return ()
    fitting = fitting[np.argsort(rules.costs[fitting, 1], kind="stable")]
    votes, first = np.unique(
        rules.values[fitting][:, problem.example_of[-len(unlabelled) :]], axis=0, return_index=True
    )
    costs = rules.costs[fitting[first], 1].astype(float)
    weights = np.exp((costs.min() - costs) / _TEMPERATURE)

    chosen: list[str] = []
    groups = np.zeros(len(votes), int)
    while len(chosen) < MOST_SUGGESTIONS:
        members = (groups == np.unique(groups)[:, None]) * weights
        split = ((members @ votes) * (members @ (1 - votes))).sum(axis=0)
        if not split.max() > 0:
            break
        chosen.append(unlabelled[int(split.argmax())].name)
        groups = 2 * groups + votes[:, split.argmax()]
    return tuple(chosen)
