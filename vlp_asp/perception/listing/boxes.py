"""How a model writes boxes. Whatever the prompt asks, it may keep to its training, so a test picture decides."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from vlp_asp.cache import key
from vlp_asp.perception.models.interface import Unreadable
from vlp_asp.perception.pictures import Picture
from vlp_asp.scenes import Box, Row

if TYPE_CHECKING:
    from PIL.Image import Image

BOX_SCALE = 1000
"""The coordinate of the image's right and bottom edges, as the prompt states it."""

BOX_FIELDS = {"bbox_2d": (0, 1, 2, 3), "bbox": (0, 1, 2, 3), "box": (0, 1, 2, 3), "box_2d": (1, 0, 3, 2)}
"""Where left, top, right and bottom stand under each name. Models that write box_2d put the row first."""

SQUARE = 784
"""The side of the test picture: a multiple of the common patch sizes, and far enough from BOX_SCALE to tell apart."""

TEST_BOX = (0.55, 0.15, 0.9, 0.45)

TOLERANCE = 0.06
"""How far off an edge of the test box may be, as a share of the picture."""


class Frame(NamedTuple):
    extent: float = BOX_SCALE
    """The coordinate of the test picture's right and bottom edges."""
    rows_first: bool = False

    @classmethod
    def fitted(cls, entries: Sequence[Any], reply: str) -> "Frame":
        """The frame in which one of the entries is the test box."""
        for entry in entries:
            for rows_first in (False, True):
                corners = _corners(entry, rows_first, reply)
                measured = sum(corners) / sum(TEST_BOX)
                for extent in (BOX_SCALE, SQUARE, measured):
                    scale = _scale(corners, extent)
                    if all(abs(got / scale - edge) <= TOLERANCE for got, edge in zip(corners, TEST_BOX, strict=True)):
                        return cls(extent, rows_first)
        raise Unreadable("no box in it is where the rectangle is", reply)

    def read(self, entry: Any, reply: str) -> Box:
        """In fractions of the picture that the model was shown."""
        corners = _corners(entry, self.rows_first, reply)
        scale = _scale(corners, self.extent)
        if not all(-0.02 * scale <= corner <= 1.02 * scale for corner in corners):
            raise Unreadable(f"a box is not on the scale from 0 to {self.extent:.0f}", reply)
        left, top, right, bottom = (min(1.0, max(0.0, corner / scale)) for corner in corners)
        if left >= right or top >= bottom:
            raise Unreadable("a box is empty, or its corners are in the wrong order", reply)
        return left, top, right, bottom

    def shown(self, picture: Picture) -> Picture:
        """A model that counts pixels does so after a resizing that a server does not tell of.

        So it gets every picture at the size of the test picture, for which the outcome is known.
        """
        if self.extent == BOX_SCALE:
            return picture
        return _Squared(key("squared", picture.digest), picture.example, picture.decoded)

    def restored(self, rows: Sequence[Row], picture: Picture) -> list[Row]:
        """With their boxes in fractions of the picture itself. One that lies in the padding is dropped."""
        if self.extent == BOX_SCALE:
            return list(rows)
        size = picture.pixels().size
        kept = []
        for row in rows:
            assert row.box
            left, top, right, bottom = (
                min(1.0, edge * max(size) / side) for edge, side in zip(row.box, size * 2, strict=True)
            )
            if left < right and top < bottom:
                kept.append(replace(row, box=(left, top, right, bottom)))
        return kept


class _Squared(Picture):
    """In the top left corner of a square."""

    def pixels(self) -> "Image":
        from PIL import ImageOps

        return ImageOps.pad(super().pixels(), (SQUARE, SQUARE), color="white", centering=(0, 0))


def _corners(entry: Any, rows_first: bool, reply: str) -> list[float]:
    field = next((name for name in BOX_FIELDS if isinstance(entry, dict) and name in entry), None)
    numbers = entry[field] if field else None
    if not (field and isinstance(numbers, list) and [type(number) in (int, float) for number in numbers] == [True] * 4):
        raise Unreadable("an entry of its list has no box of four numbers", reply)
    left, top, right, bottom = (numbers[place] for place in BOX_FIELDS[field])
    return [top, left, bottom, right] if rows_first else [left, top, right, bottom]


def _scale(corners: Sequence[float], extent: float) -> float:
    """Fractions are known by their size."""
    return 1 if max(corners) <= 1 else max(1, extent)
