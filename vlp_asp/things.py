"""One object of an image, as a Python primitive gets it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vlp_asp.scenes import UNNAMED, Box, Row

if TYPE_CHECKING:
    from PIL.Image import Image

Mask = NDArray[np.bool_]
Window = tuple[int, int, int, int]

_PLAIN, _UNLIKE = 12, 24
"""Of 255, in any channel: a plain ground varies by less than the first, and an object differs by over the second."""


class Thing:
    """An object: `crop` is its part of the image, `mask` says which of those pixels are its own, and `box` where."""

    image: "Image"
    """The whole image."""
    window: Window
    """Left, top, right and bottom, in pixels."""
    box: Box
    """The same in fractions of the image."""
    mask: Mask
    """As high and as wide as `crop`."""

    def __init__(self, image: "Image", mask: Any, head: str = UNNAMED, tags: Iterable[str] = ()) -> None:
        """From a mask that is as high and as wide as the whole image."""
        mask = np.asarray(mask, bool)
        if mask.shape != (image.height, image.width) or not mask.any():
            raise ValueError(f"a mask must have the image's shape, {(image.height, image.width)}, and not be empty")
        rows, columns = np.flatnonzero(mask.any(axis=1)).tolist(), np.flatnonzero(mask.any(axis=0)).tolist()
        left, top, right, bottom = self.window = columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
        self.image, self.mask = image, mask[top:bottom, left:right].copy()
        left, top, right, bottom = np.divide(self.window, image.size * 2).round(4).tolist()
        self.box = left, top, right, bottom
        self.head, self.tags = head, (tags,) if isinstance(tags, str) else tuple(tags)

    @property
    def crop(self) -> "Image":
        return self.image.crop(self.window)

    @cached_property
    def whole_mask(self) -> Mask:
        """As high and as wide as the image, for comparing two things."""
        left, top, right, bottom = self.window
        return np.pad(self.mask, ((top, self.image.height - bottom), (left, self.image.width - right)))

    def __repr__(self) -> str:
        return f"Thing({self.head!r}, box={self.box})"


class BoxedThing(Thing):
    """A row of a scene. The image is opened only if a function asks for pixels, so written scenes need none."""

    def __init__(self, row: Row, open_image: Callable[[], "Image"]) -> None:
        self.head, self.tags = row.head, row.tags
        self._box, self._open_image = row.box, open_image

    @cached_property
    def box(self) -> Box:  # type: ignore[override]
        if self._box is None:
            raise ValueError(f"the scene gives no box for the {self.head}")
        return self._box

    @cached_property
    def image(self) -> "Image":  # type: ignore[override]
        return self._open_image()

    @cached_property
    def window(self) -> Window:  # type: ignore[override]
        size = np.array(self.image.size)
        start = np.minimum(np.rint(size * self.box[:2]), size - 1).astype(int)
        end = np.maximum(np.rint(size * self.box[2:]), start + 1)
        return int(start[0]), int(start[1]), int(end[0]), int(end[1])

    @cached_property
    def mask(self) -> Mask:  # type: ignore[override]
        """On a plain ground, the largest shape in the box with all that it encloses. Otherwise all of the box."""
        from scipy import ndimage

        pixels = np.asarray(self.crop)
        if (ground := _plain_ground(self.image)) is not None:
            parts, count = ndimage.label(np.abs(pixels - ground).max(axis=2) > _UNLIKE, np.ones((3, 3)))
            if count:
                return np.asarray(ndimage.binary_fill_holes(parts == 1 + np.bincount(parts.ravel())[1:].argmax()))
        return np.ones(pixels.shape[:2], bool)


def _plain_ground(image: "Image") -> NDArray[np.float64] | None:
    """The colour of the image's rim, if most of it has one."""
    width, height = image.size
    sides = (0, 0, width, 1), (0, height - 1, width, height), (0, 0, 1, height), (width - 1, 0, width, height)
    rim = np.concatenate([np.asarray(image.crop(side)).reshape(-1, 3) for side in sides])
    ground: NDArray[np.float64] = np.median(rim, axis=0)
    return ground if np.quantile(np.abs(rim - ground).max(axis=1), 0.75) < _PLAIN else None
