"""Three measures of a photo's quality. The search learns where each one's limit lies."""

import numpy as np
from PIL import Image
from scipy import ndimage


def sharpness(image: Image.Image) -> float:
    """The fine detail as a share of all the contrast, so that a dark photo does not count as blurred."""
    grey = np.asarray(image.convert("L"), float)
    return ndimage.laplace(grey).std() / max(1, grey.std())


def brightness(image: Image.Image) -> float:
    return np.asarray(image.convert("L")).mean()


def saturation(image: Image.Image) -> float:
    return np.asarray(image.convert("HSV"))[..., 1].mean() / 255
