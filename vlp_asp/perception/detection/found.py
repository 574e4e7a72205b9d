"""An object as a finder reports it, before any vocabulary is known."""

from typing import Any, NamedTuple

import numpy as np

from vlp_asp.perception.probing.calibration import logistic, percent
from vlp_asp.perception.ranking import Array
from vlp_asp.scenes import CERTAIN, Box

FILLED, OUTLINED = "filled", "outlined"

DIAMOND, TURNED_SQUARE = ("diamond", "square"), ("square", "diamond")
"""The names of a square that stands on a corner, and of one that stands neither on a corner nor on a side."""


class Found(NamedTuple):
    box: Box
    names: tuple[str, ...]
    """What it is known to be, the best word first. Empty if it has to be named by its looks."""
    tags: dict[str, int]
    """Its colour and then whatever else the finder can tell, with confidences."""
    confidence: int = CERTAIN
    """That there is such an object."""
    glints: float | None = None
    """For a solid, the log-odds that it is shiny, going by its highlights."""
    others: str = ""
    """Where other objects reach into its box: their mask over the whole image, as a PNG in Base64."""

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Found":
        box, names, *rest = stored
        return cls(tuple(box), tuple(names), *rest)


def recalibrated(score: float, cut: float, slope: float, doubt: float = 0) -> int:
    """The confidence for a model's score, which is 50 at the cut. `doubt` is taken from its log-odds."""
    return percent(logistic(slope * np.log(score / cut * (1 - cut) / max(1e-6, 1 - score)) - doubt))


def box_of(mask: Array) -> Box:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    height, width = mask.shape
    return rounded([columns[0] / width, rows[0] / height, (columns[-1] + 1) / width, (rows[-1] + 1) / height])


def rounded(corners: Any) -> Box:
    left, top, right, bottom = (round(min(1.0, max(0.0, float(corner))), 4) for corner in corners)
    return left, top, right, bottom


def inside(boxes: Array) -> Array:
    """The share of each box that lies in each other box."""
    sides = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    shared = sides.clip(0).prod(axis=-1)
    return shared / (shared.diagonal()[:, None] + 1e-9)  # type: ignore[no-any-return]


def overlaps(boxes: Array) -> Array:
    """For each two boxes, their intersection over their union."""
    shares = inside(boxes) + 1e-9
    return 1 / (1 / shares + 1 / shares.T - 1)


def distinct(boxes: Array, scores: Array, least: float, most_overlap: float) -> list[int]:
    """The boxes that score enough, best first, without those that repeat a better one."""
    order = [int(index) for index in (-scores).argsort(kind="stable") if scores[index] >= least]
    repeats = overlaps(boxes[order]) > most_overlap
    kept: list[int] = []
    for place in range(len(order)):
        if not repeats[place, kept].any():
            kept.append(place)
    return [order[place] for place in kept]
