from pathlib import Path

import pytest

from tests.written import ROOT, draw, manifest, party, plain_clingo
from vlp_asp import Rule, VlpError, check, solve

MIRROR = ROOT / "examples/mirror"


def grammar(declarations, python="", asp=""):
    Path("mine.py").write_text(python)
    Path("mine.lp").write_text(asp)
    Path("mine.vlp").write_text(f'python "mine.py"\nasp "mine.lp"\n{declarations}\n')
    return "mine.vlp"


def solved_everywhere(task, file):
    """The search, both ways of running plain clingo, check and predict all agree."""
    solution = solve(task, grammar=file, out="run")
    assert (solution.errors, solution.optimal) == (0, True)
    costs = plain_clingo("run")[0]
    assert costs == plain_clingo("run", presolve=False)[0]
    assert costs == [0, pytest.approx(-1000 * solution.log_prob, abs=10)]
    assert check(task, solution.program, grammar=file).log_prob == solution.log_prob
    assert Rule.load("run", grammar=file).predict(solution.task.support) == solution.task.labels
    return solution


def test_the_example_needs_its_grammar_named_again(cli):
    solution = solved_everywhere(MIRROR, MIRROR / "mirror.vlp")
    assert solution.program == "(and (is_symmetric IMG vertical) (not (is_dark IMG)))"
    assert solution.query.balanced_accuracy == 1
    assert solution.to_json()["usage"] is None
    assert "runs only if you name its grammar" in cli("predict", "run", MIRROR / "query", code=2).stderr


def test_an_image_primitive_runs_once_until_its_code_is_edited():
    code = """
def is_dark(image):
    open("calls", "a").write("x")
    return image.getpixel((0, 0))[0] {} 9
"""
    file = grammar("is_dark : Image -> Bool", code.format("<"))
    errors = solve(MIRROR, grammar=file, out="run").errors
    assert check(MIRROR, "(is_dark IMG)", grammar=file).errors == errors
    assert len(Path("calls").read_text()) == 18
    assert (
        check(MIRROR, "(is_dark IMG)", grammar=grammar("is_dark : Image -> Bool", code.format(">"))).errors
        == 12 - errors
    )


def test_a_new_operator():
    task = manifest(draw(lambda seen: len(seen & {"cat", "dog", "kite"}) >= 2, 40))
    declarations = 'include "bongard-hoi"\nmajority : Bool -> Bool -> Bool -> Bool'
    solution = solved_everywhere(task, grammar(declarations, "def majority(*votes): return sum(votes) >= 2"))
    assert solution.program.startswith("(majority ")


def test_scenes_symbols_integers_and_enumerations():
    rows = draw(lambda seen: len(seen) % 3 == 0 and "cat" in seen, 40)
    declarations = """
        include "bongard-hoi"
        depth 6
        without get_actions, not, or
        Rest = none | one | two
        kinds : Scene -> Int
        rest : Int -> Rest
        same : Rest -> Rest -> Bool
        lacks : Scene -> Object -> Bool
    """
    python = """
def kinds(scene): return len({row[0] for row in scene})
def rest(number): return ("none", "one", "two")[number % 3]
def same(one, other): return one == other
def lacks(scene, word): return all(row.head != word for row in scene)
"""
    file = grammar(declarations, python)
    solution = solved_everywhere(manifest(rows), file)
    assert "(rest (kinds (get_objects IMG)))" in solution.program


def test_asp_primitives_need_no_grammar_to_predict():
    asp = """
        holds(twice(Scene, Object), Image) :-
            row(Image, Scene, One, Object), row(Image, Scene, Other, Object), One < Other.
        value(kinds(Scene), Image, N) :- member(scene, Scene), image(Image), N = #count { H : row(Image, Scene, _, H) }.
    """
    rows = draw(lambda seen: "cat" in seen, 40, seed=1)
    rows = [row | {"image": n, "label": [r[0] for r in row["objects"]].count("cat") > 1} for n, row in enumerate(rows)]
    declarations = (
        'include "bongard-hoi"\ntwice : Scene -> Object -> Bool\nkinds : Scene -> Int\ngt? : Int -> Int -> Bool'
    )
    solution = solved_everywhere(manifest(rows), grammar(declarations, asp=asp))
    assert solution.program == "(twice (get_objects IMG) cat)"
    Path("mine.lp").unlink()
    assert Rule.load("run").predict({"objects": [["cat"], ["cat"]]}) == [True]


@pytest.mark.parametrize(
    ("declaration", "python", "asp", "message"),
    [
        (
            "f : Scene -> Bool",
            "def f(s): return 1 / 0",
            "",
            r"on support-0.jpg raised ZeroDivisionError.*mine.py, line 1",
        ),
        ("f : Scene -> Bool", "def f(s): return 1", "", r"\(f .* on support-0.jpg returned 1, not True or False"),
        ("f : Scene -> Int", "def f(s): return 2**40", "", "not an int within"),
        ("f : Scene -> Bool", "def g(s): return True", "", "'f' is missing"),
        ("f : Scene" + " -> Object" * 5 + " -> Bool", "def f(*a): return True", "", "'f' would need a table of 65,536"),
        ("f : Scene -> Int", "", "value(f(S), I, 1..2) :- head(I, S, _, _).", "more than one value on support-0.jpg"),
        ("f : Scene -> Int", "", "value(f(S), I, many) :- head(I, S, _, _).", "has a value that is no Int"),
    ],
)
def test_a_failure_names_the_primitive_its_line_and_the_image(declaration, python, asp, message):
    with pytest.raises(VlpError, match=rf"^mine.vlp:4:.*{message}"):
        solve(party(), grammar=grammar(f'include "cocologic"\n{declaration}', python, asp))


def test_a_python_file_that_cannot_run():
    with pytest.raises(VlpError, match=r"mine.vlp:1:8: cannot run mine.py: ModuleNotFoundError.*line 2"):
        solve(party(), grammar=grammar("", "\nimport absent_module"))


@pytest.mark.parametrize(
    "body",
    [
        'row(I, S, _, O), member(object, O), O >= "cat", O <= "dog"',
        'holds(exists_object(S, ("cat"; "dog")), I)',
        'value(count_object_in_img(S, ("cat"; "dog")), I, _)',
    ],
)
def test_an_asp_primitive_can_build_on_the_words_and_the_built_in_primitives(body):
    file = grammar('include "bongard-hoi"\npet : Scene -> Bool', asp=f"holds(pet(S), I) :- {body}.")
    task = manifest(draw(lambda seen: bool(seen & {"cat", "dog"}), 30))
    assert solved_everywhere(task, file).program == "(pet (get_objects IMG))"


def test_an_asp_primitive_cannot_touch_the_search():
    with pytest.raises(VlpError, match=r"mine.lp:1: label/2 belongs to the search"):
        solve(party(), grammar=grammar("f : Image -> Bool", asp="holds(f(img), I) :- label(I, true)."))


def test_a_primitive_that_is_never_true_gets_a_note():
    file = grammar('include "cocologic"\nf : Scene -> Bool', asp="holds(f(S), I) :- row(I, S, _, dgo).")
    assert solve(party(), grammar=file).notes == ["mine.vlp:4: 'f' is never true on the support images."]


def test_a_primitive_that_changes_its_mind_is_refused():
    python = "import itertools\ncalls = itertools.count()\ndef f(scene): return next(calls) in range(0, 30, 2)"
    with pytest.raises(VlpError, match="two different answers on support-0"):
        solve(party(), grammar=grammar("get_objects : Image -> Scene\nf : Scene -> Bool", python))
