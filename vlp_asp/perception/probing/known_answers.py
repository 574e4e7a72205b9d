"""Calibrating any model, by its odds for questions about test pictures whose answers are known."""

from statistics import median

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.models.cards import Figure, card
from vlp_asp.perception.models.interface import NoAnswer, Question
from vlp_asp.perception.probing.calibration import Calibration, Calibrations
from vlp_asp.perception.probing.questions import Probe
from vlp_asp.perception.prompting import Prompts

FIGURES = (Figure("red", "circle"), Figure("blue", "square"), Figure("green", "triangle"))

PLAIN_ANSWER = 3.5
"""The log-odds, 97%, that a plain yes gets once it is calibrated."""

STEEPEST = 3.0

LIKE_OBJECTS = ("has_action", "action_object", "ask", "fits_phrase")
"""Prompts that a drawing cannot test. They take the calibration for objects."""


def calibrate(model: CachedModel, prompts: Prompts) -> Calibrations:
    """A picture's false questions are those that fit the one before."""
    true, false = [], []
    for index, (colour, shape, _) in enumerate(FIGURES):
        other = FIGURES[index - 1]
        true.append(_questions(prompts, shape, colour, shape))
        false.append(_questions(prompts, other.shape, other.colour, shape))
    quizzes = [(card([one]), [*yes.values(), *no.values()]) for one, yes, no in zip(FIGURES, true, false, strict=True)]
    try:
        answers = model.weigh(quizzes)
    except NoAnswer as failure:  # It is not the fault of one of the user's images.
        raise PerceptionError(str(failure)) from None

    def typical(prompt: str, asked: list[dict[str, Question]]) -> float:
        pairs = (weights[questions[prompt]] for weights, questions in zip(answers, asked, strict=True))
        return median(yes - no for yes, no in pairs)

    found = {prompt: _between(typical(prompt, true), typical(prompt, false)) for prompt in true[0]}
    return found | dict.fromkeys(LIKE_OBJECTS, found["has_object"])


def _questions(prompts: Prompts, shape: str, colour: str, shown: str) -> dict[str, Question]:
    probes = Probe("has_object", shape), Probe("has_property", colour), Probe("object_property", shown, colour)
    return {probe.prompt: probe.question(prompts) for probe in probes}


def _between(yes: float, no: float) -> Calibration:
    """A model that cannot tell the two apart keeps its own odds."""
    if yes <= no:
        return Calibration()
    return Calibration(round((yes + no) / 2, 2), round(min(STEEPEST, 2 * PLAIN_ANSWER / (yes - no)), 3))
