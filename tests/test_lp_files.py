"""The `.lp` files of a run are what clingo solves, and what a user can edit."""

import random
import shutil
from pathlib import Path

import clingo
import pytest

from tests.written import CAKE_NO_DOG, ROOT, cake_no_dog, draw, manifest, party, plain_clingo
from vlp_asp import Rule, VlpError, solve
from vlp_asp.language.program import mentions
from vlp_asp.synthesis import driver


@pytest.fixture
def shallow():
    Path("shallow.vlp").write_text('include "bongard-hoi"\ndepth 5')
    return {"grammar": "shallow.vlp", "analyse": False, "out": "run"}


def texts(folder):
    return {file.read_bytes() for file in Path(folder).glob("*.lp")}


@pytest.mark.parametrize("options", [{}, {"objective": "mdl", "threads": 2}, {"require": ["cat"]}])
def test_clingo_gets_files_of_the_run_folder_and_nothing_else(options, shallow, monkeypatch):
    given, add = {}, clingo.Control.add
    monkeypatch.setattr(
        clingo.Control, "add", lambda self, text: (given.setdefault(self, []).append(text), add(self, text))
    )
    solution = solve(party(), **shallow, **options)
    *_, last = (added for added in given.values() if any("#show node/2." in text for text in added))
    assert solution.optimal
    assert Path("run/presolve.lp").read_text() in last
    assert {text.encode() for text in last} <= texts("run")
    assert plain_clingo("run")[0] == plain_clingo("run", presolve=False)[0]


def test_without_the_presolve_clingo_gets_the_whole_folder(shallow, monkeypatch):
    given, streamed = [], driver.streamed
    monkeypatch.setattr(driver, "streamed", lambda *job, **limit: (given.append(job[1]), streamed(*job, **limit))[1])
    solution = solve(party(), presolve=False, time_limit=600, **shallow)
    assert (solution.program, solution.optimal) == (CAKE_NO_DOG, True)
    assert str(solution.proof).endswith("Clingo searched all the rules.")
    assert [{text.encode() for text in files.values()} for files in given] == [texts("run")]
    assert not Path("run/presolve.lp").exists()


def test_the_proof_says_who_proved_it_and_among_which_rules():
    text = str(solve(party(), require=["cat"], analyse=False).proof)
    assert text.startswith("Proven best among the rules that use cat, in this grammar and vocabulary")
    assert "The presolve ruled out all but" in text


@pytest.mark.parametrize("presolve", [True, False])
def test_of_equally_good_rules_the_shorter_wins(presolve):
    lines = ["get_objects : Image -> Scene", "exists_object : Scene -> Object -> Bool", "not : Bool -> Bool"]
    Path("few.vlp").write_text("\n".join((*lines, "and : Bool -> Bool -> Bool", "or : Bool -> Bool -> Bool")))
    for seed in range(4 if presolve else 1):
        task = manifest(draw(lambda seen: bool(seen & {"cat", "bird"}), seed=seed, things=("cat", "bird", "kite")))
        solution = solve(task, grammar="few.vlp", presolve=presolve, time_limit=600, analyse=False)
        assert mentions(solution.rule.term) == {"or", "exists_object", "get_objects", "cat", "bird"}


def seats():
    rows = draw(lambda seen: bool(seen & {"chair", "couch"}), 30, things=("chair", "couch", "lamp"))
    return rows, manifest(rows)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("mine.lp", 'object(I,R,"chair",C) :- object(I,R,"couch",C).'),
        ("facts.lp", 'seat("couch"). object(I,R,"chair",C) :- object(I,R,Seat,C), seat(Seat).'),
        ("mine.lp", 'is_a("couch","chair").'),
    ],
)
def test_knowledge_added_to_a_run_stays_with_the_rule(file, text, shallow):
    rows, task = seats()
    solve(task, **shallow)
    with Path("run", file).open("a") as edited:
        edited.write(text)
    solution = solve("run", out="run", time_limit=600)
    assert (solution.english, solution.errors) == ("there is a chair", 0)
    assert Rule.load("run").predict(task) == [row["label"] for row in rows]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('object(I,9,"lamp",100) :- label(I,true).\n:- not uses("lamp").\n:- size(N), N > 1.', "a saved rule cannot"),
        ("\n:- nod(_,or).", r"mine\.lp:2: nothing in this run defines nod\. Did you mean 'node'"),
        (':- node(_,"or").', "is never true"),
    ],
)
def test_an_edit_that_would_have_no_effect_or_be_lost_is_refused(text, message, shallow):
    solve(seats()[1], **shallow)
    before = Path("run/rule.json").read_bytes()
    Path("run/mine.lp").write_text(text)
    with pytest.raises(VlpError, match=message):
        solve("run", out="run", time_limit=600)
    assert Path("run/rule.json").read_bytes() == before


def test_what_an_answer_set_shows_can_be_constrained_in_a_run(shallow):
    assert "or" in mentions(solve(seats()[1], **shallow).rule.term)
    Path("run/mine.lp").write_text(":- node(_,or).")
    solution = solve("run", time_limit=600)
    assert "or" not in mentions(solution.rule.term)
    assert "among the rules that meet" in str(solution.proof)


def test_a_run_of_release_0_2_is_solved_and_applied():
    shutil.copytree(ROOT / "tests/stored/run-0.2.0", "old")
    rows = draw(cake_no_dog, split="query")
    solution = solve("old", out="old", time_limit=600)
    assert (solution.errors, solution.optimal, solution.log_prob) == (0, True, pytest.approx(-12.394, abs=0.01))
    assert Rule.load("old").predict(manifest(rows)) == [row["label"] for row in rows]


def test_only_calls_that_occur_need_a_test():
    rng = random.Random(0)
    rows = [
        {
            "image": n,
            "label": n % 2 == 0,
            "objects": [[f"o{(5 * n + k) % 500}", f"p{rng.randrange(50)}"] for k in range(5)],
        }
        for n in range(100)
    ]
    for row in rows:
        row["objects"] += [["o1", "p1", "p2"]] if row["label"] else [["o1", "p1"], ["o1", "p2"], ["o2", "p1", "p2"]]
        row["objects"] += [["o1"], ["o2", "p1", "p2"], ["o3", "p1"], ["o3", "p2"]][: rng.randrange(5)]
    solution = solve(manifest(rows), time_limit=600, forbid=["gt?", "eq?"], analyse=False)
    assert mentions(solution.rule.term) == {"exists_object_with_properties", "get_objects", "o1", "p1", "p2"}
    assert solution.optimal


def test_an_int_that_is_always_zero_gets_a_note():
    Path("dead.lp").write_text('value(dead(S), I, 1) :- row(I, S, _, "unicorn").')
    Path("dead.vlp").write_text('include "cocologic"\nasp "dead.lp"\ndead : Scene -> Int')
    assert "'dead' is never other than 0" in " ".join(solve(party(), grammar="dead.vlp", analyse=False).notes)
