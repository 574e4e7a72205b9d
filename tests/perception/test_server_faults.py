"""The ways in which real servers fail, staged by a scripted one on loopback."""

import json
import socket
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vlp_asp.errors import PerceptionError
from vlp_asp.perception import Needs, PerceptionSettings, open_perception, restore_perception
from vlp_asp.scenes import Row, Scene, SymbolCounts, Vocabulary
from vlp_asp.tasks.task import Example

WORDS = Vocabulary(("star",))
NEEDS = Needs(WORDS, frozenset())
STAR, SEEN = '{"objects": [{"name": "star"}]}', Scene((Row("star"),))


def says(text, usage=None, message=None, **choice):
    return 200, {"choices": [{"message": {"content": text, **(message or {})}, **choice}], "usage": usage}, {}


def refuses(status, text, **headers):
    return status, {"error": {"message": text}}, {name.replace("_", "-"): value for name, value in headers.items()}


def images(request):
    return [part["image_url"]["url"] for part in request["messages"][0]["content"] if part["type"] == "image_url"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"key": self.headers["Authorization"], "path": self.path})
        status, body, headers = self.server.script(request)
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Retry-After-Ms": "1"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """`server.eyes(script)` is a perception whose requests the script answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.handle_error = lambda *_: None  # A client that timed out has closed its end.
        server.settings = PerceptionSettings(model="seer", server=f"http://127.0.0.1:{server.server_port}")

        def eyes(script, **settings):
            server.script = script
            return open_perception(replace(server.settings, **settings))

        server.eyes = eyes
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_requests_are_greedy_constrained_concurrent_and_cached(server, shapes, tmp_path):
    shapes[0].open().save(tmp_path / "a.webp")
    examples = [Example("a", tmp_path / "a.webp"), *shapes[1:4]]
    everyone = threading.Barrier(4, timeout=20)
    eyes = server.eyes(lambda _: (everyone.wait(), says(STAR, {"prompt_tokens": 9, "completion_tokens": 2}))[1])
    assert eyes.describe(examples, WORDS, NEEDS) == eyes.describe(examples, WORDS, NEEDS) == [SEEN] * 4
    assert len(server.requests) == 4
    for request in server.requests:
        assert (request["path"], request["temperature"]) == ("/v1/chat/completions", 0)
        assert '"enum": ["star"]' in json.dumps(request["response_format"])
        assert images(request)[0].startswith("data:image/jpeg;")
    assert (eyes.usage()["prompt_tokens"], eyes.usage()["completion_tokens"]) == (36, 8)


def test_refused_parameters_are_dropped_for_good(server, shapes):
    def script(request):
        unwanted = [name for name in ("max_tokens", "temperature", "response_format") if name in request]
        return refuses(400, f"Unsupported parameter: '{unwanted[0]}'") if unwanted else says(STAR)

    assert server.eyes(script, batch_size=1).describe(shapes[:2], WORDS, NEEDS) == [SEEN] * 2
    assert len(server.requests) == 3 + 2
    assert server.requests[-1]["max_completion_tokens"] > 0


@pytest.mark.parametrize("fault", ["refuses", "cuts"])
def test_grounding_falls_back_to_one_image_a_prompt(server, shapes, fault):
    def script(request):
        shown = len(images(request))
        if shown > 1 and fault == "refuses":
            return refuses(400, "At most 1 image(s) may be provided in one request.")
        positive = "The first 1 " in json.dumps(request)
        words = ["cut"] if shown > 1 else ["paper", "star"] if positive else ["paper"]
        return says(json.dumps({"words": words}), {"prompt_tokens": min(50 + 100 * shown, 400)})

    assert server.eyes(script).discover(shapes, SymbolCounts(1, 0, 0)) == WORDS


def test_extending_shows_the_mistakes_against_the_other_class(server, shapes):
    eyes = server.eyes(lambda _: says('["moon"]'))
    assert eyes.extend(shapes, WORDS, shapes[:2]) == Vocabulary(("moon", "star"))
    [request] = server.requests
    assert len(images(request)) == 2 + 6
    assert 'name others: ["star"]' in request["messages"][0]["content"][-1]["text"]


def test_an_unreadable_reply_is_asked_again_once_and_then_reported(server, shapes):
    replies = iter([f"Here: ```{STAR}```", "A star.", STAR, "A star!", "A nice star"])
    eyes = server.eyes(lambda _: says(next(replies)))
    assert [eyes.describe([example], WORDS, NEEDS) for example in shapes[:2]] == [[SEEN]] * 2
    with pytest.raises(PerceptionError, match=r"positive/3.png: seer was asked twice .* no list: 'A nice star'"):
        eyes.describe(shapes[2:3], WORDS, NEEDS)
    assert eyes.usage()["parsing"] == {
        "list_objects": {"clean": 0, "repaired": 1, "retried": 1, "failed": 1, "rate": pytest.approx(2 / 3)}
    }


def test_a_failure_is_not_cached(server, shapes):
    with pytest.raises(PerceptionError, match="asked twice"):
        server.eyes(lambda _: says("")).describe(shapes[:1], WORDS, NEEDS)
    assert server.eyes(lambda _: says(STAR)).describe(shapes[:1], WORDS, NEEDS) == [SEEN]


def test_confidence_comes_from_logprobs_or_else_from_the_text(server, shapes):
    rivals = [{"token": " Yes", "logprob": -0.5}, {"token": "no", "logprob": -1.5}, {"token": "A", "logprob": -2}]
    logprobs = {"content": [{"token": " Yes", "top_logprobs": rivals}]}
    assert server.eyes(lambda _: says("Yes", logprobs=logprobs)).ask(shapes[:1], ["One?"]) == [[73]]
    assert server.eyes(lambda _: says("**No**, none.")).ask(shapes[:1], ["Two?"]) == [[1]]
    with pytest.raises(PerceptionError, match=r"did not answer .*'Perhaps'"):
        server.eyes(lambda _: says("Perhaps")).ask(shapes[:1], ["Three?"])


@pytest.mark.parametrize(
    "reply",
    [
        says(STAR, {"completion_tokens": 120, "completion_tokens_details": {"reasoning_tokens": 100}}),
        says(STAR, {"completion_tokens": 120}, {"reasoning_content": "x" * 5 * len(STAR)}),
        says(f"<think>{'[]':{5 * len(STAR) - 15}}</think>{STAR}", {"completion_tokens": 120}),
        says(f"◁think▷{'[]':{5 * len(STAR) - 15}}◁/think▷{STAR}", {"completion_tokens": 120}),
    ],
)
def test_thinking_is_set_counted_and_not_read(server, shapes, reply):
    eyes = server.eyes(lambda _: reply, effort="low", seed=7)
    assert eyes.describe(shapes[:1], WORDS, NEEDS) == [SEEN]
    assert eyes.usage()["thinking_tokens"] == 100
    assert [(request["reasoning_effort"], request["seed"]) for request in server.requests] == [("low", 7)]


def test_a_model_that_thinks_unasked_is_given_room(server, shapes):
    def script(request):
        cut = request["max_tokens"] < 2000
        return says("<think>So, [" if cut else f"<think>So.</think>{STAR}", finish_reason="length" if cut else "stop")

    assert server.eyes(script, batch_size=1).describe(shapes[:2], WORDS, NEEDS) == [SEEN] * 2
    assert len(server.requests) == 1 + 2


def test_a_rate_limit_is_waited_out(server, shapes):
    replies = iter([refuses(429, "Quota per minute reached", Retry_After="0.01"), refuses(503, "Loading"), says(STAR)])
    assert server.eyes(lambda _: next(replies)).describe(shapes[:1], WORDS, NEEDS) == [SEEN]


@pytest.mark.parametrize(
    ("reply", "message", "requests"),
    [
        (refuses(429, "You exceeded your current quota"), "429: You exceeded .* The quota is spent", 1),
        (refuses(429, "Slow down", Retry_After="0.01"), "It stayed busy", 5),
        (refuses(500, "image input is not supported"), "500: image input .* seer can see images", 5),
        (refuses(404, "no such model"), "--model names a model it serves", 1),
        (refuses(401, "Wrong key sk-secret"), r"Wrong key \(the key\).* VLP_ASP_API_KEY", 1),
        ((200, "<html>Welcome</html>", {"Content-Type": "text/html"}), "not a chat completion", 1),
        ((200, {"choices": []}, {}), "not a chat completion", 1),
    ],
)
def test_a_failure_names_the_server_and_the_cause(server, shapes, monkeypatch, reply, message, requests):
    monkeypatch.setenv("VLP_ASP_API_KEY", "sk-secret")
    with pytest.raises(PerceptionError, match=f"^{server.settings.server}: .*{message}"):
        server.eyes(lambda _: reply).describe(shapes[:1], WORDS, NEEDS)
    assert len(server.requests) == requests


def test_a_silent_server_times_out_and_an_absent_one_is_named(server, shapes, monkeypatch):
    monkeypatch.setattr("vlp_asp.perception.models.connection.RETRIES", 0)
    with pytest.raises(PerceptionError, match=r"no reply within 0\.05 s"):
        server.eyes(lambda _: (time.sleep(0.5), says(STAR))[1], timeout=0.05).ask(shapes[:1], ["Is it?"])
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(PerceptionError, match="cannot reach the server"):
            server.eyes(None, server=f"http://127.0.0.1:{ours.getsockname()[1]}").ask(shapes[:1], ["Is it?"])


def test_the_key_and_the_address_are_stored_nowhere(server, shapes, monkeypatch, tmp_path):
    monkeypatch.setenv("VLP_ASP_CACHE", str(tmp_path))
    monkeypatch.setenv("VLP_ASP_API_KEY", "sk-secret")
    eyes = server.eyes(lambda _: says(STAR))
    eyes.describe(shapes[:1], WORDS, NEEDS)
    assert server.requests[0]["key"] == "Bearer sk-secret"
    stored = json.dumps(eyes.record()).encode() + b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"sk-secret" not in stored
    assert b"127.0.0.1" not in stored
    with pytest.raises(PerceptionError, match=r"learnt with seer on a server\. Name it again with --server"):
        restore_perception(eyes.record(), PerceptionSettings())


def test_the_key_of_another_service_is_not_sent(server, shapes, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other")
    server.eyes(lambda _: says(STAR)).describe(shapes[:1], WORDS, NEEDS)
    assert "sk-other" not in server.requests[0]["key"]


def test_custom_prompts_are_sent_and_stay_with_the_rule(server, shapes, tmp_path):
    (tmp_path / "list_objects.txt").write_text("\ufeffFind {these} for $$1: $objects\r\n", encoding="utf-8")
    record = json.loads(json.dumps(server.eyes(lambda _: says(STAR), prompts=tmp_path).record()))
    restore_perception(record, server.settings).describe(shapes[:1], WORDS, NEEDS)
    assert server.requests[0]["messages"][0]["content"][-1]["text"] == 'Find {these} for $1: ["star"]'


@pytest.mark.parametrize(
    "reply",
    [
        '{"objects": [{"name": "star", "properties": ["red"], "bbox_2d": [100, 200, 300, 1005]}]}',
        '```json\n[{"bbox_2d": [100, 200, 300, 1000], "colour": "red", "label": "Stars"}]\n```',
        '[{"label": "star", "properties": ["red"], "box_2d": [200, 100, 1000, 300]}]',
        '{"name": "star", "properties": ["red"], "box": [0.1, 0.2, 0.3, 1]}',
    ],
)
def test_a_models_own_boxes_are_read_in_their_common_forms(server, shapes, reply):
    eyes = server.eyes(lambda _: says(reply), boxes=True)
    seen = [Scene((Row("star", ("red",), box=(0.1, 0.2, 0.3, 1)),))]
    assert "boxes" in eyes.supplies
    assert eyes.describe(shapes[:1], WORDS, NEEDS) == seen
    assert "(1000, 1000)" in json.dumps(server.requests[0]["messages"])
    assert "bbox_2d" in json.dumps(server.requests[0]["response_format"])
    assert restore_perception(eyes.record(), server.settings).describe(shapes[:1], WORDS, NEEDS) == seen


def test_a_box_of_an_unknown_kind_is_kept_and_a_repeated_one_is_not(server, shapes):
    eyes = server.eyes(lambda _: says(json.dumps([{"name": "moon", "bbox_2d": [0, 0, 500, 500]}] * 3)), boxes=True)
    assert eyes.describe(shapes[:1], WORDS, NEEDS) == [Scene((Row("thing", box=(0, 0, 0.5, 0.5)),))]


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ("null", "no box of four numbers"),
        ("[1, 2, 3]", "no box of four numbers"),
        ("[10, 20, 1400, 900]", "not on the scale from 0 to 1000"),
        ("[10, 20, NaN, 900]", "not on the scale"),
        ("[500, 20, 100, 900]", "wrong order"),
    ],
)
def test_a_reply_with_a_bad_box_is_a_failure(server, shapes, box, cause):
    eyes = server.eyes(lambda _: says(f'[{{"name": "star", "bbox_2d": {box}}}]'), boxes=True)
    with pytest.raises(PerceptionError, match=f"{shapes[0].name}: .*asked twice.*{cause}"):
        eyes.describe(shapes[:1], WORDS, NEEDS)
