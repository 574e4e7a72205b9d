"""From a model's log-odds of "yes" to a confidence."""

import math
from typing import NamedTuple

from vlp_asp.perception.settings import DEFAULT_MODEL


class Calibration(NamedTuple):
    """Small models lean to "yes", and by a different amount for each form of question."""

    cut: float = 0.0
    """The log-odds at which the confidence is 50."""
    slope: float = 1.0

    def percent(self, log_odds: float) -> int:
        """From 1 to 99: only a written fact is certain."""
        return min(99, max(1, round(50 + 50 * math.tanh(self.slope * (log_odds - self.cut) / 2))))


Calibrations = dict[str, Calibration]
"""By the name of the prompt. One that is missing leaves the model's odds as they are."""

MEASURED: dict[str, Calibrations] = {
    DEFAULT_MODEL: {
        "has_object": Calibration(0.6, 1.2),
        "has_property": Calibration(0.6, 1.2),
        "has_action": Calibration(0.6, 1.2),
        "object_property": Calibration(1.6, 2.9),
        "action_object": Calibration(0.6, 1.2),
        "ask": Calibration(0.6, 1.2),
    }
}
"""docs/perception.md says what these were fitted on."""
