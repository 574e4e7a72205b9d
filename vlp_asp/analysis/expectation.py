"""The accuracy to expect on new images, from support images that had no part in learning the rule that answers them."""

from collections.abc import Callable, Hashable, Sequence
from math import ceil, floor
from typing import NamedTuple
from zlib import crc32

import numpy as np

from vlp_asp.analysis.findings import Expected
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array

ENOUGH_IMAGES = 300
"""Once so many have been left out, further folds would hardly narrow the interval."""

OCCAM = 0.5
"""Occam's bound, on how much a fit can flatter a rule, is for the worst case. This share of it is the usual one."""

GUESSING, WORST = 0.5, 0.4
"""A learnt rule scores under the second only by bad luck."""

IMAGINED, IMAGINED_IF_CHANCE = (0.85, 2), (GUESSING, 4)
"""A few answers can be lucky or unlucky, so the estimate counts in this accuracy, on so many imagined images."""

COVERAGE = 0.9

DEPENDENCE = 1.4
"""Folds share most of their images, so their answers say only as much as this many times fewer independent ones."""

CHANCE = 0.05
"""A result that guessing reaches more often than this may be chance."""

_ACCURACIES = np.linspace(0.0005, 0.9995, 1000)

Relearn = Callable[[Array, Clock], Array | None]
"""The answers, on every support image, of the rule that is learnt from a mask of them. None if there is none."""


class Score(NamedTuple):
    accuracy: float
    """Balanced."""
    images: float
    """The number of independent images, half of each class, that would measure it as well."""
    learnt_from: float = 1.0
    """The share of the support that the scored rules had. Errors fall about as the root of the number of images."""

    @classmethod
    def of(cls, answers: Array, labels: Array) -> "Score":
        right = answers == labels
        accuracy = float(right[labels].mean() + right[~labels].mean()) / 2
        return cls(accuracy, 4 / float(1 / labels.sum() + 1 / (~labels).sum()))

    def charged(self, nats: float) -> "Score":
        """Of a rule with this complexity, that was chosen for its fit to these very images."""
        fit = np.clip(self.accuracy, _ACCURACIES[0], _ACCURACIES[-1])
        lower = _ACCURACIES[(_ACCURACIES > GUESSING) & (fit >= _ACCURACIES)]
        surprise = fit * np.log(fit / lower) + (1 - fit) * np.log((1 - fit) / (1 - lower))
        possible = lower[surprise * self.images <= OCCAM * nats]
        return self._replace(accuracy=float(possible.min(initial=self.accuracy)))

    @property
    def expected(self) -> Expected:
        """The interval is the shortest with the `COVERAGE`, widened to whole multiples of five points, or of one."""
        imagined, weight = IMAGINED_IF_CHANCE if self.may_be_chance else IMAGINED
        errors = (1 - self.accuracy) * (1 if self.may_be_chance else self.learnt_from**0.5)
        right, images = (1 - errors) * self.images + imagined * weight, self.images + weight
        density = _beta(right + 0.5, images - right + 0.5)
        likeliest = np.argsort(-density, kind="stable")
        inside = _ACCURACIES[likeliest[: np.searchsorted(density[likeliest].cumsum(), COVERAGE) + 1]]
        accuracy = right / images
        low, high = min(accuracy, inside.min()), max(accuracy, inside.max())
        steps = 20 if high - low > 0.1 else 100
        return Expected(round(accuracy, 3), floor(low * steps) / steps, ceil(high * steps) / steps)

    @property
    def may_be_chance(self) -> bool:
        right = self.accuracy * self.images
        return bool(_beta(right + 1, self.images - right + 1)[_ACCURACIES <= GUESSING].sum() > CHANCE)


def left_out_score(relearn: Relearn, labels: Array, fold: Array, clock: Clock) -> Score | None:
    """Cross-validation, as far as the clock allows. None if that is no fold at all."""
    answers, done = np.zeros(len(labels), bool), np.zeros(len(labels), bool)
    for number in np.unique(fold):
        held = fold == number
        if clock.expired or done.sum() >= ENOUGH_IMAGES:
            break
        if _has_both(labels[~held]) and (found := relearn(~held, clock)) is not None:
            answers[held], done[held] = found[held], True
    if not _has_both(labels[done]):
        return None
    score = Score.of(answers[done], labels[done])
    return Score(max(WORST, score.accuracy), score.images / DEPENDENCE, 1 - 1 / len(np.unique(fold)))


def folds_of(labels: Array, identities: Sequence[Hashable], contents: Sequence[object], most: int) -> Array:
    """Each image's fold. Folds have their share of both classes, and copies of an image are in the same one.

    They are dealt by the images' `contents`, so that names and order have no part.
    """
    count = min(most, max(int(labels.sum()), int((~labels).sum())))
    order = np.argsort([crc32(ascii(content).encode()) for content in contents], kind="stable")
    fold = np.zeros(len(labels), int)
    fold[order] = np.where(labels[order], np.cumsum(labels[order]), np.cumsum(~labels[order])) % count
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(identities[image], fold[image]) for image in order])[np.argsort(order)]


def _has_both(labels: Array) -> bool:
    return bool(labels.any() and not labels.all())


def _beta(right: float, wrong: float) -> Array:
    """The share of the beta distribution at each of `_ACCURACIES`."""
    logs = (right - 1) * np.log(_ACCURACIES) + (wrong - 1) * np.log1p(-_ACCURACIES)
    density = np.exp(logs - logs.max())
    return np.asarray(density / density.sum())
