"""Shaded objects on a plain ground, as in a render: one model proposes boxes, and another outlines them."""

from base64 import b64encode
from io import BytesIO

import numpy as np
from PIL.Image import Image, fromarray
from scipy import ndimage

from vlp_asp.perception.detection.colours import lit_colour
from vlp_asp.perception.detection.found import Found, box_of, distinct, inside, recalibrated
from vlp_asp.perception.detection.networks import OUTLINER_SIDE, Outliner, Proposer
from vlp_asp.perception.detection.regions import rim
from vlp_asp.perception.looks.lexicon import KINDS
from vlp_asp.perception.probing.calibration import percent
from vlp_asp.perception.ranking import Array

LEAST_SCORE, EVEN_SCORE = 0.07, 0.09
"""The proposer's score from which a box is looked at, and that at which it is as likely an object as not."""

MOST_PROPOSALS = 64
LEAST_QUALITY = 0.8

GLINT = 0.105
"""How much brighter than their surroundings the highlights of a surface are when it is as likely shiny as matte."""


def has_plain_ground(image: Image) -> bool:
    """Whether most of the image, and nearly all of its rim, is free of edges and texture."""
    small = image.convert("L")
    small.thumbnail((256, 256))
    brightness = np.asarray(small, float)
    smooth = ndimage.maximum_filter(np.abs(brightness - ndimage.uniform_filter(brightness, 5)), 5) < 2
    return bool(rim(smooth).mean() >= 0.75 and smooth.mean() >= 0.5)


def solid_objects(image: Image, proposer: Proposer, outliner: Outliner) -> list[Found]:
    boxes, by_word = proposer.propose(image, ("object", "toy", *KINDS))
    scores = by_word.max(axis=1)
    kept = distinct(boxes, scores, LEAST_SCORE, 0.8)[:MOST_PROPOSALS]
    boxes, scores = boxes[kept], scores[kept]
    # The floor, a shadow or a heap scores far less than the objects on it.
    single = ~((inside(boxes) > 0.9) & (scores[:, None] > 1.5 * scores)).any(axis=0)
    if not single.any():
        return []
    image = image.copy()
    image.thumbnail((OUTLINER_SIDE, OUTLINER_SIDE))
    pixels = np.asarray(image)
    masks, quality = outliner.outline(image, boxes[single])
    masks &= _within(boxes[single], *pixels.shape[:2])
    good = (quality >= LEAST_QUALITY) & masks.any(axis=(1, 2))
    objects = _apart(pixels, masks[good], scores[single][good])
    taken = np.any([mask for mask, _ in objects], axis=0)
    return [_measured(pixels, mask, score, taken & ~mask) for mask, score in objects]


def _within(boxes: Array, height: int, width: int) -> Array:
    """The pixels of each box and its margin. An outline that runs further has taken in a neighbour."""
    margins = 0.05 * (boxes[:, 2:] - boxes[:, :2])
    left, top, right, bottom = np.c_[boxes[:, :2] - margins, boxes[:, 2:] + margins].T[..., None, None]
    y, x = np.ogrid[:height, :width]
    return ((left <= x / width) & (x / width <= right)) & ((top <= y / height) & (y / height <= bottom))  # type: ignore[no-any-return]


def _apart(pixels: Array, masks: Array, scores: Array) -> list[tuple[Array, float]]:
    """Masks that share no pixel. The small ones go first, since a large one may take in its neighbour."""
    flat = masks.reshape(len(masks), pixels.size // 3).astype(np.float32)
    shared = flat @ flat.T
    areas = shared.diagonal()
    colours = np.array([lit_colour(pixels[mask][:: 1 + int(mask.sum()) // 1000])[0] for mask in masks])
    taken = np.zeros(pixels.shape[:2], bool)
    objects = []
    for index in areas.argsort(kind="stable"):
        mask, score = masks[index], scores[index]
        surer = scores > score * np.where(colours == colours[index], 1, 2)
        is_part = (surer & (shared[index] > 0.9 * areas[index])).any()
        if not is_part and taken[mask].mean() < 0.5 and (body := _body(mask & ~taken)).any():
            taken |= body
            objects.append((body, float(score)))
    return objects


def _body(mask: Array) -> Array:
    """Without specks and slivers, which would stretch its box."""
    parts, _ = ndimage.label(ndimage.binary_opening(mask, iterations=2))
    sizes = np.bincount(parts.ravel())
    sizes[0] = 0
    return (sizes > 0.2 * sizes.max())[parts]  # type: ignore[no-any-return]


def _measured(pixels: Array, mask: Array, score: float, others: Array) -> Found:
    (window,) = ndimage.find_objects(mask.astype(np.int8))
    core = ndimage.binary_erosion(mask[window], iterations=2)
    colour, share = lit_colour(pixels[window][core])
    _, nearest = ndimage.distance_transform_edt(~core, return_indices=True)
    brightness = (pixels[window] @ [0.3, 0.59, 0.11])[tuple(nearest)] + 1
    glint = np.quantile(ndimage.white_tophat(brightness, 5)[core], 0.99) / np.median(brightness[core])
    glints = float(np.clip(4 * np.log((glint + 0.01) / GLINT), -4, 4))
    tags = {colour: percent(max(0.5, 1.25 * share))}
    found = Found(box_of(mask), (), tags, recalibrated(score, EVEN_SCORE, 3), round(glints, 2))
    if others[window].mean() < 0.1:
        return found
    fromarray(others).save(file := BytesIO(), "PNG")
    return found._replace(others=b64encode(file.getvalue()).decode())
