"""Where a task's symbols and numbers come from, and how they are spelt."""

from math import log
from pathlib import Path

import pytest

from tests.written import manifest
from vlp_asp import Row, Rule, Scene, Vocabulary, check, solve
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import Constant, symbols
from vlp_asp.scenes import Spelling


def task(positive, negative, key="objects"):
    scenes = [(rows, True) for rows in positive] + [(rows, False) for rows in negative]
    return manifest({"image": f"{n}.jpg", "label": label, key: rows} for n, (rows, label) in enumerate(scenes))


@pytest.mark.parametrize(("grammar", "fewer"), [("default", 8), ("default", 120), ("spatial", 14)])
def test_numbers_reach_as_far_as_the_counts(grammar, fewer):
    crowds = [[[["person"]] * count] * 2 for count in (fewer + 1, fewer)]
    assert solve(task(*crowds), grammar=grammar, analyse=False).errors == 0


@pytest.mark.parametrize(("line", "last"), [("", 6), ("Int = 0..7", 7), ("Int = 0..7 | counts", 9)])
def test_a_grammar_says_whether_its_numbers_go_on(line, last):
    grammar = load_grammar(f'include "cocologic"\n{line}')
    prior = Prior.estimate(grammar, Vocabulary(("a",)), [Scene((Row("a"),) * 9)], [True])
    assert prior.constants("Int") == [Constant("Int", number) for number in range(last + 1)]
    assert prior.log_prob(Constant("Int", 0), 1) - prior.log_prob(Constant("Int", last), 1) == pytest.approx(
        log(3) if last == 9 else 0
    )


def test_a_participant_need_not_be_among_the_objects():
    solution = solve(task([[["blow", "person"]]] * 2, [[["blow", "wind"]]] * 2, "actions"), analyse=False)
    assert (solution.errors, symbols(solution.rule.term)) == (0, {"blow", "person"})


def test_a_rule_reads_any_case():
    solve(task([[["dog", "red"]]] * 2, [[["dog", "blue"]], [["cat", "red"]]]), analyse=False, out="run")
    scenes = [{"objects": [row]} for row in (["Dog", "RED"], ["ｄｏｇ", "red"], ["Cat", "Red"])]  # noqa: RUF001
    assert Rule.load("run").predict(scenes) == [True, True, False]


def test_a_task_has_one_spelling_of_each_word():
    mixed = task([[["Hot Dog"]], [["hot  dog"]], [["hot dog"]]], [[["Cat"]], []])
    solution = solve(mixed, analyse=False)
    assert (solution.errors, solution.rule.vocabulary.objects) == (0, ("Cat", "hot dog"))
    assert check(mixed, '(exists_object (get_objects IMG) "HOT DOG")').errors == 0


def test_steering_reads_any_case():
    twins = task([[["Cake"], ["Candle"]]] * 2, [[["Dog"]], [["Cat"]], []])
    Path("mine.lp").write_text(":- uses(cake).")
    for choice in ({"forbid": ["cake"]}, {"require": ["candle"]}, {"constraints": "mine.lp"}):
        assert symbols(solve(twins, analyse=False, **choice).rule.term) == {"Candle"}
    Path("mine.lp").write_text("is_a(dog, pet). is_a(cat, pet).")
    pets = task([[["Dog"]], [["Cat"]]], [[["Cake"]], [["Candle"]], []])
    assert symbols(solve(pets, constraints="mine.lp", analyse=False).rule.term) == {"pet"}


def test_words_that_a_stored_vocabulary_keeps_apart_stay_apart():
    assert list(map(Spelling(["A", "a"]).of, "Aa")) == ["A", "a"]
