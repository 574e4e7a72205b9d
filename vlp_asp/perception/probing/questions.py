"""Questions about images, answered with confidences."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.models.interface import YES_OR_NO, Question
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.probing.calibration import Calibration, Calibrations
from vlp_asp.perception.probing.opinions import Opinions
from vlp_asp.perception.prompting import Prompts
from vlp_asp.progress import track

NUMBERS = tuple((str(number),) for number in range(1, 8))
"""One more than a program can name, so that "more than 6" can hold."""

PRESENCE = ("has_object", "has_property", "has_action")
"""The prompts that ask whether an image shows a word, in the order of a vocabulary."""

BLANKS = {
    "has_object": ("object",),
    "has_property": ("property",),
    "has_action": ("action",),
    "object_property": ("object", "property"),
    "action_object": ("action", "object"),
    "count": ("object",),
    "ask": ("question",),
    "fits_phrase": ("phrase",),
}


class Probe(NamedTuple):
    """A prompt's name, and the words for its blanks."""

    prompt: str
    word: str
    other: str = ""

    def question(self, prompts: Prompts) -> Question:
        text = prompts.fill(self.prompt, **dict(zip(BLANKS[self.prompt], self[1:], strict=False)))
        return Question(text, NUMBERS if self.prompt == "count" else YES_OR_NO)


Answers = dict[Probe, tuple[int, ...]]
"""The confidence of "yes"; for a count, that of at least two, at least three, and so on."""


class Prober:
    def __init__(
        self, model: CachedModel, prompts: Prompts, calibrations: Calibrations, opinions: Opinions | None
    ) -> None:
        self.model, self.prompts, self.calibrations, self.opinions = model, prompts, calibrations, opinions

    def survey(self, pictures: Sequence[Picture], probes: Sequence[Probe], doing: str) -> list[Answers]:
        """Ask every picture the same probes."""
        return [
            answer for batch in self.batches(pictures, doing) for answer in self.answer(batch, [probes] * len(batch))
        ]

    def batches(self, pictures: Sequence[Picture], doing: str) -> Iterable[Sequence[Picture]]:
        """A server takes several pictures at once. A local model's pass over one picture is large enough."""
        size = self.model.settings.batch_size if self.model.settings.server else 1
        return track([pictures[start : start + size] for start in range(0, len(pictures), size)], doing)

    def answer(self, pictures: Sequence[Picture], probes: Sequence[Sequence[Probe]]) -> list[Answers]:
        """Ask each picture its own probes."""
        questions = {probe: probe.question(self.prompts) for probe in set().union(*probes)}
        quizzes = [[questions[probe] for probe in asked] for asked in probes]
        weighed = self.model.weigh(list(zip(pictures, quizzes, strict=True)))
        return [
            self._confidences(picture, {probe: weights[questions[probe]] for probe in asked})
            for picture, asked, weights in zip(pictures, probes, weighed, strict=True)
        ]

    def _confidences(self, picture: Picture, weights: dict[Probe, list[float]]) -> Answers:
        log_odds = {probe: _log_odds(probe, own) for probe, own in weights.items()}
        if self.opinions:
            cut = self._calibration(PRESENCE[0]).cut
            leads = {probe.word: odds[0] - cut for probe, odds in log_odds.items() if probe.prompt == PRESENCE[0]}
            for word, lead in self.opinions.combined(picture, leads).items():
                log_odds[Probe(PRESENCE[0], word)] = [cut + lead]
        return {probe: tuple(map(self._calibration(probe.prompt).percent, odds)) for probe, odds in log_odds.items()}

    def _calibration(self, prompt: str) -> Calibration:
        return self.calibrations.get(prompt, Calibration())


def _log_odds(probe: Probe, weights: list[float]) -> list[float]:
    """Of "yes"; for a count, of at least two, at least three, and so on."""
    if probe.prompt != "count":
        return [weights[0] - weights[1]]
    shares = [math.exp(max(-50, weight - max(weights))) for weight in weights]
    fewer = list(accumulate(shares))
    return [math.log(sum(shares[k:]) / fewer[k - 1]) for k in range(1, len(shares))]
