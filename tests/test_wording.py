"""What the terminal says of a rule, and in which order."""

from dataclasses import replace

import pytest

from tests.written import party
from vlp_asp import check, solve
from vlp_asp.analysis.findings import Analysis, Expected
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.sexpression import parse_program


@pytest.fixture
def printed(capsys):
    def lines(solution):
        solution.print()
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines() if line]

    return lines


def test_the_accuracy_follows_the_rule_and_then_any_caution(printed):
    solution = solve(party(), analyse=False)
    good = printed(replace(solution, analysis=Analysis(Expected(0.85, 0.70, 0.94))))
    assert good[2] == "Accuracy Expect about 85% of new images to be right (70 to 94%)."
    assert "--describe" not in "".join(good)
    assert any("not the chance that it is right" in line for line in good[3:])

    chance = printed(replace(solution, analysis=Analysis(Expected(0.52, 0.3, 0.7), may_be_chance=True)))[3]
    poor = printed(replace(solution, analysis=Analysis(Expected(0.7, 0.6, 0.8))))[3]
    assert chance.startswith("Caution This may be chance")
    assert poor.startswith("Caution The rule fits poorly")
    assert all("more images" in line and "--describe" in line for line in (chance, poor))


def test_a_look_is_said_to_be_greedy_and_charged(printed):
    solution = solve(party(), analyse=False)
    grammar = load_grammar("looks")
    look = parse_program("(looks_more IMG (like fog) (than sky) 120)", grammar)
    rule = replace(solution.rule, term=look, grammar=grammar)
    text = "\n".join(printed(replace(solution, rule=rule, charge=4.0, considered=["fog", "sky"])))
    for part in ("chosen greedily", "4.0 is added", "Words tried fog, sky", "one pass of the embedding model"):
        assert part in text
    assert "greedily" not in "".join(printed(solution))


def test_a_typed_rule_gets_its_score_on_the_queries_and_no_proof(printed):
    lines = printed(check(party(), "(exists_object (get_objects IMG) cake)"))
    assert lines[2].startswith("Accuracy")
    assert not [line for line in lines if line.startswith(("Proof", "Chosen for"))]
