"""`vlp-asp import`, on small copies of each data set's layout."""

import json
import re
import shlex
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from tests.annotated import clevr, coco, picture, rows, solid, write
from tests.written import ROOT
from vlp_asp import VlpError, import_dataset, load_task, solve


def sides(manifest):
    """The positive and the negative support, and then the query."""
    task = load_task(manifest)
    return [[e for e in part if e.label == label] for part in (task.support, task.query) for label in (True, False)]


def stems(manifest):
    return [[example.image.stem for example in side] for side in sides(manifest)]


def concepts(folder="out"):
    return json.loads(Path(folder, "concepts.json").read_text())


def open_world(uids=("0008",), root="Bongard-OpenWorld/assets/data/bongard-ow"):
    names = [f"{side}__{number}__https:__a.org?x=1&y=2.jpg" for side in ("pos", "neg") for number in range(7)]
    problems = [{"uid": uid, "concept": "red kite", "imageFiles": [f"images/8/{n}" for n in names]} for uid in uids]
    write(f"{root}/bongard_ow_train.json", [])
    return write(f"{root}/bongard_ow_test.json", problems), [Path(root, "images/8", name) for name in names]


def hoi_problem(rule, number, *extra):
    def side(name):
        return [{"im_path": f"./hcvrd/{name}{number}{n}.jpg", "crop_bbox": [n, 0, 8, 5]} for n in range(7)]

    return [side("p"), side("n"), *extra, rule]


def hoi():
    ride = [hoi_problem("ride++sports_bike", number) for number in range(6)]
    write("hoi/bongard_hoi_release/bongard_hoi_test_seen_obj_seen_act.json", ride[:2])
    write(
        "hoi/bongard_hoi_release/bongard_hoi_test_unseen_obj_seen_act.json", [hoi_problem("eat++pie", 9, 4), *ride[2:]]
    )
    write("hoi/bongard_hoi_release/bongard_hoi_train.json", [hoi_problem("wash++dog", 8)])
    picture("hoi/hake/hcvrd/p01.jpg")


def rwr():
    for problem in ("2", "10"):
        for number in range(7):
            picture(f"Bongard-RWR/dataset/{problem}/left/{number}.jpeg")
            picture(f"Bongard-RWR/dataset/{problem}/right/{number}.png")
        picture(f"Bongard-RWR/dataset/{problem}/whole.png")


def hans():
    shapes = ("cube", "sphere", "cylinder")
    for split, count in (("train", 50), ("val", 11), ("test", 10)):
        images = {f"CLEVR_Hans_classid_{c}_{n:06}.png": [solid(shapes[c])] for n in range(count) for c in (2, 0, 1)}
        write(f"CLEVR-Hans3/{split}/CLEVR_HANS_scenes_{split}.json", clevr(images))


def cocologic():
    kinds = [["chair"]] * 20 + [["dog"]] * 12 + [["cow"]] * 3 + [["car"], ["kite"], [], ["couch", "kite"]]
    for split, listed in (("train", kinds), ("val", kinds[5:24])):
        images = {f"{split}{number}.jpg": things for number, things in enumerate(listed)}
        write(f"coco/annotations/instances_{split}2017.json", coco(images))


def test_missing_images_are_named_and_the_manifest_works_once_they_are_there(cli):
    file, images = open_world()
    for image in images[:-2]:
        picture(image)
    result = cli("import", "bongard-ow", "Bongard-OpenWorld", "out")
    assert result.stdout == "Wrote 1 task to out (2 images missing, 0 skipped).\n"
    assert [image for image in images if str(image) in result.stderr] == images[-2:]
    assert concepts() == {"0008": "red kite"}
    for image in images[-2:]:
        picture(image)
    found = [[example.file.name for example in side] for side in sides("out/0008.jsonl")]
    names = [image.name for image in images]
    assert found == [names[:6], names[7:13], [names[6]], [names[13]]]
    again = cli("import", "bongard-ow", file, "out", "--json").json
    assert again == {"tasks": {"0008": "out/0008.jsonl"}, "missing": [], "skipped": {}, "notes": []}


def test_nothing_is_overwritten_or_half_written(cli):
    file, _ = open_world(("1", "2"))
    write("out/2.jsonl", "mine")
    assert "out/2.jsonl: it exists with other content" in cli("import", "bongard-ow", file, "out", code=2).stderr
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"2.jsonl": '"mine"'}


def test_task_names_are_safe_and_distinct():
    file, _ = open_world(("../../Évil", "evil", "..", "nul", "x" * 300))
    assert list(import_dataset("bongard-ow", file, "out").tasks) == ["evil", "evil-2", "task", "nul-2", "x" * 80]
    assert len(list(Path("out").iterdir())) == 6


def test_images_elsewhere_and_a_linked_destination():
    file, images = open_world()
    picture(Path("disk/images/8", images[0].name))
    Path("deep/down").mkdir(parents=True)
    Path("out").symlink_to("deep/down")
    assert len(import_dataset("bongard-ow", file, "out", images="disk").missing) == 13
    assert load_task("out/0008.jsonl").support[0].open().size == (8, 8)


def test_bongard_hoi_takes_the_first_problem_of_each_concept():
    hoi()
    import_dataset("bongard-hoi", "hoi", "out")
    assert concepts() == {"eat-pie": "eat pie", "ride-sports-bike": "ride sports bike"}
    support = [[f"{side}0{number}" for number in range(6)] for side in "pn"]
    assert stems("out/ride-sports-bike.jsonl") == [*support, ["p06"], ["n06"]]
    assert load_task("out/ride-sports-bike.jsonl").support[1].open().size == (7, 5)
    assert list(import_dataset("bongard-hoi", "hoi", "whole", split="train", crop=False).tasks) == ["wash-dog"]
    assert not any("crop" in row for row in rows("whole/wash-dog.jsonl"))


def test_more_shots_pool_a_concepts_problems_and_keep_the_queries():
    hoi()
    few, many = (import_dataset("bongard-hoi", "hoi", str(shots), shots=shots) for shots in (10, 38))
    assert few.skipped == {"eat pie": "6 positive and 6 negative"}
    few, many = (stems(imported.tasks["ride-sports-bike"]) for imported in (few, many))
    assert [len(set(side)) for side in many] == [38, 38, 4, 4]
    assert few == [side[:10] for side in many]
    assert set(many[0] + many[1]).isdisjoint(many[2] + many[3])


def test_the_boxes_of_open_images_are_rescaled_and_clamped():
    problem = hoi_problem("eat++pie", 0)
    for part, side in zip(problem[0], (16, 15), strict=False):
        part.update(im_path=f"./openimages/{side}.jpg", crop_bbox=[5, 0, 10, 10])
        picture(part["im_path"], size=(side, side))
    import_dataset("bongard-hoi", write("problems.json", [problem]), "out")
    whole, overflowing = load_task("out/eat-pie.jsonl").support[:2]
    assert (whole.crop, whole.open().size, overflowing.open().size) == ((8, 0, 16, 16), (8, 16), (7, 15))


def test_bongard_rwr_keeps_the_place_of_a_missing_image():
    rwr()
    write("Bongard-RWR/concepts.json", {"10": ["Round", "Square"]})
    lost = Path("Bongard-RWR/dataset/2/left/6.jpeg")
    lost.unlink()
    imported = import_dataset("bongard-rwr", "Bongard-RWR", "out", shots=2)
    assert (list(imported.tasks), imported.missing, concepts()) == (["2", "10"], [lost], {"10": "Round"})
    assert stems("out/2.jsonl") == [["0", "1"], ["0", "1"], ["6"], ["6"]]
    assert sides("out/10.jsonl")[0][0].file.parent.name == "left"


def test_clevr_hans_draws_negatives_from_both_other_classes():
    for split, count in (("train", 12), ("val", 12)):
        for name in (f"CLEVR_Hans_classid_{c}_{n:06}.jpg" for c in range(3) for n in range(count)):
            picture(f"data/{split}/images/{name}")
    imported = import_dataset("clevr-hans3", "data", "out")
    assert (list(imported.tasks), imported.missing) == (["class-0", "class-1", "class-2"], [])
    drawn = [Counter((e.image.parts[-3], e.image.stem[-8]) for e in side) for side in sides("out/class-1.jsonl")]
    assert drawn == [
        side for split in ("train", "val") for side in ({(split, "1"): 10}, {(split, "0"): 5, (split, "2"): 5})
    ]


def test_clevr_hans_with_scenes_is_solved_without_images():
    hans()
    source = "CLEVR-Hans3/train/CLEVR_HANS_scenes_train.json"
    imported = import_dataset("clevr-hans3", source, "out", scenes=True, split="test")
    assert len(imported.missing) == 60
    solution = solve("out/class-1.jsonl", grammar="clevr-hans3")
    assert (solution.english, solution.query.errors) == ("there is a sphere", 0)
    assert all("/test/" in example.name and example.scene.objects[0].box for example in solution.task.query)


def test_a_seed_changes_the_draw_and_repeats_it():
    hans()
    seeds = (1, 1, 2, None)
    drawn = [
        stems(import_dataset("clevr-hans3", "CLEVR-Hans3", str(n), seed=seed).tasks["class-0"])
        for n, seed in enumerate(seeds)
    ]
    assert drawn[0] == drawn[1]
    assert drawn[0] != drawn[2] != drawn[3]
    more = import_dataset("clevr-hans3", "CLEVR-Hans3", "more", seed=1, shots=30)
    assert [side[:10] for side in stems(more.tasks["class-0"])] == drawn[0]


def test_cocologic_shows_every_relevant_object_and_reports_small_classes(cli):
    cocologic()
    result = cli("import", "cocologic", "coco", "out", "--scenes")
    assert "Skipped rural animal scene: too few support images (3 positive and 10 negative)." in result.stderr
    assert "coco/train2017/train0.jpg" in result.stderr
    assert concepts() == {
        "conflicted-companions": "exactly 1 of (dog, car)",
        "empty-seat": "(couch or chair) and no person",
    }
    heads = [Counter(example.scene.objects[0].head for example in side) for side in sides("out/empty-seat.jsonl")]
    assert heads == [{"chair": 9, "couch": 1}, {"dog": 10}, {"chair": 10}, {"dog": 4}]


def test_cocologic_from_one_file_keeps_support_and_query_apart():
    cocologic()
    imported = import_dataset("cocologic", "coco/annotations/instances_train2017.json", "out")
    assert "different images of instances_train2017.json" in imported.notes[-1]
    found = stems("out/empty-seat.jsonl")
    assert [len(side) for side in found] == [10, 10, 10, 5]
    assert len({stem for side in found for stem in side}) == 35
    assert not any("objects" in row for row in rows("out/empty-seat.jsonl"))


def test_an_image_is_in_the_one_cocologic_class_whose_rule_holds():
    kinds = ("cat", "dog", "bird", "bicycle", "motorcycle", "car", "bus", "traffic light", "cow", "horse", "sheep")
    kinds += ("person", "couch", "chair", "bowl")
    images = {"+".join(things): things for count in (1, 2, 3, 4) for things in combinations(kinds, count)}
    expected = {}
    for name, things in images.items():
        cat, dog, bird, bike, motor, car, bus, light, cow, horse, sheep, person, couch, chair, bowl = (
            kind in things for kind in kinds
        )
        rural, seat = cow or horse or sheep, couch or chair
        holds = {
            "ambiguous-pairs": cat != dog and bike != motor,
            "pair-of-pets": cat + dog + bird == 2,
            "rural-animal-scene": rural and not person,
            "conflicted-companions": dog != car,
            "animal-meets-traffic": rural and (car or bus or light),
            "occupied-interior": seat and person,
            "empty-seat": seat and not person,
            "odd-ride-out": bike + motor + car + bus == 1,
            "personal-transport": person and bike != car,
            "breakfast-guests": bowl and (cat or dog or rural),
        }
        if sum(holds.values()) == 1:
            expected.setdefault(max(holds, key=holds.get), set()).add(name)
    file = write("instances.json", coco(images))
    assert len(expected) == 10
    for name, members in expected.items():
        imported = import_dataset("cocologic", file, name, shots=len(members))
        assert set(stems(imported.tasks[name])[0]) == members


@pytest.mark.parametrize(
    ("kind", "source", "options", "message"),
    [
        ("bongard_ow", "ow", {}, "Did you mean 'bongard-ow'"),
        ("bongard-ow", "nowhere", {}, "nowhere: cannot read the data set: No such file"),
        ("bongard-ow", "ow", {"shots": 0}, "--shots must be"),
        ("bongard-ow", "ow", {"shots": 7}, "The most that works is --shots 6"),
        ("bongard-ow", "ow", {"split": "val"}, "found no val split"),
        ("bongard-ow", "ow", {"scenes": True}, "only to cocologic, clevr-hans3"),
        ("bongard-ow", "short.json", {}, "problem 1 has 1 imageFiles"),
        ("bongard-ow", "outside.json", {}, "does not lead to a file inside the data set"),
        ("bongard-hoi", "short.json", {}, "this is not a Bongard-HOI file"),
        ("bongard-rwr", "ow", {}, "found no problem here"),
        ("cocologic", "ow", {}, r"found no instances_\*\.json"),
        ("clevr-hans3", "ow", {}, "expected the folder of CLEVR-Hans"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(kind, source, options, message):
    open_world(root="ow")
    write("short.json", [{"uid": 1, "imageFiles": ["a.jpg"]}])
    write("outside.json", [{"uid": 1, "imageFiles": ["../a.jpg"] * 14}])
    with pytest.raises(VlpError, match=message):
        import_dataset(kind, source, "out", **options)
    assert not Path("out").exists()


def test_the_manual(cli):
    for layout in (open_world, hoi, rwr, hans, cocologic):
        layout()
    page = (ROOT / "docs/import.md").read_text()
    commands = re.findall(r"^vlp-asp (import [a-z].*|solve .*)$", page, re.MULTILINE)
    assert len(commands) > 5
    for command in commands:
        assert cli(*shlex.split(command, comments=True)).stdout
    scope = {}
    exec(re.search(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1], scope)
    assert scope["solution"].errors == 0
