"""What an annotation file says of one image."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from vlp_asp.errors import TaskError
from vlp_asp.scenes import Row, Scene
from vlp_asp.tasks.crop import Crop, within
from vlp_asp.tasks.written import MOST_ROWS, read_word

_DIGITS = 4


class Thing(NamedTuple):
    words: tuple[str, ...]
    """The head, and then the tags."""
    edges: tuple[float, float, float, float]
    """Left, top, right and bottom, in pixels. They may lie past the image."""


class Entry(Protocol):
    @property
    def file_name(self) -> str: ...

    @property
    def size(self) -> tuple[float, float] | None: ...

    @property
    def empty_boxes(self) -> int: ...

    def things(self) -> Iterable[Thing]: ...


def scene_of(entry: Entry, file: Path, crop: Crop | None = None) -> Scene:
    """Boxes are cut off at the edges. With a crop, the objects outside it are left out."""
    place = f"{file}: {entry.file_name}"
    if entry.size is None:
        if any(entry.things()):
            raise TaskError(f"{place}: the image has annotations, so it needs a width and a height.")
        return Scene()
    left, top, right, bottom = within(crop, *entry.size, place) if crop else (0, 0, *entry.size)

    def fraction(pixel: float, start: float, end: float) -> float:
        return 0.0 if pixel <= start else 1.0 if pixel >= end else round((pixel - start) / (end - start), _DIGITS)

    rows = []
    for words, (x0, y0, x1, y1) in entry.things():
        if not crop or (x0 < right and x1 > left and y0 < bottom and y1 > top):
            box = (
                fraction(x0, left, right),
                fraction(y0, top, bottom),
                fraction(x1, left, right),
                fraction(y1, top, bottom),
            )
            rows.append(Row(words[0], words[1:], (), box))
    if len(rows) > MOST_ROWS:
        raise TaskError(f"{place}: more than the limit of {MOST_ROWS:,} objects in one scene.")
    return Scene(tuple(rows))


def symbols(names: Iterable[str], file: Path) -> dict[str, str]:
    """The symbol for each name in the file."""
    try:
        return {name: read_word(name) for name in names}
    except TaskError as error:
        raise TaskError(f"{file}: {error}") from None
