"""Finding a task's words: captions suggest them, and those whose answers explain the labels stay."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from vlp_asp.cache import key
from vlp_asp.perception.models.interface import Request
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.probing.questions import PRESENCE, Probe, Prober
from vlp_asp.perception.probing.words import PARSER_VERSION, mentioned
from vlp_asp.perception.ranking import regrets, telling
from vlp_asp.scenes import SymbolCounts, Vocabulary

FIRST_LOOK = {"caption": 50}
SECOND_LOOK = {"caption_shape": 6, "caption_lines": 6}
"""Prompts, and the tokens of each reply."""

TRIED = (1.4, 0.6, 1.0)
"""How many objects, properties and actions are put to the model, for each that the grammar asks for."""

FROM_SECOND_LOOK, FROM_MISTAKES = SymbolCounts(3, 7, 0), SymbolCounts(5, 2, 1)
"""How many are put to the model in `extend`; the second for each class."""

ADDED = SymbolCounts(5, 5, 2)
"""At most, in one round of `extend`."""

MOST_REGRET, MOST_REGRET_LATER = 0.4, 1.0
"""In nats, at first and in `extend`. Every word that explains little is one more way to fit the model's mistakes."""

COMMON = 1 / 3
"""A word in this share of the captions may matter by its number, or by what it belongs to, so it needs no contrast."""

SYNONYMOUS = 0.95
"""The correlation of the answers to two words that name one thing."""

Mentions = list[set[Probe]]
"""For each image, the words of its captions."""


class Discovery:
    def __init__(self, prober: Prober, pictures: Sequence[Picture], labels: Sequence[bool]) -> None:
        self.prober, self.pictures, self.labels = prober, pictures, labels

    def first(self, counts: SymbolCounts) -> Vocabulary:
        mentions = self._mentions(FIRST_LOOK)
        tried = _shortlist(mentions, self.labels, [round(n * share) for n, share in zip(counts, TRIED, strict=True)])
        return _vocabulary(self._explaining(tried, mentions, MOST_REGRET) + _common(mentions, PRESENCE[:1]), counts)

    def more(self, vocabulary: Vocabulary, wrong: Sequence[Picture]) -> Vocabulary:
        """Words that set the mistaken images apart from the other class, and words from a second look at all."""
        known = [Probe(kind, word) for kind, words in zip(PRESENCE, vocabulary, strict=True) for word in words]
        mentions, second = self._mentions(FIRST_LOOK), self._mentions(SECOND_LOOK)
        new = [words.difference(known) for words in mentions]
        tried = _shortlist([words.difference(known) for words in second], self.labels, FROM_SECOND_LOOK)
        for side in (True, False):
            among = [at for at, label in enumerate(self.labels) if label != side or self.pictures[at] in wrong]
            if any(self.labels[at] == side for at in among):
                theirs = set().union(*(new[at] for at in among if self.labels[at] == side))
                tried += _shortlist(
                    [new[at] & theirs for at in among], [self.labels[at] for at in among], FROM_MISTAKES
                )
        found = self._explaining(list(dict.fromkeys(known + tried)), mentions, MOST_REGRET_LATER)
        found += _common(mentions, PRESENCE[:2])
        return vocabulary.union(_vocabulary([probe for probe in found if probe not in known], ADDED))

    def _explaining(self, probes: Sequence[Probe], mentions: Mentions, most_regret: float) -> list[Probe]:
        """The best first, and of synonyms only the best. A word that separates the classes alone always stays."""
        if not probes:
            return []
        answers = self.prober.survey(self.pictures, probes, "Trying words")
        chances = np.array([[answer[probe][0] / 100 for answer in answers] for probe in probes])
        regret = regrets(chances, self.labels)
        positive = np.array(self.labels)
        ours, theirs = chances[:, positive], chances[:, ~positive]
        separates = (ours.min(axis=1, initial=1) > theirs.max(axis=1, initial=0)) | (
            theirs.min(axis=1, initial=1) > ours.max(axis=1, initial=0)
        )
        worthy = separates | (regret <= most_regret)
        centred = chances - chances.mean(axis=1, keepdims=True)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
        kept: list[int] = []
        for index in regret.argsort(kind="stable"):
            alike = (probes[other] for other in kept if centred[index] @ centred[other] >= SYNONYMOUS)
            if worthy[index] and not any(_one_thing(probes[index], word, mentions) for word in alike):
                kept.append(index)
        return [probes[index] for index in kept]

    def _mentions(self, looks: dict[str, int]) -> Mentions:
        mentions: Mentions = [set() for _ in self.pictures]
        for name, limit in looks.items():
            prompt, _, opening = self.prober.prompts.fill(name).partition("\n")
            requests = [Request((picture,), prompt, limit, opening=opening) for picture in self.pictures]
            for found, caption in zip(mentions, self.prober.model.write(requests, "Describing images"), strict=True):
                words = self._words(f"{opening} {caption}")
                found.update(Probe(kind, word) for kind, own in zip(PRESENCE, words, strict=True) for word in own)
        return mentions

    def _words(self, caption: str) -> Sequence[Sequence[str]]:
        """Cached, because the dictionary takes longer to load than a repeated run takes in all."""
        cache, name = self.prober.model.cache, key("words", PARSER_VERSION, caption)
        if not (known := cache.get([name])):
            known = {name: mentioned(caption)}
            cache.put(known)
        return list(known[name])


def _shortlist(mentions: Mentions, labels: Sequence[bool], counts: Sequence[int]) -> list[Probe]:
    probes = sorted(set().union(*mentions))
    said = [
        {probe: [probe in found for found in mentions] for probe in probes if probe.prompt == kind} for kind in PRESENCE
    ]
    return [probe for evidence, count in zip(said, counts, strict=True) for probe in telling(evidence, labels, count)]


def _common(mentions: Mentions, kinds: Sequence[str]) -> list[Probe]:
    times = Counter(probe for found in mentions for probe in sorted(found) if probe.prompt in kinds)
    return [probe for probe, count in times.most_common() if count >= COMMON * len(mentions)]


def _one_thing(first: Probe, second: Probe, mentions: Mentions) -> bool:
    """Two things that always come together are rivals, not synonyms. Captions tell them apart by naming both."""
    overlapping = not set(first.word.split()).isdisjoint(second.word.split())
    return first.prompt == second.prompt and (overlapping or not any({first, second} <= found for found in mentions))


def _vocabulary(probes: Iterable[Probe], counts: SymbolCounts) -> Vocabulary:
    """The first words of each type."""
    unique = dict.fromkeys(probes)
    words = ([probe.word for probe in unique if probe.prompt == kind] for kind in PRESENCE)
    return Vocabulary(*(tuple(sorted(own[:count])) for own, count in zip(words, counts, strict=True)))
