"""Cutting a task down to the images that the time limit and memory allow."""

from math import prod

import numpy as np

from vlp_asp.language.prior import Prior
from vlp_asp.language.program import CONFIDENCE
from vlp_asp.synthesis.candidates.tabulate import MOST_CELLS, direct_requests
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.grounded import BATCH, ground_size
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array

_READING_SHARE = 0.55
"""Of the time limit, that grounding the scenes may take."""

SECONDS_A_CELL = 1e-8
"""A cautious figure for handling one test's value on one image."""

_PROBE = BATCH // 10

_RELATING_SHARE = 0.5
_SECONDS_A_PAIR, _SECONDS_A_TRIPLE = 3e-5, 1e-6
"""For grounding all conditions of formulas on an ordered pair of objects, and on a triple."""


def in_turns(labels: Array) -> Array:
    """An order of the images in which any first few have the classes in their shares, and the first two have both."""
    share = np.where(labels, (np.cumsum(labels) - 1) / labels.sum(), (np.cumsum(~labels) - 1) / (~labels).sum())
    return np.argsort(share, kind="stable")


def triples_in_time(meaning: Meaning, prior: Prior, clock: Clock) -> bool:
    """Whether the conditions on three objects can be ground too. They are given up before any image is."""
    return bool(_relating_seconds(meaning, prior, triples=True).sum() <= _RELATING_SHARE * clock.left + 0.25)


def _relating_seconds(meaning: Meaning, prior: Prior, triples: bool) -> Array:
    """For each image, what grounding the conditions of formulas takes."""
    objects = np.array([len(e.scene.objects) if e.scene else 0 for e in meaning.examples] if prior.quantifiers else [0])
    readings = 1 + len(prior.constants(CONFIDENCE))
    return np.asarray(readings * (objects**2 * _SECONDS_A_PAIR + triples * objects**3 * _SECONDS_A_TRIPLE))


def readable_in_time(meaning: Meaning, prior: Prior, clock: Clock) -> Array:
    """All the images, or as many of each class as fit in memory and a share of the limit, judging by a few."""
    examples = meaning.examples
    sizes = np.array([ground_size(example.scene) for example in examples])
    relating = _relating_seconds(meaning, prior, triples=False)
    allowed = _RELATING_SHARE * clock.left + 0.2
    if sizes.sum() <= 4 * _PROBE and relating.sum() <= allowed:
        return np.arange(len(examples))
    order = in_turns(meaning.labels)
    if relating.sum() > allowed:
        return np.sort(order[: max(2, int(np.searchsorted(np.cumsum(relating[order]), allowed)))])
    total = np.cumsum(sizes[order])
    requests = [request for request in direct_requests(prior) if request.primitive.kind in ("builtin", "asp")]
    # A table has a column for each image, and a row for each call that is true of some image.
    cells = np.minimum(sum(prod(request.shape) for request in requests), total // 2) * np.arange(1, len(total) + 1)
    most = int(np.searchsorted(cells, min(2 * MOST_CELLS, clock.limit / (2 * SECONDS_A_CELL)), side="right"))
    few = max(2, int(np.searchsorted(total, _PROBE)))
    if meaning.grammar.asp:  # the first use of a user's ASP starts a process, which says nothing about the images
        meaning.among(order[:2]).tables(requests)
    while True:
        start = clock.elapsed
        meaning.among(order[:few]).tables(requests)
        seconds = clock.elapsed - start
        fitting = int(np.searchsorted(total, total[few - 1] / seconds * _READING_SHARE * clock.left, side="right"))
        fitting = min(fitting, most)
        # A small probe overstates the time, by what any call to clingo takes.
        if fitting == most or seconds > clock.limit / 100 or fitting < 4 * few:
            return np.sort(order[: max(few, fitting)])
        few *= 4
