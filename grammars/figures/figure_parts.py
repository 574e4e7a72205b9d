"""Parting a line drawing into figures. A figure is a connected piece of ink, with all that it encloses."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from figure_outline import Outline
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.measure import label, regionprops
from skimage.morphology import skeletonize

from vlp_asp import Thing

SIDE = 300
"""Every drawing is scaled so that its longer side has this many pixels. Lengths below are in those."""

SPECK = 24
"""Ink, or a gap in it, of a smaller area is dirt."""

THICK = 7
"""Ink is a blot, and not a line, where a disc of this radius fits in it."""

FAINT = 32
"""A drawing that nowhere differs from its ground by this much, of 255, is empty."""

MOST_FIGURES = 100
AROUND = np.ones((3, 3), bool)


def ink_of(image):
    """Where the scaled drawing differs from its ground, which is the colour along its rim."""
    size = np.maximum(1, np.rint(np.multiply(image.size, SIDE / max(image.size)))).astype(int)
    pixels = np.asarray(image).astype(np.int16)
    inset = min(image.size) // 50
    rim = np.concatenate([pixels[inset], pixels[-1 - inset], pixels[:, inset], pixels[:, -1 - inset]])
    contrast = np.abs(pixels - np.median(rim, axis=0).astype(np.int16)).max(axis=2).astype(np.uint8)
    if contrast.max() < FAINT:
        return np.zeros(size[::-1], bool)
    ink = Image.fromarray(contrast > min(threshold_otsu(contrast), 3 * FAINT)).convert("L")
    # A line that is thinner than a pixel of the scaled drawing must not break.
    return np.asarray(ink.resize(tuple(size), Image.Resampling.BILINEAR)) > 96 * min(1, SIDE / max(image.size))


def pieces(mask, connectivity=2):
    """The connected parts that are no dirt, largest first, as scikit-image describes them."""
    found = [part for part in regionprops(label(mask, connectivity=connectivity)) if part.area >= SPECK]
    return sorted(found, key=lambda part: -part.area)[:MOST_FIGURES]


class Figure(Thing):
    """A `Thing` that keeps what several measures need."""

    def __init__(self, image, part, left=0, top=0):
        """From one of the `pieces` of a window that starts at `left` and `top`."""
        upper, start, lower, end = part.bbox
        mask = np.zeros((image.height, image.width), bool)
        mask[top + upper : top + lower, left + start : left + end] = ndimage.binary_fill_holes(part.image)
        super().__init__(image, mask)
        self.ink = part.image
        """The pixels of its mask that are drawn."""

    def places(self, mask):
        """The pixels of a mask of its size, as points x + iy of the drawing."""
        rows, columns = mask.nonzero()
        return columns + self.window[0] + 1j * (rows + self.window[1])

    @cached_property
    def pixels(self):
        return self.places(self.mask)

    @cached_property
    def centre(self):
        return self.pixels.mean()

    @cached_property
    def axis(self):
        return axis_of(self.pixels)

    @cached_property
    def outline(self):
        return Outline(self.mask)

    @cached_property
    def holes(self):
        return [Figure(self.image, hole, *self.window[:2]) for hole in pieces(self.mask & ~self.ink, connectivity=1)]

    @cached_property
    def depth(self):
        """For each pixel of its ink, the distance to the paper."""
        return ndimage.distance_transform_edt(np.pad(self.ink, 1))[1:-1, 1:-1]

    @cached_property
    def blot(self):
        """The ink that is too thick for a line."""
        if self.depth.max() <= THICK:
            return np.zeros_like(self.ink)
        return self.ink & (ndimage.distance_transform_edt(self.depth <= THICK) <= THICK + 1)

    @cached_property
    def blots(self):
        return [Figure(self.image, blot, *self.window[:2]) for blot in pieces(self.blot)]

    @cached_property
    def is_filled(self):
        return bool(self.blot.sum() > 0.5 * self.mask.sum())

    @cached_property
    def skeleton(self):
        """The middle of its lines, without the short spurs that corners and an unsteady pen leave."""
        solid = self.mask.copy()
        for hole in pieces(self.mask & ~self.ink, connectivity=1):
            solid[hole.slice] &= ~hole.image
        skeleton = skeletonize(solid)
        forks = skeleton & (neighbours(skeleton) > 2)
        for branch in regionprops(label(skeleton & ~forks), neighbours(skeleton)) if forks.any() else ():
            if branch.intensity_min == 1 and branch.area < 1.5 * THICK:
                skeleton[tuple(branch.coords.T)] = False
        return skeletonize(skeleton)

    @cached_property
    def ends(self):
        """Where its lines end."""
        ends = self.places(self.skeleton & (neighbours(self.skeleton) == 1))
        return ends[:0] if self.is_filled else ends

    @cached_property
    def kind(self):
        outline = self.outline
        if not self.is_filled and not self.holes:
            return "line" if self.axis.elongation > 0.85 else "curve"
        if outline.area > 0.85 * outline.hull_area:
            if outline.covered_by(3) > 0.6:
                return "triangle"
            if outline.covered_by(4) > 0.79:
                return "quadrangle"
            if outline.unroundness < 0.075 and (len(outline.corners) < 5 or outline.length < 0.4 * SIDE):
                return "circle"
        return "shape"

    def lies_in(self, other):
        first = self.pixels[0]
        return len(self.pixels) < len(other.pixels) and bool(other.whole_mask[int(first.imag), int(first.real)])


def find_figures(image):
    ink = ink_of(image)
    scaled = image.resize(ink.shape[::-1])
    figures = [Figure(scaled, part) for part in pieces(ink) if not _is_frame(part, ink)]
    for figure in figures:
        figure.head, figure.tags = figure.kind, ["filled" if figure.is_filled else "outlined"]
    return figures


def _is_frame(part, ink):
    """A line round the whole drawing, or what cropping left of one along an edge."""
    rows, columns = part.coords.T
    from_edge = np.minimum(np.minimum(rows, len(ink) - 1 - rows), np.minimum(columns, ink.shape[1] - 1 - columns))
    return from_edge.max() < 0.03 * SIDE


def neighbours(skeleton):
    return ndimage.convolve(skeleton.astype(np.uint8), AROUND.astype(np.uint8), mode="constant") - skeleton


class Axis(NamedTuple):
    elongation: float
    """From 0 for a disc to 1 for a line."""
    direction: float | None
    """In degrees from 0 to 180. What is nearly round has none."""

    @property
    def slant(self):
        """From 0 for level to 90 for upright."""
        return None if self.direction is None else min(self.direction, 180 - self.direction)


def axis_of(points):
    """The long axis of a set of points, from their second moments."""
    offsets = points - points.mean()
    total, lean = (np.abs(offsets) ** 2).mean(), (offsets**2).mean()
    elongation = 1 - np.sqrt(max(0, total - abs(lean)) / (total + abs(lean))) if total else 0
    return Axis(elongation, np.degrees(-np.angle(lean) / 2) % 180 if elongation > 0.15 else None)
