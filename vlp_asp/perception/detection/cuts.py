"""Ways to part a silhouette that may be several shapes of one colour."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import ndimage
from skimage.draw import line

from vlp_asp.perception.detection.regions import AROUND
from vlp_asp.perception.detection.shapes import edge_of
from vlp_asp.perception.ranking import Array

MOST_NOTCHES, MOST_CUTS = 12, 3


def at_necks(mask: Array) -> list[Array]:
    """A piece for each place where the mask is clearly thicker than on the way to the others."""
    from skimage.morphology import h_maxima
    from skimage.segmentation import watershed

    depth = ndimage.distance_transform_edt(mask)
    peaks, count = ndimage.label(h_maxima(depth, max(1.5, 0.1 * depth.max())), AROUND)
    basins = watershed(-depth, peaks, mask=mask, connectivity=2)
    return [piece for number in range(1, count + 1) if (piece := basins == number).any()]


def between_notches(mask: Array) -> Iterator[list[Array]]:
    """Two pieces for each straight cut from one inward corner to another, the best balanced for its length first."""
    edge = edge_of(mask)
    ahead, behind = np.roll(edge, -3) - edge, edge - np.roll(edge, 3)
    turns = np.angle(ahead * behind.conj())
    turns *= -np.sign(turns.sum())
    notches = edge[(turns > 0.5) & (turns == ndimage.maximum_filter1d(turns, 5, mode="wrap"))]
    cuts = []
    for start, end in combinations(notches if len(notches) <= MOST_NOTCHES else [], 2):
        cut = np.zeros_like(mask)
        cut[line(*(int(part) for point in (start, end) for part in (point.imag, point.real)))] = True
        parts, count = ndimage.label(mask & ~ndimage.binary_dilation(cut))
        sizes = np.bincount(parts.ravel())[1:]
        if count > 1 and np.sort(sizes)[-2] > 0.1 * mask.sum():
            pieces = [ndimage.binary_dilation(parts == 1 + index) & mask for index in sizes.argsort()[-2:]]
            cuts.append((abs(end - start) / np.sort(sizes)[-2], pieces))
    return (pieces for _, pieces in sorted(cuts, key=lambda cut: cut[0])[:MOST_CUTS])
