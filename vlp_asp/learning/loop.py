"""The learning loop: gather evidence, search, and go on to dearer evidence until the rule is convincing."""

from math import inf
from typing import NamedTuple

from vlp_asp.errors import VlpError
from vlp_asp.language.program import Program, symbols
from vlp_asp.learning.evidence import Evidence
from vlp_asp.learning.sources import sources
from vlp_asp.perception.probing.trial import UNCONFIRMED
from vlp_asp.synthesis.synthesize import Synthesis

CONVINCING = 10.0, 0.15
"""A rule is convincing if it and its errors cost no more nats than the first, plus the second for each image."""

GOING_ON = 4.0
"""The nats by which a rule from later evidence must be better, since more tests mean more accidents."""

ABOUT_ANYTHING = 14.0
"""The same, if it names no kind of object. In photos, "something is large" says more of the detector than of a task."""


class Stage(NamedTuple):
    evidence: Evidence
    synthesis: Synthesis


class Learnt(NamedTuple):
    best: Stage
    stages: list[Stage]
    """All that were searched, in order."""
    notes: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        return sum(stage.synthesis.seconds for stage in self.stages)


def learn(evidence: Evidence) -> Learnt:
    first, *later = sources(evidence)
    enough, time_left = convincing(len(evidence.support)), evidence.options.time_limit

    evidence = first(evidence)
    best = Stage(evidence, evidence.search(time_left, yield_above=enough if later else inf))
    stages = [best]
    for source in later:
        time_left -= stages[-1].synthesis.seconds
        if best.synthesis.score <= enough or stages[-1].synthesis.interrupted or time_left <= 0:
            break
        try:
            evidence = source(evidence)
            stages.append(Stage(evidence, evidence.search(time_left)))
        except VlpError as error:  # The rule so far must not be lost.
            return Learnt(best, stages, (f"The search could not go on to further evidence: {error}",))
        found = stages[-1].synthesis
        lead = lead_needed(best.evidence, best.synthesis.rule, evidence, found.rule)
        if best.synthesis.score_of(found) + lead < best.synthesis.score:
            best = stages[-1]
    return Learnt(best, stages)


def convincing(images: int) -> float:
    return CONVINCING[0] + CONVINCING[1] * images


def lead_needed(earlier: Evidence, known: Program, later: Evidence, found: Program) -> float:
    """The nats by which the rule that was `found` must be better than the one that is `known`."""
    if later.has_doubtful_objects and symbols(found).isdisjoint(later.grammar.vocabulary.objects):
        return ABOUT_ANYTHING
    if earlier.grammar.sees_only_vocabulary and not symbols(known) <= set(earlier.perceiver.detector_kinds):
        return -UNCONFIRMED  # Words that only the model backs flatter a rule, as the labels chose them from many.
    return GOING_ON
