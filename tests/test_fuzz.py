"""Whatever a file or a program says, the result is a value or our own error."""

import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.written import CAKE_NO_DOG, ROOT, cake_no_dog, draw, party
from vlp_asp import Rule, VlpError, check, load_task, solve
from vlp_asp.language.constraints import read_constraints
from vlp_asp.language.english import english
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.sexpression import parse_program

PIECES = [*'()"\\\n\r\t\0,;:|{}[]%#.-é٣', "->", "IMG", "null", "9" * 30, "1e999", "\\ud800", "not ", "Int", "{9}"]
JSON = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=4)),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["name", "box", "confidence", "properties", "default"]), inner)
    ),
    max_leaves=8,
)


@st.composite
def mutated(draw, *texts):
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        other = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from([*PIECES, "", text[other : other + 12]]) | st.text(max_size=2))
        text = text[:start] + piece + text[start + draw(st.integers(0, 6)) :]
    return text


@settings(max_examples=400)
@given(mutated(CAKE_NO_DOG, '(gt? (count_object_in_img (get_objects_at IMG 80%) "a b") 2)'))
def test_programs(text):
    grammar = load_grammar("default")
    with suppress(VlpError):
        program = parse_program(text, grammar)
        assert parse_program(str(program), grammar) == program
        assert english(program, grammar)


@settings(max_examples=400)
@given(
    mutated((ROOT / "grammars/cocologic.vlp").read_text(), 'Int = 0..3\nC = a | "b"\nf : Image -> C -> Bool ask "{0}?"')
)
def test_grammar_files(text):
    Path("g.vlp").write_bytes(text.encode())
    with suppress(VlpError):
        assert load_grammar("g.vlp").depth >= 2


@settings(max_examples=300)
@given(mutated('c(red; "a b"). is_a(dog, pet).\n:- uses(C), c(C), not uses(_, dog), size(N), N > 1. % no\n{ a; -b }.'))
def test_constraint_files(text):
    Path("c.lp").write_bytes(text.encode())
    with suppress(VlpError):
        assert all(len(pair) == 2 for pair in read_constraints(Path("c.lp"), load_grammar("default")).kinds)


@settings(max_examples=400)
@given(
    st.tuples(st.just("t.csv"), mutated('image,label,objects\na,1,"[[""x""]]"\nb,0,[]\n'))
    | st.tuples(st.just("t.jsonl"), mutated("\n".join(map(json.dumps, draw(cake_no_dog, 2)))))
)
def test_manifests(file):
    Path(file[0]).write_bytes(file[1].encode())
    with suppress(VlpError):
        assert set(load_task(file[0]).labels) == {True, False}


@settings(max_examples=200)
@given(st.sampled_from(["image", "label", "split", "objects", "actions"]), JSON)
def test_manifest_values(key, value):
    rows = draw(cake_no_dog, 4)
    Path("t.jsonl").write_text("\n".join(map(json.dumps, [rows[0] | {key: value}, *rows[1:]])))
    with suppress(VlpError):
        if all(example.scene for example in load_task("t.jsonl").support):
            assert check("t.jsonl", CAKE_NO_DOG).errors <= 1


def test_stored_rules():
    solve(party(), analyse=False).rule.save("rule.json")
    stored = json.loads(Path("rule.json").read_text())
    places = [
        (key, inner) for key, value in stored.items() for inner in (None, *(value if type(value) is dict else ()))
    ]

    @settings(max_examples=300)
    @given(st.sampled_from(places), JSON)
    def damaged(place, value):
        key, inner = place
        Path("bad.json").write_text(json.dumps(stored | {key: stored[key] | {inner: value} if inner else value}))
        with suppress(VlpError):
            assert Rule.load("bad.json").predict({"objects": [["cake"]]}) == [True]

    damaged()
