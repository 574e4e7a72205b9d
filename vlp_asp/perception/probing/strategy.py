"""Perception by probing."""

from collections.abc import Collection, Sequence

from vlp_asp.perception.needs import Needs
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.probing.discovery import Discovery, Words
from vlp_asp.perception.probing.questions import Prober
from vlp_asp.perception.probing.scene import Inquiry
from vlp_asp.scenes import Scene, SymbolCounts, Vocabulary


class Probing:
    def __init__(self, prober: Prober) -> None:
        self.prober = prober

    def discover(
        self,
        pictures: Sequence[Picture],
        labels: Sequence[bool],
        counts: SymbolCounts,
        suggested: Vocabulary,
        forbidden: Collection[str],
    ) -> Words:
        return Discovery(self.prober, pictures, labels).words(counts, suggested, forbidden)

    def describe(self, pictures: Sequence[Picture], vocabulary: Vocabulary, needs: Needs) -> list[Scene]:
        scenes = []
        for batch in self.prober.batches(pictures, "Looking at images"):
            inquiries = [Inquiry(needs) for _ in batch]
            while any(probes := [inquiry.open_questions() for inquiry in inquiries]):
                for inquiry, answers in zip(inquiries, self.prober.answer(batch, probes), strict=True):
                    inquiry.answers |= answers
            scenes += [inquiry.scene() for inquiry in inquiries]
        return scenes
