from math import log
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlp_asp import Row, Scene, VlpError, Vocabulary
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import IMG, Call, Constant
from vlp_asp.language.sexpression import parse_program
from vlp_asp.scenes import canonical, is_word

DEFAULT = load_grammar("default")


def parsed(text):
    return parse_program(text.replace(" O ", " (get_objects IMG) ").replace(" A ", " (get_actions IMG) "), DEFAULT)


def grammar_of(text):
    Path("night.vlp").write_bytes(text.encode())
    return load_grammar("night.vlp")


@pytest.mark.parametrize(
    ("name", "primitives", "depth", "symbols"),
    [
        ("bongard-hoi", 10, 4, (10, 5, 10)),
        ("bongard-ow", 12, 4, (10, 10, 3)),
        ("bongard-rwr", 19, 6, (10, 10, 5)),
        ("cocologic", 17, 6, (10, 10, 3)),
        ("clevr-hans3", 10, 6, (10, 10, 0)),
    ],
)
def test_the_papers_grammars(name, primitives, depth, symbols):
    grammar = load_grammar(name)
    assert (len(grammar.primitives), grammar.depth, grammar.symbols) == (primitives, depth, symbols)


def test_on_certain_facts_the_default_grammar_is_all_of_table_7():
    words = Vocabulary(("a",), ("p",), ("r",))
    assert Prior.estimate(DEFAULT, words).productions == Prior.estimate(load_grammar("bongard-rwr"), words).productions


def test_symbols_are_weighted_by_equation_3():
    scenes = [Scene(tuple(map(Row, heads))) for heads in (["dog", "dog", "cat"], ["dog"], ["cat"], ["cow"])]
    given = load_grammar("bongard-hoi"), Vocabulary.of(scenes), scenes, [True, True, False, False]
    dog = parsed("(exists_object O dog)")
    # With objects alone there are four productions of Bool, and two of Scene. Cat weighs 1/2 * 1/2, and cow 0.01.
    assert Prior.estimate(*given).log_prob(dog) == pytest.approx(log(1 / 4 / 2 / 1.26))
    assert Prior.estimate(*given, weighting="uniform").log_prob(dog) == pytest.approx(log(1 / 4 / 2 / 3))
    assert Prior.estimate(*given, forbid={"cat", "or"}).log_prob(dog) == pytest.approx(log(1 / 3 / 2 / 1.01))
    # One level down, only the test still fits.
    assert Prior.estimate(*given).log_prob(Call("not", (dog,))) == pytest.approx(log(1 / 4 / 2 / 1.26))


@given(
    st.one_of(
        st.sampled_from(["not", "IMG", "var0", "3", "80%", 'a"b', "(", "\\"]), st.text().map(canonical).filter(is_word)
    )
)
def test_any_word_survives_printing_and_parsing(word):
    program = Call("exists_object", (Call("get_objects", (IMG,)), Constant("Object", word)))
    assert parse_program(str(program), DEFAULT) == program


def test_var0_is_the_image():
    assert parsed("(exists_object(get_objects var0) dog)") == parsed("(exists_object O dog)")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (
            "(exist_object (get_objects IMG) dog)",
            "program:1:2: .* no primitive 'exist_object'. Did you mean 'exists_obj",
        ),
        ("(not (get_objects IMG))", "program:1:7: expected Bool, but 'get_objects' returns Scene"),
        ("(exists_object (get_objects IMG) dining table)", "'exists_object' takes 2 .* is given 3"),
        ("(gt? dog 1)", "expected Int"),
        ("(not (gt? 1 0)", "found the end"),
        ('(exists_object (get_objects IMG) "dog)', "quote is never closed"),
        ("(not " * 5000 + "(gt? 1 0)" + ")" * 5000, "nested deeper than the limit"),
    ],
)
def test_program_errors(program, message):
    with pytest.raises(VlpError, match=message):
        parse_program(program, DEFAULT)


def test_an_error_names_the_place_the_cause_and_the_way_out():
    with pytest.raises(VlpError) as error:
        grammar_of("depth 5\nis_dark : Imgae -> Bool\n")
    assert str(error.value) == (
        "night.vlp:2:11: unknown type 'Imgae'. Did you mean 'Image'?\n  is_dark : Imgae -> Bool\n            ^"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("is_dark : Image -> Bool", "night.vlp:1:1: 'is_dark' is missing"),
        ('include "night.vlp"', "includes itself"),
        ('include "cocologi"', "Did you mean 'cocologic'"),
        ('include "cocologic"\nwithout xr', "night.vlp:2:9: .*Did you mean 'xor'"),
        ("depth 99", "from 2 to 12"),
        ("and : Bool -> Bool", "'and' is built in, as 'and : Bool -> Bool -> Bool'"),
        ("xor : Bool -> Bool -> Bool weight 0", "more than 0"),
        ('big : Image -> Object -> Bool ask "Is the {1} big?"', r"no argument for \{1\}"),
        ("both : Image -> Bool -> Bool", "must take and return only Bool"),
        ("name : Image -> Object", "returns Bool, Int, Float or an enumeration"),
        ("is_dark Image -> Bool", "night.vlp:1:9: expected ':'"),
        ('python "absent.py"', "there is no file absent.py"),
    ],
)
def test_grammar_errors(text, message):
    with pytest.raises(VlpError, match=message):
        grammar_of(text)


def test_a_grammar_file_as_windows_saves_it():
    text = 'include "cocologic"  # base\nwithout xor\n\ndepth 5\nInt = 0..9\nor : Bool -> Bool -> Bool weight 2.5'
    grammar = grammar_of("\ufeff" + text.replace("\n", " \r\n"))
    assert grammar == grammar_of(text)
    assert (grammar.depth, grammar.numbers, grammar.primitives["or"].weight) == (5, range(10), 2.5)
    assert "xor" not in grammar.primitives
