"""Image files as people save them, turned into upright RGB pixels."""

import warnings
from hashlib import sha256
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from vlp_asp.errors import TaskError

register_heif_opener()


def load_image(source: Path | Image.Image) -> Image.Image:
    """The first frame, rotated as its EXIF data says, with transparency laid over white."""
    if isinstance(source, Image.Image):
        return _to_rgb(source)
    try:
        # Pillow warns at half its limit, which a phone's 108-megapixel photo passes.
        with warnings.catch_warnings(action="ignore"), Image.open(source) as image:
            return _to_rgb(image)
    except UnidentifiedImageError:
        raise TaskError(f"{source}: this is not an image, or not in a format that can be read.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise TaskError(f"{source}: cannot read the image: {getattr(error, 'strerror', None) or error}") from None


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
