"""The learning loop: gather evidence, search, and go on to dearer evidence until the rule is convincing."""

from math import inf
from typing import NamedTuple

from vlp_asp.errors import VlpError
from vlp_asp.learning.evidence import Evidence
from vlp_asp.learning.sources import sources
from vlp_asp.synthesis.synthesize import Synthesis

CONVINCING = 7.0, 0.15
"""A rule is convincing if it and its errors cost no more nats than the first, plus the second for each image."""

GOING_ON = 0.0
"""The nats by which a rule from later evidence must be better, since more tests mean more accidents."""


class Stage(NamedTuple):
    evidence: Evidence
    synthesis: Synthesis


class Learnt(NamedTuple):
    evidence: Evidence
    synthesis: Synthesis
    seconds: float
    """Of all the searches."""
    notes: tuple[str, ...]
    stages: tuple[Stage, ...]
    """All that were searched, in order. The rule is the best of theirs."""


def convincing(images: int) -> float:
    return CONVINCING[0] + CONVINCING[1] * images


def learn(evidence: Evidence) -> Learnt:
    enough = convincing(len(evidence.support))
    limit = evidence.options.time_limit
    first, *later = sources(evidence)

    evidence = first(evidence)
    best = evidence.search(limit, yield_above=enough if later else inf)
    learnt = Learnt(evidence, best, best.seconds, (), (Stage(evidence, best),))
    for source in later:
        if learnt.synthesis.score <= enough or learnt.synthesis.interrupted or learnt.seconds >= limit:
            break
        try:
            evidence = source(evidence)
            found = evidence.search(limit - learnt.seconds)
        except VlpError as error:  # The rule so far must not be lost.
            return learnt._replace(notes=(f"The search could not go on to further evidence: {error}",))
        if found.score + GOING_ON < learnt.synthesis.score:
            learnt = learnt._replace(evidence=evidence, synthesis=found)
        learnt = learnt._replace(
            seconds=learnt.seconds + found.seconds, stages=(*learnt.stages, Stage(evidence, found))
        )
    return learnt
