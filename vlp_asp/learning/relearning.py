"""Learning again without some of the support images, from what the models have said already."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import inf

import numpy as np

from vlp_asp.language.program import SYMBOL_TYPES, Program
from vlp_asp.learning.evidence import Evidence
from vlp_asp.learning.loop import Stage, convincing, lead_needed
from vlp_asp.scenes import Vocabulary
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.retrial import Findings, Retrial


class Relearning:
    def __init__(self, stages: Sequence[Stage], identities: Sequence[Hashable]) -> None:
        self.stages, self.identities = stages, identities

    def __call__(self, keep: Array, clock: Clock) -> Array | None:
        """The answers on all the support images, when only those in the mask `keep` have a say in any choice."""
        answers, least, judge = None, inf, Retrial(self.stages[0].synthesis)
        best: tuple[Evidence, Program] | None = None
        for evidence, synthesis in self.stages:
            findings = self._search(Retrial(synthesis), evidence, keep, clock)
            if findings is None or clock.expired:
                return None
            found = findings.best
            score = judge.description_length(found, keep)
            if best is None or score + lead_needed(*best, evidence, found.rule) < least:
                tests = {**found.tests, **evidence.left_out_answers}
                answers, least = synthesis.specification.meaning.joined(found.rule, tests) > 0.5, score
                best = evidence, found.rule
            if least <= convincing(int(keep.sum())):
                break
        return answers

    def _search(self, retrial: Retrial, evidence: Evidence, keep: Array, clock: Clock) -> Findings | None:
        charges = {test: offer.charge_among(keep) for test, offer in evidence.offers.items()}
        if retrial.prior.quantifiers:  # Growing formulas again takes too long. The thousands that were grown will do.
            return retrial.search(clock, keep=keep, tests=retrial.recharged(charges), effort="thorough")
        other = self._with_other_words(evidence, keep)
        meaning = None if other is evidence else Meaning(other.grammar, other.support, other.perceiver.ask)
        prior = other.prior(np.flatnonzero(keep))
        return retrial.search(clock, keep=keep, prior=prior, fitted=charges, meaning=meaning, effort="thorough")

    def _with_other_words(self, evidence: Evidence, keep: Array) -> Evidence:
        """Those that the kept images call for. Of a word that was dropped, all that is known is where it occurs."""
        trial, before = evidence.trial, evidence.grammar.vocabulary
        if trial is None:
            return evidence
        left_out = {identity for identity, kept in zip(self.identities, keep, strict=True) if not kept}
        words = evidence.given.union(trial.kept(without=left_out))
        plugins = [one for one in evidence.grammar.primitives.values() if one.in_python or one.kind == "ask"]
        if any(type_ in SYMBOL_TYPES for plugin in plugins for type_ in plugin.arguments):
            words = before.only(word for own in words for word in own)  # A new word would be a new question.
        if words == before:
            return evidence
        new = Vocabulary(*(tuple(sorted(set(now) - set(old))) for now, old in zip(words, before, strict=True)))
        support = []
        for example, scene, identity in zip(evidence.support, evidence.scenes, self.identities, strict=True):
            more = trial.scene(identity, new)
            scene = replace(scene, objects=scene.objects + more.objects, actions=scene.actions + more.actions)
            support.append(replace(example, scene=scene))
        return replace(evidence, grammar=replace(evidence.grammar, vocabulary=words), support=support)
