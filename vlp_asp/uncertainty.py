"""How the search uses the model's confidence. Where all facts are certain, none of this has any effect."""

from collections.abc import Sequence
from dataclasses import replace
from math import log
from typing import Literal

from vlp_asp.language.grammar import Grammar
from vlp_asp.scenes import CERTAIN, Scene

THRESHOLDS = (20, 80)
"""The members of the type Confidence: the cuts, besides the default one, that a rule may choose for a test."""

PRICE = 7.0
"""Of one error under the objective `mdl`, in nats, where facts are uncertain."""

LEAST_PRICE = 3.0
"""With formulas, and objects that are as likely there as not."""

RELIABILITY = {
    "exists_property": 0.3,
    "exists_action": 0.1,
    "exists_object_with_property": 0.01,
    "exists_action_with_object": 0.004,
    "exists_properties": 0.002,
    "exists_object_with_properties": 0.002,
    "count_object_in_img": 0.002,
    "count_objects_with_property": 0.0003,
    "count_all_objects": 0.0003,
    "max_objects_of_same_type": 0.0001,
    "gt?": 0.5,
    "eq?": 0.25,
    "xor": 0.02,
    "exactly": 0.5,
    "for_all": 0.1,
    "every": 0.05,
}
"""Factors on the weights of primitives that combine several guesses of the model, or that turn on each of them.

At their full weight there are so many such tests that one of them nearly always fits the model's mistakes.
"""

MOST_EXTENSIONS = 1
"""How often words are added to the vocabulary."""


def thresholds(scenes: Sequence[Scene]) -> tuple[int, ...]:
    return () if all(scene.certain for scene in scenes) else THRESHOLDS


def discounted(grammar: Grammar, scenes: Sequence[Scene]) -> Grammar:
    if not thresholds(scenes):
        return grammar
    primitives = {
        name: primitive._replace(weight=primitive.weight * RELIABILITY.get(name, 1))
        for name, primitive in grammar.primitives.items()
    }
    return replace(grammar, primitives=primitives)


def price(grammar: Grammar, scenes: Sequence[Scene]) -> float:
    """Some formula nearly always explains a few errors away, so they cost less the more doubtful the objects are."""
    if not grammar.has_formulas:
        return PRICE
    confidences = [next(row.weighed())[1] for scene in scenes for row in scene.objects]
    doubt = sum(min(sure, CERTAIN - sure) for sure in confidences) / max(1, len(confidences)) or 1
    return min(PRICE, LEAST_PRICE + log((CERTAIN - doubt) / doubt))


def objective(scenes: Sequence[Scene]) -> Literal["accuracy", "mdl"]:
    """An exact fit to uncertain facts explains the model's mistakes, so there an error only has a price."""
    return "accuracy" if all(scene.certain for scene in scenes) else "mdl"


def fits_badly(images: int, errors: int, tests: int) -> bool:
    """Whether to look for more words. A further test can explain one image away, so it counts like an error."""
    return errors + tests - 1 > images / 10
