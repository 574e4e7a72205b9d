"""A user's constraints and background knowledge, written in ASP."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import clingo
from clingo import ast

from vlp_asp.asp import encoding, read_asp
from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.scenes import is_word

Signature = tuple[str, int]

ABOUT_THE_RULE = {("uses", 1), ("uses", 2), ("size", 1)}
GIVEN = {*ABOUT_THE_RULE, ("symbol", 2)}
IS_A = ("is_a", 2)
_GENERATED = {("production", 3), ("constant", 4), ("result", 3), ("image", 1), ("box", 6)}


class Constraints(NamedTuple):
    text: str
    """With every constant as a string. Empty if the file only has background knowledge."""
    kinds: tuple[tuple[str, str], ...]
    names: frozenset[str]
    """Those that stand directly in a `uses` atom."""
    noticed: frozenset[str] | None
    """The only names whose use can matter; None if that may be any name."""


def read_constraints(path: Path) -> Constraints:
    statements = _statements(normalize("NFC", read_asp(path)))
    reserved = _GENERATED | _signatures(_statements(encoding("dsl.lp") + encoding("search.lp")))
    rules = [statement for statement in statements if statement.ast_type == ast.ASTType.Rule]
    defined = {signature for rule in rules for signature in _defined(rule)}
    for statement in statements[1:]:
        place = f"{path}:{statement.location.begin.line}"
        if statement.ast_type not in (ast.ASTType.Rule, ast.ASTType.Comment, ast.ASTType.Defined):
            raise LanguageError(f"{place}: only facts, rules and constraints are allowed here.")
        own = _defined(statement) if statement.ast_type == ast.ASTType.Rule else set()
        for name, arity in sorted(_signatures([statement]) - {IS_A}):
            if (name, arity) in own & GIVEN or (name, arity) in reserved - GIVEN:
                raise LanguageError(f"{place}: {name}/{arity} belongs to the search. Choose another name.")
            if (name, arity) not in defined | GIVEN:
                known = sorted(f"{name}/{arity}" for name, arity in defined | GIVEN | {IS_A})
                hint = suggestion(f"{name}/{arity}", known) or f" There are {', '.join(known)}."
                raise LanguageError(f"{place}: nothing defines {name}/{arity}.{hint}")
        if IS_A in own and _signatures([statement]) & GIVEN:
            raise LanguageError(f"{place}: is_a/2 cannot depend on the rule or the symbols.")
    quoted = list(map(_Quoting(), rules))
    text = "\n".join(map(str, quoted))
    used = [atom.arguments[-1] for atom in _atoms(quoted) if atom.name == "uses"]
    words = [term.symbol for term in used if term.ast_type == ast.ASTType.SymbolicTerm]
    names = frozenset(word.string for word in words if word.type == clingo.SymbolType.String)
    restricts = _signatures(rules) & ABOUT_THE_RULE or not all(map(_defined, rules))
    noticed = None
    if ("symbol", 2) not in _signatures(rules) and all(map(_names_are_listed, quoted)):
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
    bound = {str(term) for atom in _atoms(plain) if atom.name != "uses" for term in atom.arguments} - {"_"}
    names = (atom.arguments[-1] for atom in _atoms([rule]) if atom.name == "uses")
    return all(name.ast_type == ast.ASTType.SymbolicTerm or str(name) in bound for name in names)


def _kinds(text: str, path: Path) -> tuple[tuple[str, str], ...]:
    control = clingo.Control(["--warn=none"])
    control.add(text + "\nis_a(Word, Kind) :- is_a(Word, Middle), is_a(Middle, Kind).")
    control.ground([("base", [])])
    pairs = []
    for atom in control.symbolic_atoms.by_signature(*IS_A):
        words = [word.string if word.type == clingo.SymbolType.String else "" for word in atom.symbol.arguments]
        if not atom.is_fact or not all(map(is_word, words)):
            raise LanguageError(f"{path}: {atom.symbol} must be a fact about two words.")
        pairs.append((words[0], words[1]))
    return tuple(sorted(pairs))


def _statements(text: str) -> list[ast.AST]:
    statements: list[ast.AST] = []
    ast.parse_string(text, statements.append)
    return statements


class _Quoting(ast.Transformer):
    """Lets `red` mean `"red"`."""

    def visit_SymbolicTerm(self, term: ast.AST) -> ast.AST:
        symbol = term.symbol
        is_constant = symbol.type == clingo.SymbolType.Function and symbol.name and not symbol.arguments
        return term.update(symbol=clingo.String(symbol.name)) if is_constant else term


def _atoms(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    found: list[ast.AST] = []

    class Finder(ast.Transformer):
        def visit_SymbolicAtom(self, atom: ast.AST) -> ast.AST:
            terms = [term.symbol for term in atom.unpool()]
            found.extend(term.argument if term.ast_type == ast.ASTType.UnaryOperation else term for term in terms)
            return atom

    for node in nodes:
        Finder()(node)
    return found


def _signatures(nodes: Iterable[ast.AST]) -> set[Signature]:
    return {(atom.name, len(atom.arguments)) for atom in _atoms(nodes)}


def _defined(rule: ast.AST) -> set[Signature]:
    head = rule.head
    if head.ast_type == ast.ASTType.Literal:
        return _signatures([head])
    return _signatures(element.literal if "literal" in element.keys() else element for element in head.elements)  # noqa: SIM118
