"""Which unlabelled images would teach the most."""

from collections.abc import Sequence

import numpy as np

from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.retrial import Retrial
from vlp_asp.tasks.task import Example

MOST_SUGGESTIONS = 5

_TEMPERATURE = 2 * SCALE
"""Rivals vote with the square root of their probability, so that longer ones are heard too."""


def label_next(retrial: Retrial, unlabelled: Sequence[Example], clock: Clock) -> tuple[str, ...]:
    """The images that best split the rules that fit. Each splits what the earlier ones leave together."""
    votes, costs = retrial.votes(unlabelled, 3 * _TEMPERATURE, clock)
    if not len(votes):
        return ()
    by_cost = np.argsort(costs, kind="stable")
    votes, first = np.unique(votes[by_cost], axis=0, return_index=True)
    costs = costs[by_cost[first]].astype(float)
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
