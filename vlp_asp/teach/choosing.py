"""Which images to offer next. A rule knows only the labelled images, so this choice brings in the rest of the pile."""

from collections.abc import Mapping, Sequence

import numpy as np

from vlp_asp.perception.ranking import Array

PRIOR = -4.2, 1.7
"""Before any label, the log-odds of yes for an average image, and what each standard deviation of likeness adds."""

SPREADS = 1.0, 0.5, 3.0
"""How far labels may move the log-odds: of all images, along one phrase, and along any direction of the embedding."""

BAND = 0.5, 2.0
"""The places in the ranking from which images are offered, as multiples of the number that are thought to be yes."""

FIRST_BAND = 0.05, 10.0
"""The same, until there are both answers. It is wide, since the border may lie anywhere, and a rule
needs to see some ordinary images too."""

DISPUTED = 0.25
"""At most this share of the offered images are those on which the rule and the pile's own model disagree most."""


def standard(values: Array) -> Array:
    return np.asarray((values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9))


def log_odds(vectors: Array, likeness: Array, phrases: Array, labels: Mapping[int, bool]) -> Array:
    """That each image is a yes, by a Gaussian process whose mean follows the `likeness` to what is wanted.

    `phrases` has a column of similarities for each part of the description.
    """
    labelled, yes = list(labels), np.array(list(labels.values()), float)
    middle, along = vectors.mean(axis=0), standard(np.column_stack([likeness, phrases]))
    own = vectors[labelled] - middle
    alike = (vectors @ own.T - middle @ own.T) / max(1 - middle @ middle, 1e-3)
    kernel = SPREADS[0] ** 2 + SPREADS[1] ** 2 * along @ along[labelled].T + SPREADS[2] ** 2 * alike
    prior, among, weights = PRIOR[0] + PRIOR[1] * along[:, 0], kernel[labelled], np.zeros(len(labelled))
    for _ in range(12):  # Newton's method, in short steps so that it cannot overshoot.
        chance = _chance(prior[labelled] + among @ weights)
        slope = np.eye(len(yes)) + (chance * (1 - chance))[:, None] * among
        weights += 0.6 * np.linalg.solve(slope, yes - chance - weights)
    return np.asarray(prior + kernel @ weights)


def most_telling(free: Array, count: int, odds: Array, margins: Array | None) -> list[int]:
    """Of the `free` images, some on either side of the border, so that a threshold between them suits the pile."""
    order = free[np.argsort(-odds[free], kind="stable")]
    if len(order) <= count:
        return list(order.tolist())
    border = max(3, _worth_a_yes(_chance(odds[order])))
    disputed = [] if margins is None else _disputed(order, border, margins)[: int(DISPUTED * count)]
    order, count = order[~np.isin(order, disputed)], count - len(disputed)
    steps = np.arange(count)
    places = np.rint(border * np.geomspace(*(FIRST_BAND if margins is None else BAND), count)).astype(int)
    apart = np.minimum(np.maximum.accumulate(places - steps), len(order) - count) + steps
    return [*order[apart].tolist(), *disputed]


def _worth_a_yes(chances: Array) -> int:
    """How many of the likeliest images to take, for the best F1 to expect."""
    taken = np.arange(1, len(chances) + 1)
    return int(taken[np.argmax(np.cumsum(chances) / (taken + chances.sum()))])


def _disputed(order: Array, border: int, margins: Array) -> Sequence[int]:
    """Images far from the border, to which the rule gives the other answer. The rule's firmest come first."""
    sure_yes, sure_no = order[: int(BAND[0] * border)], order[int(BAND[1] * border) :]
    wrong = np.concatenate([sure_yes[margins[sure_yes] < 0], sure_no[margins[sure_no] > 0]])
    return list(wrong[np.argsort(-abs(margins[wrong]), kind="stable")].tolist())


def _chance(odds: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))
