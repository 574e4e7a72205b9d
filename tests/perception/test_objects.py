"""Scenes with boxes, from the real finders."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests.perception.drawing import SIDE, balls, drawn, figure
from vlp_asp.errors import RunError
from vlp_asp.perception.detection import naming
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.scenes import SymbolCounts, Vocabulary, believed, is_unnamed
from vlp_asp.tasks.task import Example

BOXES = PerceptionSettings(boxes=True)
COUNTS = SymbolCounts(10, 10, 0)


@pytest.fixture(autouse=True)
def fewer_words(monkeypatch):
    """Embedding the whole lexicon into each test's empty cache would take ten seconds."""
    monkeypatch.setattr(naming, "KINDS", ("circle", "heart", "arrow", "cube", "sphere", "cylinder", "apple", "egg"))


def drawing(*things, label=True):
    figures = [
        (figure(kind, 60 + 100 * place, 160, 35, *turn), colour) for place, (kind, colour, *turn) in enumerate(things)
    ]
    return Example("drawing", drawn(figures), label)


def rows(perceiver, example, words):
    return believed(perceiver.describe([example], words, Needs(words, frozenset()))[0].scene.objects)


def said(perceiver, example, words):
    return [" ".join(row) for row in rows(perceiver, example, words)]


def test_drawn_shapes_are_certain_and_a_kind_outside_the_vocabulary_is_still_a_row():
    perceiver = Perceiver(BOXES)
    words = perceiver.discover([drawing(("circle", "red")), drawing(("star", "blue"), label=False)], COUNTS).kept
    assert words == Vocabulary(("circle", "star"), ("blue", "red"))
    seen = rows(perceiver, drawing(("circle", "blue"), ("triangle", "green")), words)
    assert [(*row, row.confidences) for row in seen] == [("circle", "blue", ()), ("thing: triangle", "green", ())]
    assert seen[0].box == pytest.approx(np.array([25, 125, 95, 195]) / SIDE, abs=0.005)


def test_a_square_on_its_corner_is_a_diamond_unless_squares_are_turned_every_way():
    perceiver, corner = Perceiver(BOXES), ("square", "red", np.pi / 4)
    for others, names in [((0, 0), ["diamond red", "square red"]), ((0.3, 0.5), ["square red"] * 2)]:
        example = drawing(corner, *(("square", "red", turn) for turn in others))
        assert said(perceiver, example, perceiver.discover([example], COUNTS).kept)[:2] == names


def test_the_record_restores_boxes_and_one_without_them_stays_as_it_was():
    perceiver, example = Perceiver(BOXES), drawing(("star", "red"))
    words, record = perceiver.discover([example], COUNTS).kept, json.loads(json.dumps(perceiver.record()))
    restored = Perceiver(PerceptionSettings(), record)
    assert restored.has_boxes
    assert rows(restored, example, words) == rows(perceiver, example, words) != []
    assert not Perceiver(BOXES, {name: value for name, value in record.items() if name != "boxes"}).has_boxes
    with pytest.raises(RunError, match=r"damaged.*boxes"):
        Perceiver(BOXES, record | {"boxes": {"detector": "mine"}})


def test_other_figures_are_named_by_their_looks_and_the_users_words_are_taken():
    perceiver, example = Perceiver(BOXES), drawing(("heart", "red"), ("circle", "purple"), ("star", "blue"))
    words = perceiver.discover([example], COUNTS).kept
    assert said(perceiver, example, words) == ["heart red", "circle purple", "star blue"]
    own = words.union(Vocabulary(("dot",), ("violet",)))
    assert said(perceiver, example, own) == ["heart red", "dot violet", "star blue"]


def test_solids_get_their_kind_colour_finish_and_a_box_without_the_shadow():
    things = [(80, 110, 40, "red", True), (110, 250, 25, "green", False), (220, 200, 55, "blue", False)]
    perceiver, example = Perceiver(BOXES), Example("render", balls(*things), True)
    words = perceiver.discover([example], COUNTS).kept
    assert said(perceiver, example, words) == ["sphere red shiny", "sphere green matte", "sphere blue matte"]
    for row, (x, y, radius, *_) in zip(rows(perceiver, example, words), things, strict=True):
        assert np.multiply(row.box, SIDE) == pytest.approx([x - radius, y - radius, x + radius, y + radius], abs=4)
    assert perceiver.record()["boxes"]["outliner"][1]


def test_a_photo_is_seen_by_the_detector_and_a_second_run_needs_no_torch():
    Image.fromarray(data.astronaut()).save("photo.png")
    script = """
import sys
from pathlib import Path
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.scenes import SymbolCounts, believed
from vlp_asp.tasks.task import Example

perceiver, photos = Perceiver(PerceptionSettings(boxes=True)), [Example("photo", Path("photo.png"), True)]
words = perceiver.discover(photos, SymbolCounts(10, 10, 0)).kept
(photo,) = perceiver.describe(photos, words, Needs(words, frozenset()))
print([row.box for row in believed(photo.scene.objects) if row.head == "person"])
print("torch" in sys.modules)
"""
    first, second = (subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() for _ in range(2))
    ((left, top, right, bottom),) = json.loads(first[0].replace("(", "[").replace(")", "]"))
    assert left < 0.1 and top < 0.1 and 0.65 < right < 0.85 and bottom > 0.9
    assert (first[1], second) == ("True", [first[0], "False"])


def test_a_users_word_that_the_detector_lacks_is_looked_for_in_a_photo():
    photo = Example("photo", Image.fromarray(data.astronaut()), True)
    seen = rows(Perceiver(BOXES), photo, Vocabulary(("flag", "person", "tree")))
    assert {row.head for row in seen if not is_unnamed(row.head)} == {"flag", "person"}
    assert min(row.box[2] for row in seen if row.head == "flag") < 0.3
