"""Listing and tagging on a scripted server: what is asked, what it costs, and which replies become facts."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import vlp_asp
from tests.perception.scripted import SEEN, STAR, WORDS, colour_of, images, limit, prompt, refuses, says, scenes
from vlp_asp.errors import PerceptionError
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.scenes import Row, Scene, SymbolCounts, Vocabulary
from vlp_asp.tasks.task import Example, Task

ONE_OBJECT = SymbolCounts(1, 0, 0)


def plain(colour, number):
    return Example(f"{colour}-{number}", Image.new("RGB", (40 + number, 40), colour), colour == "red")


TASK = Task("berries", tuple(plain(colour, number) for colour in ("red", "green") for number in range(6)))


def grocer(request):
    """Sees a cherry in a red picture, a pea in any other, and a bowl in all."""
    names = ["bowl", "cherry" if colour_of(images(request)[0]) == "red" else "pea"]
    wanted = request["response_format"]["json_schema"]["schema"]["properties"]
    if "words" in wanted:
        return says({"words": names[::-1]})
    if "properties" in wanted:
        return says({"objects": names, "properties": ["round"], "actions": ["lying"]})
    lists = {"objects": [{"name": name, "properties": ["round"]} for name in names], "actions": [{"name": "lying"}]}
    return says({field: lists[field] for field in wanted})


def solved(server, task=TASK, **options):
    server.perceiver(grocer)
    return vlp_asp.solve(task, model=server.settings, **options)


@pytest.mark.parametrize("flipped", [0, 3])
def test_the_default_takes_two_requests_an_image_and_says_so_first(server, capsys, flipped):
    """Also where wrong labels leave the first rule unconvincing."""
    support = [replace(one, label=one.label != (at % 6 < flipped)) for at, one in enumerate(TASK.support)]
    task = Task("berries", tuple(support), (plain("red", 7), plain("green", 7)))
    solution = solved(server, task)
    assert len(server.received) <= 2 + 12 + 14
    assert "about 28 requests" in capsys.readouterr().err
    assert {len(images(request)) for request in server.received} == {1}
    assert {"bowl", "cherry", "pea"} <= set(solution.rule.vocabulary.objects)
    if not flipped:
        assert len(server.received) == 28
        assert solution.rule.predict([one.image for one in task.query]) == [True, False]
        solved(server, task)
        assert (len(server.received), capsys.readouterr().err) == (28, "")


def test_the_papers_method_keeps_its_prompts(server, capsys):
    solved(server, paper=True)
    assert [len(images(request)) for request in server.requests] == [12] * 3 + [1] * 24
    assert f"about {len(server.received)} requests" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["refuses", "drops"])
def test_images_that_a_prompt_loses_never_shift_the_labels(server, fault):
    def gate(request):
        content = request["messages"][0]["content"]
        if len(content) > 11 and fault == "refuses":
            return refuses(400, "At most 10 image(s) may be provided in one request.")
        del content[:-11]
        return None

    found = server.perceiver(grocer, gate, strategy="listing").discover(TASK.support, SymbolCounts(2, 0, 0))
    assert found[0] == Vocabulary(("cherry", "pea"))
    assert {len(images(request)) for request in server.requests} == {1}


def test_a_bracket_in_prose_is_not_the_vocabulary(server):
    seer = server.perceiver(lambda _: says('In [img-0] I see one. {"words": ["star"]}'), strategy="listing")
    assert seer.discover(TASK.support, ONE_OBJECT)[0] == WORDS


@pytest.mark.parametrize("strategy", ["auto", "listing"])
@pytest.mark.parametrize(("words", "message"), [([], "named nothing"), (["star"], "found none of its own words")])
def test_lists_that_are_all_empty_give_a_message_and_no_rule(server, strategy, words, message):
    def script(request):
        if prompt(request).startswith("List"):
            return says({"objects": [], "actions": []})
        return says({"objects": words, "properties": [], "actions": []})

    with pytest.raises(PerceptionError, match=f"^seer {message}"):
        vlp_asp.solve(TASK, model=server.perceiver(script, strategy=strategy).settings)


def test_a_model_that_writes_no_json_costs_one_image(server):
    with pytest.raises(PerceptionError, match=r"holds no list.*asked twice"):
        server.perceiver(lambda _: says("A lovely picture.")).discover(TASK.support, ONE_OBJECT)
    assert len(server.requests) == 2


@pytest.mark.parametrize("reason", ["length", None])
def test_a_cut_list_is_asked_for_again_with_more_room_and_is_not_stored(server, shapes, reason, tmp_path, monkeypatch):
    def script(request):
        whole = json.dumps({"objects": [{"name": "star"}] * 3})
        return says(whole[:32], finish_reason=reason) if limit(request) <= 512 else says(whole)

    monkeypatch.setenv("VLP_ASP_CACHE", str(tmp_path))
    for _ in range(2):
        seer = server.perceiver(script)
        assert scenes(seer, shapes[:1]) == [Scene((Row("star"),) * 3)]
        assert seer.usage()["parsing"]["list_objects"]["retried"] == 1
    assert len(server.requests) == 2
    assert b"".join(file.read_bytes() for file in tmp_path.iterdir()).count(b"objects") == 1


def test_an_unreadable_reply_is_asked_again_once_and_then_reported(server, shapes):
    replies = iter([f"Here: ```{STAR}```", "A star.", STAR, "A star!", "A nice star"])
    seer = server.perceiver(lambda _: says(next(replies)))
    assert [scenes(seer, [example]) for example in shapes[:2]] == [[SEEN]] * 2
    with pytest.raises(PerceptionError, match=r"^positive/3.png: seer .* no list: 'A nice star'. It was asked twice"):
        scenes(seer, shapes[2:3])
    assert seer.usage()["parsing"] == {
        "list_objects": {"clean": 0, "repaired": 1, "retried": 1, "failed": 1, "rate": pytest.approx(2 / 3)}
    }


@pytest.mark.parametrize(
    ("reply", "cause", "tries"),
    [
        (says(None, message={"refusal": "I can't help with that."}), "refused.*can't help", 1),
        ((200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, {}), "PROHIBITED_CONTENT", 1),
        (says('{"objects": [], "actions": []}', finish_reason="content_filter"), "content_filter", 1),
        ((200, {"choices": []}, {}), "withheld", 1),
        (refuses(400, "Unsafe image.", code="content_policy_violation"), "400: Unsafe image", 1),
        (refuses(400, "Cannot decode the image."), "400: Cannot decode", 2),
        (refuses(200, "The provider failed."), "The provider failed", 5),
        (says('{"objects": [], "actions": []}', finish_reason="length"), "cut at the limit", 2),
        (says("Sorry, I will not describe people."), "holds no list", 2),
    ],
)
def test_in_predict_a_failed_reply_costs_one_row_and_is_not_stored(server, reply, cause, tries):
    rule = solved(server).rule
    rule.save("rule.json")
    new = [plain("blue" if number == 2 else "red", 10 + number) for number in range(8)]
    server.requests.clear()
    server.script = lambda request: reply if colour_of(images(request)[0]) == "blue" else grocer(request)
    rows = list(rule.classify(new))
    assert [row.prediction for row in rows] == [True, True, None, *[True] * 5]
    assert re.match(f"blue-12: seer gave no answer: .*{cause}", rows[2].error)
    assert len(server.requests) == 7 + tries

    server.script = grocer
    again = vlp_asp.Rule.load("rule.json", model=server.settings)
    assert [row.prediction for row in again.classify(new)] == [True, True, False, *[True] * 5]
    assert len(server.requests) == 7 + tries + 1


def test_custom_prompts_are_sent_and_stay_with_the_rule(server, shapes, tmp_path):
    (tmp_path / "list_objects.txt").write_text("\ufeffFind {these} for $$1: $objects\r\n", encoding="utf-8")
    seer = server.perceiver(lambda _: says(STAR), prompts=tmp_path)
    scenes(seer, shapes[:1])
    record = json.loads(json.dumps(seer.record()))
    retired = dict.fromkeys(["ground_more", "caption_shape", "caption_lines"], "Only an earlier release had this.")
    record["prompts"] |= retired
    scenes(Perceiver(server.settings, record), shapes[1:2])
    assert [prompt(request) for request in server.requests] == ['Find {these} for $1: ["star"]'] * 2


def red_box(request):
    """The red part of the picture, in fractions, and the picture's size."""
    [image] = images(request)
    red, green, _ = np.asarray(image, int).transpose(2, 0, 1)
    rows, columns = np.nonzero(red - green > 128)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()]) / (image.size * 2), image.size


def in_pixels(least, most):
    """As Qwen2.5-VL: of the image once it is scaled to an area in this range, with sides that 28 divides."""

    def write(box, size):
        area = size[0] * size[1]
        sides = np.round(np.array(size * 2) * (np.clip(area, least, most) / area) ** 0.5 / 28) * 28
        return {"bbox_2d": (box * sides).round().tolist()}

    return write


@pytest.mark.parametrize(
    "write",
    [
        lambda box, _: {"bbox_2d": (1000 * box).round().tolist()},
        lambda box, _: {"bbox_2d": (1000 * box[[1, 0, 3, 2]]).round().tolist()},
        lambda box, _: {"box_2d": (1000 * box[[1, 0, 3, 2]]).round().tolist()},
        lambda box, _: {"box": box.tolist()},
        in_pixels(0, 10**8),
        in_pixels(0, 256 * 28 * 28),
        in_pixels(1024 * 28 * 28, 10**8),
    ],
)
def test_a_test_picture_tells_how_a_model_writes_boxes(server, write):
    examples = []
    for width, height in ((640, 360), (200, 300), (2000, 1500)):
        image = Image.new("RGB", (width, height), "white")
        ImageDraw.Draw(image).rectangle((0.1 * width, 0.4 * height, 0.5 * width, 0.95 * height), "red")
        examples.append(Example(f"{width}", image))
    seer = server.perceiver(lambda request: says([{"label": "Stars", **write(*red_box(request))}]), boxes=True)
    found = scenes(seer, examples)
    for scene in found:
        assert [(row.head, row.box) for row in scene.objects] == [
            ("star", pytest.approx((0.1, 0.4, 0.5, 0.95), abs=0.015))
        ]
    assert scenes(Perceiver(server.settings, seer.record()), examples) == found


def test_a_model_that_cannot_place_boxes_is_named_before_any_work(server):
    seer = server.perceiver(lambda _: says([{"name": "thing", "bbox_2d": [0, 0, 1000, 1000]}]), boxes=True)
    with pytest.raises(PerceptionError, match=r"^seer cannot place the rectangle of a test picture"):
        seer.discover(TASK.support, ONE_OBJECT)
    assert len(server.requests) == 1
