"""How many requests a task will send to a server, for its user to see before the first of them."""

from typing import NamedTuple

from vlp_asp.perception.settings import Method
from vlp_asp.scenes import SymbolCounts

CHECKS = 2
"""The plain test pictures that every run starts with."""

CALIBRATION = 4
"""The test pictures that precede the first question."""

ROUNDS = 3
"""Of questions about an image: what is there, its details, and the counts of those."""


class Workload(NamedTuple):
    support: int
    """The images in which words are looked for."""
    images: int
    """All that need a scene."""
    counts: SymbolCounts
    asks: bool
    """Whether the task has questions of its own."""


def forecast(work: Workload, method: Method, boxes: bool) -> str:
    support, images, counts, asks = work
    total, more = CHECKS + asks * (CALIBRATION + images), ""
    if any(counts) and method == "tagging":
        total += support + images + boxes
    elif any(counts) and method == "listing":
        lists = bool(counts.objects or boxes) + bool(counts.actions)
        total += 2 * sum(map(bool, counts)) + lists * images + boxes  # A prompt with several images is tested first.
    elif any(counts):
        one_by_one = total + (support + images) * sum(counts)
        more = f", or {one_by_one:,} if the model cannot answer several questions at once"
        total += CALIBRATION + 2 * support + ROUNDS * images
    return f"This task takes about {total:,} requests to the server{more}. Cached answers take none."
