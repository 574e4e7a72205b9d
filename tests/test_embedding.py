"""The embedding model, and predicting with it."""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.written import ROOT
from vlp_asp import Example, Rule, check, digests, solve
from vlp_asp.cache import Cache, key, keys
from vlp_asp.perception.looks.embedder import EMBEDDER, Embedder, normalised
from vlp_asp.perception.pictures import identify

FILES = sorted((ROOT / "examples/quality").glob("*/[12].jpg"))


def examples(files=FILES):
    return [Example(str(file), file) for file in files]


def test_the_vision_tower_agrees_with_transformers(monkeypatch):
    import torch
    from transformers import AutoImageProcessor, SiglipVisionModel

    inputs = AutoImageProcessor.from_pretrained(EMBEDDER)(
        [Image.open(file) for file in FILES[1:3]], return_tensors="pt"
    )
    with torch.no_grad():
        expected = normalised(SiglipVisionModel.from_pretrained(EMBEDDER)(**inputs).pooler_output.numpy())
    threads = torch.get_num_threads()
    for dtype, least in ((torch.float32, 0.9995), (torch.bfloat16, 0.995)):
        monkeypatch.setenv("VLP_ASP_CACHE", str(dtype))
        monkeypatch.setattr("vlp_asp.perception.models.devices.precision", lambda device, dtype=dtype: dtype)
        assert np.vecdot(Embedder().examples(examples(FILES[1:3])), expected).min() > least
    assert torch.get_num_threads() == threads


def test_a_second_rule_needs_no_torch_and_sees_a_replaced_file(monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_NANOSECONDS", 0)
    Path("a.jpg").write_bytes(FILES[0].read_bytes())
    embedder, copy = Embedder(), examples([Path("a.jpg")])
    assert embedder.cached(copy) == {}
    first, second = embedder.examples(examples(FILES[:2]))
    assert np.array_equal(embedder.cached(copy)[0], first)
    Path("a.jpg").write_bytes(FILES[1].read_bytes())
    assert np.array_equal(embedder.cached(copy)[0], second)
    code = "import sys, vlp_asp; print(vlp_asp.Rule.parse(sys.argv[1]).predict('a.jpg'), 'torch' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", code, "(looks_like IMG fog -9999)"]).strip() == b"[True] False"
    )


def test_a_large_jpeg_is_read_small_and_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(FILES[0]).resize((4000, 3000)).save("large.jpg", exif=exif)
    assert identify(examples([Path("large.jpg")]), Cache())[0].pixels().size == (750, 1000)


def test_many_keys_are_the_single_ones():
    assert keys(("é", 1), ['"x"', "\udc80"]) == [key("é", 1, '"x"'), key("é", 1, "\udc80")]


CHEAP = {"fog": "(looks_like IMG fog 0)", "sky": "(looks_like IMG sky 0)"}
DEAR = {"wet": "(answers_yes IMG wet 50%)", "dry": "(answers_yes IMG dry 50%)"}


def random_rule(rng, depth):
    if not depth:
        return rng.choice([*CHEAP.values(), *DEAR.values()])
    operator = rng.choice(["and", "and", "or", "or", "not", "xor"])
    return f"({operator} {' '.join(random_rule(rng, rng.randrange(depth)) for _ in range(1 + (operator != 'not')))})"


def with_known_facts(program, monkeypatch):
    """Sixteen images whose names are their facts, and a list of those that the dear model is asked about."""
    rule, asked = Rule.parse(program), []

    def similarities(images, phrases):
        return [[9 if phrase in image.name else -9 for phrase in phrases] for image in images]

    def answers(images, phrases):
        asked.extend(image.name for image in images)
        return [[90 if phrase in image.name else 10 for phrase in phrases] for image in images]

    monkeypatch.setattr(rule.perceiver, "similarities", similarities)
    monkeypatch.setattr(rule.perceiver, "answers", answers)
    names = (" ".join(word for bit, word in enumerate(CHEAP | DEAR) if number >> bit & 1) for number in range(16))
    return rule, [Example(name, FILES[0]) for name in names], asked


def test_an_image_that_a_cheap_test_decides_is_not_asked_about(monkeypatch):
    rule, images, asked = with_known_facts(f"(and {DEAR['wet']} (not {CHEAP['fog']}))", monkeypatch)
    assert rule.predict(images) == ["wet" in image.name and "fog" not in image.name for image in images]
    assert asked == [image.name for image in images if "fog" not in image.name]
    assert all(len(answer.tests) == 2 for answer in rule.classify(images))


@pytest.mark.parametrize("seed", range(25))
def test_skipping_tests_changes_no_answer(seed, monkeypatch):
    rule, images, _ = with_known_facts(random_rule(random.Random(seed), 4), monkeypatch)
    assert rule.predict(images) == [answer.prediction for answer in rule.classify(images)]


def test_a_corrected_image_gets_the_corrected_answer():
    Path("task.csv").write_text("image,label\n" + "".join(f"{file},{file.parent.name}\n" for file in FILES))
    program = "(looks_like IMG fog 5000)"
    assert check("task.csv", program, fast=True, out="run").rule.predict(FILES) == [False] * 4
    rows = list(map(json.loads, Path("run/scenes.jsonl").read_text().splitlines()))
    for row in rows:
        row |= {"objects": [["ghost"]] * row["label"], "similarities": {"fog": 6000 * row["label"]}}
    Path("run/scenes.jsonl").write_text("\n".join(map(json.dumps, rows)))

    check("run", program, fast=True, out="checked")
    assert "ghost" in solve("run/scenes.jsonl", grammar="bongard-hoi", out="solved", analyse=False).program
    for run in ("checked", "solved"):
        assert Rule.load(run).predict([*FILES, Image.open(FILES[-1])]) == [False, False, True, True, True]
    assert Rule.load("solved").predict(
        Example("written", FILES[-1], scene=Rule.load("run").explain(FILES[0]).example.scene)
    ) == [False]
    assert str(ROOT) not in Path("solved/rule.json").read_text()
