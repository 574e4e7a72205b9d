"""The analysis that follows a search. Each part stops when its time is up, and reports what it has."""

from collections.abc import Hashable, Sequence

from vlp_asp.analysis.budget import Budget
from vlp_asp.analysis.findings import Alternative, Analysis
from vlp_asp.analysis.rivals import rivals, top
from vlp_asp.analysis.suspects import Witnesses, contradictions, suspects
from vlp_asp.analysis.tradeoff import described, tradeoff
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.retrial import Retrial
from vlp_asp.synthesis.synthesize import Synthesis, limited_threads
from vlp_asp.tasks.task import Example

SECONDS_A_PART = 0.1

MOST_IMAGES_TO_SUGGEST = 1_000
"""Suggesting what to label grounds the support scenes again, so it is left out past this many."""


def analyse(
    verdict: Analysis,
    synthesis: Synthesis,
    identities: Sequence[Hashable],
    witnesses: Witnesses,
    query: Sequence[Example],
    wanted: int,
    time_limit: float,
) -> Analysis:
    """Adds to the `verdict`. `identities` are equal for the same image. `time_limit` is for the `wanted` best rules."""
    retrial = Retrial(synthesis)
    seen = retrial.examples
    twice = contradictions(synthesis.specification.meaning.examples, identities)
    if synthesis.is_from_a_sample:
        return verdict._replace(in_both_classes=twice)
    alike = contradictions(seen, retrial.alike().tolist())
    result = verdict._replace(in_both_classes=twice, look_alike=tuple(group for group in alike if group not in twice))
    with limited_threads(1):
        steps, choice = tradeoff(retrial, Budget(SECONDS_A_PART, len(seen)))
        result = result._replace(
            tradeoff=described(retrial, [*steps, retrial.best, choice]),
            mdl_choice=Alternative.of(choice, retrial),
            rivals=rivals(retrial, Budget(SECONDS_A_PART, len(seen))),
            suspects=suspects(
                retrial, [retrial.best, choice, *steps], witnesses, Budget(2 * SECONDS_A_PART, len(seen))
            ),
        )
        if wanted > 1:
            result = result._replace(top=top(retrial, wanted, Clock(time_limit)))
        unlabelled = [example for example in query if example.label is None]
        if unlabelled and len(seen) <= MOST_IMAGES_TO_SUGGEST:
            from vlp_asp.analysis.label_next import label_next

            result = result._replace(label_next=label_next(retrial, unlabelled, Budget(5 * SECONDS_A_PART, len(seen))))
    return result
