"""How the search uses the model's confidence. Where all facts are certain, none of this has any effect."""

from collections.abc import Sequence
from typing import Literal

from vlp_asp.scenes import CERTAIN, Scene

THRESHOLDS = (20, 80)
"""The members of the type Confidence: the cuts, besides the default one, that a rule may choose for a test."""

PRICE = 8.0
"""Of one error under the objective `mdl`, in nats, where facts are uncertain."""

MOST_EXTENSIONS = 1
"""How often words are added to the vocabulary."""


def thresholds(scenes: Sequence[Scene]) -> tuple[int, ...]:
    return () if all(scene.certain for scene in scenes) else THRESHOLDS


def objective(scenes: Sequence[Scene]) -> Literal["accuracy", "mdl"]:
    """An exact fit to uncertain facts explains the model's mistakes, so there an error only has a price."""
    return "accuracy" if all(scene.certain for scene in scenes) else "mdl"


def trust(scenes: Sequence[Scene]) -> list[int]:
    """What a wrong answer on each image costs, in percent of the full price; at least 1."""
    return [CERTAIN for _ in scenes]


def fits_badly(images: int, errors: int, tests: int) -> bool:
    """Whether to look for more words. A further test can explain one image away, so it counts like an error."""
    return errors + tests - 1 > images / 10
