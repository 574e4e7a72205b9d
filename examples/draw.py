"""Draw the example tasks: `python examples/draw.py [FOLDER]`. The same seed gives the same pictures."""

import math
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image, ImageDraw

SIDE = 256
SMOOTHING = 4
COLOURS = {
    "red": (220, 40, 40),
    "green": (40, 160, 70),
    "blue": (40, 90, 220),
    "yellow": (245, 200, 30),
    "purple": (140, 60, 190),
}

Figure = tuple[str, str]
"""A colour and a shape."""

Place = tuple[float, float, float]
"""A centre and a radius, in fractions of the image."""


def outline(shape: str) -> list[tuple[float, float]]:
    """The corners of a shape that fits in the unit circle."""
    corners, turn = {"circle": (90, 0.0), "triangle": (3, 0.0), "square": (4, 0.5), "star": (10, 0.0)}[shape]
    radii = [0.42 if shape == "star" and corner % 2 else 0.85 if shape == "circle" else 1 for corner in range(corners)]
    angles = [2 * math.pi * (corner + turn) / corners for corner in range(corners)]
    return [(radius * math.sin(angle), -radius * math.cos(angle)) for radius, angle in zip(radii, angles, strict=True)]


def in_quarters(count: int, chance: random.Random) -> Iterator[Place]:
    for quarter in chance.sample([(x, y) for x in (0.27, 0.73) for y in (0.27, 0.73)], count):
        x, y = (centre + chance.uniform(-0.03, 0.03) for centre in quarter)
        yield x, y, chance.uniform(0.17, 0.21)


def downwards(count: int, chance: random.Random) -> Iterator[Place]:
    """The figures from top to bottom, in some of five rows and in any columns."""
    steps = (0.12, 0.31, 0.5, 0.69, 0.88)
    for x, y in zip(chance.sample(steps, count), sorted(chance.sample(steps, count)), strict=True):
        yield x, y, chance.uniform(0.08, 0.11)


def draw(figures: Sequence[Figure], places: Iterator[Place]) -> Image.Image:
    side = SIDE * SMOOTHING
    image = Image.new("RGB", (side, side), "white")
    for (colour, shape), (x, y, radius) in zip(figures, places, strict=True):
        points = [((x + radius * dx) * side, (y + radius * dy) * side) for dx, dy in outline(shape)]
        ImageDraw.Draw(image).polygon(points, fill=COLOURS[colour])
    return image.reduce(SMOOTHING)


def shapes(chance: random.Random) -> dict[str, list[list[Figure]]]:
    """There is a star and no square. Colours mean nothing."""

    def scenes(*kinds: str) -> list[list[Figure]]:
        return [list(zip(chance.sample(list(COLOURS), len(kind.split())), kind.split(), strict=True)) for kind in kinds]

    return {
        "positive": scenes(
            "star circle", "star triangle", "star", "star circle", "star triangle", "star circle triangle"
        ),
        "negative": scenes(
            "star square", "star square", "star square circle", "circle triangle", "circle", "triangle square"
        ),
        "query/positive": scenes("star triangle", "star circle", "star"),
        "query/negative": scenes("star square", "triangle circle", "square circle"),
    }


def shortcut(chance: random.Random) -> dict[str, list[list[Figure]]]:
    """Something is red. In the support images the red shape is always a star; in the queries it never is."""
    plain = [colour for colour in COLOURS if colour != "red"]

    def scenes(count: int, stars: bool, red: bool) -> list[list[Figure]]:
        drawn = []
        for _ in range(count):
            colours, kinds = chance.sample(plain, 2), chance.sample(["circle", "square", "triangle"], 2)
            drawn.append([("red" if red else colours[0], "star" if stars else kinds[0]), (colours[1], kinds[1])])
        return drawn

    return {
        "positive": scenes(6, stars=True, red=True),
        "negative": scenes(6, stars=False, red=False),
        "query/negative": scenes(3, stars=True, red=False),
        "query/positive": scenes(3, stars=False, red=True),
    }


def above(chance: random.Random) -> dict[str, list[list[Figure]]]:
    """A star is above a square. Every image has both, so only their places tell."""

    def scenes(count: int, star_first: bool) -> list[list[Figure]]:
        drawn = []
        while len(drawn) < count:
            kinds = chance.sample(["star", "square", *chance.choices(["circle", "triangle"], k=2)], 4)
            if (kinds.index("star") < kinds.index("square")) == star_first:
                drawn.append([(chance.choice(list(COLOURS)), kind) for kind in kinds])
        return drawn

    return {
        "positive": scenes(10, star_first=True),
        "negative": scenes(10, star_first=False),
        "query/positive": scenes(3, star_first=True),
        "query/negative": scenes(3, star_first=False),
    }


def main(root: Path, seed: int = 0) -> None:
    for task, layout in ((shapes, in_quarters), (shortcut, in_quarters), (above, downwards)):
        chance = random.Random(seed)
        for part, scenes in task(chance).items():
            folder = root / task.__name__ / part
            folder.mkdir(parents=True, exist_ok=True)
            for number, figures in enumerate(scenes, 1):
                draw(figures, layout(len(figures), chance)).save(folder / f"{number}.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
