import csv
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.written import CAKE_NO_DOG, ROOT, cake_no_dog, draw, manifest, party
from vlp_asp import Rule, VlpError, check, digests, load_task, predict_collection, solve

MIRROR = ROOT / "examples/mirror"
GRAMMAR = ("--grammar", MIRROR / "mirror.vlp")


@pytest.fixture
def rule():
    return solve(party(), out="run", analyse=False).rule


@pytest.fixture
def pictures():
    solve(MIRROR, grammar=GRAMMAR[1], out="run", analyse=False)
    return Path(shutil.copytree(MIRROR / "query", "pictures"))


def test_each_row_has_the_tests_and_a_confidence(rule):
    scene = {"objects": [{"name": "cake", "confidence": 0.9}, {"name": "dog", "confidence": 0.3}]}
    answer = rule.explain(scene)
    assert (answer.prediction, list(answer.tests.values())) == (True, [True, False])
    assert 0.5 < answer.confidence < rule.explain({"objects": []}).confidence < 1


def test_a_threshold_is_part_of_the_program():
    rule = check(party(), "(exists_object (get_objects_at IMG 80%) cake)").rule
    rule.save("strict.json")
    scenes = [{"objects": [{"name": "cake", "confidence": sure}]} for sure in (0.79, 0.8)]
    assert Rule.load("strict.json").predict(scenes) == [False, True]


def test_paths_pil_images_and_arrays(pictures):
    rule, file = Rule.load("run", grammar=GRAMMAR[1]), pictures / "positive/1.png"
    image = Image.open(file)
    assert rule.predict([file, str(file), image, np.asarray(image), np.asarray(image) / 255]) == [True] * 5
    assert rule.predict(pictures) == [False] * 3 + [True] * 3
    with pytest.raises(VlpError, match=r"absent\.png"):
        rule.predict("absent.png")


def test_an_unreadable_image_has_its_own_row(pictures, cli):
    (pictures / "negative/2.png").write_text("broken")
    result = cli("predict", "run", pictures, *GRAMMAR, "--json")
    assert [row["prediction"] for row in result.json] == [False, None, False, True, True, True]
    assert "not an image" in result.json[1]["error"]
    assert "1 of 6 images could not be read" in result.stderr


def test_links_sort_the_images_and_move_none(pictures, cli):
    shutil.copy(pictures / "positive/2.png", pictures / "1.png")
    for _ in range(2):
        cli("predict", "run", pictures, *GRAMMAR, "--link-into", pictures / "sorted")
    targets = {
        side: sorted(link.readlink() for link in (pictures / "sorted" / side).iterdir())
        for side in ("positive", "negative")
    }
    assert targets["negative"] == sorted((pictures / "negative").resolve().iterdir())
    assert targets["positive"] == [(pictures / "1.png").resolve(), *sorted((pictures / "positive").resolve().iterdir())]


def test_csv_keeps_names_as_text(rule, cli):
    names = ["=cmd()", 'a,"b"\nc', "猫.jpg"]
    for _ in range(2):
        cli("predict", "run", manifest({"image": name, "objects": [["cake"]]} for name in names), "-o", "out.csv")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [row["image"] for row in rows] == ["'=cmd()", 'a,"b"\\nc', "猫.jpg"]
    assert rows[0]["prediction"] == rows[0]["(exists_object (get_objects IMG) cake)"] == "true"


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_file_cut_anywhere_is_resumed(rule, name):
    rows = draw(cake_no_dog, 3)
    inputs = [manifest([*rows, rows[0]])]
    assert len(list(predict_collection(rule, inputs, output=name))) == 4
    whole = Path(name).read_bytes()
    for length in range(0, len(whole) + 1, 7):
        Path(name).write_bytes(whole[:length])
        list(predict_collection(rule, inputs, output=name))
        assert Path(name).read_bytes() == whole


def test_a_killed_run_loses_and_doubles_no_row(rule, cli):
    rows, out = draw(cake_no_dog, 20_000), Path("out.jsonl")
    arguments = ["predict", "run", manifest(rows, "many.jsonl"), "--output", out]
    with subprocess.Popen([sys.executable, "-m", "vlp_asp", *arguments]) as process:
        while process.poll() is None and not (out.exists() and out.stat().st_size):
            time.sleep(0.005)
        process.kill()
    assert len(out.read_text().splitlines()) < len(rows)
    cli(*arguments)
    written = list(map(json.loads, out.read_text().splitlines()))
    assert [(row["image"], row["prediction"]) for row in written] == [(row["image"], row["label"]) for row in rows]


def test_another_file_or_another_rules_file_is_left_alone(rule):
    other = check("task.jsonl", CAKE_NO_DOG.replace("and", "or")).rule
    list(predict_collection(other, ["task.jsonl"], output="theirs.csv"))
    Path("mine.csv").write_text("my,own,table")
    for name in ("theirs.csv", "mine.csv", "task.jsonl"):
        before = Path(name).read_bytes()
        with pytest.raises(VlpError, match="something other than this rule's predictions"):
            list(predict_collection(rule, ["task.jsonl"], output=name))
        assert Path(name).read_bytes() == before


def test_resuming_knows_an_image_by_its_path_and_still_links_it(pictures, cli):
    os.mkfifo(pictures / "pipe.png")
    cli("predict", "run", pictures, *GRAMMAR, "-o", "out.csv")
    assert (
        "Added 0 rows"
        in cli("predict", "run", pictures.absolute(), *GRAMMAR, "-o", "out.csv", "--link-into", "l").stderr
    )
    assert [len(list(Path("l", side).iterdir())) for side in ("positive", "negative")] == [3, 3]


def test_a_progress_bar_takes_no_row_from_stdout(rule):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "vlp_asp", "predict", "run", "task.jsonl", "--json"]
    output = subprocess.check_output(command, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    assert b"Predicting" in os.read(ours, 4096)
    assert len(list(map(json.loads, output.splitlines()))) == 50


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.parametrize("arguments", [("predict", "run", "task.jsonl"), ("solve", "task.jsonl", "--no-analysis")])
def test_a_full_disk_on_stdout(rule, arguments):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([sys.executable, "-m", "vlp_asp", *arguments], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 2
    assert result.stderr.endswith(b"Cannot write the output: No space left on device.\n")


def answers(path):
    return sorted((row["image"], row["prediction"]) for row in csv.DictReader(Path(path).read_text().splitlines()))


def linked(folder):
    return sorted(f"{link.parent.name}/{link.name}" for link in Path(folder).glob("*/*") if link.is_symlink())


def test_a_replaced_mended_or_broken_image_gets_a_new_row_and_link(pictures, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_NANOSECONDS", -(10**9))
    rule, white, black = Rule.load("run", grammar=GRAMMAR[1]), Image.new("L", (8, 8), 255), Image.new("L", (8, 8))

    def predict():
        return [row.image for row in predict_collection(rule, ["pile"], output="out.csv", link_into="sorted")]

    Path("pile").mkdir()
    for name in "acd":
        white.save(f"pile/{name}.bmp")
    Path("pile/b.bmp").write_text("broken")
    predict()
    before = Path("pile/a.bmp").stat()
    while Path("pile/a.bmp").stat().st_ctime_ns == before.st_ctime_ns:
        black.save("pile/a.bmp")
        os.utime("pile/a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    white.save("pile/b.bmp")
    Path("pile/c.bmp").write_text("broken")
    Path("pile/d.bmp").touch()
    assert predict() == ["pile/a.bmp", "pile/b.bmp", "pile/c.bmp"]
    assert [answer for _, answer in answers("out.csv")] == ["false", "true", "", "true"]
    assert linked("sorted") == ["negative/a.bmp", "positive/b.bmp", "positive/d.bmp"]
    assert predict() == []


def test_a_name_that_is_used_again_gets_a_new_row_even_after_a_kill(rule):
    first = manifest([{"image": name, "objects": [["cake"]]} for name in "ab"], "first.jsonl")
    second = manifest([{"image": "a", "objects": []}], "second.jsonl")
    list(predict_collection(rule, [first], output="out.csv"))
    running = predict_collection(rule, [second], output="out.csv")
    next(running)
    killed = Path("out.csv").read_bytes()
    list(running)
    assert answers("out.csv") == [("a", "false"), ("b", "true")]
    Path("out.csv").write_bytes(killed)
    assert not list(predict_collection(rule, [second], output="out.csv"))
    assert answers("out.csv") == [("a", "false"), ("b", "true")]
    list(predict_collection(rule, [first, second], output="out.csv"))
    assert answers("out.csv") == [("a", "false"), ("a", "true"), ("b", "true")]


def test_rows_whose_keys_have_no_content_are_renewed(rule):
    list(predict_collection(rule, ["task.jsonl"], output="out.csv"))
    whole = Path("out.csv").read_text()
    Path("out.csv").write_text(re.sub(r"-\w{12},", ",", whole))
    assert len(list(predict_collection(rule, ["task.jsonl"], output="out.csv"))) == 50
    assert Path("out.csv").read_text() == whole


def test_a_second_rule_does_not_touch_the_first_ones_links(pictures):
    rule, other = Rule.load("run", grammar=GRAMMAR[1]), check(MIRROR, "(is_dark IMG)", grammar=GRAMMAR[1]).rule
    list(predict_collection(rule, [pictures], link_into="sorted"))
    before = linked("sorted")
    with pytest.raises(VlpError, match="sorted: it holds links that this rule did not make"):
        list(predict_collection(other, [pictures], link_into="sorted"))
    assert linked("sorted") == before
    shutil.rmtree("sorted/positive")
    shutil.rmtree("sorted/negative")
    assert len(list(predict_collection(other, [pictures], link_into="sorted"))) == 6


def test_links_are_known_however_readlink_spells_them(pictures):
    rule = Rule.load("run", grammar=GRAMMAR[1])
    list(predict_collection(rule, [pictures], link_into="sorted"))
    before, link = linked("sorted"), Path("sorted/positive/1.png")
    link.unlink()
    link.symlink_to("../../pictures/positive/1.png")
    list(predict_collection(rule, [pictures], link_into="sorted"))
    assert linked("sorted") == before


def test_each_file_is_answered_or_counted(pictures, cli):
    for name in ("b.dng", "no extension", ".hidden.png", ".DS_Store", "negative/mirrored.png"):
        shutil.copy(pictures / "positive/1.png", pictures / name)
    for _ in range(2):
        result = cli("predict", "run", pictures, *GRAMMAR, "--link-into", pictures)
        assert len(result.stdout.splitlines()) == 7
    assert result.stderr.splitlines() == [
        "Answered 7 images: 4 yes, 3 no.",
        "Skipped 1 hidden image, such as pictures/.hidden.png.",
        "Skipped 2 files without the extension of an image that can be read, such as pictures/b.dng.",
        "Skipped 1 sorted link, such as pictures/positive/mirrored.png.",
    ]
    assert linked(pictures) == ["positive/mirrored.png"]


@pytest.mark.parametrize(
    "program",
    [
        "(xor (exists_object (get_objects IMG) dog) (exists_object_with_property (get_objects IMG) cake red))",
        "(gt? (count_objects_with_property (get_objects IMG) red) (max_objects_of_same_type (get_objects IMG)))",
        "(eq? (count_all_objects (get_objects IMG)) (count_object_in_img (get_objects IMG) cake))",
    ],
)
def test_scenes_that_are_cut_down_give_the_answers_of_whole_ones(program):
    rule = check(party(), program).rule
    whole = replace(rule, grammar=replace(rule.grammar, dsl=(ROOT / "encodings/dsl.lp").read_text()))
    examples = load_task(manifest(draw(cake_no_dog, 1200, things=("cake", "dog", "cat", "kite")))).support
    quick, slow = ([(answer.prediction, answer.tests) for answer in one.apply(examples)] for one in (rule, whole))
    assert quick == slow
    assert {answer for answer, _ in quick} == {True, False}


def test_a_long_stream_is_ground_in_fresh_processes_with_the_same_answers(monkeypatch):
    rule = Rule.parse("(exists (get_objects IMG) (is A cat) (is B dog) (above A B))", grammar="spatial")
    tops = np.random.default_rng(0).integers(0, 90, (60, 2)) / 100
    scenes = [
        {
            "objects": [
                {"name": name, "box": [0, top, 1, top + 0.1]} for name, top in zip(("cat", "dog"), pair, strict=True)
            ]
        }
        for pair in tops.tolist()
    ]
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *given, **more: started.append(start(*given, **more)) or started[-1]
    )
    monkeypatch.setattr("vlp_asp.rules.streaming.FOR_ONE_PROCESS", 8)
    monkeypatch.setattr("vlp_asp.synthesis.meaning.grounded.LONG_PROGRAM", 0)
    assert rule.predict(scenes) == (tops[:, 0] < tops[:, 1]).tolist()
    assert [process.poll() is not None for process in started] == [True, True]


def test_measured_values_have_a_column(cli):
    quality = ROOT / "examples/quality"
    grammar = "--grammar", quality / "quality.vlp"
    solve(quality, grammar=grammar[1], out="run", analyse=False)
    cli("predict", "run", quality / "query", *grammar, "--output", "all.csv")
    rows = cli("predict", "run", quality / "query", *grammar, "--json").json
    with Path("all.csv").open() as file:
        assert [json.loads(row["values"]) for row in csv.DictReader(file)] == [row["values"] for row in rows]
