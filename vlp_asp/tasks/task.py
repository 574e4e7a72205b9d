"""A task and its examples."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from vlp_asp.errors import TaskError
from vlp_asp.scenes import Scene

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, slots=True)
class Example:
    """One image. With a written `scene` no model looks at it, and its file need not exist."""

    name: str
    """How messages and results refer to it."""
    image: "Path | Image | None" = None
    label: bool | None = None
    scene: Scene | None = None

    def open(self) -> "Image":
        """The pixels, upright and in RGB."""
        from vlp_asp.tasks.images import load_image  # Pillow is slow to import, and written scenes don't need it.

        if self.image is None:
            raise TaskError(f"{self.name}: this scene has no image, and the rule needs its pixels.")
        return load_image(self.image)


@dataclass(frozen=True)
class Task:
    """Labelled support images to learn from, and query images, labelled or not, to try the rule on."""

    name: str
    support: tuple[Example, ...]
    query: tuple[Example, ...] = ()
    path: Path | None = None
