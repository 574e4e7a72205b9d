"""A user's constraints and background knowledge, written in ASP."""

import re
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import clingo
from clingo import ast

from vlp_asp.asp import grounded, read_asp
from vlp_asp.errors import LanguageError
from vlp_asp.language.user_asp import atoms, checked_rules, defined, signatures
from vlp_asp.scenes import is_word

ABOUT_THE_RULE = {("uses", 1), ("uses", 2), ("size", 1)}
GIVEN = {*ABOUT_THE_RULE, ("symbol", 2)}
IS_A = ("is_a", 2)


class Constraints(NamedTuple):
    text: str
    """With every constant as a string. Empty if the file only has background knowledge."""
    kinds: tuple[tuple[str, str], ...]
    names: frozenset[str]
    """Those that stand directly in a `uses` atom."""
    noticed: frozenset[str] | None
    """The only names whose use can matter; None if that may be any name."""


def read_constraints(path: Path, primitives: str = "") -> Constraints:
    """`primitives` is the grammar's own ASP."""
    rules = checked_rules(normalize("NFC", read_asp(path)), path, GIVEN, {IS_A}, beside=primitives)
    for rule in rules:
        if IS_A in defined(rule) and signatures([rule]) & GIVEN:
            raise LanguageError(f"{path}:{rule.location.begin.line}: is_a/2 cannot depend on the rule or the symbols.")
    quoted = list(map(_Quoting(), rules))
    text = "\n".join(map(str, quoted))
    used = [atom.arguments[-1] for atom in atoms(quoted) if atom.name == "uses"]
    words = [term.symbol for term in used if term.ast_type == ast.ASTType.SymbolicTerm]
    names = frozenset(word.string for word in words if word.type == clingo.SymbolType.String)
    restricts = signatures(rules) & ABOUT_THE_RULE or not all(map(defined, rules))
    noticed = None
    if ("symbol", 2) not in signatures(rules) and all(map(_names_are_listed, quoted)):
        noticed = frozenset(clingo.parse_term(string).string for string in re.findall(r'"(?:\\.|[^"\\])*"', text))
    return Constraints(text if restricts else "", _kinds(text, path), names, noticed)


def _names_are_listed(rule: ast.AST) -> bool:
    """Whether each `uses` has a constant for its name, or a variable that one of the user's own atoms binds."""
    plain = [
        literal
        for literal in rule.body
        if literal.ast_type == ast.ASTType.Literal
        and literal.sign == ast.Sign.NoSign
        and literal.atom.ast_type == ast.ASTType.SymbolicAtom
    ]
    bound = {str(term) for atom in atoms(plain) if atom.name != "uses" for term in atom.arguments} - {"_"}
    names = (atom.arguments[-1] for atom in atoms([rule]) if atom.name == "uses")
    return all(name.ast_type == ast.ASTType.SymbolicTerm or str(name) in bound for name in names)


def _kinds(text: str, path: Path) -> tuple[tuple[str, str], ...]:
    control = grounded(text + "\nis_a(Word, Kind) :- is_a(Word, Middle), is_a(Middle, Kind).", str(path))
    pairs = []
    for atom in control.symbolic_atoms.by_signature(*IS_A):
        words = [word.string if word.type == clingo.SymbolType.String else "" for word in atom.symbol.arguments]
        if not atom.is_fact or not all(map(is_word, words)):
            raise LanguageError(f"{path}: {atom.symbol} must be a fact about two words.")
        pairs.append((words[0], words[1]))
    return tuple(sorted(pairs))


class _Quoting(ast.Transformer):
    """Lets `red` mean `"red"`."""

    def visit_SymbolicTerm(self, term: ast.AST) -> ast.AST:
        symbol = term.symbol
        is_constant = symbol.type == clingo.SymbolType.Function and symbol.name and not symbol.arguments
        return term.update(symbol=clingo.String(symbol.name)) if is_constant else term
