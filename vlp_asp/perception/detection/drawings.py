"""The objects of a drawing: its regions, parted where shapes touch and joined where they make one picture."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from vlp_asp.perception.detection.colours import commonest_colour
from vlp_asp.perception.detection.cuts import at_necks, between_notches
from vlp_asp.perception.detection.found import FILLED, OUTLINED, Found, rounded
from vlp_asp.perception.detection.regions import AROUND, LEAST_PIXELS, Regions
from vlp_asp.perception.detection.shapes import Shape, hidden_shape, whole_shape
from vlp_asp.perception.ranking import Array
from vlp_asp.scenes import CERTAIN, MOST_OBJECTS

MARGIN = 40
"""The pixels around a region in which its hidden part may lie, beyond half its own size."""

MOST_PIECES, MOST_PARTS = 30, 12
"""The shapes into which one region is cut, and the regions that are joined into one picture."""

SCRAP = 0.08
"""An irregular region with less than this share of its neighbour's area is a leftover, not an object."""

FACES = (("parallelogram",), ("diamond",), ("trapezoid",))
"""What the sides of a solid look like."""


class Figure(NamedTuple):
    names: tuple[str, ...]
    colour: str
    area: int
    corners: Array
    outlined: bool


def drawn_objects(regions: Regions) -> list[Found]:
    labels = regions.labels
    clusters, _ = ndimage.label(labels > 0, AROUND)
    windows = ndimage.find_objects(labels)
    members: dict[int, list[Figure]] = {}
    for index in (-np.bincount(labels.ravel())[1:]).argsort(kind="stable")[:MOST_OBJECTS]:
        number, window = index + 1, windows[index]
        if np.greater(labels[window].shape, np.multiply(0.96, labels.shape)).all():
            continue  # a frame around the drawing
        cluster = clusters[window][labels[window] == number][0]
        members.setdefault(cluster, []).extend(_figures(regions, number, window))
    return [
        Found(
            rounded(figure.corners / np.tile(labels.shape[::-1], 2)),
            figure.names,
            {figure.colour: CERTAIN, OUTLINED if figure.outlined else FILLED: CERTAIN},
        )
        for figures in members.values()
        for figure in _joined(figures)
    ]


def _joined(figures: list[Figure]) -> list[Figure]:
    """Touching regions are one icon or one solid if much of them is irregular: in several parts, or in one hue."""
    irregular = [figure.area for figure in figures if not figure.names or figure.names in FACES]
    shaded = len({figure.colour for figure in figures}) == 1
    share = sum(irregular) / max(1, sum(figure.area for figure in figures))
    if not 1 < len(figures) <= MOST_PARTS or not (share > 0.25 if shaded else share > 0.5 and len(irregular) > 1):
        return _unframed(figures)
    corners = np.array([figure.corners for figure in figures])
    whole = np.r_[corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)]
    return [max(figures, key=lambda figure: figure.area)._replace(names=(), corners=whole)]


def _unframed(figures: list[Figure]) -> list[Figure]:
    """Without scraps, and with a thick black outline counted to the figure inside it."""
    largest = max(figure.area for figure in figures)
    kept: list[Figure] = []
    for figure in sorted(figures, key=lambda figure: figure.corners[0] - figure.corners[2]):
        frame = next((place for place, outer in enumerate(kept) if _frames(outer, figure)), None)
        if frame is not None:
            kept[frame] = kept[frame]._replace(colour=figure.colour)
        elif figure.names or figure.area > SCRAP * largest:
            kept.append(figure)
    return kept


def _frames(outer: Figure, inner: Figure) -> bool:
    margins = (inner.corners - outer.corners) * [1, 1, -1, -1] / (outer.corners[2:] - outer.corners[:2]).max()
    snug = ((margins > 0) & (margins < 0.3)).all() and inner.area > outer.area / 3
    return bool(snug and outer.names == inner.names and outer.colour == "black" and not outer.outlined)


def _figures(regions: Regions, number: int, window: tuple[slice, slice]) -> Iterator[Figure]:
    reach = max(side.stop - side.start for side in window) // 2 + MARGIN
    rows, columns = (slice(max(0, side.start - reach), side.stop + reach) for side in window)
    labels = regions.labels[rows, columns]
    own = labels == number
    silhouette = _silhouette(own)
    colour, _ = commonest_colour(regions.paints[number - 1])
    outlined = _is_outline(own, silhouette, labels)
    cover = (labels > 0) & ~silhouette
    cover[[0, -1]] = cover[:, [0, -1]] = True  # A shape may run off the image.
    for mask, shape in _shapes(silhouette, own, cover):
        ys, xs = mask.nonzero()
        seen = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])
        corners = np.add(
            shape.corners if shape and shape.corners is not None else seen, [columns.start, rows.start] * 2
        )
        yield Figure(shape.names if shape else (), colour, int((mask & own).sum()), corners, outlined)


def _silhouette(own: Array) -> Array:
    """All that the region encloses, even if it is a thin outline with a break in it."""
    filled: Array = ndimage.binary_fill_holes(own)
    mended: Array = ndimage.binary_erosion(ndimage.binary_fill_holes(ndimage.binary_dilation(own, AROUND)), AROUND)
    return mended | own if mended.sum() > 2 * filled.sum() else filled


def _is_outline(own: Array, silhouette: Array, labels: Array) -> bool:
    """Whether the ground shows just inside it."""
    lining = ndimage.binary_dilation(own, iterations=2) & silhouette & ~own
    return bool(own.sum() < 0.8 * silhouette.sum() and (labels[lining] == 0).mean() > 0.5)


def _shapes(silhouette: Array, own: Array, cover: Array) -> list[tuple[Array, Shape | None]]:
    if shape := _shape(silhouette, cover):
        return [(silhouette, shape)]
    for body in [silhouette] + [own] * bool((own != silhouette).any()):  # Shapes that touch in a ring enclose a gap.
        if 1 < len(pieces := at_necks(body)) <= MOST_PIECES:
            shapes = [(piece, _shape(piece, cover | (body & ~piece))) for piece in pieces]
            if sum(piece.sum() for piece, shape in shapes if shape) > 0.85 * body.sum():
                return shapes
    for pieces in between_notches(silhouette):
        shapes = [(piece, hidden_shape(piece, cover | (silhouette & ~piece))) for piece in pieces]
        if all(shape for _, shape in shapes):
            return shapes
    return [(silhouette, None)]


def _shape(mask: Array, cover: Array) -> Shape | None:
    """A regular figure that is partly hidden is likelier than a stretched one that just fits beside its neighbour."""
    if mask.sum() < LEAST_PIXELS:
        return None
    whole = whole_shape(mask)
    covered = (ndimage.binary_dilation(mask, iterations=2) & cover).sum() > np.sqrt(mask.sum())
    return (hidden_shape(mask, cover) if covered or not whole else None) or whole
