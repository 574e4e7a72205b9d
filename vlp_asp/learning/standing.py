"""How good the plain facts are on a task, which decides how hard a look has to work to be preferred."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vlp_asp.learning.evidence import Evidence
from vlp_asp.perception.probing.trial import UNCONFIRMED
from vlp_asp.perception.ranking import explanations
from vlp_asp.scenes import CERTAIN, Scene
from vlp_asp.synthesis.sampling import in_turns

MOST_IMAGES, MOST_WORDS = 100, 30


class Standing(NamedTuple):
    """Of the few words that explain the labels best."""

    doubt: float
    """The mean chance that they give an image's wrong label."""
    is_confirmed: bool
    """Whether the detector has a say on all of them."""


def standing(evidence: Evidence) -> Standing:
    words = [word for own in evidence.grammar.vocabulary for word in own][:MOST_WORDS]
    if not words:
        return Standing(1.0, is_confirmed=False)
    some = in_turns(np.array(evidence.task.labels))[:MOST_IMAGES]
    examples = [evidence.task.support[image] for image in some]
    if evidence.grammar.then and evidence.perceiver.sees_drawings(examples):  # Their shapes can be read exactly.
        return Standing(0.0, is_confirmed=True)
    seen = evidence.see(examples)
    chances = np.array([_chances(example.scene or Scene(), words) for example in seen]).T
    confirmed = np.isin(words, evidence.perceiver.detector_kinds)
    regrets, doubt = explanations(chances, [bool(example.label) for example in seen], UNCONFIRMED * ~confirmed)
    return Standing(doubt, bool(confirmed[np.isclose(regrets, 0)].all()))


def _chances(scene: Scene, words: Sequence[str]) -> list[float]:
    facts = [fact for row in (*scene.objects, *scene.actions) for fact in row.weighed()]
    return [max((sure for said, sure in facts if said == word), default=0) / CERTAIN for word in words]
