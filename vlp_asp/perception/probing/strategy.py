"""Perception by probing."""

from collections.abc import Sequence
from typing import Any

from vlp_asp.perception.interface import Needs
from vlp_asp.perception.models.interface import Request
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.probing.questions import Probe, Prober
from vlp_asp.perception.probing.scene import Inquiry
from vlp_asp.scenes import Scene, SymbolCounts, Vocabulary

CAPTION_TOKENS = 50
SHORTLIST = 2.5
KINDS = ("has_object", "has_property", "has_action")


class Probing:
    def __init__(self, prober: Prober) -> None:
        self.prober, self.model, self.prompts = prober, prober.model, prober.prompts

    def discover(self, pictures: Sequence[Picture], labels: Sequence[bool], counts: SymbolCounts) -> Vocabulary:
        from vlp_asp.perception.ranking import telling

        mentions = self._mentions(pictures)
        shortlists = []
        for role, count in enumerate(counts):
            words = sorted({word for mention in mentions for word in mention[role]})
            said = {word: [word in mention[role] for mention in mentions] for word in words}
            shortlists.append(telling(said, labels, int(SHORTLIST * count) if role == 0 else count))
        probes = [Probe(kind, word) for kind, words in zip(KINDS, shortlists, strict=True) for word in words]
        answers = self.prober.survey(pictures, probes, "Trying words")
        chosen = [
            telling({word: [seen[Probe(kind, word)][0] / 100 for seen in answers] for word in words}, labels, count)
            for kind, words, count in zip(KINDS, shortlists, counts, strict=True)
        ]
        return Vocabulary(*(tuple(sorted(words)) for words in chosen))

    def extend(
        self, pictures: Sequence[Picture], labels: Sequence[bool], vocabulary: Vocabulary, wrong: Sequence[Picture]
    ) -> Vocabulary:
        return vocabulary

    def describe(self, pictures: Sequence[Picture], vocabulary: Vocabulary, needs: Needs) -> list[Scene]:
        scenes = []
        for batch in self.prober.batches(pictures, "Looking at images"):
            inquiries = [Inquiry(needs) for _ in batch]
            while any(probes := [inquiry.open_questions() for inquiry in inquiries]):
                for inquiry, answers in zip(inquiries, self.prober.answer(batch, probes), strict=True):
                    inquiry.answers |= answers
            scenes += [inquiry.scene() for inquiry in inquiries]
        return scenes

    def _mentions(self, pictures: Sequence[Picture]) -> list[Any]:
        prompt, opening = self.prompts.fill("caption"), self.prompts.fill("caption_opening")
        requests = [Request((picture,), prompt, CAPTION_TOKENS, opening=opening) for picture in pictures]
        captions = self.model.write(requests, "Describing images")
        from vlp_asp.perception.probing.words import mentioned

        return [mentioned(caption) for caption in captions]
