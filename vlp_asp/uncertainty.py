"""How the search uses the model's confidence. Where all facts are certain, none of this has any effect."""

from collections.abc import Sequence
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

MOST_EXTENSIONS = 1
"""How often words are added to the vocabulary."""


def thresholds(scenes: Sequence[Scene]) -> tuple[int, ...]:
    return () if all(scene.certain for scene in scenes) else THRESHOLDS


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
