"""The objects of a drawing: its regions, parted where shapes touch and joined where they make one picture."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from vlp_asp.perception.objects.colours import commonest_colour
from vlp_asp.perception.objects.found import FILLED, OUTLINED, Found, rounded
from vlp_asp.perception.objects.regions import AROUND, LEAST_PIXELS, Regions
from vlp_asp.perception.objects.shapes import Shape, hidden_shape, whole_shape
from vlp_asp.perception.ranking import Array
from vlp_asp.scenes import CERTAIN

MARGIN = 40
"""The pixels around a region in which its hidden part may lie, beyond half its own size."""


class Figure(NamedTuple):
    shape: Shape | None
    paint: Array
    area: int
    corners: Array
    outlined: bool


def drawn_objects(regions: Regions) -> list[Found]:
    labels = regions.labels
    clusters, _ = ndimage.label(labels > 0, AROUND)
    members: dict[int, list[Figure]] = {}
    for number, window in enumerate(ndimage.find_objects(labels), 1):
        cluster = clusters[window][labels[window] == number][0]
        members.setdefault(cluster, []).extend(_figures(regions, number, window))
    height, width = labels.shape
    return [
        Found(
            rounded(figure.corners / [width, height, width, height]),
            figure.shape.names if figure.shape else (),
            {commonest_colour(figure.paint)[0]: CERTAIN, OUTLINED if figure.outlined else FILLED: CERTAIN},
        )
        for figures in members.values()
        for figure in _joined(figures)
    ]


def _joined(figures: list[Figure]) -> list[Figure]:
    """Touching regions are the parts of one picture, such as an icon, if much of them has no regular shape."""
    irregular = [figure for figure in figures if not figure.shape]
    if len(irregular) < 2 or sum(figure.area for figure in irregular) < sum(figure.area for figure in figures) / 2:
        return figures
    corners = np.array([figure.corners for figure in figures])
    whole = np.r_[corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)]
    return [max(figures, key=lambda figure: figure.area)._replace(shape=None, corners=whole)]


def _figures(regions: Regions, number: int, window: tuple[slice, slice]) -> Iterator[Figure]:
    reach = max(side.stop - side.start for side in window) // 2 + MARGIN
    rows, columns = (slice(max(0, side.start - reach), side.stop + reach) for side in window)
    labels = regions.labels[rows, columns]
    own = labels == number
    silhouette = ndimage.binary_fill_holes(own)
    outlined = _is_outline(own, silhouette, labels)
    cover = (labels > 0) & ~silhouette
    cover[[0, -1]] = cover[:, [0, -1]] = True  # A shape may run off the image.
    for mask, shape in _shapes(silhouette, own, cover):
        ys, xs = mask.nonzero()
        seen = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])
        corners = shape.corners if shape and shape.corners is not None else seen
        offset = [columns.start, rows.start] * 2
        yield Figure(shape, regions.paints[number - 1], int((mask & own).sum()), corners + offset, outlined)


def _is_outline(own: Array, silhouette: Array, labels: Array) -> bool:
    """Whether the ground shows just inside it."""
    lining = ndimage.binary_dilation(own, iterations=2) & silhouette & ~own
    return bool(own.sum() < 0.8 * silhouette.sum() and (labels[lining] == 0).mean() > 0.5)


def _shapes(silhouette: Array, own: Array, cover: Array) -> list[tuple[Array, Shape | None]]:
    if shape := _shape(silhouette, cover):
        return [(silhouette, shape)]
    for body in [silhouette] + [own] * bool((own != silhouette).any()):  # Shapes that touch in a ring enclose a gap.
        pieces = _pieces(body)
        shapes = [_shape(piece, cover | (body & ~piece)) for piece in pieces] if len(pieces) > 1 else []
        if sum(piece.sum() for piece, shape in zip(pieces, shapes, strict=False) if shape) > 0.6 * body.sum():
            return list(zip(pieces, shapes, strict=True))
    return [(silhouette, None)]


def _shape(mask: Array, cover: Array) -> Shape | None:
    """A regular figure that is partly hidden is likelier than a stretched one that just fits beside its neighbour."""
    if mask.sum() < LEAST_PIXELS:
        return None
    whole = whole_shape(mask)
    covered = (ndimage.binary_dilation(mask, iterations=2) & cover).sum() > np.sqrt(mask.sum())
    return (hidden_shape(mask, cover) if covered or not whole else None) or whole


def _pieces(mask: Array) -> list[Array]:
    """The mask, cut at its necks."""
    from skimage.morphology import h_maxima
    from skimage.segmentation import watershed

    depth = ndimage.distance_transform_edt(mask)
    peaks, count = ndimage.label(h_maxima(depth, max(1.5, 0.1 * depth.max())), AROUND)
    basins = watershed(-depth, peaks, mask=mask, connectivity=2)
    return [piece for number in range(1, count + 1) if (piece := basins == number).any()]
