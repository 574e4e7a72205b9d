"""Primitives that return Float, and plug-ins about objects."""

import json
import math
import random
from itertools import combinations, product
from pathlib import Path
from typing import Literal

import clingo
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from tests.written import ROOT, manifest, plain_clingo
from vlp_asp import Row, Rule, Thing, VlpError, check, make_task, solve
from vlp_asp.language.thresholds import round_between, significant
from vlp_asp.synthesis.candidates.measures import measures
from vlp_asp.synthesis.meaning.comparisons import decimal_term

QUALITY = ROOT / "examples/quality"
FLOATS = st.floats(allow_nan=False, allow_infinity=False)


def numbered(values, labels):
    """A task whose images only tell their number, and a function for each column of values."""
    images = [Image.new("RGB", (1, 1), (number // 256, number % 256, 0)) for number in range(len(labels))]

    def column(name, own):
        def measure(image: Image.Image) -> float:
            high, low, _ = image.getpixel((0, 0))
            return own[256 * high + low]

        measure.__name__ = name
        return measure

    sides = ([image for image, label in zip(images, labels, strict=True) if label == side] for side in (True, False))
    return make_task(*sides), [column(f"m{number}", own) for number, own in enumerate(values)]


def grammar(declarations, python="", asp=""):
    Path("mine.py").write_text(python)
    Path("mine.lp").write_text(asp)
    Path("mine.vlp").write_text(f'{declarations}\npython "mine.py"\nasp "mine.lp"\n')
    return "mine.vlp"


def solved_everywhere(task, **options):
    """The search, both ways of running plain clingo, check and predict all agree."""
    solution = solve(task, out="run", analyse=False, time_limit=100, **options)
    assert (solution.errors, solution.optimal) == (0, True)
    costs = plain_clingo("run")[0]
    assert costs == plain_clingo("run", presolve=False)[0]
    assert sum(costs) == pytest.approx(-1000 * solution.log_prob, abs=10)
    assert check(task, solution.program, **options).log_prob == pytest.approx(solution.log_prob)
    assert Rule.load("run", **options).predict(solution.task.support) == solution.task.labels
    return solution


@given(FLOATS, FLOATS)
@example(1e12, 1e12 + 0.001)
@example(-0.0, 0.0)
def test_numbers_sort_in_asp_as_they_do_in_python(one, other):
    terms = [clingo.parse_term(decimal_term(number)) for number in (one, other)]
    assert (terms[0] < terms[1], terms[0] == terms[1]) == (one < other, one == other)


@given(FLOATS, FLOATS)
@example(0.0, 5e-324)
@example(1.0, 1.00000000000001)
def test_a_threshold_lies_strictly_in_its_gap(one, other):
    low, high = sorted(significant(number) or 0.0 for number in (one, other))
    assert low == high or low < round_between(low, high) < high


@pytest.mark.parametrize(
    ("scale", "offset", "text"),
    [(1, 0, "120"), (1e-11, 0, "1.2e-09"), (1e10, 0, "1200000000000"), (1, 1e12, "1000000000120")],
)
def test_the_threshold_is_a_round_number_in_the_middle_at_any_scale(scale, offset, text):
    task, functions = numbered(
        [[offset + scale * value for value in (207, 230, 255, 3, 21, 40)]], [True] * 3 + [False] * 3
    )
    assert solved_everywhere(task, primitives=functions).program == f"(more_than (m0 IMG) {text})"


def test_the_example(cli):
    solution = solved_everywhere(QUALITY, grammar=QUALITY / "quality.vlp")
    assert solution.query.balanced_accuracy == 1
    assert "not" not in solution.program
    (row,) = cli("predict", "run", QUALITY / "positive/1.jpg", "--grammar", QUALITY / "quality.vlp", "--json").json
    assert sorted(row["values"]) == ["the brightness", "the saturation", "the sharpness"]
    assert "the sharpness" in Path("run/report.html").read_text()


@pytest.mark.parametrize("missing", [None, math.nan, math.inf, 10**400])
def test_a_missing_value_is_neither_more_nor_less(missing):
    task, functions = numbered([[1, 2, 8, 9, missing]], [True, True, False, False, False])
    solution = solved_everywhere(task, primitives=functions)
    assert solution.english == "the image's m0 is less than 5"
    assert any("'m0' is missing or not finite on 1 of the 5" in note for note in solution.notes)
    assert solution.support_predictions[-1].to_json()["values"] == {"the image's m0": None}
    assert not check(task, "(more_than (m0 IMG) 5)", primitives=functions).support_predictions[-1].prediction


def comparisons(values):
    """Both for each gap, with the gap's log-probability."""
    edges = sorted({value for value in values if value is not None})
    weights = np.clip(np.diff(edges) / np.diff(edges).mean(), 0.1, 4)
    for low, weight in zip(edges, weights, strict=False):
        yield from ((holds, math.log(weight / weights.sum())) for holds in (float(low).__lt__, float(low).__ge__))


def best_by_brute_force(values, labels, price):
    """The least sum of the errors' price and the cost, over all the rules of `operators` at depth 4."""
    tests = [
        (np.array([value is not None and holds(value) for value in own]), log_prob - math.log(len(values)))
        for own in values
        for holds, log_prob in comparisons(own)
    ]
    root, below = math.log(1 / 9), math.log(1 / 2)
    rules = [(answers, math.log(3 / 9) + log_prob) for answers, log_prob in tests]
    rules += [(~answers, root + below + log_prob) for answers, log_prob in tests]
    for (one, first), (other, second) in product(tests, repeat=2):
        rules += [(answers, root + 2 * below + first + second) for answers in (one & other, one | other)]
    return min(price * (answers != labels).sum() - log_prob for answers, log_prob in rules)


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([("accuracy", 1000), ("auto", 7)]))
def test_brute_force_agrees(seed, narrowed, objective_and_price):
    objective, price = objective_and_price
    chance = random.Random(seed)
    values = [[chance.choice([None, *range(12)]) if gaps else chance.random() for _ in range(10)] for gaps in (0, 0, 1)]
    labels = np.array(
        sorted(range(10), key=lambda image: max(values[0][image], values[1][image] ** chance.choice((1, 9))))
    )
    labels = np.argsort(labels) < 5
    task, functions = numbered(values, labels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(measures, "_FEW", 0 if narrowed else 200)
        solution = solve(
            task,
            grammar='include "operators"\ndepth 4',
            primitives=functions,
            objective=objective,
            analyse=False,
            out=f"run{seed}{objective}",
        )
    assert solution.optimal
    best = best_by_brute_force(values, labels, price)
    assert price * solution.errors - solution.log_prob == pytest.approx(best, abs=0.005)
    costs = plain_clingo(solution.folder)[0]
    assert costs == plain_clingo(solution.folder, presolve=False)[0]
    assert costs[-1] == pytest.approx(1000 * (best if objective == "auto" else -solution.log_prob), abs=10)


@pytest.mark.parametrize("seed", range(6))
def test_brute_force_agrees_on_measures_of_objects(seed):
    def width(thing: Thing) -> float:
        return thing.box[2] - thing.box[0]

    chance = random.Random(seed)
    images = [[chance.randint(1, 12) / 20 for _ in range(chance.randint(1, 3))] for _ in range(8)]
    task = manifest({"image": n, "label": n < 4, "objects": cups(*widths)} for n, widths in enumerate(images))
    conditions = list(comparisons([width for widths in images for width in widths]))
    rules = [([all(map(holds, widths)) for widths in images], own + math.log(1 / 10)) for holds, own in conditions]
    for chosen in (*combinations(conditions, 1), *combinations(conditions, 2)):
        answers = [any(all(holds(width) for holds, _ in chosen) for width in widths) for widths in images]
        rules.append((answers, math.log(4 / 5) + sum(own + math.log(1 / 4) for _, own in chosen)))
    best = min((sum(np.not_equal(answers, np.arange(8) < 4)), -log_prob) for answers, log_prob in rules)
    formulas = 'include "things"\nwithout is, has\nVariable = A\ndepth 3'
    solution = solve(task, grammar=formulas, primitives=[width], objective="accuracy", analyse=False)
    assert solution.optimal
    assert (solution.errors, -solution.log_prob) == pytest.approx(best, abs=0.005)


@pytest.mark.parametrize("seed", range(4))
def test_narrowing_the_thresholds_keeps_the_optimum(seed, monkeypatch):
    values = np.random.default_rng(seed).normal(size=(4, 30))
    task, functions = numbered(values, (values[0] > -0.6) & ((values[1] < 0) | (values[2] > 0.5)))
    options = {"primitives": functions, "analyse": False, "time_limit": 100, "objective": ["accuracy", "mdl"][seed % 2]}
    whole = solve(task, **options)
    monkeypatch.setattr(measures, "_FEW", 0)
    monkeypatch.setattr(measures, "_MOST_CELLS", 0)
    narrowed = solve(task, **options)
    assert narrowed.optimal and whole.optimal
    assert (narrowed.errors, narrowed.log_prob) == (whole.errors, pytest.approx(whole.log_prob, abs=0.005))


@pytest.mark.parametrize("join", [np.logical_and, np.logical_or])
def test_three_thresholds_among_twenty_measures_are_recovered_and_proven(join):
    values = np.random.default_rng(1000).random((20, 1000))
    task, functions = numbered(values, (values[3] > 0.3) & join(values[8] < 0.4, values[15] > 0.6))
    solution = solve(task, primitives=functions, analyse=False, time_limit=100, out="run")
    assert (solution.errors, solution.optimal) == (0, True)
    found = {test.split()[1]: float(test.split()[-1][:-1]) for test in solution.rule.tests}
    assert found == pytest.approx({"(m3": 0.3, "(m8": 0.4, "(m15": 0.6}, abs=0.01)
    assert plain_clingo("run")[0] == [pytest.approx(-1000 * solution.log_prob, abs=10)]


def test_a_wrong_label_gets_no_interval_of_its_own():
    labels = [value > 20 and value != 30 for value in range(40)]
    task, functions = numbered([range(40)], labels)
    solution = solve(task, primitives=functions, analyse=False)
    assert (solution.program, solution.errors) == ("(more_than (m0 IMG) 20.5)", 1)


def cups(*widths):
    return [{"name": "cup", "box": [0.1, 0.2 * row, 0.1 + width, 0.2 * row + 0.1]} for row, width in enumerate(widths)]


def test_measures_of_scenes_and_of_objects_in_asp():
    task = manifest(
        {"image": number, "label": max(widths) > 0.4, "objects": cups(*widths)}
        for number, widths in enumerate([(0.1, 0.6), (0.7,), (0.2, 0.65, 0.1), (0.2, 0.1), (0.15,), (0.1, 0.2, 0.2)])
    )
    aspect = "value(aspect(Row), Image, (Right - Left, Bottom - Top)) :- box(Image, Row, Left, Top, Right, Bottom)."
    solution = solved_everywhere(task, grammar=grammar("aspect : Thing -> Float", asp=aspect))
    assert solution.english == "there is a thing of aspect over 4"
    assert Rule.load("run").explain({"objects": cups(0.5, 0.1)}).values == {"aspect of cup 1": 5, "aspect of cup 2": 1}

    widest = "value(widest(S), I, W) :- row(I, S, _, _), W = #max { R - L : box(I, _, L, _, R, _) }."
    file = grammar("get_objects : Image -> Scene\nwidest : Scene -> Float", asp=widest)
    assert solved_everywhere(task, grammar=file).program == "(more_than (widest (get_objects IMG)) 400)"


def test_one_object_is_compared_with_another():
    def width(thing: Thing) -> float:
        return thing.box[2] - thing.box[0]

    sizes = [(0.2, 0.1), (0.5, 0.4), (0.8, 0.7), (0.1, 0.2), (0.4, 0.5), (0.7, 0.8)]
    rows = [{"image": n, "label": n < 3, "objects": cups(*pair)} for n, pair in enumerate(sizes)]
    for row in rows:
        row["objects"][1]["name"] = "plate"
    solution = solved_everywhere(manifest(rows), primitives=[width], grammar="things")
    assert "(exceeds " in solution.program


def two_shapes(ring, shift):
    """A dot inside a ring, or in a corner of the ring's box."""
    image = Image.new("RGB", (100, 100), "white")
    ImageDraw.Draw(image).ellipse((10, 10, 90, 90), outline="black", width=2)
    left = (45 if ring else 11) + shift
    ImageDraw.Draw(image).ellipse((left, left, left + 5, left + 5), fill="red")
    image.save(name := f"{ring}{shift}.png")
    objects = [
        {"name": "a", "box": [0.1, 0.1, 0.91, 0.91]},
        {"name": "a", "box": [left / 100] * 2 + [(left + 6) / 100] * 2},
    ]
    return {"image": name, "label": ring, "objects": objects}


def test_a_condition_in_python_gets_masks():
    code = "def covers(one, other):\n    assert one.mask.shape == one.crop.size[::-1]\n"
    code += "    return one.whole_mask[other.whole_mask].all()"
    file = grammar('covers : Thing -> Thing -> Bool says "{0} is over {1}"', code)
    task = manifest(two_shapes(ring, shift) for ring in (True, False) for shift in (0, 1))
    assert solved_everywhere(task, grammar=file).english == "there is a thing over another thing"
    with pytest.raises(VlpError, match="'covers', whose code runs only if"):
        Rule.load("run")


def test_functions_are_typed_by_their_annotations():
    def count(rows: list[Row], kind: Literal["cup", "plate"]) -> float | None:
        return sum(row.head == kind for row in rows)

    task = manifest(
        {"image": n, "label": n > 20, "objects": [["cup"]] * n + [["plate"]] * (40 - n)} for n in (11, 12, 28, 29)
    )
    solution = check(task, "(more_than (count (get_objects IMG) cup) 20)", primitives=[count])
    assert solution.errors == 0
    assert "count : Scene -> Count_kind -> Float" in json.loads(solution.rule.to_json_text())["grammar"]["declarations"]


@pytest.mark.parametrize("kind", [int, np.int64, np.float32, int | None])
def test_any_number_is_a_measure(kind):
    task, (measure,) = numbered([[1000, 2000, 4000, 5000]], [True, True, False, False])
    measure.__annotations__["return"] = kind
    assert solve(task, primitives=[measure], analyse=False).program == "(less_than (m0 IMG) 3000)"


def test_a_rule_of_ones_own(cli):
    program, file = "(more_than (sharpness IMG) 0.1)", QUALITY / "quality.vlp"
    rule = Rule.parse(program, grammar=file)
    answer = rule.explain(image := QUALITY / "positive/1.jpg")
    assert (repr(rule), answer.prediction) == (f"Rule('{program}')", True)
    cli("check", QUALITY, program, "--grammar", file, "--out", "run")
    line = cli("predict", "run", image, "--grammar", file).stdout
    assert f"the sharpness: {answer.values['the sharpness']:.6g}" in line
    assert Rule.parse("(exists_object (get_objects IMG) dog)").predict({"objects": [["dog"]]}) == [True]
    (note,) = check(QUALITY, "(more_than (sharpness IMG) 99)", grammar=file).notes
    assert "a threshold lies outside the values" in note


def test_a_rule_refuses_other_code_than_it_was_learnt_with(cli):
    Path("light.py").write_text("BAND = 0")
    code = "import light\ndef level(image): return image.getpixel((0, 0))[light.BAND]"
    file = grammar("level : Image -> Float", code)
    Image.new("RGB", (1, 1), "red").save("red.png")
    task = make_task("red.png", [Image.new("RGB", (1, 1), "blue")])
    assert solve(task, grammar=file, out="run", analyse=False).program.startswith("(more_than")
    Path("light.py").write_text("BAND = 2")
    refusal = cli("predict", "run", "red.png", "--grammar", file, code=2).stderr
    assert "the code of 'level' is not what the rule was learnt with" in refusal
    assert solve(task, grammar=file, analyse=False).program.startswith("(less_than")


def test_a_plain_function_is_asked_again_since_its_variables_may_change():
    values = [1, 2, 8, 9]
    task, functions = numbered([values], [True, True, False, False])
    assert "less_than" in solve(task, primitives=functions).program
    values.reverse()
    assert "more_than" in solve(task, primitives=functions).program

    def is_high(image: Image.Image) -> bool:
        return functions[0](image) > 5

    assert solve(task, primitives=[is_high]).program == "(is_high IMG)"
    values.reverse()
    assert solve(task, primitives=[is_high]).program == "(not (is_high IMG))"


@pytest.mark.parametrize(
    ("declaration", "code", "message"),
    [
        (
            "f : Image -> Float",
            "f = lambda image: 'high'",
            r"\(f IMG\) on .*1.jpg returned 'high', not a number or None",
        ),
        ("f : Image -> Float", "f = lambda image: 1 / 0", r"'f' on .*1.jpg raised ZeroDivisionError.*mine.py, line 1"),
        ("f : Image -> Float", "f = lambda image: 7", "No measure has two different values"),
        ("f : Image -> Float -> Bool", "f = max", "takes a Float, which only the built-in comparisons do"),
        ("f : Int -> Float", "f = max", "so it takes an Image, a Scene or Things"),
        ("f : Thing -> Thing -> Float", "f = max", "must be declared as Thing -> Float"),
        ("f : Thing -> Int", "f = max", "must return Float or Bool"),
        ("Measure = a | b\nf : Image -> Float", "f = max", "the type name 'Measure' is taken"),
        ("f : Image -> Things", "f = lambda image: [image]", "not a list of vlp_asp.Thing"),
    ],
)
def test_mistakes_in_plug_ins(declaration, code, message):
    with pytest.raises(VlpError, match=message):
        solve(QUALITY, grammar=grammar(declaration, code))


def test_mistakes_in_functions():
    def untyped(image):
        return 1.0

    with pytest.raises(VlpError, match="the argument 'image' of 'untyped' needs one of these annotations"):
        solve(QUALITY, primitives=[untyped])
    with pytest.raises(VlpError, match="Give a function made with def"):
        solve(QUALITY, primitives=[lambda image: 1.0])


def test_a_large_range_of_int_gives_the_middle_of_the_gap():
    task = make_task(*([Image.new("L", (1, 1), grey) for grey in side] for side in ((207, 230, 255), (3, 21, 40))))
    code = "grey = lambda image: image.getpixel((0, 0))[0]\nis_over = lambda image, limit: grey(image) > limit"
    file = grammar("Int = 0..210\ngrey : Image -> Int\ngt? : Int -> Int -> Bool", code)
    assert solved_everywhere(task, grammar=file).program == "(gt? (grey IMG) 120)"
    file = grammar("Int = 0..300\nis_over : Image -> Int -> Bool", code)
    assert solved_everywhere(task, grammar=file).program == "(is_over IMG 120)"
    with pytest.raises(VlpError, match="For a wide range of numbers, return Float"):
        solve(task, grammar=grammar("Int = 0..5000\ngrey : Image -> Int\ngt? : Int -> Int -> Bool", code))
