"""Make this task from scikit-image's sample photos, which are CC0 or in the public domain.

A positive photo is sharp, bright enough and in colour. A negative one has one of the three faults.
"""

import random
from itertools import cycle, islice
from pathlib import Path

from PIL import Image, ImageEnhance, ImageFilter
from skimage import data

SIDE = 128
PHOTOS = [Image.fromarray(photo()) for photo in (data.astronaut, data.chelsea, data.coffee)]


def draw(fault: str | None, chance: random.Random) -> Image.Image:
    photo = chance.choice(PHOTOS)
    side = round(min(photo.size) * chance.uniform(0.7, 1))
    left, top = chance.randint(0, photo.width - side), chance.randint(0, photo.height - side)
    image = photo.resize((SIDE, SIDE), box=(left, top, left + side, top + side))
    if fault == "blurred":
        return image.filter(ImageFilter.GaussianBlur(chance.uniform(1.5, 3)))
    if fault == "dark":
        return ImageEnhance.Brightness(image).enhance(chance.uniform(0.2, 0.4))
    return image.convert("L") if fault == "black and white" else image


if __name__ == "__main__":
    chance = random.Random(0)
    for part, count in ((".", 9), ("query", 3)):
        for side, faults in (("positive", [None]), ("negative", ["blurred", "dark", "black and white"])):
            folder = Path(__file__).parent / part / side
            folder.mkdir(parents=True, exist_ok=True)
            for number, fault in enumerate(islice(cycle(faults), count), start=1):
                draw(fault, chance).save(folder / f"{number}.jpg", quality=92)
