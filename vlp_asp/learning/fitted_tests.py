"""The tests that are fitted to the labels before the search: looks, and the user's descriptions."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vlp_asp.language import looks
from vlp_asp.language.program import Call
from vlp_asp.learning.description import clauses, has_logic, sides
from vlp_asp.perception.looks.fitting import Look, cut_midway, greedy_look, left_out_margins, word_ranks
from vlp_asp.perception.looks.lexicon import lexicon, similarities
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.ranking import Array
from vlp_asp.scenes import CERTAIN
from vlp_asp.tasks.task import Example

A_LEFT_OUT_ERROR, BESIDE_GOOD_WORDS = 4.0, 8.0
"""In nats; and for a look from the lexicon, where a rule of few plain words is the better bet."""

HANDICAP = (0.12, 0.17), (10.0, 1.0)
"""Clear facts are to win over a look. As their doubt rises from one figure to the other, its handicap in nats falls."""

LUCK = (4, 12), (0.0, 1.0)
"""On very few images some word is clear by luck. From the first number to the second, the handicap comes into force."""


class Offer(NamedTuple):
    charges: Array
    """In nats, for each image: its share of the handicap, and an error that shows only when it is left out."""
    left_out: Array
    """Each support image's margin when the test is fitted without it: above 0 for yes, and about 1 if typical."""
    gap: float
    """Between the means of the two classes, in the units of its threshold. A margin of 1 is half of this."""

    @property
    def charge(self) -> float:
        return self.charge_among(np.ones(len(self.charges), bool))

    def charge_among(self, images: Array) -> float:
        return max(0.0, float(self.charges[images].sum()))

    def beside_facts(self, doubt: float) -> "Offer":
        images = len(self.charges)
        return self._replace(charges=self.charges + np.interp(doubt, *HANDICAP) * np.interp(images, *LUCK) / images)


def fitted_looks(
    support: Sequence[Example],
    perceiver: Perceiver,
    phrases: Sequence[str],
    added: Sequence[str],
    forbid: Collection[str],
    price: float,
) -> dict[Call, Offer]:
    """A look from the lexicon and the `added` words; or one that begins from each of the user's `phrases`."""
    phrases = [phrase for phrase in phrases if not _names(phrase, forbid)]
    own = list(dict.fromkeys([*phrases, *added]))
    words = own + [word for word in lexicon().roles if word not in own and not _names(word, forbid)]
    table, labels = similarities(perceiver.embed(support), words, perceiver.embedder), _labels(support)
    ranks = word_ranks(table)
    ranks[:, : len(own)] = 0

    def fit(start: list[int], kept: Array) -> Look:
        return greedy_look(table[kept], labels[kept], ranks[kept], start)

    offers = {}
    for start in [[column] for column in range(len(phrases))] or [[]]:
        look, offer = _fitted(partial(fit, start), table, labels, price)
        if look.like and look.than:
            like, than = ([words[column] for column in side] for side in (look.like, look.than))
            offers[looks.looks_more(like, than, look.threshold)] = offer
    return offers


def described(
    support: Sequence[Example], perceiver: Perceiver, phrase: str, allowed: Collection[str], forbid: Collection[str]
) -> dict[Call, Offer]:
    """The phrase and its parts as looks, and the phrase as a question, as far as the `allowed` primitives go."""
    labels, offers = _labels(support), dict[Call, Offer]()
    groups = [clause.alternatives for clause in clauses(phrase) if clause.is_wanted or "not" in allowed]
    if not has_logic(phrase):
        groups.insert(0, (phrase,))
    for group in dict.fromkeys(groups):
        if group_left := [one for one in group if not _names(one, forbid)]:
            offers |= _any_of(group_left, np.array(perceiver.similarities(support, group_left)), labels)
    like, than = ([one for one in side if not _names(one, forbid)] for side in sides(phrase))
    if like and than:
        table = np.array(perceiver.similarities(support, like + than))
        ours, theirs = range(len(like)), range(len(like), table.shape[1])
        look, offer = _fitted(lambda kept: cut_midway(table[kept], labels[kept], ours, theirs), table, labels)
        offers[looks.looks_more(like, than, look.threshold)] = offer
    if looks.ANSWERS_YES in allowed and not _names(phrase, forbid):
        answers = np.array(perceiver.answers(support, [phrase]))
        look, offer = _fitted(lambda kept: cut_midway(answers[kept], labels[kept], [0]), answers, labels)
        offers[looks.answers_yes(phrase, min(CERTAIN, look.threshold + 1))] = offer
    return offers


def _any_of(phrases: Sequence[str], table: Array, labels: Array) -> dict[Call, Offer]:
    """A positive need be like only one of them, so they share the threshold that suits each image's best."""
    best, offers = table.max(axis=1, keepdims=True), {}
    for column, phrase in enumerate(phrases):
        look, offer = _fitted(lambda kept: cut_midway(best[kept], labels[kept], [0]), table[:, [column]], labels)
        offers[looks.looks_like(phrase, look.threshold)] = offer
    return offers


def _fitted(
    fit: Callable[[Array], Look], table: Array, labels: Array, price: float = A_LEFT_OUT_ERROR
) -> tuple[Look, Offer]:
    look, left_out = fit(np.ones(len(labels), bool)), left_out_margins(fit, table, labels)
    weights = np.where(labels, 1 / labels.sum(), 1 / (~labels).sum()) * len(labels) / 2
    errors, left_out_errors = (weights * ((margins > 0) != labels) for margins in (look.margins(table), left_out))
    return look, Offer(price * (left_out_errors - errors), left_out, look.gap)


def _labels(support: Sequence[Example]) -> Array:
    return np.array([bool(example.label) for example in support])


def _names(phrase: str, words: Collection[str]) -> bool:
    return any(f" {word.casefold()} " in f" {phrase} ".replace(", ", " , ") for word in words) or phrase in words
