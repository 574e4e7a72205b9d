"""Objects in flat drawings, which take no model."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.perception.drawing import SIDE, balls, box, drawn, figure, scattered
from vlp_asp.perception.detection.colours import commonest_colour
from vlp_asp.perception.detection.drawings import drawn_objects
from vlp_asp.perception.detection.regions import flat_regions
from vlp_asp.perception.detection.solids import has_plain_ground
from vlp_asp.scenes import COLOURS, MOST_OBJECTS


def found(image):
    return drawn_objects(flat_regions(np.asarray(image)))


def assert_seen(things, **style):
    objects = found(drawn([(points, colour) for _, points, colour in things], **style))
    assert len(objects) == len(things)
    for kind, points, colour in things:
        error, nearest = min((np.abs(one.box - box(points)).max() * SIDE, one) for one in objects)
        assert kind in nearest.names
        assert list(nearest.tags) == [colour, "filled" if style.get("filled", True) else "outlined"]
        assert error < 5 + style.get("line", 0)


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"smooth": False},
        {"ground": "#111"},
        {"ground": "#ccc", "quality": 40},
        {"line": 1},
        {"line": 5},
        {"line": 1, "filled": False},
        {"line": 3, "filled": False, "quality": 75},
    ],
    ids=str,
)
def test_turned_shapes_get_their_kind_colour_and_box(style):
    random = np.random.default_rng(1)
    for _ in range(4):
        assert_seen(scattered(random), **style)


@pytest.mark.parametrize(
    "things",
    [
        [("circle", 100, 160, 40, "red"), ("circle", 179, 160, 40, "red")],
        [("square", 100, 160, 45, "red"), ("square", 160, 180, 40, "red")],
        [("circle", 160, 130, 45, "red"), ("triangle", 160, 195, 45, "red")],
        [("circle", 140, 160, 45, "red"), ("square", 190, 175, 45, "blue")],
        [("circle", 160, 160, 90, "green"), ("circle", 160, 160, 70, "red"), ("star", 160, 160, 30, "blue")],
    ],
    ids=["touching", "side by side", "overlapping", "hidden", "nested"],
)
def test_shapes_that_meet_stay_apart_and_whole(things):
    assert_seen([(kind, figure(kind, *place), colour) for kind, *place, colour in things])


def test_an_irregular_figure_or_a_shaded_block_is_one_object_without_a_name():
    image = drawn([(figure("heart", 240, 240, 50), "blue")])
    pen = ImageDraw.Draw(image)
    pen.polygon([(100, 60), (150, 85), (100, 110), (50, 85)], "#f55")
    pen.polygon([(50, 85), (100, 110), (100, 170), (50, 145)], "#d22")
    pen.polygon([(150, 85), (100, 110), (100, 170), (150, 145)], "#911")
    assert sorted((one.names, *one.tags) for one in found(image)) == [((), "blue", "filled"), ((), "red", "filled")]


def test_a_blank_image_has_no_objects_and_a_crowded_one_is_capped():
    image = Image.new("RGB", (SIDE, SIDE), "white")
    assert found(image) == []
    for x, y in np.ndindex(14, 14):
        ImageDraw.Draw(image).rectangle([20 + 20 * x, 20 + 20 * y, 30 + 20 * x, 30 + 20 * y], "red")
    assert [one.names for one in found(image)] == [("square",)] * MOST_OBJECTS


def test_neither_a_frame_nor_grain_is_an_object():
    image = drawn([(figure("star", 160, 160, 50), "blue")], ground="#ddd")
    ImageDraw.Draw(image).rectangle([0, 0, SIDE - 1, SIDE - 1], outline="black", width=2)
    grainy = np.random.default_rng(0).normal(np.asarray(image), 5).clip(0, 255).astype(np.uint8)
    assert [one.names for picture in (image, grainy) for one in found(picture)] == [("star",)] * 2


def test_the_ground_tells_drawings_renders_and_photos_apart():
    render = balls((120, 160, 50, "red", False))
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8)).resize((320, 320))
    cut_out = Image.composite(
        render, Image.new("RGB", render.size, "white"), render.split()[1].point(lambda v: 255 * (v < 40))
    )
    assert [flat_regions(np.asarray(image)) for image in (render, cut_out, noise)] == [None] * 3
    assert [has_plain_ground(image) for image in (render, cut_out, noise)] == [True, True, False]


@pytest.mark.parametrize(
    "name", ["black", "grey", "white", "red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink"]
)
def test_the_colours_of_css_keep_their_names(name):
    assert name in COLOURS
    assert commonest_colour(np.asarray(Image.new("RGB", (2, 2), name))) == (name, 1)
