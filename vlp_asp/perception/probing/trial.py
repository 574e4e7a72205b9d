"""Choosing the vocabulary among the words that were put to the model. It can be repeated without asking again."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vlp_asp.perception.needs import Needs
from vlp_asp.perception.probing.questions import PRESENCE, Answers, Probe
from vlp_asp.perception.probing.scene import Inquiry
from vlp_asp.perception.ranking import explanations
from vlp_asp.scenes import CERTAIN, Scene, SymbolCounts, Vocabulary

MOST_REGRET = 0.4
"""In nats. Every word that explains little is one more way to fit the model's mistakes."""

UNCONFIRMED = 2.5
"""In nats, for a word that the detector has no say on. Its facts are wrong twice as often, and it fits by luck."""

UNSPOKEN = 1.0
"""More, if no caption has it either. The lexicon has many rare words for what captions say plainly."""

SYNONYMOUS = 0.95
"""The correlation of the answers to two words that name one thing."""

Signs = Mapping[Probe, Sequence[float]]
"""For each word, a sign from 0 to 1 that each image shows it."""


class Trial(NamedTuple):
    digests: Sequence[str]
    labels: Sequence[bool]
    answers: Sequence[Answers]
    """These three have an entry for each image."""
    probes: Sequence[Probe]
    captions: Signs
    common: Sequence[Probe]
    """Words that are kept whatever the labels are."""
    counts: SymbolCounts
    confirmed: Collection[Probe]
    """The words of things that the detector has found."""

    def kept(self, without: Collection[object] = ()) -> Vocabulary:
        """The words that best explain the labels of the images, but for those whose digests are named."""
        return vocabulary_of([*self._explaining(without), *self.common], self.counts)

    def scene(self, digest: object, words: Vocabulary) -> Scene:
        """Which of the words an image shows, with no details. It is empty for an image that was not asked about."""
        inquiry = Inquiry(Needs(words))
        inquiry.answers |= dict(zip(self.digests, self.answers, strict=False)).get(str(digest), {})
        return inquiry.scene()

    def _explaining(self, without: Collection[object]) -> list[Probe]:
        """The best first, and of synonyms only the best. A word that separates the classes alone always stays."""
        if not (probes := self.probes):
            return []
        images = [at for at, digest in enumerate(self.digests) if digest not in without]
        chances = np.array([[self.answers[image][probe][0] / CERTAIN for image in images] for probe in probes])
        positive = np.array(self.labels)[images]
        regret = explanations(chances, positive.tolist(), np.array(list(map(self._cost, probes)))).regrets
        ours, theirs = chances[:, positive], chances[:, ~positive]
        separates = (ours.min(axis=1, initial=1) > theirs.max(axis=1, initial=0)) | (
            theirs.min(axis=1, initial=1) > ours.max(axis=1, initial=0)
        )
        worthy = separates | (regret <= MOST_REGRET)
        centred = chances - chances.mean(axis=1, keepdims=True)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
        kept: list[int] = []
        for index in regret.argsort(kind="stable"):
            alike = (probes[other] for other in kept if centred[index] @ centred[other] >= SYNONYMOUS)
            if worthy[index] and not any(_one_thing(probes[index], word, self.captions) for word in alike):
                kept.append(index)
        return [probes[index] for index in kept]

    def _cost(self, probe: Probe) -> float:
        if probe in self.confirmed:
            return 0.0
        return UNCONFIRMED if probe in self.captions else UNCONFIRMED + UNSPOKEN


def _one_thing(first: Probe, second: Probe, captions: Signs) -> bool:
    """Two things that always come together are rivals, not synonyms. Captions tell them apart by naming both."""
    overlapping = not set(first.word.split()).isdisjoint(second.word.split())
    together = any(map(all, zip(captions.get(first, ()), captions.get(second, ()), strict=False)))
    return first.prompt == second.prompt and (overlapping or not together)


def vocabulary_of(probes: Iterable[Probe], counts: Sequence[int | None] = (None, None, None)) -> Vocabulary:
    """The first words of each type."""
    unique = dict.fromkeys(probes)
    words = ([probe.word for probe in unique if probe.prompt == kind] for kind in PRESENCE)
    return Vocabulary(*(tuple(sorted(own[:count])) for own, count in zip(words, counts, strict=True)))
