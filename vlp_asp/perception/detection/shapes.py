"""The name of a silhouette, by geometry.

A form is the distance from a figure's centre to its edge, at each angle. Stretched until it is as wide as it is long,
every triangle has one form, and so has every parallelogram and every ellipse.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import find_contours

from vlp_asp.perception.detection.found import DIAMOND, TURNED_SQUARE
from vlp_asp.perception.ranking import Array

ANGLES = np.linspace(-np.pi, np.pi, 720, endpoint=False)

EVEN = 1.15
"""Up to this ratio of length to width, an ellipse is a circle and a rectangle is a square."""

SLENDER = 8
"""From this ratio on, a bar is a line."""


class Form(NamedTuple):
    name: str
    symmetry: int
    radii: Array
    """At `ANGLES`, for an area of pi."""
    slant: Array
    """The factor from a gap along the radius to the distance from the edge."""
    handicap: float
    """In pixels. A few pixels fit many forms, and then the simplest is meant."""


class Shape(NamedTuple):
    names: tuple[str, ...]
    corners: Array | None = None
    """The left, top, right and bottom of the whole figure, in pixels, if part of it is hidden."""


def _form(name: str, symmetry: int, corners: list[complex], handicap: float) -> Form:
    """`corners` are those of one sector, which repeats around the centre."""
    ring = np.outer(np.exp(2j * np.pi * np.arange(symmetry + 1) / symmetry), corners).ravel()
    edge = np.linspace(ring[:-1], ring[1:], 200).ravel()
    radii = np.interp(ANGLES, np.angle(edge), np.abs(edge), period=2 * np.pi)
    radii /= np.sqrt((radii**2).mean())
    return Form(name, symmetry, radii, radii / np.hypot(radii, np.gradient(radii, ANGLES)), handicap)


def _trapezoid(top: float) -> Form:
    """`top` is the ratio of its parallel sides."""
    centre = (1 + 2 * top) / (3 + 3 * top)
    height = np.sqrt(3 * (1 + top**2) * (1 + top) ** 2 / (1 + 4 * top + top**2))
    return _form(
        "trapezoid", 1, list(np.array([-1, 1, top, -top]) + 1j * height * (np.array([0, 0, 1, 1]) - centre)), 0.2
    )


FORMS = [
    Form("circle", 720, np.ones_like(ANGLES), np.ones_like(ANGLES), 0),
    _form("triangle", 3, [1], 0),
    _form("square", 4, [1], 0),
    _form("pentagon", 5, [1], 0.03),
    _form("hexagon", 6, [1], 0.04),
    _form("heptagon", 7, [1], 0.08),
    _form("octagon", 8, [1], 0.06),
    *(_form("star", n, [1, dip * np.exp(1j * np.pi / n)], 0.1) for n in (4, 5, 6, 8) for dip in (0.3, 0.4, 0.5, 0.6)),
    *(_form("cross", 4, [1 - arm * 1j, 1 + arm * 1j, arm + arm * 1j], 0.1) for arm in np.linspace(0.12, 0.47, 6)),
    *map(_trapezoid, (0.3, 0.42, 0.55, 0.7)),
]


def whole_shape(mask: Array) -> Shape | None:
    """None if the silhouette has none of the forms."""
    rows, columns = mask.nonzero()
    spread = np.cov(columns, rows, bias=True) + np.eye(2) / 12
    variances, axes = np.linalg.eigh(spread)
    stretch = float(np.sqrt(variances[1] / variances[0]))
    if stretch > SLENDER and len(rows) > 0.6 * 12 * np.sqrt(variances.prod()):
        return Shape(("line",))
    edge = edge_of(mask) - complex(columns.mean(), rows.mean())
    even = axes @ np.diag([np.sqrt(stretch), 1 / np.sqrt(stretch)]) @ axes.T
    points = [1, 1j] @ even @ [edge.real, edge.imag]
    size = np.sqrt(len(rows) / np.pi)
    error, form, turn = min((_turned(form, points, size) for form in FORMS), key=lambda fit: fit[0])
    if error > 0.45 + (0.035 if form.name in ("star", "cross") else 0.02) * size:  # Those vary more.
        return None
    diagonals = np.exp(1j * (turn + np.array([0, np.pi / 2])))
    return Shape(_names(form, stretch, [1, 1j] @ np.linalg.inv(even) @ [diagonals.real, diagonals.imag]))


def hidden_shape(mask: Array, cover: Array) -> Shape | None:
    """The regular figure that has the silhouette's free edge, and whose remainder lies under the cover."""
    from scipy.optimize import least_squares

    edge = edge_of(mask)
    free = edge[~_at(ndimage.binary_dilation(cover, iterations=2), edge)]
    if not 0.3 * len(edge) < len(free) < len(edge):
        return None
    rows, columns = mask.nonzero()
    centre, size = complex(columns.mean(), rows.mean()), np.sqrt(len(rows) / np.pi)
    allowed = ndimage.binary_dilation(mask | cover, iterations=2)
    fits = []
    for form in (form for form in FORMS if form.symmetry > 1):

        def gaps(pose: Array, form: Form = form) -> Array:
            return _gaps(form, free - complex(*pose[:2]), pose[2], pose[3])

        turn = _turned(form, free - centre, size)[2]
        fit = least_squares(gaps, [centre.real, centre.imag, size, turn], method="lm", max_nfev=60)
        x, y, radius, turn = fit.x
        outline = complex(x, y) + radius * form.radii * np.exp(1j * (ANGLES + turn))
        holds = (_gaps(form, edge - complex(x, y), radius, turn) < 2).mean() > 0.95
        if holds and radius < 2 * size and _at(allowed, outline).mean() > 0.95:
            fits.append((np.sqrt((fit.fun**2).mean()) + form.handicap, form, turn, outline))
    if not fits:
        return None
    error, form, turn, outline = min(fits, key=lambda fit: fit[0])
    corners = np.array([outline.real.min(), outline.imag.min(), outline.real.max(), outline.imag.max()]) + 0.5
    names = _names(form, 1, np.exp(1j * (turn + np.array([0, np.pi / 2]))))
    return Shape(names, corners) if error < 0.45 + 0.015 * size else None


def _names(form: Form, stretch: float, diagonals: Array) -> tuple[str, ...]:
    if form.name == "circle":
        return ("circle",) if stretch < EVEN else ("ellipse",)
    if form.name != "square":
        return (form.name,)
    upright = bool((np.abs(np.sin(2 * np.angle(diagonals))) < 0.17).all())
    if stretch < EVEN:
        level = bool((np.abs(np.cos(2 * np.angle(diagonals))) < 0.17).all())
        return DIAMOND if upright else ("square",) if level else TURNED_SQUARE
    if max(abs(diagonals)) < EVEN * min(abs(diagonals)):
        return ("rectangle",)
    return ("diamond",) if abs(np.cos(np.angle(diagonals[0] / diagonals[1]))) < 0.15 else ("parallelogram",)


def edge_of(mask: Array) -> Array:
    """Points along the outer edge, as x + iy."""
    contour = max(find_contours(np.pad(mask, 1), 0.5, fully_connected="high"), key=len) - 1
    smooth = ndimage.uniform_filter1d(contour[:-1], 3, axis=0, mode="wrap")
    return smooth[:: 1 + len(smooth) // 160] @ [1j, 1]  # type: ignore[no-any-return]


def _at(mask: Array, points: Array) -> Array:
    return ndimage.map_coordinates(mask, [points.imag, points.real], order=0, mode="nearest")  # type: ignore[no-any-return]


def _gaps(form: Form, points: Array, size: float, turn: float | Array) -> Array:
    """How far each point lies outside the figure."""
    place = (np.angle(points) - turn + np.pi) * len(ANGLES) / (2 * np.pi)
    before = np.floor(place).astype(int)
    low, high = form.radii.take(before, mode="wrap"), form.radii.take(before + 1, mode="wrap")
    radii = low + (high - low) * (place - before)
    return (np.abs(points) - size * radii) * form.slant.take(before, mode="wrap")  # type: ignore[no-any-return]


def _turned(form: Form, points: Array, size: float) -> tuple[float, Form, float]:
    """The error in pixels at the best turn, the form, and that turn."""
    turns = np.arange(0, 2 * np.pi / form.symmetry, np.radians(1.5))
    errors = np.sqrt((_gaps(form, points, size, turns[:, None]) ** 2).mean(axis=1))
    return float(errors.min()) + form.handicap, form, float(turns[errors.argmin()])
