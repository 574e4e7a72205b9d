"""What the embedder and the detector add to the model's answers, and the words that they suggest."""

from collections.abc import Sequence
from math import log
from typing import TYPE_CHECKING, NamedTuple

from vlp_asp.perception.looks.embedder import Embedder
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.probing.calibration import DetectorOpinion, SecondOpinion

if TYPE_CHECKING:
    from vlp_asp.perception.detection.finder import Finder


class Opinions(NamedTuple):
    embedder: Embedder
    second: SecondOpinion
    finder: "Finder | None"
    third: DetectorOpinion | None

    def detected(self, picture: Picture) -> dict[str, float] | None:
        """For each kind that the detector finds, the log-odds of the surest. None if it has no say on this image."""
        confidences = self.finder.kinds_in_photo(picture) if self.finder else None
        return None if confidences is None else {kind: log(sure / (100 - sure)) for kind, sure in confidences.items()}

    def combined(self, picture: Picture, leads: dict[str, float]) -> dict[str, float]:
        """How far the evidence for each object is above the cut, given how far the model's own log-odds are."""
        second, third, result = self.second, self.third, dict(leads)
        kinds = [word for word in leads if self.finder and word in self.finder.kinds]
        if third and kinds and (detected := self.detected(picture)) is not None:
            for word, match in zip(kinds, self._matches(picture, kinds), strict=True):
                result[word] = third.lead(leads[word], match, detected.get(word))
        else:
            kinds = []
        doubted = [word for word, lead in leads.items() if word not in kinds and abs(lead) < second.doubt]
        for word, match in zip(doubted, self._matches(picture, doubted), strict=True):
            result[word] = second.first * leads[word] + second.second * match
        return result

    def _matches(self, picture: Picture, words: Sequence[str]) -> list[float]:
        """How much better the image matches each word than it matches the word "something"."""
        if not words:
            return []
        anything, *named = self.embedder.texts(["something", *words]) @ self.embedder.images([picture])[0]
        return [float(cosine - anything) for cosine in named]
