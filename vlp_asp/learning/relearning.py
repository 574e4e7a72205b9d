"""Learning again without some of the support images, from what the models have said already."""

from collections.abc import Sequence
from math import inf

from vlp_asp.learning.loop import Stage, convincing
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.retrial import Retrial


def relearn(stages: Sequence[Stage], keep: Array, clock: Clock) -> Array | None:
    """The answers on all the support images, when only those in the mask `keep` have a say in any choice."""
    answers, least = None, inf
    for evidence, synthesis in stages:
        retrial, offers = Retrial(synthesis), evidence.offers
        charges = {test: offer.charge_among(keep) for test, offer in offers.items()}
        findings = retrial.search(
            clock, keep=keep, prior=evidence.prior(retrial.numbers[keep]), fitted=charges, effort="thorough"
        )
        if findings is None or clock.expired:
            return None
        found = findings.best
        if (score := retrial.description_length(found, keep)) < least:
            tests = {**found.tests, **{test: offer.left_out > 0 for test, offer in offers.items()}}
            answers, least = synthesis.specification.meaning.joined(found.rule, tests) > 0.5, score
        if least <= convincing(int(keep.sum())):
            break
    return answers
