"""Make this task: `python examples/cracks/draw.py`. Each picture is cut from a photo, and half of them get a crack.

The photo is scikit-image's `brick`, from CC0Textures, under CC0.
"""

import math
import random
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageOps
from skimage import data

SIDE, SMOOTHING = 256, 3
TINTS = ("#a5523a", "#b98a62", "#8d8880", "#9b6a55")


def wall(chance: random.Random) -> Image.Image:
    side = chance.randint(170, 260)
    left, top = chance.randrange(512 - side), chance.randrange(512 - side)
    part = Image.fromarray(data.brick()).crop((left, top, left + side, top + side)).rotate(chance.choice([90, 270]))
    grey = ImageOps.autocontrast(part.resize((SIDE, SIDE), Image.Resampling.LANCZOS))
    return ImageOps.colorize(grey, "#241c18", "#e8e0d4", chance.choice(TINTS), midpoint=60)


def crack(pen: ImageDraw.ImageDraw, x: float, y: float, heading: float, width: float, chance: random.Random) -> None:
    """A jagged line that grows thinner, and sometimes forks."""
    while width > 1:
        turned, step = heading + chance.gauss(0, 0.7), chance.uniform(6, 22)
        end = x + step * math.cos(turned), y + step * math.sin(turned)
        pen.line([(x, y), end], fill=255, width=round(width * chance.uniform(0.6, 1.4)))
        (x, y), width = end, width - 0.13
        if chance.random() < 0.04:
            crack(pen, x, y, heading + chance.choice([-0.9, 0.9]), width / 2, chance)


def cracked(image: Image.Image, chance: random.Random) -> Image.Image:
    mask = Image.new("L", (SIDE * SMOOTHING,) * 2)
    start = chance.uniform(0.2, 0.8) * mask.width
    crack(ImageDraw.Draw(mask), start, 0, math.pi / 2 + chance.uniform(-0.4, 0.4), chance.uniform(9, 14), chance)
    soft = mask.reduce(SMOOTHING).filter(ImageFilter.GaussianBlur(0.6))
    return Image.composite(Image.new("RGB", image.size, "#17110e"), image, soft)


if __name__ == "__main__":
    chance = random.Random(0)
    for split, count in (("", 6), ("query", 4)):
        for side in ("positive", "negative"):
            folder = Path(__file__).parent / split / side
            folder.mkdir(parents=True, exist_ok=True)
            for number in range(1, count + 1):
                image = cracked(wall(chance), chance) if side == "positive" else wall(chance)
                image.save(folder / f"{number}.jpg", quality=85)
