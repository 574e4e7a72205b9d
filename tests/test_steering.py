from pathlib import Path

import pytest

from tests.written import cake_no_dog, draw, manifest, party, plain_clingo
from vlp_asp import Rule, VlpError, solve
from vlp_asp.language.program import mentions, symbols


def constrained(text, task=None, **choices):
    Path("mine.lp").write_text(text)
    return solve(task or party(), constraints="mine.lp", analyse=False, **choices)


def twins():
    """Every cake comes with a candle."""
    rows = draw(lambda seen: "cake" in seen, things=("cake", "cat", "dog"))
    return manifest(row | {"objects": row["objects"] + [["candle"]] * row["label"]} for row in rows)


def test_forbid_and_require_reach_a_test_that_merging_would_drop():
    assert solve(twins()).english == "there is a cake"
    assert solve(twins(), forbid=["cake"]).english == "there is a candle"
    required = solve(twins(), require=["candle"])
    assert (required.english, required.optimal) == ("there is a candle", True)


@pytest.mark.parametrize(
    "text",
    [
        ":~ uses(cake). [1]",
        "#maximize { 2@5 : uses(candle) }.",
        ":- node(root, exists_object(get_objects(img), cake)).",
        ':- node(_, exists_object(_, "Cake")).',
    ],
)
def test_preferences_and_the_shown_tree_steer(text):
    solution = solve(twins(), constraints=text, grammar="bongard-hoi", analyse=False)
    assert (solution.english, solution.optimal) == ("there is a candle", True)


@pytest.mark.parametrize("operator", ["not_", '"not"', 'and; "xor"'])
def test_an_operator_is_named_with_or_without_quotes(operator):
    solution = constrained(f":- node(_, ({operator})).", grammar="bongard-hoi" if "not" in operator else "cocologic")
    assert ("not" if "not" in operator else "and") not in mentions(solution.rule.term)


def test_a_preference_never_costs_an_error():
    assert constrained(":~ uses(dog). [100@9]\n:- size(N), N > 2.").errors == 0


def test_primitives_can_be_forbidden_and_required():
    assert "not" not in mentions(solve(party(), forbid="not").rule.term)
    solution = solve(party(), require=["xor"])
    assert "xor" in mentions(solution.rule.term)
    assert (solution.errors, solution.optimal) == (0, True)


def test_never_one_sort_of_word_with_another():
    solution = constrained("food(cake). pet(dog; cat).\n:- uses(F), food(F), uses(P), pet(P).\n:- size(N), N > 2.")
    assert not {"cake", "dog"} <= symbols(solution.rule.term)
    assert solution.optimal
    assert solution.errors > 0


def test_constraints_can_range_over_the_symbols_and_reach_the_files():
    task = manifest(draw(cake_no_dog, 12, things=("cake", "dog")))
    text = ":- #count { Word : uses(Word), symbol(object, Word) } > 1."
    solution = constrained(text, task, grammar="bongard-hoi", out="run")
    assert len(symbols(solution.rule.term) & {"cake", "dog"}) == 1
    costs = plain_clingo("run")[0]
    assert costs == plain_clingo("run", presolve=False)[0]
    assert costs[0] == solution.errors > 0


def test_background_knowledge_serves_as_a_symbol():
    task = manifest(draw(lambda seen: bool(seen & {"cat", "dog", "bird"}), 30))
    text = 'is_a(dog, mammal). is_a("cat", "mammal"). is_a(bird, animal). is_a(mammal, animal). is_a(owl, bird).'
    solution = constrained(text, task, forbid=[], out="run")
    assert (solution.english, solution.errors, solution.optimal) == ("there is an animal", 0, True)
    assert "animal" in plain_clingo("run", presolve=False)[1]
    assert Rule.load("run").predict([{"objects": [[name]]} for name in ("owl", "dog", "kite")]) == [True, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (":- uses(cake). :- not uses(cake).", "The constraints admit no rule"),
        (":- not uses(cake). :- uses(get_objects). :- uses(get_actions).", "The constraints admit no rule"),
        (":- uses(cake)\n:- uses(dog).", r"mine.lp:2:.*syntax error"),
        ("\n:- use(cake).", r"mine.lp:2: nothing defines use/1. Did you mean 'uses/1'"),
        ("uses(cake).", "uses/1 belongs to the search"),
        (":- uses(café).", "mine.lp:1: put 'é' inside double quotes"),
        ("#show uses/1.", "only facts, rules, constraints and weak constraints"),
        (":~ size(N). [1@N]", "mine.lp:1: a priority must be a plain number"),
        (":- node(_, cake).", r"mine.lp:1: cake is no operator.*uses\(cake\)"),
        (":- node(_, exist_object(_, cake)).", "Did you mean 'exists_object'"),
        (":- node(_, exists_object(cake)).", "'exists_object' takes 2 arguments"),
        (":- not uses(X).", "unsafe variables"),
        ('#script (python)\nopen("ran", "w")\n#end.', "#script is not allowed"),
    ],
)
def test_mistakes_in_constraints(text, message):
    with pytest.raises(VlpError, match=message):
        constrained(text, grammar="bongard-hoi")


def test_a_misspelt_name_is_not_passed_over():
    with pytest.raises(VlpError, match=r"--forbid: 'caek' is no symbol or primitive.*Did you mean 'cake'"):
        solve(party(), forbid=["caek"])
    with pytest.raises(VlpError, match="both required and forbidden"):
        solve(party(), forbid=["cake"], require=["cake"])
    assert "'caek' is no symbol" in constrained(":- uses(caek).").notes[0]
