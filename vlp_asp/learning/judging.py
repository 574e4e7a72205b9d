"""The verdict on a rule: the accuracy to expect, the calibration of its confidence, and the rest of the analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from vlp_asp.analysis.analyse import analyse
from vlp_asp.analysis.budget import Budget
from vlp_asp.analysis.expectation import Score, folds_of, left_out_score
from vlp_asp.analysis.findings import Analysis
from vlp_asp.analysis.suspects import Witnesses
from vlp_asp.language.program import Call, Program
from vlp_asp.learning.duplicates import Duplicates
from vlp_asp.learning.evidence import Evidence
from vlp_asp.learning.fitted_tests import Offer
from vlp_asp.learning.loop import Learnt
from vlp_asp.learning.relearning import Relearning
from vlp_asp.rules.confidence import calibrate, confidences
from vlp_asp.rules.rule import Rule
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.sampling import in_turns
from vlp_asp.synthesis.synthesize import limited_threads
from vlp_asp.tasks.task import Example

SECONDS = 0.6
"""For learning again, on a small task."""

FOLDS, FEWER_FOLDS = 10, 5
FEW_IMAGES = 30
"""With more images, or with words or formulas to choose again, there is time only for the fewer folds."""

_CALIBRATED_ON = 200


def judge(
    learnt: Learnt, rule: Rule, duplicates: Duplicates, query: Sequence[Example]
) -> tuple[Rule, Analysis, list[str]]:
    """The rule with its calibration, its analysis, and notes. Whatever goes wrong here, the rule is not lost."""
    evidence, synthesis = learnt.best
    options, labels = evidence.options, synthesis.specification.labels
    wanted, analysis = options.analyse and not synthesis.interrupted, Analysis()
    try:
        score = _left_out(learnt, duplicates) if wanted else None
        score = score or Score.of(synthesis.answers, labels).charged(synthesis.charge - synthesis.log_prob)
        rule = calibrated(rule, evidence.support, score, evidence.offers)
        if wanted:
            analysis = Analysis(score.expected, score.may_be_chance)
            analysis = analyse(
                analysis, synthesis, duplicates.identities, _witnesses(learnt), query, options.top, options.time_limit
            )
    except KeyboardInterrupt:
        return rule, analysis, ["The analysis was interrupted."]
    except Exception as error:
        return rule, analysis, [f"The rule stands, but its analysis failed: {error!r}"]
    return rule, analysis, []


def judge_typed(rule: Rule, evidence: Evidence, support: Sequence[Example]) -> Rule:
    """The support images count as new to a rule that the user typed, unless it has a test that was fitted to them."""
    meaning = Meaning(rule.grammar, support, rule.perceiver.ask)
    answers = meaning.joined(rule.term, meaning.evaluate([rule.term]) | evidence.left_out_answers) > 0.5
    return calibrated(rule, support, Score.of(answers, meaning.labels), evidence.offers)


def _left_out(learnt: Learnt, duplicates: Duplicates) -> Score | None:
    """None if the search saw only some of the images, or there is no time to search again."""
    if not learnt.best.synthesis.saw_all:
        return None
    stages = [stage for stage in learnt.stages if stage.synthesis.saw_all]
    labels = learnt.best.synthesis.specification.labels
    slow = any(evidence.trial or synthesis.specification.prior.quantifiers for evidence, synthesis in stages)
    pairs = zip(learnt.best.evidence.task.support, duplicates.identities, strict=True)
    contents = [example.scene or digest for example, digest in pairs]
    folds = folds_of(
        labels, duplicates.identities, contents, FEWER_FOLDS if slow or len(labels) > FEW_IMAGES else FOLDS
    )
    relearn = Relearning(stages, duplicates.identities)
    with limited_threads(1):
        return left_out_score(relearn, labels, folds, Budget(SECONDS, len(labels)))


def _witnesses(learnt: Learnt) -> Witnesses:
    evidence, meaning = learnt.best.evidence, learnt.best.synthesis.specification.meaning
    look = min(evidence.offers.values(), key=lambda offer: ((offer.left_out > 0) != meaning.labels).sum(), default=None)
    even = replace(evidence, options=replace(evidence.options, prior="uniform"))

    def sureness(rule: Program) -> Array:
        """A model that gives no confidences is believed as far as this many images without a mistake allow."""
        sure = confidences(rule, meaning, meaning.evaluate([rule]), None)
        if evidence.is_uncertain or all(example.scene for example in evidence.task.support):
            return sure
        return sure * (1 - 1 / (len(sure) + 2))

    return Witnesses(look and look.left_out, even.prior, sureness)


def calibrated(rule: Rule, support: Sequence[Example], score: Score, offers: Mapping[Call, Offer]) -> Rule:
    some = in_turns(np.array([bool(example.label) for example in support]))[:_CALIBRATED_ON]
    meaning = Meaning(rule.grammar, [support[image] for image in some], rule.perceiver.ask)
    left_out: dict[Program, Array] = {test: offer.left_out[some] * offer.gap / 2 for test, offer in offers.items()}
    return replace(rule, calibration=calibrate(rule.term, meaning, score, left_out))
