"""From a model's log-odds of "yes" to a confidence."""

import math
from typing import Annotated, NamedTuple

from msgspec import Meta

from vlp_asp.perception.settings import DEFAULT_MODEL

Number = Annotated[float, Meta(gt=-1000, lt=1000)]


def percent(chance: float) -> int:
    """From 1 to 99: what a model says is never certain."""
    return min(99, max(1, round(100 * chance)))


def logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


class Calibration(NamedTuple):
    """Small models lean to "yes", and by a different amount for each form of question."""

    cut: Number = 0.0
    """The log-odds at which the confidence is 50."""
    slope: Number = 1.0

    def percent(self, log_odds: float) -> int:
        """From 1 to 99: only a written fact is certain."""
        return percent(logistic(self.slope * (log_odds - self.cut)))


class SecondOpinion(NamedTuple):
    """A model that matches words to images, asked about the objects of which the first is in doubt."""

    model: str
    revision: str | None
    doubt: Number
    """How far from the cut the first model's log-odds count as doubt."""
    first: Number
    """The factor on that distance."""
    second: Number
    """The factor on how much better the image matches the object's name than it matches the word "something"."""


class DetectorOpinion(NamedTuple):
    """The factors of a logistic regression over all three models, for the kinds that the detector knows, in photos."""

    model: str
    revision: str | None
    first: Number
    second: Number
    third: Number
    """On the log-odds of the detector's surest object of the kind."""
    found: Number
    missed: Number
    """What is added if it has such an object, and if it has none."""

    def lead(self, first: float, second: float, third: float | None) -> float:
        detected = self.missed if third is None else self.found + self.third * third
        return self.first * first + self.second * second + detected


Calibrations = dict[str, Calibration]
"""By the name of the prompt. One that is missing leaves the model's odds as they are."""

MEASURED: dict[str, Calibrations] = {
    DEFAULT_MODEL: {
        "has_object": Calibration(0.6, 1.2),
        "has_property": Calibration(0.3, 1.5),
        "has_action": Calibration(0.6, 1.2),
        "object_property": Calibration(1.6, 2.9),
        "action_object": Calibration(0.6, 1.2),
        "ask": Calibration(0.6, 1.2),
        "fits_phrase": Calibration(0.6, 1.2),
    }
}
"""docs/perception.md says what these were fitted on."""

SECOND_OPINIONS = {DEFAULT_MODEL: SecondOpinion("google/siglip2-base-patch16-224", None, 2.5, 0.67, 28.0)}
DETECTOR_OPINIONS = {DEFAULT_MODEL: DetectorOpinion("facebook/detr-resnet-50", None, 0.49, 2.0, 0.68, 0.8, -1.2)}
