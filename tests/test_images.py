"""Image files, and what the cache knows of them."""

import sqlite3
import struct
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from vlp_asp import Example, VlpError
from vlp_asp.cache import Cache, key
from vlp_asp.perception.pictures import identify
from vlp_asp.tasks.images import load_image

RAMP = np.linspace(0.5, 1, 32).reshape(4, 8)


def saved(image, name, **options):
    image.save(name, **options)
    return load_image(Path(name))


def test_images_as_people_save_them():
    grey = Image.new("L", (8, 4), 128)
    exif = Image.Exif()
    exif[0x0112] = 6
    assert saved(grey, "turned.jpg", exif=exif).size == (4, 8)
    assert saved(Image.new("RGBA", (8, 4)), "clear.png").getpixel((0, 0)) == (255, 255, 255)
    assert saved(Image.new("P", (8, 4)), "clear.gif", transparency=0).getpixel((0, 0)) == (255, 255, 255)
    others = [
        saved(Image.fromarray(np.full((4, 8), 128 * 257, np.uint16)), "deep.png"),
        saved(grey.convert("CMYK"), "print.jpg"),
        saved(grey.convert("RGB"), "phone.heic"),
        saved(grey, "moving.gif", save_all=True, append_images=[Image.new("L", (8, 4))]),
    ]
    for image in others:
        assert image.getpixel((0, 0)) == pytest.approx((128, 128, 128), abs=2)


def test_unreadable_images():
    Image.effect_noise((64, 64), 50).save("whole.jpg")
    Path("cut.jpg").write_bytes(Path("whole.jpg").read_bytes()[:900])
    Path("text.png").write_text("hello")
    Image.new("1", (14_000, 14_000)).save("bomb.png")
    causes = {"cut.jpg": "truncated", "text.png": "not an image", "bomb.png": "exceeds limit", "no.png": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(VlpError, match=f"{name}: .*{cause}"):
            load_image(Path(name))


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        *(((RAMP * (2**bits - 1)).astype("u2"), {}) for bits in (8, 10, 12, 14, 16)),
        ((RAMP * 4095).astype(">u2"), {"byteorder": ">"}),
        (RAMP.astype("f4"), {}),
        ((RAMP * 255).astype("f4"), {}),
        ((RAMP * 1e-6).astype("f4"), {}),
        ((RAMP * 4095).astype("i4"), {}),
        ((RAMP * (2**32 - 1)).astype("u4"), {}),
        ((RAMP * (2**31 - 1)).astype("i4"), {}),
        (((1 - RAMP) * 65535).astype("u2"), {"photometric": "miniswhite"}),
        (((1 - RAMP) * 255).astype("u1"), {"photometric": "miniswhite"}),
        ((1 - RAMP).astype("f4"), {"photometric": "miniswhite"}),
        (np.dstack([RAMP * 4095] * 3).astype("u2"), {}),
        (np.dstack([RAMP * 4095] * 3).astype("u2"), {"compression": "zlib"}),
        (np.dstack([RAMP * 65535] * 3).astype(">u2"), {"byteorder": ">"}),
    ],
    ids=range(18),
)
def test_a_tiff_of_any_depth_looks_the_same(samples, options):
    tifffile.imwrite("a.tif", samples, **options)
    assert np.asarray(load_image(Path("a.tif")))[..., 1] == pytest.approx(RAMP * 255, abs=1.5)


def test_dark_negative_and_missing_samples():
    def shades(samples, type_, name="a.tif"):
        return np.asarray(saved(Image.fromarray(np.array([samples], type_)), name))[0, :, 0].tolist()

    assert shades([0, 5 * 257, 12 * 257], "u2", "a.png") == [0, 5, 12]
    assert shades([0, 0.1], "f4") == [0, 25]
    assert shades([-1, 0, 1], "f4")[0] == 0
    assert shades([-1, 0, 1], "f4")[2] == 255
    assert shades([np.nan, np.inf, 0.5], "f4") == [0, 255, 127]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_odd_metadata_does_not_matter(suffix):
    image = Image.new("RGB", (8, 4), "white")
    turned_with_a_text_resolution = struct.pack("<4sIH HHII HHI4s I", b"II*", 8, 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)
    assert saved(image, f"a.{suffix}", exif=b"Exif\0\0" + turned_with_a_text_resolution).size == (4, 8)
    assert saved(image, f"b.{suffix}", exif=b"Exif\0\0no TIFF header").size == (8, 4)
    assert saved(image, f"c.{suffix}", icc_profile=bytes(2**21)).size == (8, 4)


def test_a_png_with_a_large_or_damaged_comment():
    image, comments = Image.effect_noise((8, 4), 50).convert("RGB"), PngImagePlugin.PngInfo()
    comments.add_text("short", "hello")
    comments.add_text("long", "x" * 2**21, zip=True)
    assert saved(image, "a.png", pnginfo=comments).tobytes() == image.tobytes()
    Path("a.png").write_bytes(Path("a.png").read_bytes().replace(b"hello", b"jello"))
    assert load_image(Path("a.png")).tobytes() == image.tobytes()


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_an_image_is_turned_once(name):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert load_image(saved(Image.new("RGB", (8, 4)), name, exif=exif)).size == (4, 8)


def test_the_cache_serves_old_digests_unless_they_are_of_clipped_pixels():
    tifffile.imwrite("deep.tif", (RAMP * 4095).astype("u2"))
    tifffile.imwrite("plain.tif", (RAMP * 255).astype("u1"))
    files = [Path("deep.tif"), Path("plain.tif")]
    Cache().put({key("pixels", sha256(file.read_bytes()).hexdigest()): "old" for file in files})
    deep, plain = identify([Example(file.name, file) for file in files], Cache())
    assert (len(deep.digest), plain.digest) == (64, "old")


@pytest.mark.parametrize("damage", ["[1, 2", "[1, 3]", "null", b"\xff\0", 7])
def test_a_damaged_value_in_the_cache_is_computed_again(damage):
    cache = Cache()
    cache.put({"a": [1, 2], "b": "whole"})
    with closing(sqlite3.connect(cache.path)) as database, database:
        database.execute("UPDATE answers SET value = ? WHERE key = 'a'", [damage])
        database.execute("INSERT INTO answers VALUES ('without a checksum', '5'), ('cut', '[')")
    assert cache.get(["a", "b", "without a checksum", "cut"]) == {"b": "whole", "without a checksum": 5}
    cache.put({"a": [1, 2], "b": "later"})
    assert cache.get(["a", "b"]) == {"a": [1, 2], "b": "whole"}
