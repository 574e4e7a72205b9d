"""CLEVR's scene files. They have no boxes, so each object's outline is projected as the renderer's camera saw it."""

from collections.abc import Iterator
from math import cos, pi, radians, sin
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from vlp_asp.errors import TaskError
from vlp_asp.tasks.annotations.entry import Thing, symbols
from vlp_asp.tasks.json_file import Finite

WIDTH, HEIGHT = 480, 320
FOCAL_LENGTH = WIDTH * 35 / 32
"""In pixels: a lens of 35 mm on a sensor of 32 mm."""
YAW, PITCH = radians(49.0), radians(28.3)
"""Of the camera, before each scene's jitter of a few degrees."""

Point = tuple[float, float, float]
"""From an object's centre: to the camera's right, up, and away from it, for a half-height of 1."""


class Solid(Struct, gc=False):
    shape: str
    color: str
    size: str
    material: str
    pixel_coords: tuple[Finite, Finite, Finite]
    """Of the centre: column, row and depth."""
    position: tuple[Finite, Finite, Finite] = field(name="3d_coords")
    rotation: Finite = 0.0


class Render(Struct, gc=False):
    image_filename: str
    objects: list[Solid]


class ClevrEntry(NamedTuple):
    file_name: str
    solids: list[Solid]
    words: dict[str, str]
    size: tuple[float, float] = (WIDTH, HEIGHT)
    empty_boxes: int = 0

    def things(self) -> Iterator[Thing]:
        for solid in self.solids:
            yield Thing(tuple(dict.fromkeys(self.words[name] for name in _names(solid))), _edges(solid))


def clevr_entries(renders: list[Render], file: Path) -> list[ClevrEntry]:
    for render in renders:
        for solid in render.objects:
            if not 0 < 2 * solid.position[2] < solid.pixel_coords[2]:
                raise TaskError(
                    f"{file}: {render.image_filename}: the {solid.shape} is not above the floor and in front of the "
                    "camera. The third of its 3d_coords is its half-height, and that of its pixel_coords its depth."
                )
    kinds = {_names(solid) for render in renders for solid in render.objects}
    words = symbols({name for names in kinds for name in names}, file)
    return [ClevrEntry(render.image_filename, render.objects, words) for render in renders]


def _names(solid: Solid) -> tuple[str, ...]:
    return solid.shape, solid.size, solid.color, solid.material


def _prism(corners: int, radius: float, turn: float) -> list[Point]:
    angles = [turn - YAW + 2 * pi * corner / corners for corner in range(corners)]
    rim = [(radius * cos(angle), radius * sin(angle)) for angle in angles]
    return [(x, y * _SIN + z * _COS, y * _COS - z * _SIN) for x, y in rim for z in (-1, 1)]


_SIN, _COS = sin(PITCH), cos(PITCH)
_CYLINDER = _prism(12, 1, YAW)


def _edges(solid: Solid) -> tuple[float, float, float, float]:
    """An object stands on the floor, so the height of its centre is its radius. An unknown shape counts as round."""
    column, row, depth = solid.pixel_coords
    scale = solid.position[2] / depth
    x, y = (column - WIDTH / 2) / FOCAL_LENGTH, (row - HEIGHT / 2) / FOCAL_LENGTH
    if solid.shape in ("cube", "cylinder"):
        # The generator draws the rotation from 0 to 360, and Blender takes it as radians.
        outline = _prism(4, 2**0.5, solid.rotation + pi / 4) if solid.shape == "cube" else _CYLINDER
        xs = [(x + scale * right) / (1 + scale * away) for right, _, away in outline]
        ys = [(y - scale * up) / (1 + scale * away) for _, up, away in outline]
    else:
        xs, ys = _tangents(x, scale), _tangents(y, scale)
    return (
        WIDTH / 2 + FOCAL_LENGTH * min(xs),
        HEIGHT / 2 + FOCAL_LENGTH * min(ys),
        WIDTH / 2 + FOCAL_LENGTH * max(xs),
        HEIGHT / 2 + FOCAL_LENGTH * max(ys),
    )


def _tangents(centre: float, radius: float) -> list[float]:
    """Where the two lines of sight that graze a sphere meet the plane of its centre, at a depth of 1."""
    spread = radius * (1 + centre * centre - radius * radius) ** 0.5
    return [(centre + side * spread) / (1 - radius * radius) for side in (-1, 1)]
