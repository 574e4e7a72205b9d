"""Measures of one figure. Lengths are shares of the drawing's longer side, and angles are in degrees.

A measure that a figure does not have, such as the slant of a circle, is None.
"""

import numpy as np
from figure_outline import length_of, mirrored, misfit
from figure_parts import AROUND, SIDE, neighbours
from scipy import ndimage
from skimage.measure import perimeter


def size(figure):
    return np.sqrt(figure.outline.hull_area) / SIDE


def x(figure):
    return figure.centre.real / figure.image.width


def y(figure):
    return 1 - figure.centre.imag / figure.image.height


def fill(figure):
    return figure.blot.sum() / figure.mask.sum()


def convexity(figure):
    return figure.outline.area / figure.outline.hull_area


def compactness(figure):
    return min(1, 4 * np.pi * figure.outline.area / figure.outline.length**2)


def elongation(figure):
    return figure.axis.elongation


def slant(figure):
    return figure.axis.slant


def triangularity(figure):
    return figure.outline.covered_by(3)


def corners(figure):
    return len(figure.outline.corners)


def pointedness(figure):
    """The sharpest outward turn."""
    return np.degrees(figure.outline.turns.max())


def indentation(figure):
    """The sharpest inward turn."""
    return np.degrees(max(0, -figure.outline.turns.min()))


def curvature(figure):
    """How much the outline typically turns between its corners."""
    bends = figure.outline.bends
    return np.degrees(np.median(np.abs(bends))) / figure.outline.reach if len(bends) else None


def roughness(figure):
    """How much of the outline's length smoothing takes away."""
    smooth = ndimage.gaussian_filter1d(figure.outline.fine, 8, mode="wrap")
    return max(0, figure.outline.length - length_of(smooth)) / SIDE


def waist(figure):
    return figure.outline.waist


def asymmetry(figure):
    return misfit(figure.outline.points, mirrored(figure.outline.points))


def holes(figure):
    return len(figure.holes)


def ends(figure):
    return len(figure.ends)


def junctions(figure):
    forks = figure.skeleton & (neighbours(figure.skeleton) > 2)
    return 0 if figure.is_filled else ndimage.label(ndimage.binary_dilation(forks, AROUND, 4), AROUND)[1]


def length(figure):
    """Of its lines: half the way round their ink."""
    return perimeter(figure.ink) / 2 / SIDE
