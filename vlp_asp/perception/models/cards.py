"""Test pictures with known answers. They tell what a model can do before a user's images depend on it."""

from collections.abc import Sequence
from typing import NamedTuple

from vlp_asp.cache import key
from vlp_asp.perception.pictures import Picture
from vlp_asp.scenes import Box
from vlp_asp.tasks.task import Example

SIDE = 448


class Figure(NamedTuple):
    colour: str
    shape: str
    """A circle or a triangle. Any other word gives a rectangle."""
    box: Box = (0.2, 0.2, 0.8, 0.8)


def card(figures: Sequence[Figure] = (), ground: str = "white", size: tuple[int, int] = (SIDE, SIDE)) -> Picture:
    from PIL import Image, ImageDraw  # It is slow to import, and written scenes do not need it.

    image = Image.new("RGB", size, ground)
    pen = ImageDraw.Draw(image)
    for colour, shape, box in figures:
        left, top, right, bottom = (edge * side for edge, side in zip(box, size * 2, strict=True))
        if shape == "circle":
            pen.ellipse((left, top, right, bottom), colour)
        elif shape == "triangle":
            pen.polygon([(left, bottom), ((left + right) / 2, top), (right, bottom)], colour)
        else:
            pen.rectangle((left, top, right, bottom), colour)
    return Picture(key("card", figures, ground, size), Example("The test picture", image), image)
