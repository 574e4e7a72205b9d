import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.written import manifest
from vlp_asp import Row, VlpError, has_classes, load_task, make_task
from vlp_asp.tasks import read_labelled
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


@pytest.mark.parametrize("query", ["val", "valid", "Validation", "test"])
def test_train_and_val_are_support_and_query(query):
    touch("t/train/true/a.png", "t/train/false/b.png", f"t/{query}/true/c.png")
    assert list(map(len, listed(load_task("t")))) == [2, 1]
    assert len(csv_task(CLEAN.replace("query", query)).query) == 1
    assert repr(load_task("t")) == "<Task 't': 1 positive, 1 negative, 1 query>"


def classes(path):
    assert has_classes(path)
    read = read_labelled(Path(path))
    return [[label for label, _ in pairs] for pairs in (read.support, read.query)]


@pytest.mark.parametrize(
    ("folders", "support", "query"),
    [
        ("walks jumps runs", "jumps runs walks", []),
        ("bus car train", "bus car train", []),
        ("train/exam train/test train/query val/test", "exam query test", ["test"]),
        ("exam homework test query/test", "exam homework test", ["test"]),
        ("cat dog query", "cat dog", [None]),
        ("cat dog test/cat", "cat dog", ["cat"]),
    ],
)
def test_no_class_is_dropped_for_its_name(folders, support, query):
    touch(*(f"t/{folder}/a.png" for folder in folders.split()))
    touch("t/runs/t/rule.json", "t/runs/t/.vlp-asp.json", "t/out/rule.json", "t/out/.vlp-asp.json")
    assert classes("t") == [support.split(), query]


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ("exam homework test", "t/test: this could be a class, or queries"),
        ("invalid valid", "t/valid: this could be a class, or queries"),
        ("bus car train/steam train/diesel", "t/train: this could be a class beside bus/"),
        ("cat dog query/cat query/dgo", "t/query/dgo: no class has this name; they are cat, dog"),
        ("cat dog query/cat query/puppy", "t/query/puppy: no class has this name"),
        ("positive negative query/positve", "Did you mean 'positive'"),
        (".", "Label a few with `vlp-asp teach t`"),
    ],
)
def test_a_doubtful_layout_is_refused(folders, message):
    touch(*(f"t/{folder}/a.png" for folder in folders.split()))
    with pytest.raises(VlpError, match=message):
        read_labelled(Path("t"))


def test_what_has_no_class_is_noted_without_the_tasks_place():
    touch("t/pos/a.png", "t/neg/b.png", "t/c.png", "t/query/batch/d.png")
    assert load_task(Path("t").absolute()).notes == (
        "No class is called batch, so those images of t/query are not scored.",
        "Skipped 1 image in no class's folder, such as t/c.png.",
    )


def test_a_folder_stands_for_its_manifest():
    touch("t/sorted/positive/a.png", "t/more/b.png")
    manifest([{"image": "a.png", "label": True}, {"image": "b.png", "label": False}], "t/task.jsonl")
    assert not has_classes("t")
    assert listed(load_task("t"))[0] == [("t/a.png", True), ("t/b.png", False)]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("cat Dog CAT dog", "cat Dog cat Dog"),
        ("0 1 2 1",) * 2,
        ("b caf\u00e9 cafe\u0301", "b caf\u00e9 caf\u00e9"),
        ("no cat dog no",) * 2,
    ],
)
def test_a_manifest_of_classes(labels, expected):
    *support, query = labels.split()
    rows = [f"{number}.png,{label}," for number, label in enumerate(support)]
    Path("t.csv").write_text("\n".join(["file_name,class,split", *rows, f"q.png,{query},test"]))
    assert classes("t.csv") == [expected.split()[:-1], expected.split()[-1:]]
    with pytest.raises(VlpError, match="needs solve_classes"):
        load_task("t.csv")


def test_a_misspelt_class_among_a_manifests_queries():
    with pytest.raises(VlpError, match=r"task\.csv:4: unknown label .dgo.\. Did you mean 'dog'"):
        csv_task("image,label,split\na,cat,\nb,dog,\nc,dgo,query\n")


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
        *(CLEAN.replace("image", name) for name in ("file_name", "Filename", "file", "path", "Image Path")),
        CLEAN.replace("label", "class"),
        CLEAN.replace("split", "split,path,class"),
        CLEAN.replace("true", "left").replace("false", "right"),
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
        (CLEAN + "d.jpg,maybe", 'task.csv:5: unknown label "maybe"'),
        (CLEAN.replace("false", "flase"), "task.csv:3: unknown label .flase.. Did you mean 'false'"),
        (CLEAN.replace("image", "file,path"), "both 'file' and 'path' could be the image"),
        (CLEAN.replace("false", ""), "task.csv:3: the row has no 'label'"),
        (CLEAN.replace("query", "qery"), 'task.csv:4: unknown split "qery"'),
        (CLEAN.replace("b.jpg", "b,2.jpg"), "task.csv:3: more cells than the header"),
        (CLEAN.replace("split", "Label"), "'label' stands twice"),
        (CLEAN.replace("image", "picture"), "no header with an 'image' column"),
        (CLEAN.replace("false", "true"), "there is no negative support image"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN + "x" * 2**21, "task.csv:5: the line is longer than the limit"),
    ],
    ids=range(11),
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


def test_a_task_from_memory():
    task = make_task([np.ones((4, 6, 3)), Image.new("RGB", (6, 4), "white")], np.full((3, 4, 6), 255, np.uint8))
    assert task.labels == [True, True, False, False, False]
    assert len({example.open().tobytes() for example in task.support}) == 1
    with pytest.raises(VlpError, match="positive 0: an array of float64 must have values from 0 to 1"):
        make_task([np.full((4, 6, 3), 255.0)], [])
