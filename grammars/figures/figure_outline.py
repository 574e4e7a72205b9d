"""The geometry of a closed outline. Points are complex numbers: x + iy, with y pointing down."""

from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull
from skimage.measure import find_contours

POINTS = 120
"""Along each outline, evenly spaced."""

CORNER = np.radians(38)
"""The least turn that makes a corner."""

UNSTEADY = 16
"""What is shorter than this many pixels is taken for an unsteady pen."""


def area_of(points):
    """Of polygons whose points run along the last axis. It is negative for those that run against the clock."""
    return (points.conj() * np.roll(points, -1, axis=-1)).imag.sum(axis=-1) / 2


def length_of(points):
    return np.abs(points - np.roll(points, 1)).sum()


def hull_of(points):
    return points[ConvexHull(np.c_[points.real, points.imag], qhull_options="QJ").vertices]


def resampled(points, count):
    closed = np.r_[points, points[0]]
    along = np.r_[0, np.abs(np.diff(closed)).cumsum()]
    return np.interp(np.linspace(0, along[-1], count, endpoint=False), along, closed)


class Outline:
    def __init__(self, mask):
        """Of the mask's largest part."""
        rows, columns = max(find_contours(np.pad(mask, 1), 0.5, fully_connected="high"), key=len).T - 1
        points = ndimage.gaussian_filter1d(columns + 1j * rows, 2, mode="wrap")
        self.fine = points if area_of(points) > 0 else points[::-1]
        self.points = resampled(ndimage.gaussian_filter1d(self.fine, 3.5, mode="wrap"), POINTS)
        self.area, self.length = max(1, area_of(self.fine)), max(1, length_of(self.fine))
        self.hull = hull_of(self.fine)
        self.hull_area = max(self.area, area_of(self.hull))
        self.reach = int(np.clip(round(POINTS * UNSTEADY / self.length), POINTS // 24, POINTS // 10))
        """How many points to either side a turn is measured over."""

    def _turns(self, reach):
        ahead, behind = np.roll(self.points, -reach) - self.points, self.points - np.roll(self.points, reach)
        return np.angle(ahead * behind.conj())

    @cached_property
    def turns(self):
        """At each point, in radians: positive where the outline bulges, and negative where it is dented."""
        return self._turns(self.reach)

    @cached_property
    def corners(self):
        """The positions of the points where it turns sharply. An arc turns twice as much over twice the reach."""
        near, far = np.abs(self.turns), np.abs(self._turns(2 * self.reach))
        peaks = near == ndimage.maximum_filter1d(near, 2 * self.reach + 1, mode="wrap")
        return np.flatnonzero(peaks & (near > CORNER) & (near > 0.72 * far))

    @cached_property
    def bends(self):
        """The turns at the points that are clear of the corners."""
        clear = np.ones(POINTS, bool)
        clear[(self.corners[:, None] + np.arange(-self.reach, self.reach + 1)) % POINTS] = False
        return self.turns[clear]

    def covered_by(self, sides):
        """The share of the convex hull that the largest polygon with so many sides in it covers."""
        points = resampled(self.hull, 48)
        chosen = np.array(list(combinations(range(0, 48, 4), sides)))
        best = chosen[np.abs(area_of(points[chosen])).argmax()]
        nearby = (best + np.indices((5,) * sides).reshape(sides, -1).T - 2) % 48
        return np.abs(area_of(points[nearby])).max() / max(1, abs(area_of(points)))

    @cached_property
    def unroundness(self):
        """How much its distance from its middle varies, as a share of that distance."""
        radii = np.abs(self.points - self.points.mean())
        return radii.std() / max(1, radii.mean())

    @cached_property
    def waist(self):
        """The least distance across between two points, as a share of the shorter way round between them."""
        steps = np.arange(POINTS // 6, POINTS // 2 + 1)[:, None]
        across = np.abs(self.points[(np.arange(POINTS) + steps) % POINTS] - self.points)
        return (across / (steps * self.length / POINTS)).min()


def mirrored(points):
    return points[::-1].conj()


def misfit(one, other):
    """How far two outlines' points are apart, as a share of their size, once one is moved, scaled and turned to fit."""
    one, other = one - one.mean(), other - other.mean()
    fit = np.abs(np.fft.ifft(np.fft.fft(one) * np.fft.fft(other).conj())).max()
    return np.sqrt(max(0, 1 - (fit / max(1e-9, np.linalg.norm(one) * np.linalg.norm(other))) ** 2))
