"""The ways in which real servers differ and fail, staged by a scripted one."""

import json
import socket
import threading
import time

import pytest

from tests.perception.scripted import SEEN, STAR, colour_of, images, limit, prompt, refuses, says, scenes
from vlp_asp.errors import PerceptionError, TaskError
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.tasks.task import Example


def star(request):
    return says(STAR)


def test_requests_are_greedy_constrained_concurrent_and_cached(server, shapes, tmp_path):
    shapes[0].open().save(tmp_path / "a.webp")
    examples = [Example("a", tmp_path / "a.webp"), *shapes[1:4]]
    everyone = threading.Barrier(4, timeout=20)
    seer = server.perceiver(lambda _: (everyone.wait(), says(STAR, {"prompt_tokens": 9, "completion_tokens": 2}))[1])
    assert scenes(seer, examples) == scenes(seer, examples) == [SEEN] * 4
    assert len(server.requests) == 4
    for request in server.requests:
        assert (request["path"], request["temperature"]) == ("/v1/chat/completions", 0)
        assert '"enum": ["star"]' in json.dumps(request["response_format"])
        assert images(request)[0].format == "JPEG"
    assert [seer.usage()[name] for name in ("requests", "prompt_tokens", "completion_tokens")] == [2 + 4, 36, 8]
    assert scenes(server.perceiver(None), examples) == [SEEN] * 4
    assert len(server.received) == 2 + 4


@pytest.mark.parametrize("by_field", [True, False])
def test_refused_parameters_are_dropped_for_good(server, shapes, by_field):
    def gate(request):
        for name in ("max_tokens", "temperature", "top_k", "response_format"):
            if name in request:
                return refuses(400, "Not with this seed.", param=name) if by_field else refuses(400, f"No '{name}'.")
        return None

    assert scenes(server.perceiver(star, gate, seed=1), shapes[:2]) == [SEEN] * 2
    assert len(server.received) == 4 + 2 + 2
    assert server.requests[-1]["max_completion_tokens"] > 0
    assert (server.requests[-1]["seed"], server.requests[-1]["top_p"]) == (1, 1)


def test_a_model_that_is_wordy_about_the_test_pictures_still_sees(server, shapes):
    def gate(request):
        wordy = f"It is {colour_of(images(request)[0])}, with no white or black in it."
        return says(wordy, finish_reason="STOP") if "What colour" in prompt(request) else None

    assert scenes(server.perceiver(star, gate), shapes[:1]) == [SEEN]


def test_a_server_that_drops_images_is_found_out_before_any_work(server, shapes):
    def gate(request):
        del request["messages"][0]["content"][:-1]

    with pytest.raises(PerceptionError, match=r"seer does not see images: .* plain red picture, it wrote .*white"):
        scenes(server.perceiver(star, gate), shapes)
    assert not server.requests


@pytest.mark.parametrize(
    "reply",
    [
        says(STAR, {"completion_tokens": 120, "completion_tokens_details": {"reasoning_tokens": 100}}),
        says(STAR, {"prompt_tokens": 5, "completion_tokens": 20, "total_tokens": 125}),
        says(STAR, {"completion_tokens": 120}, {"reasoning_content": "x" * 5 * len(STAR)}),
        says(f"<think>{'[]':{5 * len(STAR) - 15}}</think>{STAR}", {"completion_tokens": 120}),
        says(f"◁think▷{'[]':{5 * len(STAR) - 15}}◁/think▷{STAR}", {"completion_tokens": 120}),
    ],
)
def test_thinking_is_set_counted_and_not_read(server, shapes, reply):
    seer = server.perceiver(lambda _: reply, effort="low", seed=7)
    assert scenes(seer, shapes[:1]) == [SEEN]
    assert (seer.usage()["thinking_tokens"], seer.usage()["completion_tokens"]) == (100, 120)
    assert [(request["reasoning_effort"], request["seed"]) for request in server.requests] == [("low", 7)]


def thinks_aloud(request):
    return says("<think>So, [", finish_reason="length") if limit(request) < 3000 else None


def thinks_unmarked(request):
    return says("Red or blue? Let me see", finish_reason="length") if limit(request) < 3000 else None


def gemini(request):
    usage = {"prompt_tokens": 300, "completion_tokens": 2, "total_tokens": 300 + limit(request)}
    return says('{"obj', usage, finish_reason="length") if limit(request) < 9000 else None


def vllm(request):
    bounded = request.get("thinking_token_budget", 10**6) < limit(request)
    return None if bounded else says(None, message={"reasoning": "So " * 99}, finish_reason="length")


def gpt_5(request):
    for name in ("max_tokens", "temperature", "thinking_token_budget"):
        if name in request:
            return refuses(400, "Unsupported parameter.", param=name)
    if "logprobs" in request:
        return refuses(403, "You are not allowed to request that from this model")
    return (
        refuses(400, "The output limit was reached. Raise max_tokens.", param=None) if limit(request) < 3000 else None
    )


@pytest.mark.parametrize("effort", [None, "low"])
@pytest.mark.parametrize("gate", [thinks_aloud, thinks_unmarked, gemini, vllm, gpt_5])
def test_a_model_that_thinks_is_given_room_once_and_for_all(server, shapes, gate, effort):
    seer = server.perceiver(star, gate, effort=effort)
    assert scenes(seer, shapes[:1]) == [SEEN]
    sent = len(server.received)
    assert scenes(seer, shapes[1:3]) == [SEEN] * 2
    assert len(server.received) == sent + 2


def test_odds_that_are_forbidden_are_done_without(server, shapes):
    [[confidence]] = server.perceiver(lambda _: says("Yes."), gpt_5).ask(shapes[:1], ["Is it?"])
    assert confidence == 99


def quota(period):
    details = [{"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProject"}]}, {"retryDelay": "1.2s"}]
    error = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    return 429, [{"error": error}], {"Server": "without Retry-After"}


def test_a_rate_limit_and_an_error_inside_a_200_are_waited_out(server, shapes):
    busy = [refuses(429, "Quota reached", {"Retry-After": "0.01"}), refuses(200, "Upstream failed", code=502)]
    replies, times = iter([quota("Minute"), *busy, says(STAR)]), []
    assert scenes(server.perceiver(lambda _: (times.append(time.monotonic()), next(replies))[1]), shapes[:1]) == [SEEN]
    assert times[1] - times[0] >= 1.2


@pytest.mark.parametrize(
    ("reply", "message", "requests"),
    [
        (refuses(429, "Pay up", code="insufficient_quota"), "429: Pay up. The quota is spent", 1),
        (quota("Day"), "429: You exceeded .* The quota is spent", 1),
        (refuses(429, "Slow down"), "It stayed busy", 5),
        (refuses(500, "image input is not supported"), "500: image input .* can see images", 5),
        (refuses(404, "no such model"), "--model names a model it serves", 1),
        (refuses(401, "Wrong key sk-secret"), r"Wrong key \(the key\).* VLP_ASP_API_KEY", 1),
        (refuses(403, "No access"), "403: No access.* VLP_ASP_API_KEY", 1),
        ((200, "<html>Welcome</html>", {"Content-Type": "text/html"}), "not a chat completion", 1),
        ((200, {"hello": []}, {}), "not a chat completion", 1),
    ],
)
def test_a_failure_of_the_server_ends_the_run_and_names_the_cause(
    server, shapes, monkeypatch, reply, message, requests
):
    monkeypatch.setenv("VLP_ASP_API_KEY", "sk-secret")
    with pytest.raises(PerceptionError, match=f"^{server.settings.server}: .*{message}") as caught:
        scenes(server.perceiver(None, lambda _: reply), shapes)
    assert not isinstance(caught.value, TaskError)
    assert len(server.received) == requests


def test_a_server_that_breaks_down_midway_is_not_blamed_on_the_image(server, shapes):
    seer = server.perceiver(star)
    assert scenes(seer, shapes[:1]) == [SEEN]
    server.gate = lambda _: refuses(503, "Out of order")
    with pytest.raises(PerceptionError, match="503: Out of order") as caught:
        scenes(seer, shapes[1:2])
    assert not isinstance(caught.value, TaskError)


def test_a_silent_server_times_out_and_an_absent_one_is_named(server, shapes, monkeypatch):
    monkeypatch.setattr("vlp_asp.perception.models.connection.RETRIES", 0)
    with pytest.raises(PerceptionError, match=r"no reply within 0\.05 s"):
        scenes(server.perceiver(star, lambda _: time.sleep(0.5), timeout=0.05), shapes[:1])
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(PerceptionError, match="cannot reach the server"):
            scenes(server.perceiver(None, server=f"http://127.0.0.1:{ours.getsockname()[1]}"), shapes[:1])


def test_the_key_and_the_address_are_stored_nowhere(server, shapes, monkeypatch, tmp_path):
    monkeypatch.setenv("VLP_ASP_CACHE", str(tmp_path))
    monkeypatch.setenv("VLP_ASP_API_KEY", "sk-secret")
    seer = server.perceiver(star)
    scenes(seer, shapes[:1])
    assert server.requests[0]["key"] == "Bearer sk-secret"
    stored = json.dumps(seer.record()).encode() + b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"sk-secret" not in stored
    assert b"127.0.0.1" not in stored
    with pytest.raises(PerceptionError, match=r"learnt with seer on a server\. Name it again with --server"):
        scenes(Perceiver(PerceptionSettings(), seer.record()), shapes[:1])


def test_the_key_of_another_service_is_not_sent(server, shapes, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other")
    scenes(server.perceiver(star), shapes[:1])
    assert "sk-other" not in server.requests[0]["key"]
