"""Reading users' grammars, ASP and Python."""

from pathlib import Path

import pytest

from tests.written import manifest
from vlp_asp import VlpError, solve
from vlp_asp.language.constraints import read_constraints
from vlp_asp.language.grammar_file import load_grammar

SMALLEST = """
    get_objects   : Image -> Scene
    exists_object : Scene -> Object -> Bool
"""


def pets():
    rows = [[["dog", "red"]], [["dog", "red"], ["cat"]], [["cat", "red"]], [["café"]]]
    return manifest({"image": f"{n}.jpg", "label": n < 2, "objects": objects} for n, objects in enumerate(rows))


def test_a_grammar_from_nothing_and_as_text():
    assert solve(pets(), grammar=SMALLEST, analyse=False).english == "there is a dog"
    with pytest.raises(VlpError, match=r"<grammar text>:1:1: 'exists_object' takes a Scene, but nothing gives one"):
        load_grammar("exists_object : Scene -> Object -> Bool")


@pytest.mark.parametrize("word", ["dog", '"dog"'])
@pytest.mark.parametrize("type_", ["object", '"object"'])
def test_a_word_in_a_plugin_may_go_without_quotes(word, type_):
    Path("own.lp").write_text(
        f'% a comment\nholds(pet(S), I) :- row(I, S, _, W), W != "café", W = ({word}; wolf), member({type_}, W),\n'
        "    S = get_objects(img), holds(not_(false))."
    )
    grammar = 'asp "own.lp"\nget_objects : Image -> Scene\npet : Scene -> Bool'
    assert solve(pets(), grammar=grammar, analyse=False).errors == 0
    assert "% a comment" in load_grammar(grammar).asp


@pytest.mark.parametrize("number", ["4294967296", "2147483648", "0xFFFFFFFF", "2**32", "65536 * 65536 - 1"])
def test_a_number_past_32_bits_is_refused(number):
    with pytest.raises(VlpError, match=r"<constraint text>:2: .* 32 bits"):
        read_constraints(f'a4294967296("4294967296", 2147483647).\n:- size(T), T > {number}.', load_grammar("default"))


@pytest.mark.parametrize(
    "code",
    [
        "from helpers.light import LEVEL\ndef lit(image): return LEVEL",
        "import helpers.light\ndef lit(image): return helpers.light.LEVEL",
        "import helpers\ndef lit(image):\n    from helpers import light\n    return light.LEVEL",
        "import importlib\nlight = importlib.import_module('helpers.light')\ndef lit(image): return light.LEVEL",
    ],
)
def test_a_plugins_code_includes_what_it_imports(code, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", "from helpers import" in code)
    Path("own/helpers").mkdir(parents=True)
    Path("own/plugin.py").write_text(code)

    def loaded(level, line_end="\n"):
        Path("own/helpers/light.py").write_bytes(f"LEVEL = {level}{line_end}".encode())
        primitive = load_grammar('python "own/plugin.py"\nlit : Image -> Int').primitives["lit"]
        assert primitive.function(None) == level
        return primitive.code

    first = loaded(1)
    assert loaded(2) != first
    Path("own/unrelated.py").write_text("x = 1")
    assert loaded(1, "\r\n") == first
