"""The name of a colour, from its hue, saturation and brightness."""

import numpy as np

from vlp_asp.perception.ranking import Array

HUES = {"red": 15, "orange": 44, "yellow": 70, "green": 165, "cyan": 197, "blue": 258, "purple": 312, "pink": 342}
"""The angle at which each hue ends. Past the last comes red again."""

OTHER_NAMES = {
    "grey": ("gray", "silver"),
    "yellow": ("gold",),
    "cyan": ("turquoise", "teal"),
    "purple": ("violet", "magenta"),
    "pink": ("magenta",),
    "brown": ("beige",),
}
"""A user's word among these takes the place of ours."""


def commonest_colour(pixels: Array) -> tuple[str, float]:
    """The name that most of these RGB pixels have, and their share."""
    names, counts = np.unique(_names(pixels.reshape(-1, 3) / 255), return_counts=True)
    return str(names[counts.argmax()]), float(counts.max() / counts.sum())


def lit_colour(pixels: Array) -> tuple[str, float]:
    """That of the brighter half, since every colour looks black in the shade."""
    brightness = pixels.max(axis=-1)
    return commonest_colour(pixels[brightness >= np.median(brightness)])


def _names(pixels: Array) -> Array:
    from skimage.color import rgb2hsv

    turn, saturation, value = rgb2hsv(pixels).T
    angle = turn * 360
    hue = np.array([*HUES, "red"])[np.searchsorted(list(HUES.values()), angle)]
    colourless = (saturation < 0.17) | (saturation * value < 0.08)
    exceptions = [
        (colourless & (value < 0.19), "black"),
        (colourless & (value > 0.88), "white"),
        (colourless, "grey"),
        ((hue == "orange") & ((value < 0.72) | (saturation < 0.4)), "brown"),
        ((hue == "red") & (saturation < 0.42) & (value > 0.8), "pink"),
        ((hue == "purple") & (angle > 295) & (value > 0.88), "pink"),
        ((hue == "pink") & (value < 0.6), "purple"),
    ]
    return np.select([where for where, _ in exceptions], [name for _, name in exceptions], hue)
