"""The methods of `bench` that need a model."""

import sqlite3
from contextlib import closing

from tests.perception.conftest import server  # noqa: F401
from tests.perception.scripted import images, says
from tests.written import ROOT, party
from vlp_asp import Task, benchmark, load_task
from vlp_asp.cache import Cache

SHAPES = load_task(ROOT / "examples/shapes")
FEW = Task("star", (SHAPES.support[0], SHAPES.support[-1]), (SHAPES.support[1],))
USAGE = {"prompt_tokens": 0, "completion_tokens": 3}


def text(request):
    return request["messages"][0]["content"][-1]["text"]


def test_the_default_model_runs_each_method_and_tokens_survive_the_cache():
    choices = {"methods": "ours,direct,structured,centroid", "parts": "accuracy,tokens,parsing", "seeds": 1}
    first = benchmark(FEW, **choices)
    ours, direct, structured, centroid = (result.outcome for result in first.results)
    assert [outcome.attempt.answers.count(None) for outcome in (ours, direct, structured, centroid)] == [0] * 4
    assert "failures" not in first.tables
    assert "star" in ours.attempt.symbols
    assert (direct.tokens["requests"], direct.readings["direct_answer"]) == (2, {"clean": 1})
    assert 3 * 64 < direct.tokens["read"] < 6 * 64
    assert structured.tokens["written"] > ours.tokens["written"] > 0

    with closing(sqlite3.connect(Cache().path)) as database, database:  # The cells go, and the model's answers stay.
        assert database.execute("DELETE FROM answers WHERE value LIKE '%\"requests\"%'").rowcount == 4
    again = benchmark(FEW, **choices)
    assert again.tables == first.tables
    assert [one.outcome.attempt.program for one in again.results] == [ours.attempt.program, None, None, None]


def test_an_unreadable_answer_is_asked_again_and_then_counts_half(server):  # noqa: F811
    def script(request):
        prompt = text(request)
        if "short phrase" in prompt:
            return says("A cake and no dog.", USAGE)
        scene = prompt.partition("\n")[0]
        if "dog" in scene or "cake" not in scene:
            return says('{"answer": "no"}' if "response_format" in request else "Hard to say.", USAGE)
        return says("Hard to say.", USAGE)

    server.script = script
    report = benchmark(party(), model=server.settings, methods="structured", parts="accuracy,parsing", seeds=1)
    (result,) = report.results
    assert result.balanced_accuracy == 0.75
    assert result.outcome.readings["structured_answer"] == {"retried": 10, "failed": 10}
    assert "each counted as half right: 10." in report.markdown()
    assert "| structured: structured_answer | 0 | 0 | 10 | 10 | 50.0 |" in report.markdown()
    assert "127.0.0.1" not in str(report.to_json())


def test_each_seed_samples_and_a_list_that_fails_is_counted(server):  # noqa: F811
    server.script = lambda request: says("a star" if len(images(request)) > 1 else "Yes", USAGE)
    report = benchmark(FEW, model=server.settings, methods="paper,direct", parts="decoding,parsing", seeds=2)
    assert {request.get("seed") for request in server.requests} == {None, 0, 1}
    assert [(result.cell.method, bool(result.outcome.failure)) for result in report.results] == [
        *[("paper", True)] * 4,
        *[("direct", False)] * 4,
    ]
    assert report.tables["parsing"].rows[0] == ["tasks", "paper: ground_objects", 0, 0, 0, 1, 0]
    assert report.results[0].outcome.tokens["written"] == 6
    assert [row[1] and row[1].mean for row in report.tables["decoding"].rows] == [None, None, 100, 0]
