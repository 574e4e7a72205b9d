"""Image files as people save them, turned into upright RGB pixels."""

import warnings
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from stat import S_ISREG

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from vlp_asp.errors import TaskError
from vlp_asp.tasks.crop import Crop, within

register_heif_opener()


def load_image(source: Path | Image.Image, least_side: int | None = None, crop: Crop | None = None) -> Image.Image:
    """The first frame, rotated as its EXIF data says, with transparency laid over white.

    With `least_side`, a JPEG may be decoded at a fraction of its size, which is quicker.
    """
    if crop:
        whole = load_image(source)
        return whole.crop(within(crop, *whole.size, source if isinstance(source, Path) else "an image in memory"))
    if isinstance(source, Image.Image):
        return _to_rgb(source)
    try:
        if not S_ISREG(source.stat().st_mode):  # reading a pipe would wait for ever
            raise UnidentifiedImageError
        # Pillow warns at half its limit, which a phone's 108-megapixel photo passes.
        with warnings.catch_warnings(action="ignore"), Image.open(source) as image:
            if least_side:
                image.draft(None, (least_side, least_side))
            return _to_rgb(image)
    except UnidentifiedImageError:
        raise TaskError(f"{source}: this is not an image, or not in a format that can be read.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise TaskError(f"{source}: cannot read the image: {getattr(error, 'strerror', None) or error}") from None


def in_memory(picture: object) -> Image.Image:
    """A PIL image as it is, or an array of height x width, with 1, 3 or 4 channels last. Floats go from 0 to 1."""
    if isinstance(picture, Image.Image):
        return picture
    array = np.asarray(picture) if hasattr(picture, "__array__") else np.empty(0)
    if (
        not array.size
        or array.ndim < 2
        or array.shape[2:] not in ((), (1,), (3,), (4,))
        or array.dtype.kind not in "buif"
    ):
        found = f"an array of shape {array.shape}" if hasattr(picture, "__array__") else type(picture).__name__
        raise TaskError(f"expected a path, a PIL image or an array of height x width x channels, not {found}.")
    white = 1 if array.dtype.kind in "bf" else 2**16 - 1 if array.dtype == np.uint16 else 255
    if not 0 <= array.min() <= array.max() <= white:
        raise TaskError(f"an array of {array.dtype} must have values from 0 to {white}.")
    pixels = array if array.dtype == np.uint8 else np.rint(array * (255 / white)).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def thumbnail(source: Path | Image.Image, side: int, crop: Crop | None = None) -> bytes:
    """A small JPEG, without the original's metadata."""
    image, file = load_image(source, side, crop), BytesIO()
    image.thumbnail((side, side))
    image.info = {}
    image.save(file, "JPEG", quality=70)
    return file.getvalue()


def digest(image: Image.Image) -> str:
    """A key that depends on the pixels alone."""
    content = sha256(repr(image.size).encode())
    content.update(image.tobytes())
    return content.hexdigest()


def _to_rgb(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16 bits a pixel, which convert() would clip
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
