"""Measures of several figures together. Each takes a list that is not empty, with the largest figure first."""

from functools import lru_cache

import numpy as np
from figure_outline import mirrored, misfit
from figure_parts import SIDE, axis_of
from scipy import ndimage


def least_spacing(figures):
    return min(_distances(figures), default=None)


def greatest_spacing(figures):
    return max(_distances(figures), default=None)


def alignment(figures):
    """How nearly their centres lie on a line."""
    return axis_of(_centres(figures)).elongation if len(figures) > 2 else None


def row_slant(figures):
    """The slant of that line."""
    return axis_of(_centres(figures)).slant


def nesting_depth(figures):
    """The most figures that lie around one."""
    return max(sum(map(one.lies_in, figures)) for one in figures)


def spread_in_direction(figures):
    """The largest angle between two long axes."""
    directions = np.array([one.axis.direction for one in figures if one.axis.direction is not None])
    return np.abs((directions[:, None] - directions + 90) % 180 - 90).max() if len(directions) > 1 else None


def variety_in_shape(figures):
    """How unlike the largest figure's shape another's is, at most."""
    return max((unlikeness(figures[0], other) for other in figures[1:]), default=None)


def uprightness(figures):
    """The share of the ink's edges that run up and down, and not across."""
    ink = np.pad(_ink(figures), 1)
    across, upright = (np.count_nonzero(np.diff(ink, axis=axis)) for axis in (0, 1))
    return upright / (upright + across)


def rightward_ink_shift(figures):
    """How far to the right of the figures' middle the middle of their ink is."""
    return _offset(figures).real


def upward_ink_shift(figures):
    return -_offset(figures).imag


def lopsidedness(figures):
    """How far the ink lies from its mirror image about an upright axis."""
    ink = _ink(figures)
    return ndimage.distance_transform_edt(~ink)[ink[:, ::-1]].mean() / SIDE


@lru_cache(1000)
def unlikeness(one, other):
    ours, theirs = one.outline.points, other.outline.points
    return min(misfit(ours, theirs), misfit(ours, mirrored(theirs)))


def _centres(figures):
    return np.array([figure.centre for figure in figures])


def _distances(figures):
    centres = _centres(figures)
    return np.abs(centres[:, None] - centres)[np.triu_indices(len(centres), 1)] / SIDE


def _inked(figures):
    return np.concatenate([figure.places(figure.ink) for figure in figures])


def _ink(figures):
    """As a mask that is cut to their box."""
    points = _inked(figures)
    rows, columns = ((side - side.min()).astype(int) for side in (points.imag, points.real))
    ink = np.zeros((rows.max() + 1, columns.max() + 1), bool)
    ink[rows, columns] = True
    return ink


def _offset(figures):
    return (_inked(figures).mean() - np.concatenate([figure.pixels for figure in figures]).mean()) / SIDE
