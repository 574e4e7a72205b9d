"""Two crops of one file are two images."""

import re
from base64 import b64decode
from hashlib import sha256
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from tests.annotated import rows
from tests.written import manifest
from vlp_asp import Example, VlpError, load_task, predict_collection, solve
from vlp_asp.cache import Cache, key
from vlp_asp.perception.pictures import identify

LEFT, RIGHT = [0, 0, 40, 40], [40, 0, 80, 40]


@pytest.fixture(autouse=True)
def half_dark():
    image = Image.new("RGB", (80, 40), "white")
    image.paste("black", LEFT)
    image.save("a.png")


def crop_of(cell):
    Path("task.csv").write_text(f"image,label,Crop\na.png,yes,{cell}\na.png,no,\n")
    return load_task("task.csv").support[0].crop


@pytest.mark.parametrize("cell", ['"[0, 5, 40, 30]"', '"0,5,40,30"', "0 5 40 30", '"(-1.0, 5.2, 40, 30)"', "0;5;40;30"])
def test_a_crop_in_csv(cell):
    assert crop_of(cell) == (0, 5, 40, 30)


@pytest.mark.parametrize("cell", ["wheat", "3", ""])
def test_another_column_of_that_name_is_ignored(cell):
    assert crop_of(cell) is None


@pytest.mark.parametrize("cell", ["0 0 0.5 1", "9 0 3 5", "1 2 3", "0 0 inf 5", "0 0 nan 5", "1 2 3 x"])
def test_a_bad_crop(cell):
    with pytest.raises(VlpError, match=r"task\.csv:2: a crop is \[left, top, right, bottom\] in pixels"):
        crop_of(cell)


def test_a_crop_is_of_the_upright_image_and_ends_at_its_edges():
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open("a.png") as image:
        image.save("turned.png", exif=exif)
    part = Example("a", Path("turned.png"), crop=(0, 40, 999, 999)).open()
    assert (part.size, part.getcolors()) == ((40, 40), [(1600, (255, 255, 255))])
    with pytest.raises(VlpError, match=r"a\.png: the crop \[80, 0, 90, 9\] has no part of the image, which is 80 x 40"):
        Example("a", Path("a.png"), crop=(80, 0, 90, 9)).open()


def test_the_cache_tells_crops_apart_and_keeps_its_keys():
    examples = [Example("a", Path("a.png"), crop=crop) for crop in (None, tuple(LEFT), tuple(RIGHT))]
    first, again = ([picture.digest for picture in identify(examples, Cache())] for _ in range(2))
    assert len(set(first)) == 3
    assert again == first
    assert list(Cache().get([key("pixels", sha256(Path("a.png").read_bytes()).hexdigest())]).values()) == first[:1]


def test_a_crop_reaches_plug_ins_the_run_folder_and_predict():
    Path("dark.py").write_text("def is_dark(image):\n    return image.convert('L').getextrema()[1] == 0\n")
    Path("dark.vlp").write_text('python "dark.py"\ndepth 3\nis_dark : Image -> Bool\n')
    listed = [(LEFT, True, "support"), (RIGHT, False, "support"), ([0, 0, 35, 40], True, "query")]
    task = manifest({"image": "a.png", "crop": crop, "label": label, "split": split} for crop, label, split in listed)
    solution = solve(task, grammar="dark.vlp", out="run")
    assert (solution.errors, solution.query.true_positives) == (0, 1)
    assert [row["crop"] for row in rows("run/scenes.jsonl")] == [crop for crop, _, _ in listed]
    shown = re.findall(r"base64,([\w+/=]+)", Path("run/report.html").read_text())
    assert sorted(Image.open(BytesIO(b64decode(data))).size for data in shown) == [(35, 40), (40, 40), (40, 40)]

    def predict(*crops):
        inputs = [manifest(({"image": "a.png", "crop": crop} for crop in crops), "new.jsonl")]
        answers = predict_collection(solution.rule, inputs, output="answers.csv", link_into="sorted")
        return [(answer.image, answer.prediction) for answer in answers]

    assert predict(LEFT) == [("a.png[0,0,40,40]", True)]
    assert predict(RIGHT, LEFT) == [("a.png[40,0,80,40]", False)]
    links = {link.as_posix() for link in Path("sorted").glob("*/*")}
    assert links == {"sorted/positive/a[0,0,40,40].png", "sorted/negative/a[40,0,80,40].png"}


def test_written_scenes_of_a_missing_file_keep_their_name_and_crop():
    row = {"image": "gone.png", "label": True, "objects": [["dog"]]}
    listed = [row | {"crop": LEFT}, row | {"label": False, "objects": []}, row | {"crop": RIGHT, "split": "query"}]
    assert solve(manifest(listed), out="run").query.images == 1
    assert [(row["image"], row.get("crop")) for row in rows("run/scenes.jsonl")] == [
        ("gone.png", crop) for crop in (LEFT, None, RIGHT)
    ]
