"""The default on pixels: looks, the user's own words, and going on to places."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.written import ROOT, manifest, plain_clingo
from vlp_asp import Rule, VlpError, check, load_task, solve

CRACKS = ROOT / "examples/cracks"


@pytest.fixture(autouse=True)
def one_cache(own_folders, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("VLP_ASP_CACHE", str(tmp_path_factory.getbasetemp() / "default"))


def test_a_look_is_a_whole_rule_that_needs_no_vision_language_model():
    solution = solve(CRACKS, fast=True, out="run")
    assert "crack" in solution.english.partition(" than ")[0]
    assert solution.query.balanced_accuracy == 1
    assert solution.rule.perceiver.usage() is None
    assert plain_clingo("run")[0] == plain_clingo("run", presolve=False)[0]
    assert "similarity(" in Path("run/facts.lp").read_text()
    assert Rule.load("run").predict(CRACKS / "query") == [False] * 4 + [True] * 4
    assert check(CRACKS, solution.program, fast=True).errors == 0
    assert Rule.parse(solution.program).predict(CRACKS / "query") == [False] * 4 + [True] * 4


def test_looks_that_fit_shuffled_labels_are_charged_and_flagged():
    task = load_task(CRACKS)
    images, solutions = task.support + task.query, []
    for seed in range(10):
        labels = random.Random(seed).sample([example.label for example in images], len(images))
        support = tuple(replace(example, label=label) for example, label in zip(images, labels, strict=True))
        solutions.append(solve(replace(task, support=support, query=()), fast=True))
    assert sum(solution.charge > 0 for solution in solutions) >= 8
    assert sum(solution.may_be_chance for solution in solutions) >= 8


def test_a_description_is_a_test_and_a_forbidden_word_is_in_no_look():
    task = load_task(CRACKS)
    few = replace(task, support=task.support[:2] + task.support[-2:])
    described = solve(few, fast=True, describe="a cracked wall")
    assert "cracked wall" in described.english
    assert described.query.balanced_accuracy > 0.8
    assert " crack " not in solve(task, fast=True, forbid="crack").english
    with pytest.raises(VlpError, match="--objective accuracy uses none"):
        solve(task, fast=True, objective="accuracy")


def test_a_plain_fact_wins_where_it_does_as_well_as_a_look():
    solution = solve(ROOT / "examples/shortcut")
    assert solution.english == "there is a star"


def test_a_few_photos_get_a_look_and_their_queries_are_not_written_down_as_empty_scenes():
    task = load_task(CRACKS)
    few = replace(task, support=task.support[:2] + task.support[-2:])
    solution = solve(few, out="run")
    assert any("luck" in note for note in solution.notes)
    rows = [json.loads(line) for line in Path("run/scenes.jsonl").read_text().splitlines()]
    assert solution.program.startswith("(looks_more ")
    assert {(row["split"], "objects" in row) for row in rows} == {("support", True), ("query", False)}


def test_the_default_goes_on_to_places_and_the_rule_applies_without_naming_a_grammar():
    solution = solve(ROOT / "examples/above", out="run")
    assert solution.english == "there is a square below a star"
    assert solution.query.balanced_accuracy == 1
    assert check(ROOT / "examples/above", solution.program).errors == 0
    command = [sys.executable, "-m", "vlp_asp", "solve", "run/scenes.jsonl", "--out", "again", "--json"]
    assert json.loads(subprocess.check_output(command))["program"] == solution.program


def test_written_boxes_are_read_only_if_presence_does_not_convince():
    def row(number, left, label, names):
        box = [left, 0.4, left + 0.1, 0.5]
        return {"image": number, "label": label, "objects": [{"name": name, "box": box} for name in names]}

    places = [(0.05 + 0.02 * n, True) for n in range(10)] + [(0.6 + 0.02 * n, False) for n in range(10)]
    by_place = solve(manifest(row(n, left, label, ["cup"]) for n, (left, label) in enumerate(places)))
    by_both = solve(manifest(row(n, left, label, ["cup"] * label) for n, (left, label) in enumerate(places)))
    assert (by_place.errors, "left" in by_place.english) == (0, True)
    assert by_both.program == "(exists_object (get_objects IMG) cup)"
