import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.written import manifest
from vlp_asp import Row, VlpError, load_task, make_task
from vlp_asp.tasks.images import load_image
from vlp_asp.tasks.written import read_scene, write_scene

CLEAN = "image,label,split\nsub/a 1.jpg,true,support\nb.jpg,false,support\nc.jpg,true,query\n"


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def listed(task):
    return [[(e.image.as_posix(), e.label) for e in examples] for examples in (task.support, task.query)]


def csv_task(text):
    Path("task.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_task("task.csv")


@pytest.mark.parametrize(("yes", "no"), [("positive", "negative"), ("POS", "Neg"), ("left", "right"), ("Yes", "no")])
def test_a_folder(yes, no):
    touch(f"t/{yes}/A.JPG", f"t/{yes}/deep/猫 1.png", f"t/{no}/b.heic", f"t/query/{no}/c.jpg", "t/query/d.jpg")
    touch(f"t/{yes}/.DS_Store", f"t/{yes}/._A.JPG", f"t/{no}/Thumbs.db", f"t/{no}/notes.txt", "far/e.jpg")
    Path(f"t/{no}/linked").symlink_to(Path("far").absolute())
    Path(f"t/{yes}/deep/loop").symlink_to("..")
    task = load_task("t")
    assert [(e.name, e.label) for e in task.support] == [
        (f"{yes}/A.JPG", True),
        (f"{yes}/deep/猫 1.png", True),
        (f"{no}/b.heic", False),
        (f"{no}/linked/e.jpg", False),
    ]
    assert listed(task)[1] == [(f"t/query/{no}/c.jpg", False), ("t/query/d.jpg", None)]
    assert task.notes == (f"Skipped 1 file without an image's extension, such as t/{no}/notes.txt.",)


def test_train_and_val_are_support_and_query():
    touch("t/train/true/a.png", "t/train/false/b.png", "t/val/true/c.png")
    assert list(map(len, listed(load_task("t")))) == [2, 1]


def test_at_most_200_unlabelled_queries_are_looked_at():
    touch("t/pos/a.png", "t/neg/b.png", *(f"t/query/{number}.png" for number in range(205)))
    task = load_task("t")
    assert len(task.query) == 200
    assert "200 of 205" in task.notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["t/positive/a.png", "t/negative/.keep"], "t/negative: the folder has no images"),
        (["t/positive/a.png", "t/negatve/b.png"], "there is no negative/ folder"),
        (["t/positive/a.png", "t/pos/a.png", "t/neg/b.png"], "pos/ and positive/ mean the same"),
        (["u/a.png"], "t: no such folder or manifest"),
    ],
)
def test_folder_errors(files, message):
    touch(*files)
    with pytest.raises(VlpError, match=message):
        load_task("t")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "My images, by label,\n,,\n" + CLEAN.replace("\nb", "\n,,\n\nb"),
        CLEAN.replace("image,label,split", ' Image , "LABEL",Split ,notes'),
        CLEAN.replace("sub/", "sub\\"),
        CLEAN.replace("true", "1").replace("false", "0"),
        CLEAN.replace("true", "Yes").replace("false", " NO "),
        CLEAN.replace("true", "positive").replace("false", "negative").replace("support", ""),
    ],
)
def test_a_manifest_as_spreadsheets_save_it(text):
    assert listed(csv_task(text)) == [[("sub/a 1.jpg", True), ("b.jpg", False)], [("c.jpg", True)]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("false", "maybe"), 'task.csv:3: unknown label "maybe"'),
        (CLEAN.replace("false", ""), "task.csv:3: the row has no 'label'"),
        (CLEAN.replace("query", "qery"), 'task.csv:4: unknown split "qery"'),
        (CLEAN.replace("b.jpg", "b,2.jpg"), "task.csv:3: more cells than the header"),
        (CLEAN.replace("split", "Label"), "'label' stands twice"),
        (CLEAN.replace("image", "picture"), "no header with an 'image' column"),
        (CLEAN.replace("false", "true"), "there is no negative support image"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN + "x" * 2**21, "task.csv:5: the line is longer than the limit"),
    ],
    ids=range(9),
)
def test_manifest_errors(text, message):
    with pytest.raises(VlpError, match=message):
        csv_task(text)


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        (["dog"], 'a row of .objects. is .*not "dog"'),
        ([["dog", 3]], "3 is not a word"),
        ([["a\0b"]], "is not a word"),
        ([{"name": "dog", "propertys": []}], "Did you mean 'properties'"),
        ([{"name": "dog", "confidence": 80}], "from 0 to 1"),
        ([{"name": "dog", "box": [0.5, 0, 0.1, 1]}], "a box is"),
        ([["dog"]] * 1001, "more than the limit of 1,000 objects"),
    ],
)
def test_scene_errors(objects, message):
    with pytest.raises(VlpError, match=f"task.jsonl:1: .*{message}"):
        load_task(manifest([{"image": "a", "label": True, "objects": objects}]))


def test_a_scene_survives_writing_and_reading():
    objects = [["cake"], {"name": "cube", "confidence": 0.57, "properties": {"red": 0.29}, "box": [0, 0.1, 0.5, 1]}]
    scene = read_scene(objects, [["blow", "person"]])
    assert scene.objects[1] == Row("cube", ("red",), (57, 29), (0, 0.1, 0.5, 1))
    assert read_scene(**json.loads(json.dumps(write_scene(scene)))) == scene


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


def test_a_task_from_memory():
    task = make_task([np.ones((4, 6, 3)), Image.new("RGB", (6, 4), "white")], np.full((3, 4, 6), 255, np.uint8))
    assert task.labels == [True, True, False, False, False]
    assert len({example.open().tobytes() for example in task.support}) == 1
    with pytest.raises(VlpError, match="positive 0: an array of float64 must have values from 0 to 1"):
        make_task([np.full((4, 6, 3), 255.0)], [])
