"""From pixels to a rule and back, with the default model."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.written import ROOT, plain_clingo
from vlp_asp import Rule, Task, check, load_task, solve

SHAPES = ROOT / "examples/shapes"
TRUE_RULE = "(and (exists_object (get_objects IMG) star) (not (exists_object (get_objects IMG) square)))"


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    """The demo's run folder, its result, and the cache that it filled."""
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VLP_ASP_CACHE", str(folder / "cache"))
        return folder / "run", solve(SHAPES, out=folder / "run"), folder / "cache"


@pytest.fixture
def demo(solved, monkeypatch):
    run, solution, cache = solved
    monkeypatch.setenv("VLP_ASP_CACHE", str(cache))
    shutil.copytree(run, "run")
    return solution


def imports_torch(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "vlp_asp", *arguments]
    return "torch" in subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()


def test_the_demo_finds_its_true_rule(demo):
    assert (demo.program, demo.errors, demo.optimal) == (TRUE_RULE, 0, True)
    assert demo.query.balanced_accuracy == 1
    assert plain_clingo("run")[0] == [pytest.approx(-1000 * demo.log_prob, abs=10)]


def test_a_second_run_and_check_load_no_model(demo):
    assert not imports_torch("solve", SHAPES)
    assert not imports_torch("check", SHAPES, TRUE_RULE)
    assert check(SHAPES, TRUE_RULE).log_prob == demo.log_prob


def test_predict_with_an_empty_cache_answers_as_solve_did(demo, monkeypatch):
    monkeypatch.setenv("VLP_ASP_CACHE", str(Path("empty").absolute()))
    answers = pickle.loads(pickle.dumps(demo.rule)).classify(demo.task.query)
    assert [answer.tests for answer in answers] == [answer.tests for answer in demo.query_predictions]


def test_a_rule_from_corrected_scenes_keeps_the_model(demo):
    rows = list(map(json.loads, Path("run/scenes.jsonl").read_text().splitlines()))
    rows[0]["objects"] = [["star"], ["circle"]]
    Path("run/scenes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert not imports_torch("solve", "run/scenes.jsonl", "--out", "again")
    old, new = (json.loads(Path(folder, "rule.json").read_text()) for folder in ("run", "again"))
    assert new["model"] == old["model"]
    assert set(new["vocabulary"]["objects"]) == {*old["vocabulary"]["objects"], "circle"}
    assert Rule.load("again").predict(SHAPES / "query") == [False] * 3 + [True] * 3


def test_an_ask_primitive(demo):
    Path("ask.vlp").write_text(
        'Shape = star | square\nshows : Image -> Shape -> Bool ask "Is there a {0} in this image?"'
    )
    solution = solve(ROOT / "examples/shortcut", grammar="ask.vlp", out="asked")
    assert (solution.program, solution.errors) == ("(shows IMG star)", 0)
    assert plain_clingo("asked", presolve=False)[0][0] == 0
    answer = Rule.load("asked").explain(ROOT / "examples/shortcut/positive/1.png")
    assert answer.prediction
    assert 0.5 < answer.confidence <= 1


def test_the_size_questions_join_a_grammar(demo):
    Path("sized.vlp").write_text('include "clevr-hans3"\ninclude "sizes"')
    task = load_task(SHAPES)
    few = Task("few", (task.support[0], task.support[-1]))
    solution = solve(few, grammar="sized.vlp", symbols=["star"], require=["exists_large_object"], analyse=False)
    assert "large" in solution.english
    assert solution.optimal


def test_an_unreadable_image_is_named_before_any_model_loads(cli):
    shutil.copytree(SHAPES, "task")
    Path("task/negative/2.png").write_text("broken")
    assert cli("solve", "task", "--model", "absent/model", code=2).stderr == (
        "task/negative/2.png: this is not an image, or not in a format that can be read.\n"
    )
