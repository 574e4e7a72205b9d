"""Image files as people save them, turned into upright RGB pixels."""

import warnings
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from stat import S_ISREG

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from vlp_asp.errors import TaskError
from vlp_asp.tasks.crop import Crop, within
from vlp_asp.tasks.deep_images import is_deep, to_8_bits

register_heif_opener()
# Pillow warns of odd metadata, and of a size at half its limit, which a phone's 108-megapixel photo passes.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What each EXIF orientation asks for."""

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"eXIf", b"IDAT", b"IEND")


def load_image(source: Path | Image.Image, least_side: int | None = None, crop: Crop | None = None) -> Image.Image:
    """The first frame, rotated as its EXIF data says, with transparency laid over white, and without metadata.

    With `least_side`, a JPEG may be decoded at a fraction of its size, whose longer side is at least that.
    """
    if crop:
        whole = load_image(source)
        return whole.crop(within(crop, *whole.size, source if isinstance(source, Path) else "an image in memory"))
    if isinstance(source, Image.Image):
        source.load()
        return _to_rgb(source)
    try:
        if not S_ISREG(source.stat().st_mode):  # reading a pipe would wait for ever
            raise UnidentifiedImageError
        try:
            return _decode(source, least_side)
        except (OSError, ValueError, SyntaxError):
            if not (png := _png_without_metadata(source)):
                raise
            return _decode(png, None)
    except UnidentifiedImageError:
        raise TaskError(f"{source}: this is not an image, or not in a format that can be read.") from None
    except Exception as error:  # Pillow's readers raise whatever a damaged file leads them to.
        raise TaskError(f"{source}: cannot read the image: {getattr(error, 'strerror', None) or error}") from None


def has_deep_samples(path: Path) -> bool:
    """From the file's header alone."""
    try:
        with Image.open(path) as image:
            return is_deep(image)
    except Exception:  # `load_image` reports the cause.
        return False


def in_memory(picture: object) -> Image.Image:
    """A PIL image as it is, or an array of height x width, with 1, 3 or 4 channels last. Floats go from 0 to 1."""
    if isinstance(picture, Image.Image):
        return picture
    array = np.asarray(picture) if hasattr(picture, "__array__") else np.empty(0)
    has_channels = array.ndim >= 2 and array.shape[2:] in ((), (1,), (3,), (4,))
    if not array.size or not has_channels or array.dtype.kind not in "buif":
        found = f"an array of shape {array.shape}" if hasattr(picture, "__array__") else type(picture).__name__
        raise TaskError(f"expected a path, a PIL image or an array of height x width x channels, not {found}.")
    white = 1 if array.dtype.kind in "bf" else 2**16 - 1 if array.dtype == np.uint16 else 255
    if not 0 <= array.min() <= array.max() <= white:
        raise TaskError(f"an array of {array.dtype} must have values from 0 to {white}.")
    pixels = array if array.dtype == np.uint8 else np.rint(array * (255 / white)).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def thumbnail(source: Path | Image.Image, side: int, crop: Crop | None = None) -> bytes:
    """A small JPEG."""
    image, file = load_image(source, side, crop), BytesIO()
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=70)
    return file.getvalue()


def digest(image: Image.Image) -> str:
    """A key that depends on the pixels alone."""
    content = sha256(repr(image.size).encode())
    content.update(image.tobytes())
    return content.hexdigest()


def _decode(file: Path | BytesIO, least_side: int | None) -> Image.Image:
    with Image.open(file) as image:
        if least_side:
            width, height = (max(1, side * least_side // max(image.size)) for side in image.size)
            image.draft(None, (width, height))
        return _to_rgb(image)


def _png_without_metadata(path: Path) -> BytesIO | None:
    """Pillow gives up a whole PNG for a colour profile or a comment that is large or damaged."""
    with path.open("rb") as file:
        if file.read(len(_PNG_SIGNATURE)) != _PNG_SIGNATURE:
            return None
        rest = memoryview(file.read())
    chunks = []
    while rest:
        size = 12 + int.from_bytes(rest[:4])  # its length, its name, its data and a checksum
        if rest[4:8] in _PNG_PIXEL_CHUNKS:
            chunks.append(rest[:size])
        rest = rest[size:]
    return BytesIO(b"".join([_PNG_SIGNATURE, *chunks]))


def _to_rgb(original: Image.Image) -> Image.Image:
    image = to_8_bits(original) if is_deep(original) else original
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info = {}
    turn = _turn(original)  # only now, since Pillow turns a TIFF itself as it decodes
    return image if turn is None else image.transpose(turn)


def _turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # The pixels are whole, whatever is wrong with the EXIF data.
        return None
