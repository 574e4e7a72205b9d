"""A user's constraints and background knowledge, written in ASP."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import clingo
from clingo.ast import AST, ASTType, Sign

from vlp_asp.asp import grounded, quoted
from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.source import MOST_ASP_BYTES, Source, is_text
from vlp_asp.language.user_asp import atoms, checked, constants, defined, nodes, parse, rewritten, signatures, word_of
from vlp_asp.scenes import Spelling, is_word
from vlp_asp.text import plural
from vlp_asp.worker import with_users_asp

TEXT = "<constraint text>"

SYMBOL, IS_A, NODE = ("symbol", 2), ("is_a", 2), ("node", 2)
ABOUT_THE_RULE = {("uses", 1), ("uses", 2), ("size", 1), NODE}
GIVEN = {*ABOUT_THE_RULE, SYMBOL}

_NO_WORDS = ("root", "img")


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
        strings = [term for term in constants(parse(self.text)) if term.symbol.type == clingo.SymbolType.String]
        return rewritten(self.text, [(term, quoted(spelling.of(word_of(term)))) for term in strings])


def read_constraints(given: str | Path, grammar: Grammar) -> Constraints:
    """From a file, or from its text."""
    source = Source(TEXT, f"{given}\n") if is_text(given) else Source.of_file(Path(given), MOST_ASP_BYTES)
    text = _with_strings(checked(source, grammar, GIVEN, {IS_A}, [ASTType.Minimize]), source.name, grammar)
    rules = [statement for statement in parse(text) if statement.ast_type in (ASTType.Rule, ASTType.Minimize)]
    for rule in rules:
        place = f"{source.name}:{rule.location.begin.line}"
        if IS_A in defined(rule) and signatures([rule]) & GIVEN:
            raise LanguageError(f"{place}: is_a/2 cannot depend on the rule or the symbols.")
        if rule.ast_type == ASTType.Minimize and not str(rule.priority).removeprefix("-").isdigit():
            raise LanguageError(f"{place}: a priority must be a plain number.")
    read = signatures(rules)
    names = frozenset(map(word_of, constants(atom.arguments[-1] for atom in atoms(rules) if atom.name == "uses")))
    restricts = bool(read & ABOUT_THE_RULE) or not all(map(defined, rules))
    noticed = None
    if SYMBOL not in read and all(map(_names_are_listed, rules)):
        noticed = frozenset(map(word_of, constants(rules)))
    # A text that restricts is ground by the search, so here it is only ground for its kinds.
    kinds = with_users_asp(source.name, _kinds, text, source.name) if IS_A in read or not restricts else ()
    return Constraints(source.name, text, restricts, kinds, names, noticed, SYMBOL in read)


def _with_strings(text: str, place: str, grammar: Grammar) -> str:
    """With each word as a string. What an answer set shows bare stays bare: `root`, `img` and a node's operator."""
    statements = parse(text)
    trees = [atom for atom in atoms(statements) if (atom.name, len(atom.arguments)) == NODE]
    bare = _NO_WORDS if trees else ()
    words = (term for term in constants(statements) if str(term) not in bare)
    replacements = {term.location: (term, quoted(word_of(term))) for term in words}
    operators = {one.name: one.atom for one in grammar.primitives.values() if one.is_operator}
    operators |= {atom: atom for atom in operators.values()}
    for label in (atom.arguments[1] for atom in trees):
        if problem := _label_problem(label, grammar, operators):
            raise LanguageError(f"{place}:{label.location.begin.line}: {problem}")
        if label.ast_type == ASTType.SymbolicTerm:
            replacements[label.location] = label, operators[word_of(label)]
    return rewritten(text, list(replacements.values()))


def _label_problem(label: AST, grammar: Grammar, operators: Collection[str]) -> str | None:
    """Why no node can have this label, which would leave the constraint without effect."""
    arities = {one.atom: None if one.repeats else len(one.arguments) for one in grammar.primitives.values()}
    if label.ast_type == ASTType.SymbolicTerm and (not constants([label]) or word_of(label) not in operators):
        return f"{label} is no operator of this grammar. Write a test as the answer set shows it, or say uses({label})."
    for call in nodes([label], ASTType.Function):
        if call.name not in arities:
            return f"the grammar has no primitive '{call.name}'.{suggestion(call.name, arities)}"
        if arities[call.name] not in (None, len(call.arguments)):
            return f"'{call.name}' takes {plural(arities[call.name] or 0, 'argument')}."
    return None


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
