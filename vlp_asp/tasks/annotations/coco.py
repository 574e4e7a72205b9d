"""COCO's format for object annotations."""

from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from vlp_asp.errors import TaskError
from vlp_asp.tasks.annotations.entry import Thing, symbols
from vlp_asp.tasks.json_file import Finite

Id = int | str
Extent = Annotated[float, Meta(ge=0, le=10**9)]


class Image(Struct, gc=False):
    id: Id
    file_name: str
    width: Extent | None = None
    height: Extent | None = None


class Annotation(Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[Finite, Finite, Extent, Extent]
    iscrowd: float | bool | None = False


class Category(Struct):
    id: Id
    name: str


class CocoEntry(NamedTuple):
    file_name: str
    size: tuple[float, float] | None
    annotations: list[Annotation]
    names: dict[Id, str]
    """Of the file's categories."""
    empty_boxes: int
    """How many more annotations it has, whose boxes cover none of the image and so are no objects."""

    def kinds(self) -> set[str]:
        return {self.names[annotation.category_id] for annotation in self.annotations}

    def things(self) -> Iterator[Thing]:
        """A crowd is no one object, so it counts only where its category would otherwise be absent."""
        single = {annotation.category_id for annotation in self.annotations if not annotation.iscrowd}
        for annotation in self.annotations:
            if not annotation.iscrowd or annotation.category_id not in single:
                left, top, width, height = annotation.bbox
                yield Thing((self.names[annotation.category_id],), (left, top, left + width, top + height))


def coco_entries(
    images: list[Image], annotations: list[Annotation], categories: list[Category], file: Path
) -> list[CocoEntry]:
    """Some tools write an id as 7 in one place and as "7" in another."""
    words = symbols((category.name for category in categories), file)
    known = {str(category.id): words[category.name] for category in categories}
    by_image: dict[str, list[Annotation]] = {str(image.id): [] for image in images}
    if len(by_image) < len(images) or len(known) < len(categories):
        raise TaskError(f"{file}: two images, or two categories, have the same id.")
    in_fractions = 0 < max((max(one.bbox) for one in annotations), default=0) <= 1
    if in_fractions and any((image.width or 0) > 2 for image in images):
        raise TaskError(f"{file}: every bbox lies within a pixel or two. COCO's boxes are in pixels, not in fractions.")
    names: dict[Id, str] = {}
    for used in dict.fromkeys(annotation.category_id for annotation in annotations):
        if str(used) not in known:
            raise TaskError(f"{file}: an annotation has the category_id {used!r}, which 'categories' does not list.")
        names[used] = known[str(used)]
    for annotation in annotations:
        if (own := by_image.get(str(annotation.image_id))) is not None:  # a subset often keeps all the annotations
            own.append(annotation)
    return [_entry(image, by_image[str(image.id)], names) for image in images]


def _entry(image: Image, annotations: list[Annotation], names: dict[Id, str]) -> CocoEntry:
    width, height = image.width or inf, image.height or inf
    visible = []
    for annotation in annotations:
        left, top, across, down = annotation.bbox
        if across and down and -across < left < width and -down < top < height:
            visible.append(annotation)
    size = (width, height) if image.width and image.height else None
    return CocoEntry(image.file_name, size, visible, names, len(annotations) - len(visible))
