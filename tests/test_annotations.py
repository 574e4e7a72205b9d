"""Scenes from COCO annotation files and CLEVR scene files."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.annotated import clevr, coco, picture, project, rows, solid, write
from tests.written import manifest
from vlp_asp import Row, VlpError, check, load_task, predict_collection, solve, solve_classes

DOG = "(exists_object (get_objects IMG) dog)"


def scenes(files, *images, **columns):
    listed = [{"image": image, "label": label} | columns for label in (True, False) for image in images]
    return [example.scene for example in load_task(manifest(listed), annotations=files).support[: len(images)]]


@pytest.fixture
def pets():
    images = {"a.jpg": ["dog", "cat"], "b.jpg": ["dog"], "c.jpg": ["cat"], "d.jpg": []}
    for name, things in images.items():
        picture(f"task/{'positive' if 'dog' in things else 'negative'}/{name}")
    return [write(f"{n}.json", coco(dict(list(images.items())[n::2]))) for n in (0, 1)]


def test_the_three_commands_need_no_model(cli, pets):
    options = "--annotations", pets[0], "--annotations", pets[1], "--json"
    solved = cli("solve", "task", *options).json
    assert (solved["program"], solved["usage"]) == (DOG, None)
    assert rows("runs/task/scenes.jsonl")[1]["objects"][0]["box"] == [0.1, 0.1, 0.3, 0.4]
    assert cli("check", "task", f"(not {DOG})", *options).json["errors"] == 4
    assert [row["prediction"] for row in cli("predict", "runs/task", "task", *options).json] == [False] * 2 + [True] * 2


def test_several_classes(pets):
    Path("task/positive").rename("task/dogs")
    Path("task/negative").rename("task/others")
    assert solve_classes("task", annotations=pets).solutions["dogs"].program == DOG


def test_an_image_without_an_entry_stops_all_before_anything_is_written(pets):
    message = r"0\.json: no entry for 2 images: .*[bd]\.jpg, .*[bd]\.jpg\."
    with pytest.raises(VlpError, match=message):
        solve("task", annotations=pets[0], out="run")
    with pytest.raises(VlpError, match=message):
        next(
            predict_collection(check("task", DOG, annotations=pets).rule, ["task"], output="a.csv", annotations=pets[0])
        )
    assert not Path("run").exists()
    assert not Path("a.csv").exists()


def test_answers_from_annotations_resume_and_do_not_mix_with_others(pets):
    rule = check("task", DOG, annotations=pets).rule
    assert [len(list(predict_collection(rule, ["task"], output="a.csv", annotations=pets))) for _ in "ab"] == [4, 0]
    with pytest.raises(VlpError, match="holds something other"):
        next(predict_collection(rule, ["task"], output="a.csv"))


def test_coco_as_it_really_is():
    things = [("dining table", [-2, 50, 203.5, 51], 0), ("dining table", [0, 0, 9, 9], 1), ("sheep", [0, 0, 50, 50], 1)]
    content = coco({"val/full.jpg": things, "empty.jpg": []})
    content["annotations"][0]["image_id"] = "0"
    content["images"][0].update(id=0.0, width="200")
    content["annotations"][1]["iscrowd"] = 1.0
    content["annotations"].append(content["annotations"][0] | {"image_id": 99})
    Path("a.json").write_text(json.dumps(content, indent=1), encoding="utf-8-sig", newline="\r\n")
    full, empty = scenes(["a.json", "./a.json"], "elsewhere/full.png", "empty.jpg")
    assert full.objects == (Row("dining table", box=(0, 0.5, 1, 1)), Row("sheep", box=(0, 0, 0.25, 0.5)))
    assert empty.objects == ()


def test_a_crop_reframes_the_boxes_and_written_actions_stay():
    file = write("a.json", coco({"a.jpg": [("cat", [0, 0, 50, 50], 0), ("dog", [50, 25, 100, 50], 0)]}))
    (scene,) = scenes(file, "a.jpg", crop=[100, 0, 300, 100], objects=[["cow"]], actions=[["run"]])
    assert (scene.objects, scene.actions) == ((Row("dog", box=(0, 0.25, 0.5, 0.75)),), (Row("run"),))


def test_folders_tell_equal_names_apart():
    file = write("a.json", coco({"one/1.jpg": ["cat"], "two/1.jpg": ["dog"]}))
    assert [scene.objects[0].head for scene in scenes(file, "x/two/1.jpg", "one/1.jpg")] == ["dog", "cat"]
    with pytest.raises(VlpError, match=r"three/1\.jpg: the name is ambiguous. It may be one/1\.jpg in a\.json, two/"):
        scenes(file, "three/1.jpg")


@pytest.mark.parametrize(
    ("listed", "other"),
    [
        ("day1/0.png", "day2/0.png"),
        ("cam1/left/0.png", "cam2/left/0.png"),
        ("train/0.png", "val/0.png"),
        ("monday/0.png", "known/0.png"),
    ],
)
def test_a_namesake_in_a_like_folder_has_no_entry(listed, other):
    file = write("a.json", coco({listed: ["dog"], "known/1.png": []}))
    assert scenes(file, listed)[0].objects
    with pytest.raises(VlpError, match="no entry for"):
        scenes(file, other)


@pytest.mark.parametrize("listed", ["monday/0.png", "0.png"])
def test_a_copy_has_the_entry_and_another_picture_has_not(listed):
    file = write("set/a.json", coco({listed: ["dog"]}))
    picture(f"set/{listed}", "red")
    picture("task/positive/0.jpg", "red", (4, 4))
    picture("tuesday/0.png", "blue")
    assert scenes(file, "task/positive/0.jpg")[0].objects
    with pytest.raises(VlpError, match="no entry for"):
        scenes(file, "tuesday/0.png")


def test_a_box_without_area_is_no_object_and_an_empty_image_needs_no_size():
    boxes = [0, 0, 0, 0], [5, 5, 0, 9], [200, 0, 9, 9]
    content = coco({"a.jpg": ["fish"], "b.jpg": [("fish", box, 0) for box in boxes], "c.jpg": [], "d.jpg": []})
    content["images"][2].update(width=None, height=None)
    del content["images"][3]["width"]
    listed = manifest({"image": f"{name}.jpg", "label": name == "a"} for name in "abcd")
    task = load_task(listed, annotations=write("a.json", content))
    assert [len(example.scene.objects) for example in task.support] == [1, 0, 0, 0]
    assert task.notes == ("Dropped annotations whose box has no area in the image, in 1 image: b.jpg.",)


def test_clevr_hans_has_the_same_names_in_each_split():
    files = [
        write(f"{split}/CLEVR_HANS_scenes_{split}.json", clevr({"0.png": [solid(colour=colour)]}))
        for split, colour in (("train", "red"), ("val", "blue"))
    ]
    Path("link.png").symlink_to("val/images/0.png")
    found = scenes(files, "train/images/0.png", "val/images/0.jpg", "link.png")
    assert [tuple(scene.objects[0]) for scene in found] == [
        ("cube", "large", c, "metal") for c in ("red", "blue", "blue")
    ]
    with pytest.raises(VlpError, match="no entry for"):
        scenes(files[0], "val/images/0.png")
    with pytest.raises(VlpError, match="ambiguous"):
        scenes(files, "train/positive/0.png")


@given(
    st.sampled_from(("cube", "cylinder", "sphere")),
    st.tuples(st.floats(-3, 3), st.floats(-3, 3), st.sampled_from((0.35, 0.7))),
    st.floats(0, 360),
    st.tuples(*[st.floats(-0.5, 0.5)] * 3),
)
def test_a_clevr_box_is_the_outline_of_the_solid(shape, position, rotation, jitter):
    angles = np.linspace(0, 2 * np.pi, 60)
    if shape == "cube":
        turned = [complex(x, y) * np.exp(1j * rotation) for x, y in product((-1, 1), repeat=2)]
        surface = [(corner.real, corner.imag, z) for corner in turned for z in (-1, 1)]
    else:
        rings = zip(np.cos(angles), np.sin(angles), strict=True) if shape == "sphere" else ((1, -1), (1, 1))
        surface = [
            (radius * x, radius * y, z)
            for radius, z in rings
            for x, y in zip(np.cos(angles), np.sin(angles), strict=True)
        ]
    camera = np.add((7.48, -6.51, 5.34), jitter)
    columns, lines, _ = project(position + position[2] * np.array(surface), camera)
    outline = np.clip([columns.min(), lines.min(), columns.max(), lines.max()], 0, (480, 320, 480, 320))
    (scene,) = scenes(
        write("s.json", clevr({"0.png": [solid(shape, "red", position, rotation, camera=camera)]})), "0.png"
    )
    tolerance = 1 + 0.1 * np.ptp(columns) / 2
    assert np.multiply(scene.objects[0].box, (480, 320, 480, 320)) == pytest.approx(outline, abs=tolerance)


ONE = coco({"a.jpg": ["dog"]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(ONE)[:-9].encode(), "truncated"),
        (json.dumps(ONE).encode("utf-16"), "not UTF-8"),
        (b'{"info": ' + b"[" * 100_000, "this is not a COCO"),
        ([], "Expected `object`"),
        ({"images": []}, "it needs 'images', 'annotations' and 'categories', or 'scenes'"),
        (ONE | {"images": ONE["images"] * 2}, "the same id"),
        (ONE | {"images": [ONE["images"][0] | {"width": 0}]}, "it needs a width and a height"),
        (ONE | {"categories": []}, "category_id 0, which 'categories' does not list"),
        (coco({"a.jpg": [("dog", [1, 1, -5, 5], 0)]}), r"annotations\[0\]\.bbox"),
        (coco({"a.jpg": [("dog", ["nan", 1, 5, 5], 0)]}), r"annotations\[0\]\.bbox"),
        (coco({"a.jpg": ["two\nlines"]}), "is not a word"),
        (coco({"a.jpg": ["dog"] * 1001}), "limit of 1,000 objects"),
        (clevr({"a.jpg": [solid() | {"pixel_coords": [1, 1, 0]}]}), "in front of the camera"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_named_with_the_cause(content, message):
    Path("a.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(VlpError, match=rf"^a\.json: .*{message}"):
        scenes("a.json", "a.jpg")
