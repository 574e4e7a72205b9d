"""Probing on a scripted server: odds, their calibration, and many questions in one request."""

import json
import re

import numpy as np
import pytest
from PIL import Image

from tests.perception.scripted import COLOURS, images, prompt, says
from vlp_asp.errors import PerceptionError, TaskError
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.tasks.task import Example

RED, GREEN = (Example(colour, Image.new("RGB", (64, 64), colour)) for colour in ("red", "green"))


def shown(request):
    """The words for the coloured figures in the picture. A figure's shape is told by how much of its box it fills."""
    pixels, words = np.asarray(images(request)[0], int), set()
    for colour in ("red", "green", "blue"):
        rows, columns = np.nonzero(np.abs(pixels - COLOURS[colour]).sum(axis=2) < 60)
        if len(rows) > 500:
            filled = len(rows) / (np.ptp(rows) * np.ptp(columns))
            shape = "triangle" if filled < 0.65 else "circle" if filled < 0.9 else "square"
            words |= {shape, f"{colour} thing", f"{colour} {shape}", f"{shape} {colour}"}
    return words


def is_true(question, words):
    return re.search(r"(?:any|Is the) (.*)\?", question)[1] in words


def token(log_odds, before=""):
    chance = 1 / (1 + np.exp(-log_odds))
    rivals = [{"token": before + word, "logprob": np.log(own)} for word, own in (("Yes", chance), ("no", 1 - chance))]
    return {"token": rivals[int(log_odds < 0)]["token"], "top_logprobs": rivals}


def one_at_a_time(lean):
    def script(request):
        if "response_format" in request:
            return says("That is too much for me.")
        answer = token(lean + (2 if is_true(prompt(request), shown(request)) else -2), " ")
        return says(answer["token"], logprobs={"content": [answer]})

    return script


def all_at_once(request):
    words, tokens = shown(request), [{"token": "{"}]
    for name, question in re.findall(r"^(q\d+): (.*)", prompt(request), re.MULTILINE):
        log_odds = 0.5 if "faint" in question else 4 if is_true(question, words) else -4
        tokens += [{"token": f'"{name}":'}, token(log_odds, ' "'), {"token": '",'}]
    return says("".join(one["token"] for one in tokens)[:-1] + "}", logprobs={"content": tokens})


@pytest.mark.parametrize("lean", [0, 5, -6])
def test_a_model_that_leans_one_way_is_calibrated_and_the_rule_keeps_that(server, lean):
    seer = server.perceiver(one_at_a_time(lean))
    assert seer.ask([RED, GREEN], ["Is there any red thing?"]) == [[97], [3]]
    sent = len(server.requests)
    again = Perceiver(server.settings, json.loads(json.dumps(seer.record())))
    assert again.ask([RED], ["Is there any blue thing?"]) == [[3]]
    assert len(server.requests) == sent + 2  # the test of whether it fills in forms, and the question


def test_all_the_questions_about_an_image_take_one_request_and_keep_their_odds(server):
    seer = server.perceiver(all_at_once)
    questions = [f"Is there any {thing}?" for thing in ("red thing", "faint thing", *map(str, range(18)))]
    assert seer.ask([RED], questions) == [[97, 61, *[3] * 18]]
    sent = len(server.received)
    assert seer.ask([GREEN], questions) == [[3, 61, *[3] * 18]]
    assert len(server.received) == sent + 1


@pytest.mark.parametrize(
    ("reply", "confidence"),
    [
        (says("**No**, none."), 1),
        (says("I would say yes."), 99),
        (says("Yes, and there is no doubt th", finish_reason="length"), 99),
        (says("A man with no", finish_reason="length"), None),
        (says("I have no way to tell."), None),
        (
            says("Sorry", logprobs={"content": [{"token": "Sorry", "top_logprobs": [{"token": "No", "logprob": -9}]}]}),
            None,
        ),
    ],
)
def test_without_odds_the_text_counts_only_where_it_answers(server, reply, confidence):
    seer = server.perceiver(lambda request: reply if "Is it" in prompt(request) else says("Yes"))
    if confidence:
        assert seer.ask([RED], ["Is it?"]) == [[confidence]]
    else:
        with pytest.raises(TaskError, match=r"^red: seer gave no answer: .*does not answer"):
            seer.ask([RED], ["Is it?"])


def test_a_model_that_answers_no_question_fails_on_the_test_pictures(server):
    with pytest.raises(PerceptionError, match=r"test picture: seer gave no answer.*Perhaps") as caught:
        server.perceiver(lambda _: says("Perhaps")).ask([RED], ["Is it?"])
    assert not isinstance(caught.value, TaskError)
    assert all(images(request)[0].size != (64, 64) for request in server.requests)
