"""The default model on drawn images."""

import random
import subprocess
import sys
from dataclasses import replace
from functools import cache

import pytest
import torch
from transformers import AutoModelForImageTextToText

from examples.draw import draw, in_quarters
from vlp_asp.errors import PerceptionError, TaskError
from vlp_asp.perception.models import loading
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.models.interface import Question, Request, Usage
from vlp_asp.perception.models.local import LocalModel
from vlp_asp.perception.models.one_pass import OnePassModel
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.pictures import identify
from vlp_asp.perception.probing.questions import NUMBERS, YES_OR_NO
from vlp_asp.perception.settings import DEFAULT_MODEL, PerceptionSettings
from vlp_asp.scenes import SymbolCounts, Vocabulary, believed
from vlp_asp.tasks.task import Example

DETAILS = frozenset({"counts", "properties"})
WORDS = Vocabulary(("circle", "square", "star"), ("blue", "red"), ("flying",))


@pytest.fixture(scope="module", autouse=True)
def one_load():
    """The tests share the loaded models, but not the cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "load", cache(loading.load))
        yield


def drawn(*figures):
    places = in_quarters(len(figures), random.Random(0))
    return Example(" ".join(figures), draw([tuple(figure.split()) for figure in figures], places))


def test_objects_carry_their_own_properties_and_are_counted():
    examples = [drawn("red square", "blue circle"), drawn("blue circle", "blue circle", "blue circle")]
    perceiver = Perceiver(PerceptionSettings())
    pair, three = (one.scene for one in perceiver.describe(examples, WORDS, Needs(WORDS, DETAILS)))
    sure = {row.head: dict(row.weighed()) for row in reversed(pair.objects)}
    assert sure["square"]["red"] > sure["square"].get("blue", 0)
    assert sure["circle"]["blue"] > sure["circle"].get("red", 0)
    assert min(sure["square"]["square"], sure["circle"]["circle"]) > 50 > sure.get("star", {}).get("star", 0)
    assert [row.head for row in believed(three.objects)].count("circle") == 3
    assert perceiver.usage()["images_encoded"] == 2


def test_an_answer_does_not_depend_on_what_else_is_asked(shapes, monkeypatch, tmp_path):
    [whole] = Perceiver(PerceptionSettings()).describe(shapes[:1], WORDS, Needs(WORDS, DETAILS))
    monkeypatch.setenv("VLP_ASP_CACHE", str(tmp_path))
    perceiver = Perceiver(PerceptionSettings())
    [part] = perceiver.describe(shapes[:1], WORDS, Needs(Vocabulary(("star",)), frozenset()))
    first = next(row for row in whole.scene.objects if row.head == "star")
    assert [(row.head, row.confidences) for row in part.scene.objects] == [("star", first.confidences[:1])]
    assert perceiver.usage()["requests"] == 1


def test_the_trie_agrees_with_plain_generation(shapes):
    cached = CachedModel(PerceptionSettings())
    model = AutoModelForImageTextToText.from_pretrained(DEFAULT_MODEL, dtype=torch.float32).requires_grad_(False)
    processor = cached._model.processor
    [picture] = identify(shapes[:1], cached.cache)
    questions = [
        Question("Is there a star?", YES_OR_NO),
        Question("Is there a square?", YES_OR_NO),
        Question("How many stars are drawn in this small picture?", NUMBERS),
    ]
    caption = Request((picture,), "Describe it.", 5, opening="I see")
    mixed = [Request((picture, picture), "What do these show?", 3), Request((), "Name a fruit.", 3)]

    def answers(runner):
        [weights] = runner.weigh([(picture, questions)])
        odds, tokens = zip(*weights, strict=True)
        replies = [reply for requests in ([caption], mixed) for reply in runner.write(requests)]
        return [weight for answer in odds for weight in answer], (tokens, replies)

    plain = answers(LocalModel(model, processor, cached.settings, Usage()))
    fast = answers(OnePassModel(model, processor, cached.settings, Usage(), "float32"))
    assert fast == (pytest.approx(plain[0], abs=1e-3), plain[1])


def test_words_are_found_with_one_pass_an_image(shapes):
    perceiver = Perceiver(PerceptionSettings())
    support = [shapes[index] for index in (0, 1, 2, 6, 7, 9)]
    found = perceiver.discover(support, SymbolCounts(2, 0, 0), Vocabulary(("teapot",)))
    assert {"square", "star"} & set(found.kept.objects)
    assert "teapot" in set(found.considered.objects) - set(found.kept.objects)
    assert perceiver.usage()["images_encoded"] == len(support)

    later = Perceiver(PerceptionSettings())
    renamed = [replace(example, name="other", image=example.open()) for example in reversed(support)]
    assert later.discover(renamed, SymbolCounts(2, 0, 0), Vocabulary(("teapot",))) == found
    assert later.usage()["requests"] == 0
    later.ask(support, ["Is this a drawing?"])
    assert later.usage()["images_encoded"] == 0


ASK = """
import sys
from pathlib import Path
from vlp_asp.perception.perceiver import *
from vlp_asp.tasks.task import Example
perceiver = Perceiver(PerceptionSettings())
for file in sys.argv[1:]:
    [answers] = perceiver.ask([Example(file, Path(file))], ["Is there a star?"])
    print(*answers, perceiver.usage()["requests"], flush=True)
print("torch" in sys.modules)
"""


def test_a_killed_run_keeps_its_answers_and_shares_its_cache(shapes):
    command = [sys.executable, "-c", ASK, *(example.image for example in shapes)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        confidence, _ = process.stdout.readline().split()
        perceiver = Perceiver(PerceptionSettings())
        assert perceiver.ask([shapes[0], shapes[-1]], ["Is there a star?"])[0] == [int(confidence)]
        process.kill()
    assert subprocess.check_output(command[:4], text=True).split() == [confidence, "0", "False"]


def test_an_unreadable_image_is_found_before_the_model(shapes, tmp_path):
    (tmp_path / "cut.png").write_bytes(shapes[0].image.read_bytes()[:200])
    perceiver = Perceiver(PerceptionSettings(model=str(tmp_path)))
    with pytest.raises(TaskError, match=r"cut\.png: cannot read the image"):
        perceiver.describe([shapes[0], Example("cut", tmp_path / "cut.png")], WORDS, Needs(WORDS, DETAILS))
    with pytest.raises(PerceptionError, match=r"holds no model: it has no config\.json"):
        perceiver.describe(shapes[:1], WORDS, Needs(WORDS, DETAILS))
