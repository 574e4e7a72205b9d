"""Rules about objects in space: their meaning, their optimum, and what a user does with them."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

import vlp_asp
from tests.reference_spatial import CONDITIONS, Formulas, holds
from tests.written import ROOT, manifest, plain_clingo
from vlp_asp.language.english import english
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.program import symbols
from vlp_asp.language.sexpression import parse_program
from vlp_asp.scenes import Row, Scene
from vlp_asp.synthesis import sampling
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.tasks import Example, Task
from vlp_asp.tasks.written import write_scene

SPATIAL = load_grammar("spatial")
KINDS, COLOURS = ("ball", "block", "cone"), ("blue", "green", "red")
RED_LEFT_OF_BALL = "(exists (get_objects IMG) (is A ball) (has B red) (left_of B A))"


def parsed(text):
    return parse_program(text.replace(" S ", " (get_objects IMG) "), SPATIAL)


def scene(rng, least=0, most=5, kinds=3):
    rows = []
    for _ in range(rng.randint(least, most)):
        width, height = (rng.choice((0.05, 0.1, 0.2, 0.5)) for _ in "xy")
        x, y = rng.uniform(0, 1 - width), rng.uniform(0, 1 - height)
        rows.append(Row(rng.choice(KINDS[:kinds]), (rng.choice(COLOURS[:kinds]),), (), (x, y, x + width, y + height)))
    return Scene(tuple(rows))


def planted(program, count=40, seed=0, least=2, most=6):
    rng, rule, examples = random.Random(seed), parsed(program), []
    while len(examples) < 2 * count:
        drawn = scene(rng, least, most)
        if holds(rule, drawn) == (len(examples) % 2 == 0):
            examples.append(Example(f"{len(examples)}.png", None, len(examples) % 2 == 0, drawn))
    return Task("planted", tuple(examples[:count]), tuple(examples[count:]))


def written(task, path="task.jsonl"):
    rows = [
        {"image": example.name, "label": example.label, "split": split} | write_scene(example.scene)
        for split, examples in (("support", task.support), ("query", task.query))
        for example in examples
    ]
    return manifest(rows, path)


def random_formula(rng):
    def condition(variables):
        usable = [name for name in CONDITIONS if SPATIAL.primitives[name].arguments.count("Variable") <= len(variables)]
        name, free = rng.choice(usable + ["is", "has"] * 3), rng.sample(variables, len(variables))
        words = {"Object": KINDS, "Property": COLOURS, **SPATIAL.enumerations}
        given = [free.pop() if t == "Variable" else rng.choice(words[t]) for t in SPATIAL.primitives[name].arguments]
        return f"({name} {' '.join(given)})"

    variables = rng.sample("ABCD", rng.randint(1, 4))
    body = " ".join(condition(variables) for _ in range(rng.randint(1, 3)))
    heads = ("exists S", f"every S {condition(variables[:1])}", f"at_least S {rng.randint(0, 3)}", "exactly S 1")
    return rng.choice([f"({head} {body})" for head in heads] + [f"(for_all S {condition(variables)})"])


def small_grammar(rng, seed):
    kept = {"is", "has", *rng.sample(sorted(CONDITIONS.keys() - {"in_part"}), 3)}
    dropped = [
        *(CONDITIONS.keys() - kept),
        "gt?",
        "eq?",
        *rng.sample(("exists", "every", "xor", "not", "or"), seed % 3),
    ]
    lines = ['include "spatial"', f"without {' '.join(dropped)}", f"depth {rng.choice((3, 4, 5))}", "Int = 0..2"]
    Path("small.vlp").write_text("\n".join((*lines, "Size = 10% | 20%", "Distance = 20% | 50%")))


def test_formulas_mean_what_the_reference_says():
    rng = random.Random(0)
    examples = [Example(str(number), scene=scene(rng)) for number in range(25)]
    programs = [parsed(random_formula(rng)) for _ in range(250)]
    values = Meaning(SPATIAL, examples).evaluate(programs)
    for program in programs:
        assert values[program].tolist() == [holds(program, example.scene) for example in examples], program
        if len(symbols(program)) > 1:  # alone, it is ground on fewer objects
            assert Meaning(SPATIAL, examples).evaluate([program])[program].tolist() == values[program].tolist()
        assert parse_program(str(program), SPATIAL) == program
        assert not set(english(program, SPATIAL)) & set("{}_")
    assert set(CONDITIONS) == {name for name, one in SPATIAL.primitives.items() if one.result == "Condition"}


@pytest.mark.parametrize("seed", range(11))
def test_the_proven_rule_is_the_brute_force_optimum(seed):
    rng = random.Random(seed)
    small_grammar(rng, seed)
    examples = tuple(Example(str(n), None, n % 2 == 0, scene(rng, n % 3, 4, kinds=2)) for n in range(10))
    price, required = rng.choice((5, 7)), [rng.choice(("blue", "ball"))] * (seed % 4 == 3)

    found = vlp_asp.solve(Task("t", examples), grammar="small.vlp", price=price, require=required, analyse=False)
    score = price * found.errors - found.log_prob
    rules = Formulas(load_grammar(Path("small.vlp")), examples).rules(score + 0.05, frozenset(required))
    scores = [
        cost + price * sum(answer != example.label for answer, example in zip(answers, examples, strict=True))
        for (answers, names), cost in rules.items()
        if names == set(required)
    ]
    assert found.optimal
    assert score == pytest.approx(min(scores), abs=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_under_accuracy_it_is_the_most_probable_rule_that_fits(seed):
    rng = random.Random(seed)
    small_grammar(rng, seed)
    drawn = [Example(str(n), None, n % 2 == 0, scene(rng, n % 3, 4, kinds=2)) for n in range(24)]
    behaviours = Formulas(load_grammar(Path("small.vlp")), drawn).rules(10)
    labels = rng.choice(sorted(answers for answers, _ in behaviours if 8 <= sum(answers) <= 16))
    examples = tuple(replace(example, label=bool(label)) for example, label in zip(drawn, labels, strict=True))

    found = vlp_asp.solve(Task("t", examples), grammar="small.vlp", objective="accuracy", time_limit=300, analyse=False)
    rules = Formulas(load_grammar(Path("small.vlp")), examples).rules(0.05 - found.log_prob)
    assert (found.errors, found.optimal) == (0, True)
    assert -found.log_prob == pytest.approx(rules[labels, frozenset()], abs=0.02)


@pytest.mark.parametrize(
    "program",
    [
        RED_LEFT_OF_BALL,
        "(every S (is A cone) (has B red) (above A B))",
        "(exactly S 2 (in_part A left 50%))",
        "(exists S (same_kind A B) (same_colour A B) (touching C D))",
        "(and (exists S (same_kind A B) (same_colour A B)) (not (exists S (inside A B))))",
    ],
)
def test_a_planted_rule_is_found(program):
    task = planted(program, 60)
    found = vlp_asp.solve(task, grammar="spatial", time_limit=60, analyse=False)
    assert (found.errors, found.optimal) == (0, True)
    assert found.log_prob >= vlp_asp.check(task, str(parsed(program)), grammar="spatial").log_prob - 0.02
    assert found.query.accuracy > 0.9


@pytest.mark.parametrize(
    ("program", "said"),
    [
        (
            "(exists S (is A triangle) (has A red) (near A B 10%) (different_kind A B) (different_colour A B))",
            "there is a red triangle within 10% of a thing of another kind and another colour",
        ),
        ("(exists S (is A cat) (is B owl) (left_of B A))", "there is a cat right of an owl"),
        ("(not (exists S (is A cat) (in_part A top 33%)))", "there is no cat in the top 33% of the image"),
        ("(not (exists S (same_kind A B)))", "there are no two things of the same kind"),
        (
            "(exists S (same_kind A B) (different_colour C D))",
            "there are two things of the same kind, and two other things of different colours",
        ),
        (
            "(exists S (is A cat) (above A B) (touching B C))",
            "there is a cat A, a thing B and a thing C, where A is above B and B is touching C",
        ),
        ("(every S (is A cup) (has A red) (is B box) (inside A B))", "every cup is red and inside a box"),
        ("(not (for_all S (has A red)))", "not every thing is red"),
        ("(for_all S (touching A B))", "every thing is touching every other"),
        ("(exists S (is A circle) (has B red))", "there is a circle, and a separate red thing"),
        ("(not (at_least S 1 (larger_than A 10%)))", "there is no thing more than 10% of the image across"),
        ("(for_all S (aligned A B C))", "all things lie on a line"),
        ("(at_least S 3 (is A person))", "there are at least 3 people"),
        ("(exactly S 1 (has A red) (touching A B))", "there is exactly 1 red thing touching another thing"),
    ],
)
def test_english(program, said):
    assert english(parsed(program), SPATIAL) == said


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("(exists S (near A A 10%))", "'near' names a variable twice"),
        ("(exists S (is E cat))", r"expected Variable \(A \| B \| C \| D\), but found 'E'"),
        ("(exists (get_objects IMG))", "wrong number of arguments"),
        ("(every S (above A B) (has A red))", "first condition to be about one object"),
        ("(at_least S (count_all_objects (get_objects IMG)) (has A red))", "needs a plain number"),
        ("(and (is A cat) (is B cat))", "expected Bool, but 'is' returns Condition"),
        ("(exists S (near A B 120%))", "expected Distance"),
    ],
)
def test_a_bad_formula_gets_its_cause(program, message):
    with pytest.raises(vlp_asp.VlpError, match=message):
        parsed(program)


def test_a_distance_between_the_steps_can_be_checked():
    task = planted("(exists S (near A B 12%))")
    checked = vlp_asp.check(task, "(exists (get_objects IMG) (near A B 12%))", grammar="spatial")
    assert checked.errors == 0
    assert "no probability" in checked.notes[0]


def test_a_run_is_solved_by_plain_clingo_stored_and_edited():
    path = written(planted(RED_LEFT_OF_BALL, 60))
    Path("flat.vlp").write_text('include "spatial"\ndepth 3')
    found = vlp_asp.solve(path, grammar="flat.vlp", time_limit=60, out="run")
    assert found.program == RED_LEFT_OF_BALL
    costs, answer = plain_clingo("run")
    assert costs == [0, pytest.approx(-1000 * found.log_prob, abs=5)]
    assert answer == 'node(root,exists(get_objects(img),is("A","ball"),has("B","red"),left_of("B","A")))'
    assert plain_clingo("run", presolve=False)[0] == costs
    labels = [json.loads(line)["label"] for line in path.read_text().splitlines()]
    assert vlp_asp.Rule.load("run").predict(path) == labels

    meaning = Path("run/spatial.lp")
    meaning.write_text(meaning.read_text().replace("X1 < X2.", "X1 > X2."))
    edited = vlp_asp.solve("run", out="edited", time_limit=60)
    assert edited.errors > 0
    assert not edited.optimal
    assert 'class="box' in Path("edited/report.html").read_text()
    assert "X1 > X2." in json.loads(Path("edited/rule.json").read_text())["grammar"]["dsl"]


def test_a_condition_of_ones_own():
    Path("own.lp").write_text(
        "% Wide, not tall.\n"
        "meets(I, S, wide(Row)) :- placed(I, S, Row, Left, Top, Right, Bottom), Right - Left > 2 * (Bottom - Top) + 9."
    )
    Path("own.vlp").write_text('include "spatial"\nasp "own.lp"\nwide : Variable -> Condition says "{0} is wide"')
    rng = random.Random(0)
    scenes = [scene(rng, 2, 6) for _ in range(60)]

    def is_wide(row):
        return row.box[2] - row.box[0] > 2 * (row.box[3] - row.box[1]) + 0.009

    labels = [any(row.head == "cone" and is_wide(row) for row in one.objects) for one in scenes]
    examples = tuple(Example(str(n), None, labels[n], scenes[n]) for n in range(60))
    assert vlp_asp.solve(Task("t", examples), grammar="own.vlp", out="run").english == "there is a wide cone"
    assert vlp_asp.Rule.load("run").predict(examples) == labels


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Size = small | large", "members of Size to be percentages"),
        ("Variable = A | B | C | D | E", "up to 4 variables"),
        ("Side = left | centre", "knows only these members of Side"),
        ("taller : Variable -> Variable -> Condition", "no 'asp' file defines meets"),
        ("near : Variable -> Variable -> Condition", "is built in, as"),
        ("most : Scene -> Condition... -> Bool", "can only add conditions"),
    ],
)
def test_a_bad_spatial_grammar_gets_its_cause(line, message):
    Path("own.vlp").write_text(f'include "spatial"\n{line}')
    with pytest.raises(vlp_asp.VlpError, match=message):
        load_grammar(Path("own.vlp"))


def test_names_of_the_spatial_grammar_stay_free_in_others():
    Path("own.lp").write_text('thing(I, S, R) :- row(I, S, R, "ball").\nholds(near(S, "new"), I) :- thing(I, S, _).')
    Path("own.vlp").write_text(
        'include "cocologic"\nasp "own.lp"\nCondition = new | used\nnear : Scene -> Condition -> Bool'
    )
    task = planted("(exists S (is A ball))")
    assert vlp_asp.check(task, "(near (get_objects IMG) new)", grammar="own.vlp").errors == 0


def test_steering_and_the_analysis_reach_formulas():
    task = planted("(exists S (is A ball) (has A red))", 30)
    unlabelled = replace(task, query=tuple(replace(example, label=None) for example in task.query))
    found = vlp_asp.solve(unlabelled, grammar="spatial", forbid=["cone"], require=["above"], time_limit=60, top=2)
    assert (found.errors, found.optimal) == (0, True)
    assert "cone" not in found.program
    assert found.analysis.label_next
    assert "(above " in found.program
    assert all("(above " in rule.program for rule in found.analysis.top)


def test_doubted_objects_count_only_under_a_lower_threshold():
    def doubted(example):
        rows = tuple(replace(row, confidences=(30 if row.head == "cone" else 90, 90)) for row in example.scene.objects)
        return replace(example, scene=Scene(rows))

    task = planted("(exists S (is A cone) (has A red))")
    found = vlp_asp.solve(replace(task, support=tuple(map(doubted, task.support))), grammar="spatial", analyse=False)
    assert found.program == "(exists (get_objects_at IMG 20%) (is A cone) (has A red))"


def test_scenes_without_boxes_or_objects_and_a_crowded_one():
    bare = tuple(Example(str(n), None, n < 3, Scene((Row("ball"),) * 2 * (n < 3))) for n in range(6))
    found = vlp_asp.solve(Task("t", bare), grammar="spatial")
    assert (found.errors, found.optimal) == (0, True)
    assert "no boxes" in found.notes[0]
    crowd = Example("crowd.png", None, True, Scene((Row("ball"),) * 101))
    with pytest.raises(vlp_asp.VlpError, match=r"crowd\.png: the scene has 101 objects"):
        vlp_asp.solve(Task("t", (*bare, crowd)), grammar="spatial")


def test_crowded_scenes_get_a_rule_as_good_as_one_count(monkeypatch):
    """Relating the objects is made to look so slow that only two images could be searched."""
    monkeypatch.setitem(sampling._SECONDS_A_TUPLE, 2, 1e6)
    task = planted("(at_least S 2 (is A cone))")
    found = vlp_asp.solve(task, grammar="spatial", time_limit=300, analyse=False)
    assert (found.errors, found.optimal) == (0, False)
    assert "only 2 of the 40 images" in str(found.proof)


def test_many_images_are_proven_from_a_sample_that_grows_by_its_mistakes():
    """The first 80 images cannot tell the rule from a shorter one."""
    task = planted("(exists S (is A cone) (has A red))", 500, most=3)
    telling = [
        not example.label and any(row.head == "cone" for row in example.scene.objects) for example in task.support
    ]
    ordered = tuple(example for _, example in sorted(zip(telling, task.support, strict=True), key=lambda pair: pair[0]))
    found = vlp_asp.solve(Task("t", ordered), grammar="spatial", forbid=["gt?", "eq?"], time_limit=60, out="run")
    assert (found.english, found.errors, found.optimal) == ("there is a red cone", 0, True)
    assert "They are a sample." in Path("run/presolve.lp").read_text()


def test_a_scene_without_boxes_is_never_taken_for_a_no():
    task = planted(RED_LEFT_OF_BALL, 60)
    rule = vlp_asp.solve(task, grammar="spatial", time_limit=60, analyse=False).rule
    bare = Example("bare.png", None, True, Scene((Row("ball"), Row("cone", ("red",)))))
    crowd = Example("crowd.png", None, True, Scene((Row("ball", box=(0, 0, 1, 1)),) * 101))
    first, second, third = rule.classify([bare, task.query[0], crowd])
    assert "no boxes" in first.error
    assert second.prediction is True
    assert "101 objects" in third.error
    with pytest.raises(vlp_asp.VlpError, match=r"have boxes, but not bare\.png"):
        vlp_asp.solve(replace(task, query=(bare,)), grammar="spatial")


def test_a_rule_from_written_scenes_finds_boxes_in_pictures():
    def drawn(star, square):
        boxes = {"star": [0.4, star, 0.6, star + 0.2], "square": [0.4, square, 0.6, square + 0.2]}
        return {"objects": [{"name": name, "box": box} for name, box in boxes.items()]}

    pairs = [(0.1, 0.3), (0.5, 0.7), (0.1, 0.7), (0.3, 0.5)]
    task = vlp_asp.make_task([drawn(*pair) for pair in pairs], [drawn(*pair[::-1]) for pair in pairs])
    forbid = ["in_part", "for_all", "every"]
    found = vlp_asp.solve(task, grammar="spatial", forbid=forbid, require=["star", "square"], out="run", analyse=False)
    assert found.english == "there is a square below a star"
    assert vlp_asp.Rule.load("run").predict(ROOT / "examples/above/query") == [False] * 3 + [True] * 3


def test_formulas_need_their_grammar():
    with pytest.raises(vlp_asp.VlpError, match="Formulas need --grammar spatial"):
        parse_program(RED_LEFT_OF_BALL, load_grammar("default"))
