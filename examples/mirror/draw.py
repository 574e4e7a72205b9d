"""Draw this task. A positive picture is symmetric from left to right, and not dark."""

import random
from itertools import cycle, islice
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

SIDE = 128
POSITIVE = [("vertical", "white")]
NEGATIVE = [("vertical", "black"), ("horizontal", "white"), (None, "white"), ("vertical", "black"), (None, "black")]


def draw(axis: str | None, background: str, chance: random.Random) -> Image.Image:
    """Dots in one half, and the same or other dots in the other."""
    image = Image.new("RGB", (SIDE, SIDE), background)
    for left in (0, SIDE // 2):
        for _ in range(4):
            centre = left + chance.randint(12, SIDE // 2 - 12), chance.randint(12, SIDE - 12)
            ImageDraw.Draw(image).circle(centre, 10, chance.choice(("red", "green", "blue", "orange")))
    if axis:
        image.paste(ImageOps.mirror(image.crop((0, 0, SIDE // 2, SIDE))), (SIDE // 2, 0))
    return image.rotate(90) if axis == "horizontal" else image


if __name__ == "__main__":
    chance = random.Random(0)
    for part, count in ((".", 6), ("query", 3)):
        for side, kinds in (("positive", POSITIVE), ("negative", NEGATIVE)):
            folder = Path(__file__).parent / part / side
            folder.mkdir(parents=True, exist_ok=True)
            for number, kind in enumerate(islice(cycle(kinds), count), start=1):
                draw(*kind, chance).save(folder / f"{number}.png", optimize=True)
