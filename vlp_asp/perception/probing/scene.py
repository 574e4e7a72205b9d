"""The scene of one image: which questions it takes, and the rows that their answers make.

Details are asked only about what was found, so the questions come in rounds. No fact depends on another word's
answers, which lets a caller ask for just the words that it reads.
"""

from collections.abc import Iterator

from vlp_asp.perception.needs import Needs
from vlp_asp.perception.probing.questions import PRESENCE, Answers, Probe
from vlp_asp.scenes import LIKELY, UNNAMED, Row, Scene

HOPELESS = 10
"""A fact below this is left out of the scene."""

FOUND = 35
"""The confidence from which a thing is asked about further."""

SUREST_PROPERTY = 85


class Inquiry:
    def __init__(self, needs: Needs) -> None:
        self.words, self.details = needs.words, needs.details
        self.answers: Answers = {}

    def open_questions(self) -> list[Probe]:
        return [probe for probe in dict.fromkeys(self._questions()) if probe not in self.answers]

    def scene(self) -> Scene:
        objects = [row for name in self.words.objects for row in self._object_rows(name)]
        unclaimed = {
            quality: confidence
            for quality in self.words.properties
            if (confidence := self._shown(quality)) > max((_sureness(row, quality) for row in objects), default=0)
        }
        objects += _row(UNNAMED, max(unclaimed.values(), default=0), unclaimed)
        actions = [
            row
            for action in self.words.actions
            for row in _row(action, self._yes("has_action", action), self._participants(action))
        ]
        return Scene(tuple(objects), tuple(actions))

    def _questions(self) -> Iterator[Probe]:
        for kind, words in zip(PRESENCE, self.words, strict=True):
            yield from (Probe(kind, word) for word in words)
        objects, qualities, actions = (
            [word for word in words if self._yes(kind, word) >= FOUND]
            for kind, words in zip(PRESENCE, self.words, strict=True)
        )
        for name in objects:
            if self.details:
                yield from (Probe("object_property", name, quality) for quality in qualities)
                yield from (Probe("action_object", action, name) for action in actions)
            if "counts" in self.details:
                yield Probe("count", name)
                if self._yes("count", name) >= LIKELY:
                    own = [quality for quality, confidence in self._tags(name).items() if confidence >= LIKELY]
                    yield from (Probe("count", f"{quality} {name}") for quality in own)

    def _object_rows(self, name: str) -> list[Row]:
        """The first row has every property that some such object has, and the k-th those that at least k have."""
        present, tags = self._yes("has_object", name), self._tags(name)
        rows = _row(name, present, tags)
        for extra, enough in enumerate(self.answers.get(Probe("count", name), ())):
            shared = {tag: min(own, self._yes("count", f"{tag} {name}", index=extra)) for tag, own in tags.items()}
            if enough >= FOUND:
                rows += _row(name, min(present, enough), shared)
        return rows

    def _tags(self, name: str) -> dict[str, int]:
        return {
            quality: min(self._shown(quality), self._yes("object_property", name, quality))
            for quality in self.words.properties
        }

    def _participants(self, action: str) -> dict[str, int]:
        return {
            name: min(self._yes("has_object", name), self._yes("action_object", action, name))
            for name in self.words.objects
        }

    def _shown(self, quality: str) -> int:
        """Capped, so that an object that is plainly there is sure enough to carry it."""
        return min(SUREST_PROPERTY, self._yes("has_property", quality))

    def _yes(self, prompt: str, word: str, other: str = "", index: int = 0) -> int:
        answer = self.answers.get(Probe(prompt, word, other))
        return answer[index] if answer else 0


def _row(head: str, confidence: int, tags: dict[str, int]) -> list[Row]:
    """The row, unless it is hopeless."""
    kept = {tag: own for tag, own in tags.items() if own >= HOPELESS}
    return [Row(head, tuple(kept), (confidence, *kept.values()))] if confidence >= HOPELESS else []


def _sureness(row: Row, tag: str) -> int:
    return min(row.confidences[0], row.confidences[1 + row.tags.index(tag)]) if tag in row.tags else 0
