"""A grammar and those that its `then` statement leads to."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vlp_asp.errors import LanguageError
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.grammar_file import Functions, PythonRefused, load_grammar
from vlp_asp.language.program import Program
from vlp_asp.language.sexpression import parse_program


def grammar_chain(first: Grammar, functions: Functions = (), *, python: bool = True) -> list[Grammar]:
    """In order. A circle ends where it would repeat."""
    chain = [first]
    while (name := chain[-1].then) and name not in (grammar.then for grammar in chain[:-1]):
        chain.append(load_grammar(name, functions, python=python))
    return chain


def names_python(name: str | Path) -> bool:
    """Whether solving with this grammar could run a user's Python. Finding out runs none."""
    try:
        grammar_chain(load_grammar(name, python=False), python=False)
    except PythonRefused:
        return True
    return False


def parse_in_first(text: str, grammars: Sequence[Grammar]) -> tuple[Program, Grammar]:
    """The program, and the first grammar that has it. If none has, the error is that of the likeliest."""
    for grammar in grammars:
        with suppress(LanguageError):
            return parse_program(text, grammar), grammar
    words = set(text.replace("(", " ").split())
    likeliest = max(grammars, key=lambda grammar: len(words & grammar.primitives.keys()))
    return parse_program(text, likeliest), likeliest
