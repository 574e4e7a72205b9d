"""Users' ASP, checked so that it cannot collide with the encodings that it runs beside."""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cache, lru_cache
from unicodedata import normalize

import clingo
from clingo import ast
from clingo.ast import AST, ASTType

from vlp_asp.asp import LARGEST_NUMBER, TOO_LARGE, check_asp, encoding, quoted
from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.source import Source
from vlp_asp.resources import data_folder

Signature = tuple[str, int]

MEANINGS = frozenset({("holds", 1), ("holds", 2), ("value", 2), ("value", 3)})
SCENES = frozenset({("image", 1), ("row", 4), ("tag", 4), ("head", 4), ("box", 6), ("member", 2), ("is_a", 2)})

# In a grammar that has formulas.
ABOUT_OBJECTS = frozenset({("meets", 3), ("colour_word", 1)})
PLACES = frozenset({("thing", 3), ("placed", 7), ("centre", 5), ("area", 4), ("step", 3)})

_GENERATED = frozenset({("production", 3), ("constant", 4), ("result", 3)})
_NO_WORDS = frozenset({"img", "true", "false", "edge_slack", "line_slack"})
"""The constants of the encodings that a plug-in can meet."""

_ARITHMETIC: dict[int, Callable[[int, int], int]] = {
    ast.BinaryOperator.Plus.value: operator.add,
    ast.BinaryOperator.Minus.value: operator.sub,
    ast.BinaryOperator.Multiplication.value: operator.mul,
    ast.BinaryOperator.Power.value: lambda base, power: int(base ** max(0, min(power, 64))),
}


def with_plugins(grammar: Grammar, sources: Sequence[Source]) -> Grammar:
    """The grammar with these files for its ASP, checked, and with their words quoted."""
    grammar = replace(grammar, asp="")
    for source in sources:
        grammar = replace(grammar, asp=grammar.asp + _plugin(source, grammar))
    return grammar


def _plugin(source: Source, grammar: Grammar) -> str:
    given, open_ = SCENES, MEANINGS | signatures(parse(grammar.asp))
    if grammar.has_formulas:
        given, open_ = given | PLACES, open_ | ABOUT_OBJECTS
    text = checked(source, grammar, given, open_ - given)
    statements = parse(text)
    typed = (atom for atom in atoms(statements) if (atom.name, len(atom.arguments)) in (("member", 2), ("step", 3)))
    types = [term for atom in typed for term in constants([atom.arguments[0]])]
    named = {term.location for term in types}
    words = [term for term in constants(statements) if term.location not in named and str(term) not in _NO_WORDS]
    return rewritten(text, [(term, word_of(term)) for term in types] + [(t, quoted(word_of(t))) for t in words])


def checked(
    source: Source, grammar: Grammar, given: Set[Signature], open_: Set[Signature], allowed: Collection[ASTType] = ()
) -> str:
    """The text. Its rules may read what is `given` and add to what is `open_`; other predicates are their own.

    `allowed` are further kinds of statement.
    """
    text = normalize("NFC", source.text)
    check_asp(text, source.name)
    statements = parse(text)
    known = {*given, *open_}.union(*map(defined, statements))
    reserved = (_reserved(*grammar.encodings) | signatures(parse(grammar.asp))) - given - open_
    for statement in statements:
        place = f"{source.name}:{statement.location.begin.line}"
        if statement.ast_type not in (ASTType.Rule, ASTType.Comment, ASTType.Defined, *allowed):
            kinds = "facts, rules, constraints and weak constraints" if allowed else "facts, rules and constraints"
            raise LanguageError(f"{place}: only {kinds} are allowed here.")
        if any(abs(_number(term) or 0) > LARGEST_NUMBER for term in nodes([statement], ASTType.BinaryOperation)):
            raise LanguageError(f"{place}: a calculation {TOO_LARGE}")
        for signature in sorted(signatures([statement])):
            if signature in reserved or (signature in given and signature in defined(statement)):
                raise LanguageError(f"{place}: {_shown(signature)} belongs to the search. Choose another name.")
            if signature not in known:
                names = sorted(map(_shown, known))
                hint = suggestion(_shown(signature), names) or f" There are {', '.join(names)}."
                raise LanguageError(f"{place}: nothing defines {_shown(signature)}.{hint}")
    return text


def parse(text: str) -> list[AST]:
    statements: list[AST] = []
    ast.parse_string(text, statements.append)
    return statements[1:]  # without the "#program base." that clingo adds


def nodes(roots: Iterable[AST], type_: ASTType) -> Iterator[AST]:
    """The nodes of one type in these trees."""
    for root in roots:
        if root.ast_type == type_:
            yield root
        for key in root.child_keys:
            child = getattr(root, key)
            yield from nodes([child] if isinstance(child, AST) else child or (), type_)


def atoms(roots: Iterable[AST]) -> list[AST]:
    terms = [one.symbol for atom in nodes(roots, ASTType.SymbolicAtom) for one in atom.unpool()]
    return [term.argument if term.ast_type == ASTType.UnaryOperation else term for term in terms]


def constants(roots: Iterable[AST]) -> list[AST]:
    """The terms that are a bare name or a string."""
    terms = nodes(roots, ASTType.SymbolicTerm)
    return [term for term in terms if term.symbol.type in (clingo.SymbolType.Function, clingo.SymbolType.String)]


def word_of(constant: AST) -> str:
    """`red` and `"red"` are the same word."""
    symbol: clingo.Symbol = constant.symbol
    return symbol.string if symbol.type == clingo.SymbolType.String else symbol.name


def rewritten(text: str, replacements: Sequence[tuple[AST, str]]) -> str:
    """The text with some of its terms replaced. Comments and line numbers stay as they are."""
    lines = text.encode().split(b"\n")  # clingo counts columns in bytes
    for (begin, end), new in sorted({term.location: new for term, new in replacements}.items(), reverse=True):
        line = lines[begin.line - 1]
        lines[begin.line - 1] = line[: begin.column - 1] + new.encode() + line[end.column - 1 :]
    return b"\n".join(lines).decode()


@lru_cache(maxsize=64)
def function_names(text: str, predicates: tuple[str, ...] = ()) -> frozenset[str]:
    """The names of the function terms in the text's rules, or only in those that define one of the predicates."""
    rules = [rule for rule in parse(text) if not predicates or any(name in predicates for name, _ in defined(rule))]
    return frozenset(term.name for term in nodes(rules, ASTType.Function))


def signatures(roots: Iterable[AST]) -> set[Signature]:
    return {(atom.name, len(atom.arguments)) for atom in atoms(roots)}


def defined(statement: AST) -> set[Signature]:
    if statement.ast_type != ASTType.Rule:
        return set()
    head = statement.head
    if head.ast_type == ASTType.Literal:
        return signatures([head])
    return signatures(getattr(element, "literal", element) for element in head.elements)


def _number(term: AST) -> int | None:
    """The exact value of arithmetic on plain numbers."""
    if term.ast_type == ASTType.SymbolicTerm and term.symbol.type == clingo.SymbolType.Number:
        return int(term.symbol.number)
    if term.ast_type == ASTType.BinaryOperation and term.operator_type in _ARITHMETIC:
        left, right = _number(term.left), _number(term.right)
        if left is not None and right is not None and max(abs(left), abs(right)) <= LARGEST_NUMBER:
            return _ARITHMETIC[term.operator_type](left, right)
    return None


@cache
def _reserved(*meanings: str) -> frozenset[Signature]:
    names = [*meanings, *(file.name for file in data_folder("encodings").glob("search*.lp"))]
    return _GENERATED | SCENES | signatures(parse("".join(map(encoding, names))))


def _shown(signature: Signature) -> str:
    return "{}/{}".format(*signature)
