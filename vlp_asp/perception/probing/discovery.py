"""Finding a task's words. Captions, the lexicon and the detector suggest some; those that explain the labels stay."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from vlp_asp.cache import key
from vlp_asp.perception.looks.fitting import word_ranks
from vlp_asp.perception.looks.lexicon import lexicon, similarities
from vlp_asp.perception.models.interface import Request
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.probing.calibration import logistic
from vlp_asp.perception.probing.questions import PRESENCE, Probe, Prober
from vlp_asp.perception.probing.trial import Signs, Trial, vocabulary_of
from vlp_asp.perception.probing.words import PARSER_VERSION, mentioned
from vlp_asp.perception.ranking import telling
from vlp_asp.progress import track
from vlp_asp.scenes import SymbolCounts, Vocabulary

CAPTION_TOKENS = 50

FROM_CAPTIONS = (0.8, 0.4, 0.7)
"""How many objects, properties and actions are put to the model, for each that the grammar asks for."""

FROM_LEXICON, FROM_DETECTOR = (0.5, 0.2, 0), (0.8, 0, 0)

AMONG_THE_BEST = 150
"""A word of the lexicon may be tried if it is among so many best for two images."""

COMMON = 1 / 2
"""A word in this share of the captions may matter by its number, or by what it belongs to, so it needs no contrast."""


class Words(NamedTuple):
    kept: Vocabulary
    considered: Vocabulary
    """All that were put to the model."""
    trial: Trial | None = None


class Discovery:
    def __init__(self, prober: Prober, pictures: Sequence[Picture], labels: Sequence[bool]) -> None:
        self.prober, self.pictures, self.labels = prober, pictures, labels

    def words(self, counts: SymbolCounts, suggested: Vocabulary, forbidden: Collection[str]) -> Words:
        captions, detected = self._in_captions(), self._detected() if counts.objects else {}
        tried = [Probe(kind, word) for kind, words in zip(PRESENCE, suggested, strict=True) for word in words]
        for signs, shares in (
            (detected, FROM_DETECTOR),
            (captions, FROM_CAPTIONS),
            (self._in_lexicon(), FROM_LEXICON),
        ):
            for kind, count, share in zip(PRESENCE, counts, shares, strict=True):
                own = {one: sign for one, sign in signs.items() if one.prompt == kind}
                tried += telling(own, self.labels, round(count * share))
        # Dropped only now, so that forbidding a word brings in no other, which would have to be asked about.
        tried = [probe for probe in dict.fromkeys(tried) if probe.word not in forbidden]
        times = Counter({probe: sum(said) for probe, said in captions.items() if probe.prompt == PRESENCE[0]})
        common = [probe for probe, count in times.most_common() if count >= COMMON * len(self.pictures)]
        common = [probe for probe in common if probe.word not in forbidden]
        answers = self.prober.survey(self.pictures, tried, "Trying words") if tried else []
        digests = [picture.digest for picture in self.pictures]
        trial = Trial(digests, self.labels, answers, tried, captions, common, counts, frozenset(detected))
        return Words(trial.kept(), vocabulary_of(tried + common), trial)

    def _in_captions(self) -> Signs:
        prompt, _, opening = self.prober.prompts.fill("caption").partition("\n")
        requests = [Request((picture,), prompt, CAPTION_TOKENS, opening=opening) for picture in self.pictures]
        mentions = [self._words(f"{opening} {text}") for text in self.prober.model.write(requests, "Describing images")]
        return {probe: [probe in found for found in mentions] for probe in sorted(set().union(*mentions))}

    def _words(self, caption: str) -> set[Probe]:
        """Cached, because the dictionary takes longer to load than a repeated run takes in all."""
        cache, name = self.prober.model.cache, key("words", PARSER_VERSION, caption)
        if not (known := cache.get([name])):
            known = {name: mentioned(caption)}
            cache.put(known)
        return {Probe(kind, word) for kind, own in zip(PRESENCE, known[name], strict=True) for word in own}

    def _in_lexicon(self) -> Signs:
        """The words that are among the best for some images. The sign rises with the similarity."""
        if not (opinions := self.prober.opinions):
            return {}
        roles = lexicon().roles
        words = list(roles)
        table = similarities(opinions.embedder.images(self.pictures), words, opinions.embedder)
        signs = ((table - np.quantile(table, 0.75, axis=1, keepdims=True)) / table.std() / 3).clip(0, 1)
        matched = np.flatnonzero((word_ranks(table) < AMONG_THE_BEST).sum(axis=0) >= 2)
        return {Probe(f"has_{roles[words[column]]}", words[column]): signs[:, column] for column in matched}

    def _detected(self) -> Signs:
        if not (opinions := self.prober.opinions):
            return {}
        found = [opinions.detected(picture) or {} for picture in track(self.pictures, "Finding objects")]
        return {
            Probe(PRESENCE[0], kind): [logistic(kinds[kind]) if kind in kinds else 0 for kinds in found]
            for kind in sorted(set().union(*found))
        }
