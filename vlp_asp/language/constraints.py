"""A user's constraints and background knowledge, written in ASP."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import clingo
from clingo.ast import AST, ASTType, Sign

from vlp_asp.asp import encoding, grounded, quoted
from vlp_asp.errors import LanguageError
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.source import MOST_ASP_BYTES, Source, is_text
from vlp_asp.language.user_asp import atoms, checked, constants, defined, parse, rewritten, signatures, word_of
from vlp_asp.scenes import Spelling, is_word

TEXT = "<constraint text>"

ABOUT_THE_RULE = {("uses", 1), ("uses", 2), ("size", 1)}
SYMBOL, IS_A = ("symbol", 2), ("is_a", 2)
GIVEN = {*ABOUT_THE_RULE, SYMBOL}


class Constraints(NamedTuple):
    place: str
    text: str
    """With every word as a string."""
    restricts: bool
    """False if it only has background knowledge."""
    kinds: tuple[tuple[str, str], ...]
    names: frozenset[str]
    """Those that stand directly in a `uses` atom."""
    noticed: frozenset[str] | None
    """The only names whose use can matter; None if that may be any name."""
    reads_symbols: bool

    def spelt(self, spelling: Spelling) -> str:
        """The text, with its words as the task spells them."""
        return _quoted(self.text, spelling.of)


def read_constraints(given: str | Path, grammar: Grammar) -> Constraints:
    """From a file, or from its text."""
    source = Source(TEXT, f"{given}\n") if is_text(given) else Source.of_file(Path(given), MOST_ASP_BYTES)
    beside = grammar.asp + encoding("spatial.lp") if grammar.has_formulas else grammar.asp
    text = _quoted(checked(source, GIVEN, {IS_A}, beside), str)
    rules = [statement for statement in parse(text) if statement.ast_type == ASTType.Rule]
    for rule in rules:
        if IS_A in defined(rule) and signatures([rule]) & GIVEN:
            place = f"{source.name}:{rule.location.begin.line}"
            raise LanguageError(f"{place}: is_a/2 cannot depend on the rule or the symbols.")
    read = signatures(rules)
    names = frozenset(map(word_of, constants(atom.arguments[-1] for atom in atoms(rules) if atom.name == "uses")))
    restricts = bool(read & ABOUT_THE_RULE) or not all(map(defined, rules))
    noticed = None
    if SYMBOL not in read and all(map(_names_are_listed, rules)):
        noticed = frozenset(map(word_of, constants(rules)))
    return Constraints(source.name, text, restricts, _kinds(text, source.name), names, noticed, SYMBOL in read)


def _quoted(text: str, spell: Callable[[str], str]) -> str:
    return rewritten(text, [(term, quoted(spell(word_of(term)))) for term in constants(parse(text))])


def _names_are_listed(rule: AST) -> bool:
    """Whether each `uses` has a constant for its name, or a variable that one of the user's own atoms binds."""
    plain = [
        literal
        for literal in rule.body
        if literal.ast_type == ASTType.Literal
        and literal.sign == Sign.NoSign
        and literal.atom.ast_type == ASTType.SymbolicAtom
    ]
    bound = {str(term) for atom in atoms(plain) if atom.name != "uses" for term in atom.arguments} - {"_"}
    names = (atom.arguments[-1] for atom in atoms([rule]) if atom.name == "uses")
    return all(name.ast_type == ASTType.SymbolicTerm or str(name) in bound for name in names)


def _kinds(text: str, place: str) -> tuple[tuple[str, str], ...]:
    control = grounded(text + "\nis_a(Word, Kind) :- is_a(Word, Middle), is_a(Middle, Kind).", place)
    pairs = []
    for atom in control.symbolic_atoms.by_signature(*IS_A):
        words = [word.string if word.type == clingo.SymbolType.String else "" for word in atom.symbol.arguments]
        if not atom.is_fact or not all(map(is_word, words)):
            raise LanguageError(f"{place}: {atom.symbol} must be a fact about two words.")
        pairs.append((words[0], words[1]))
    return tuple(sorted(pairs))
