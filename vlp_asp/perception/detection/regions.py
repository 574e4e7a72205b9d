"""A drawing's regions of one flat colour. Colours differ by their largest difference in a channel, of 255."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from vlp_asp.perception.ranking import Array

SAME, ALIKE = 10, 28
"""Within the first, two pixels are of one paint. Within the second they may be, after compression."""

MOST_PAINTS = 24
LEAST_PIXELS = 16

BLOCK = 16 * 16
"""The pixels that a JPEG colours together. A faint region that is smaller may be made by it."""

THIN, THICKEST = 0.06, 0.012
"""A region is a stroke if the largest disc in it has a radius below these shares of it and of the image."""

AROUND = np.ones((3, 3), bool)


class Regions(NamedTuple):
    labels: Array
    """For each pixel the number of its region, and 0 for the ground."""
    paints: list[Array]
    """The colour of each region, from number 1."""


def difference(first: Array, second: Array) -> Array:
    apart = np.abs(first.astype(np.int16) - second.astype(np.int16))
    return np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2])


def rim(pixels: Array) -> Array:
    """The pixels along the four sides, a little way in so as to miss a frame."""
    inset = min(pixels.shape[:2]) // 50
    return np.concatenate([pixels[inset], pixels[-1 - inset], pixels[:, inset], pixels[:, -1 - inset]])


def flat_regions(pixels: Array) -> Regions | None:
    """None unless the image is a few flat paints on a flat ground."""
    ground = np.median(rim(pixels), axis=0)
    if SAME / 2 < np.quantile(difference(rim(pixels), ground), 0.6) <= SAME:  # perhaps the grain of a scan
        pixels = ndimage.median_filter(pixels, (3, 3, 1))
    contrast = difference(pixels, ground)
    if np.quantile(rim(contrast), 0.6) > SAME / 2:
        return None
    # An edge runs where the contrast is about half of that nearby, which also leaves out a JPEG's ripples.
    painted = (contrast > ALIKE / 2) & (contrast > ndimage.maximum_filter(contrast, 7) * 0.4)
    step = np.maximum(*(difference(np.roll(pixels, 2, axis), np.roll(pixels, -2, axis)) for axis in (0, 1)))
    calm = painted & (step < 2 * ALIKE)
    deep = pixels[ndimage.minimum_filter(calm, 7)]  # Compression spoils the colours near an edge.
    if len(deep) > calm.size / 500 and _palette(deep)[1] < 0.75:
        return None
    paints, _ = _palette(pixels[calm & ndimage.minimum_filter(painted, 3)])
    return _separate(pixels, painted, paints, contrast)


def _palette(samples: Array) -> tuple[list[Array], float]:
    """The commonest colours that are unlike each other, and the share of the samples that have one of them."""
    paints: list[Array] = []
    samples = samples[:: 1 + len(samples) // 20_000]
    total, matched = len(samples), 0
    while len(samples) and len(paints) < MOST_PAINTS:
        cells = (samples // 8).astype(int) @ [1024, 32, 1]
        paint = np.median(samples[cells == np.bincount(cells).argmax()], axis=0)
        apart = difference(samples, paint)
        if (count := int((apart <= SAME).sum())) < LEAST_PIXELS / 2:
            break
        paints.append(paint)
        matched += count
        samples = samples[apart > ALIKE]
    return paints, matched / max(1, total)


def _separate(pixels: Array, painted: Array, paints: list[Array], contrast: Array) -> Regions:
    """Areas of one paint come first. What is left is their outlines and blurred edges, or strokes on their own."""
    labels = np.zeros(painted.shape, np.int32)
    colours: list[Array] = []
    for paint in paints:
        parts, _ = ndimage.label((difference(pixels, paint) <= ALIKE) & (contrast > ALIKE / 2) & (labels == 0))
        for number, window in enumerate(ndimage.find_objects(parts), 1):
            part = parts[window] == number
            ripple = contrast[window][part].mean() < 2 * ALIKE and part.sum() < BLOCK
            thin = max(2, min(THIN * max(part.shape), THICKEST * max(labels.shape)))
            if part.sum() >= LEAST_PIXELS and not ripple and _radius(part) > thin:
                colours.append(paint)
                labels[window][part] = len(colours)
    distance, nearest = ndimage.distance_transform_edt(labels == 0, return_indices=True)
    owners = labels[tuple(nearest)]
    rest, _ = ndimage.label(painted & (labels == 0), AROUND)
    for number, window in enumerate(ndimage.find_objects(rest), 1):
        part = rest[window] == number
        away = np.where(owners[window] > 0, distance[window], np.inf)
        own = part & (away > 2)
        if (away[part] <= 2 * _radius(part) + 2).mean() > 0.7:
            own[:] = False
        labels[window][part & ~own] = owners[window][part & ~own]
        strokes, count = ndimage.label(own, AROUND)
        for stroke in (strokes == index for index in range(1, count + 1)):
            strength = contrast[window][stroke]
            if stroke.sum() >= LEAST_PIXELS and strength.max() > 2 * ALIKE:
                colours.append(np.median(pixels[window][stroke][strength >= np.quantile(strength, 0.7)], axis=0))
                labels[window][stroke] = len(colours)
    return Regions(labels, colours)


def _radius(mask: Array) -> float:
    return float(ndimage.distance_transform_edt(np.pad(mask, 1)).max())
