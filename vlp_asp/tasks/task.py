"""A task and its examples."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vlp_asp.errors import TaskError
from vlp_asp.scenes import Scene
from vlp_asp.tasks.crop import Crop

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_IMAGES = 100_000
"""In a task's support, and in its query."""

AnnotationFiles = str | Path | Sequence[str | Path] | None
"""COCO annotation files or CLEVR scene files."""


@dataclass(frozen=True, slots=True)
class Example:
    """One image. With a written `scene` no model looks at it, and its file need not exist."""

    name: str
    """How messages and results refer to it."""
    image: "Path | Image | None" = None
    label: bool | None = None
    scene: Scene | None = None
    crop: Crop | None = None
    """The part that counts. A scene's boxes are in fractions of this part."""
    weight: float = 1.0
    """How much an error on it counts, beside the other images of its class."""
    measured: Mapping[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)
    """What a grammar's measures have given for it so far."""

    @property
    def file(self) -> Path | None:
        """The image's file, if it has one that exists."""
        return self.image if isinstance(self.image, Path) and os.access(self.image, os.F_OK) else None

    def open(self, least_side: int | None = None) -> "Image":
        """The pixels, upright, cropped and in RGB. With `least_side`, a large JPEG may be as small as that."""
        from vlp_asp.tasks.images import load_image  # Pillow is slow to import, and written scenes don't need it.

        if self.image is None:
            raise TaskError(f"{self.name}: this scene has no image, and the rule needs its pixels.")
        return load_image(self.image, least_side, self.crop)


class Labelled(NamedTuple):
    """What a folder or a manifest holds. Each image has its side, or else the name of its class."""

    support: list[tuple[bool | str, Example]]
    query: list[tuple[bool | str | None, Example]]
    notes: list[str]


@dataclass(frozen=True, repr=False)
class Task:
    """Labelled support images to learn from, and query images, labelled or not, to try the rule on."""

    name: str
    support: tuple[Example, ...]
    query: tuple[Example, ...] = ()
    path: Path | None = None
    notes: tuple[str, ...] = ()
    """What loading left out, for the user to know."""
    among_classes: bool = False
    """Whether it is one class of several, against the rest."""

    def __post_init__(self) -> None:
        place = self.path or self.name
        for example in self.support:
            if example.label is None:
                raise TaskError(f"{place}: the support image {example.name} has no label.")
        for label, word in ((True, "positive"), (False, "negative")):
            if label not in self.labels:
                raise TaskError(f"{place}: there is no {word} support image. A rule needs at least one of each class.")
        for examples, word in ((self.support, "support"), (self.query, "query")):
            if len(examples) > MOST_IMAGES:
                raise TaskError(f"{place}: more than the limit of {MOST_IMAGES:,} {word} images.")

    def __repr__(self) -> str:
        positive = sum(self.labels)
        sizes = f"{positive} positive, {len(self.support) - positive} negative, {len(self.query)} query"
        return f"<Task {self.name!r}: {sizes}>"

    @property
    def labels(self) -> list[bool]:
        """Of the support images."""
        return [bool(example.label) for example in self.support]
