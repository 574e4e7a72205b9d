"""What no list of objects can tell: whether a picture is its own mirror image, and how it is lit."""

import numpy as np
from PIL import Image, ImageOps


def is_symmetric(image: Image.Image, axis: str) -> bool:
    mirrored = ImageOps.mirror(image) if axis == "vertical" else ImageOps.flip(image)
    return bool(np.abs(np.asarray(image, float) - np.asarray(mirrored, float)).mean() < 2)


def is_dark(image: Image.Image) -> bool:
    return bool(np.asarray(image.convert("L")).mean() < 100)
