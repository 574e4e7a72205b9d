"""Cutting a task down to the images that the time limit and memory allow."""

from math import prod

import numpy as np

from vlp_asp.language.program import CONFIDENCE
from vlp_asp.synthesis.candidates.tabulate import MOST_CELLS, direct_requests
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.grounded import BATCH, ground_size
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.specification import Specification

_READING_SHARE = 0.55
"""Of the time limit, that grounding the scenes may take."""

SECONDS_A_CELL = 1e-8
"""A cautious figure for handling one test's value on one image."""

_PROBE = BATCH // 10

_RELATING_SHARE = 0.5
_SECONDS_A_TUPLE = {1: 1e-4, 2: 3e-5, 3: 1e-6}
"""For grounding all conditions of formulas on one object, on an ordered pair, and on a triple."""


def in_turns(labels: Array) -> Array:
    """An order of the images in which any first few have the classes in their shares, and the first two have both."""
    share = np.where(labels, (np.cumsum(labels) - 1) / labels.sum(), (np.cumsum(~labels) - 1) / (~labels).sum())
    return np.argsort(share, kind="stable")


def related_in_time(specification: Specification, clock: Clock) -> int:
    """How many objects a condition may relate. Those on three are given up before any image is."""
    seconds = _relating_seconds(specification, 2) + _relating_seconds(specification, 3)
    return min(specification.most_related, 3 if seconds.sum() <= _RELATING_SHARE * clock.left + 0.25 else 2)


def _relating_seconds(specification: Specification, related: int) -> Array:
    """For each image, what grounding the conditions on so many objects takes."""
    prior, examples = specification.prior, specification.meaning.examples
    objects = np.array([len(one.scene.objects) if one.scene else 0 for one in examples] if prior.quantifiers else [0])
    return np.asarray((1 + len(prior.constants(CONFIDENCE))) * objects**related * _SECONDS_A_TUPLE[related])


def readable_in_time(specification: Specification, clock: Clock) -> Array:
    """All the images, or as many of each class as fit in memory and a share of the limit, judging by a few."""
    meaning, prior, examples = specification.meaning, specification.prior, specification.meaning.examples
    sizes = np.array([ground_size(example.scene) for example in examples])
    relating = _relating_seconds(specification, min(2, specification.most_related))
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
