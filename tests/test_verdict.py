"""The accuracy to expect, the warning of chance, and the confidence of each answer."""

import json
import random
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.written import CAKE_NO_DOG, ROOT, cake_no_dog, draw, manifest, party
from vlp_asp import Example, Rule, Scene, Task, VlpError, check, solve, solve_classes
from vlp_asp.analysis.expectation import Score, folds_of
from vlp_asp.learning import judging
from vlp_asp.perception.probing.questions import Probe
from vlp_asp.perception.probing.trial import Trial
from vlp_asp.scenes import SymbolCounts, Vocabulary


def random_labels(count, seed):
    rows = draw(cake_no_dog, count, seed)
    labels = random.Random(seed).sample([row["label"] for row in rows], count)
    return manifest(row | {"label": label} for row, label in zip(rows, labels, strict=True))


def seen(**confidences):
    return {"objects": [{"name": name, "confidence": sure} for name, sure in confidences.items()]}


def test_a_concept_is_trusted_whatever_the_queries_are():
    rows = draw(cake_no_dog, 30)
    alone = solve(manifest(rows)).to_json()
    assert 0.7 < alone["expected"]["low"] < alone["expected"]["accuracy"] < alone["expected"]["high"] == 1
    assert alone["may_be_chance"] is False
    wrong = [row | {"label": not row["label"]} for row in draw(cake_no_dog, split="query")]
    assert solve(manifest(rows + wrong)).to_json()["expected"] == alone["expected"]


def test_names_and_order_have_no_part_in_the_verdict():
    rows = draw(cake_no_dog, 10)
    renamed = [row | {"image": f"other-{place}"} for place, row in enumerate(rows[3:] + rows[:3])]
    assert solve(manifest(rows)).expected == solve(manifest(renamed)).expected


def test_a_perfect_fit_to_random_labels_may_be_chance():
    solutions = [solve(random_labels(12, seed), grammar="cocologic", time_limit=0.3) for seed in range(6)]
    assert mean(solution.support.accuracy for solution in solutions) > 0.95
    assert sum(solution.may_be_chance for solution in solutions) >= 5
    assert mean(solution.expected.accuracy for solution in solutions) < 0.65


def test_one_image_a_class_promises_nothing():
    solution = solve(manifest(draw(cake_no_dog, 2)))
    assert solution.may_be_chance
    assert solution.expected.low < 0.5


def test_copies_of_an_image_do_not_vouch_for_each_other():
    rows = [{"image": n, "label": n % 2 == 0, "objects": [[f"word{n}"]]} for n in range(6)]
    assert solve(manifest(rows * 3), grammar="cocologic", time_limit=1).may_be_chance


@given(st.floats(0, 1), st.floats(1, 1e6), st.floats(0, 200))
def test_the_interval_holds_the_estimate_and_complexity_only_lowers_it(accuracy, images, nats):
    score = Score(accuracy, images)
    expected = score.expected
    assert 0 <= expected.low <= expected.accuracy <= expected.high <= 1
    assert min(accuracy, 0.5) <= score.charged(nats).accuracy <= accuracy


@given(st.lists(st.booleans(), min_size=2).filter(lambda labels: len(set(labels)) == 2))
def test_folds_share_out_each_class(labels):
    labels = np.array(labels)
    folds = folds_of(labels, range(len(labels)), range(len(labels)), 5)
    for side in (labels, ~labels):
        assert np.ptp(np.bincount(folds[side], minlength=folds.max() + 1)) <= 1


def test_words_are_chosen_again_without_the_images_that_are_left_out():
    dog, cat = Probe("has_object", "dog"), Probe("has_object", "cat")
    answers = [{dog: (d,), cat: (c,)} for d, c in [(99, 1), (80, 99), (80, 99), (1, 99), (20, 1), (20, 1)]]
    trial = Trial(list("abcdef"), [True] * 3 + [False] * 3, answers, [dog, cat], {}, [], SymbolCounts(1, 0, 0), ())
    assert trial.kept().objects == ("dog",)
    assert trial.kept(without={"a", "d"}).objects == ("cat",)
    assert [row.head for row in trial.scene("d", Vocabulary(("cat", "dog"))).objects] == ["cat"]


@pytest.mark.parametrize("failure", [IndexError("out of bounds"), MemoryError(), KeyboardInterrupt()])
@pytest.mark.parametrize("part", ["left_out_score", "calibrate", "analyse"])
def test_a_failure_in_the_analysis_never_loses_the_rule(monkeypatch, part, failure):
    def fail(*_):
        raise failure

    monkeypatch.setattr(judging, part, fail)
    solution = solve(party(), out="run")
    assert Rule.load("run").program == solution.program == CAKE_NO_DOG
    assert "analysis" in solution.notes[-1]


def test_many_words_and_no_time():
    rng = random.Random(0)
    scenes = ([[f"thing{rng.randrange(300)}", f"tag{rng.randrange(20)}"] for _ in range(8)] for _ in range(200))
    solution = solve(manifest({"image": n, "label": n % 2, "objects": s} for n, s in enumerate(scenes)), time_limit=1)
    assert solution.expected.accuracy < 0.7
    assert not [note for note in solution.notes if "analysis" in note]


def test_confidence_sorts_by_the_facts_and_survives_saving():
    solution = solve(party(), out="run")
    scenes = [seen(cake=sure / 100, dog=0.02) for sure in range(51, 100, 4)]
    confidences = [answer.confidence for answer in Rule.load("run").classify(scenes)]
    assert confidences == sorted(set(confidences)) == [answer.confidence for answer in solution.rule.classify(scenes)]
    assert 0.5 <= confidences[0] < 0.6 < 0.9 < confidences[-1] < 1


def test_the_mean_confidence_is_the_expected_accuracy():
    rows = draw(cake_no_dog, 60)
    for row in rows[:9]:
        row["label"] = not row["label"]
    solution = solve(manifest(rows), objective="mdl", grammar="cocologic", time_limit=0.5)
    assert 0.7 < solution.expected.accuracy < 0.9
    confidence = mean(answer.confidence for answer in solution.support_predictions)
    assert confidence == pytest.approx(solution.expected.accuracy, abs=0.01)


def test_confidence_grows_with_the_distance_from_a_threshold():
    def example(fog, label=None):
        return Example(str(fog), None, label, Scene(similarities=(("fog", fog),)))

    task = Task("fog", tuple(example(fog, fog > 0) for fog in range(-950, 1000, 100)), ())
    rule = check(task, "(looks_like IMG fog 0)").rule
    near, far, far_below = (answer.confidence for answer in rule.apply([example(fog) for fog in (5, 600, -600)]))
    assert near < 0.6 < 0.9 < far == far_below < 1


def test_among_classes_the_confidence_is_that_of_the_class():
    names = "cat", "dog", "fox", "hen"
    rules = solve_classes({name: [{"objects": [[name]] * (1 + n % 2)} for n in range(8)] for name in names}).rules
    one, two, none = (answer.confidence for answer in rules.classify([seen(cat=1), seen(cat=1, dog=1), seen()]))
    assert one > 0.9
    assert (two, none) == (pytest.approx(1 / 2, abs=0.05), pytest.approx(1 / 4, abs=0.05))


def test_a_typed_rule_is_judged_by_the_support_images():
    good, bad = (check(party(), program) for program in (CAKE_NO_DOG, "(exists_object (get_objects IMG) kite)"))
    assert (good.may_be_chance, bad.may_be_chance) == (False, True)
    assert bad.rule.explain(seen(kite=1)).confidence < 0.7 < 0.9 < good.rule.explain(seen(cake=1)).confidence


def test_a_run_that_is_solved_again_keeps_its_verdict_until_its_rule_changes():
    rows = [{"image": n, "label": n < 6, "objects": [["cake"], ["candle"]] if n < 6 else [["dog"]]} for n in range(12)]
    first = solve(manifest(rows), grammar="bongard-hoi", out="run")
    assert solve("run", out="run").expected == first.expected
    Path("run/mine.lp").write_text(f':- uses("{first.english.split()[-1]}").\n')
    edited = solve("run")
    assert (edited.errors, edited.may_be_chance) == (0, False)
    assert edited.expected.accuracy < first.expected.accuracy


def test_a_rule_that_was_never_tried_doubts_only_its_facts():
    assert Rule.load(ROOT / "tests/stored/1/rule.json").calibration is None
    rule = replace(solve(party(), analyse=False).rule, calibration=None)
    assert rule.explain(seen(cake=0.9, dog=0.3)).confidence == pytest.approx(0.9 * 0.7)
    assert rule.explain(seen(cake=1)).confidence == 1


def test_a_damaged_calibration_is_named():
    stored = json.loads(solve(party(), analyse=False).rule.to_json_text())
    stored["calibration"]["accuracy"] = 85
    Path("rule.json").write_text(json.dumps(stored))
    with pytest.raises(VlpError, match=r"calibration\.accuracy"):
        Rule.load("rule.json")
