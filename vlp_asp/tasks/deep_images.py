"""Images with more than 8 bits a sample, which `Image.convert` would clip.

Scanners, microscopes and programs seldom fill the range that such a file offers, so white is found from the samples.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base

_SENSOR_BITS = (8, 10, 12, 14, 16)
_WHITE_IS_ZERO, _UNSIGNED = 0, (1,)


def is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F")) or (image.mode == "RGB" and 16 in _tag(image, Base.BitsPerSample, ()))


def to_8_bits(image: Image.Image) -> Image.Image:
    samples = _samples(image)
    finite = samples[np.isfinite(samples)]
    black = min(0.0, finite.min(initial=0))
    inverted = _tag(image, Base.PhotometricInterpretation, None) == _WHITE_IS_ZERO
    # Where white is zero, small samples are no sign of a sensor with fewer bits.
    white = 2**16 - 1 if inverted and image.mode != "F" else _white(finite)
    shades = np.nan_to_num((samples - black) * 255 / (white - black)).clip(0, 255).astype(np.uint8)
    return Image.fromarray(255 - shades if inverted else shades)


def _white(samples: NDArray[np.float64]) -> float:
    """The top of the narrowest usual range that holds the samples."""
    most = float(samples.max(initial=0))
    if most <= 1:
        return most if 0 < most < 1 / 255 else 1
    if np.any(samples % 1) or most >= 2**16:
        return most
    if not np.any(samples % 257):  # 8-bit samples that were widened to 16 bits
        return 2**16 - 1
    return next(float(2**bits - 1) for bits in _SENSOR_BITS if most < 2**bits)


def _samples(image: Image.Image) -> NDArray[np.float64]:
    if image.mode == "RGB":
        return _both_bytes(image)
    samples = np.asarray(image)
    if image.mode == "I" and image.format == "TIFF" and _tag(image, Base.SampleFormat, _UNSIGNED) == _UNSIGNED:
        samples = samples.view(np.uint32)
    return samples.astype(float)


def _both_bytes(image: Any) -> NDArray[np.float64]:
    """Pillow keeps the high byte of a 16-bit colour. Told the opposite byte order, it keeps the low one."""
    if not image.tile:  # It has been decoded already.
        return np.asarray(image, np.float64) * 257
    with Image.open(image.filename) as again:
        opposite = str.maketrans("LNB", "BBL")
        again.tile = [
            tile._replace(args=(tile.args[0][:-1] + tile.args[0][-1].translate(opposite), *tile.args[1:]))
            for tile in image.tile
        ]
        low = np.asarray(again, np.float64)
    return np.asarray(image, np.float64) * 256 + low


def _tag(image: Image.Image, tag: Base, default: Any) -> Any:
    """Of a TIFF."""
    return getattr(image, "tag_v2", {}).get(tag, default)
