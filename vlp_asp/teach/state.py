"""All that is known of a pile at one moment, and the lists of images that follow from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from vlp_asp.perception.ranking import Array
from vlp_asp.rules.prediction import Prediction
from vlp_asp.runs.solution import Solution
from vlp_asp.teach.choosing import most_telling
from vlp_asp.teach.pile import Embeddings, Pile
from vlp_asp.teach.ranking import Ranking
from vlp_asp.teach.store import Words

BATCH = 8
"""The images that are offered at a time."""


class Work(NamedTuple):
    """What goes on in the background. Without a `total`, its length is unknown."""

    text: str
    done: int = 0
    total: int = 0


class FullRule(NamedTuple):
    """The rule from all the evidence, which is slow to get, and its answers so far."""

    solution: Solution
    labels: Mapping[int, bool]
    """Those that it was learnt from."""
    answers: Mapping[int, Prediction]


class Answer(NamedTuple):
    prediction: Prediction
    """A rule's. Its example has the user's label."""
    rule: Literal["rule", "fast rule"] | None
    """Which gave it: the one in view, the fast one where that has not looked yet, or none."""

    @property
    def final(self) -> bool | None:
        """The user's label always wins."""
        for value in (self.prediction.example.label, self.prediction.prediction):
            if value is not None:
                return bool(value)
        return None


@dataclass(frozen=True, eq=False)
class State:
    """Images are given by their numbers in `pile.examples`."""

    pile: Pile
    embeddings: Embeddings
    words: Words
    ranking: Ranking
    labels: Mapping[int, bool] = field(default_factory=dict)
    """The latest last."""
    held_back: Collection[int] = ()
    """The task's queries, which no rule learns from."""
    judged: Solution | None = None
    """The latest fast rule that has its expected accuracy, its rivals and its run folder."""
    full: FullRule | None = None
    is_ranked: bool = False
    """Whether `ranking` takes in all the labels and words."""
    is_judged: bool = False
    """Whether `judged` does."""
    is_embedding: bool = True
    is_looking: bool = False
    """Whether slow evidence is still to come."""
    work: Sequence[Work] = ()
    problems: Sequence[str] = ()
    can_undo: bool = False
    version: int = 0

    def is_taught_as(self, other: "State") -> bool:
        return (self.labels, self.held_back, self.words) == (other.labels, other.held_back, other.words)

    @property
    def has_hint(self) -> bool:
        """Whether there is anything to rank the pile by."""
        return bool(self.words.describe) or any(self.labels.values())

    @property
    def fast(self) -> Solution | None:
        """The rule that reads only embeddings."""
        ranked, judged = self.ranking.solution, self.judged
        return judged if ranked and judged and judged.program == ranked.program else ranked

    @cached_property
    def leading(self) -> FullRule | None:
        """The full rule, unless later labels have made the fast one better."""
        fast, full = self.judged, self.full
        if not self.fast or not full:
            return None
        if full.labels == self.labels or not fast or not fast.expected or not full.solution.expected:
            return full
        return full if full.solution.expected.accuracy >= fast.expected.accuracy else None

    @property
    def solution(self) -> Solution | None:
        """The rule in view. There is one as soon as an image is marked yes and another no."""
        return self.leading.solution if self.leading else self.fast

    def answers(self, numbers: Sequence[int]) -> list[Answer]:
        examples = {n: replace(self.pile.examples[n], label=self.labels.get(n)) for n in numbers}
        full = self.leading.answers if self.leading else {}
        seen = {n: self.ranking.seen(n, one) for n, one in examples.items() if n not in full and self.ranking.known[n]}
        fast = dict(zip(seen, self.fast.rule.classify(seen.values()), strict=True)) if self.fast else {}

        def answer(number: int) -> Answer:
            if number in full:
                example = replace(full[number].example, label=self.labels.get(number))
                return Answer(full[number]._replace(example=example), "rule")
            if number in fast:
                return Answer(fast[number], "fast rule" if self.leading else "rule")
            return Answer(Prediction(examples[number], None, {}, None, self.embeddings.unreadable.get(number)), None)

        return list(map(answer, numbers))

    @cached_property
    def yes_count(self) -> int:
        says_yes = self._scores > 0 if self.solution else np.zeros(len(self._scores), bool)
        says_yes[list(self.labels)] = list(self.labels.values())
        return int(says_yes[: self.pile.size].sum())

    def to_label(self, count: int = BATCH, skip: Collection[int] = ()) -> list[int]:
        """The unlabelled images whose labels would teach the most."""
        free = np.setdiff1d(self._unlabelled, [*skip, *self.embeddings.unreadable]).astype(int)
        known, odds = self.ranking.known[free], self.ranking.odds
        if odds is None:  # Neighbours in a folder are often alike, so these come from all over it.
            return list(free[:: max(1, len(free) // count)][:count].tolist())
        chosen = most_telling(free[known], count, odds, self._scores if self.solution else None)
        return [*chosen, *free[~known][: count - len(chosen)].tolist()]

    def best_matches(self) -> list[int]:
        """The unlabelled images, the likeliest first."""
        return _by(-self._scores, self._unlabelled)

    def least_sure(self) -> list[int]:
        """The unlabelled images that have an answer, the most doubtful first."""
        return _by(abs(self._scores), self._unlabelled[self.ranking.known[self._unlabelled]]) if self.solution else []

    def similar(self, number: int) -> list[int]:
        known = np.flatnonzero(self.ranking.known)
        vectors = self.embeddings.vectors
        return _by(-(vectors @ vectors[number]), known) if self.ranking.known[number] else []

    def where(self, test: int) -> list[int]:
        """The images on which the rule's test with this number is known to be true, the clearest first."""
        if not self.solution or not 0 <= test < len(self.solution.rule.tests):
            return []
        rule = self.solution.rule
        if self.leading:
            return [n for n, answer in self.leading.answers.items() if answer.tests.get(rule.tests[test])]
        margins = self.ranking.margins(list(dict.fromkeys(rule.grammar.tests(rule.term)))[test])
        return _by(-margins, np.flatnonzero((margins > 0) & self.ranking.known))

    def named(self, text: str) -> list[int]:
        return [number for name, number in self.pile.numbers.items() if text.strip().casefold() in name.casefold()]

    @cached_property
    def _unlabelled(self) -> Array:
        return np.setdiff1d(np.arange(self.pile.size), list(self.labels)).astype(int)

    @cached_property
    def _scores(self) -> Array:
        """Higher for a likelier yes. With a rule, the sign is its answer."""
        ranking = self.ranking
        if ranking.solution:
            scores = ranking.margins()
        else:
            scores = np.zeros(len(ranking.known)) if ranking.odds is None else ranking.odds
        scores = np.where(ranking.known, scores, -np.inf)
        for number, answer in self.leading.answers.items() if self.leading else ():
            if answer.prediction is not None:
                # A margin of 1 is about as sure as a confidence of 90%.
                sureness = max(0.01, 2.5 * ((answer.confidence or 1) - 0.5))
                scores[number] = sureness if answer.prediction else -sureness
        return scores


def _by(keys: Array, numbers: Array) -> list[int]:
    return list(numbers[np.argsort(keys[numbers], kind="stable")].tolist())
