"""Users' ASP files, checked so that they cannot collide with the encodings that they run beside."""

from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from pathlib import Path

from clingo import ast

from vlp_asp.asp import encoding
from vlp_asp.errors import LanguageError, suggestion

Signature = tuple[str, int]

MEANINGS = frozenset({("holds", 1), ("holds", 2), ("value", 2), ("value", 3)})
SCENES = frozenset({("image", 1), ("row", 4), ("tag", 4), ("head", 4), ("box", 6), ("member", 2), ("is_a", 2)})

# In a grammar that has formulas.
ABOUT_OBJECTS = frozenset({("meets", 3), ("colour_word", 1)})
PLACES = frozenset({("thing", 3), ("placed", 7), ("centre", 5), ("area", 4), ("step", 3)})

_GENERATED = frozenset({("production", 3), ("constant", 4), ("result", 3)})


def checked_rules(
    text: str,
    path: Path,
    given: Collection[Signature],
    open_: Collection[Signature],
    beside: str = "",
) -> list[ast.AST]:
    """The file's rules. They may read what is `given` and add to what is `open_`; other predicates are their own.

    `beside` is other ASP of the user's that runs with it.
    """
    statements = parse(text)
    rules = [statement for statement in statements if statement.ast_type == ast.ASTType.Rule]
    known = {*given, *open_, *(signature for rule in rules for signature in defined(rule))}
    reserved = (_reserved() | signatures(parse(beside))) - {*given, *open_}
    for statement in statements[1:]:
        place = f"{path}:{statement.location.begin.line}"
        if statement.ast_type not in (ast.ASTType.Rule, ast.ASTType.Comment, ast.ASTType.Defined):
            raise LanguageError(f"{place}: only facts, rules and constraints are allowed here.")
        own = defined(statement) if statement.ast_type == ast.ASTType.Rule else set()
        for signature in sorted(signatures([statement])):
            if signature in reserved or (signature in own and signature in given):
                raise LanguageError(f"{place}: {_shown(signature)} belongs to the search. Choose another name.")
            if signature not in known:
                names = sorted(map(_shown, known))
                hint = suggestion(_shown(signature), names) or f" There are {', '.join(names)}."
                raise LanguageError(f"{place}: nothing defines {_shown(signature)}.{hint}")
    return rules


def parse(text: str) -> list[ast.AST]:
    statements: list[ast.AST] = []
    ast.parse_string(text, statements.append)
    return statements


def atoms(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    found: list[ast.AST] = []

    class Finder(ast.Transformer):
        def visit_SymbolicAtom(self, atom: ast.AST) -> ast.AST:
            terms = [term.symbol for term in atom.unpool()]
            found.extend(term.argument if term.ast_type == ast.ASTType.UnaryOperation else term for term in terms)
            return atom

    for node in nodes:
        Finder()(node)
    return found


@lru_cache(maxsize=64)
def function_names(text: str, predicates: tuple[str, ...] | None = None) -> frozenset[str]:
    """The names of the function terms in the text's rules, or only in those that define one of the predicates."""
    names: set[str] = set()

    class Finder(ast.Transformer):
        def visit_Function(self, term: ast.AST) -> ast.AST:
            names.add(term.name)
            self.visit_children(term)
            return term

    for rule in parse(text):
        if rule.ast_type == ast.ASTType.Rule and (not predicates or any(n in predicates for n, _ in defined(rule))):
            Finder()(rule)
    return frozenset(names)


def signatures(nodes: Iterable[ast.AST]) -> set[Signature]:
    return {(atom.name, len(atom.arguments)) for atom in atoms(nodes)}


def defined(rule: ast.AST) -> set[Signature]:
    head = rule.head
    if head.ast_type == ast.ASTType.Literal:
        return signatures([head])
    return signatures(getattr(element, "literal", element) for element in head.elements)


@cache
def _reserved() -> frozenset[Signature]:
    return _GENERATED | SCENES | signatures(parse(encoding("dsl.lp") + encoding("looks.lp") + encoding("search.lp")))


def _shown(signature: Signature) -> str:
    return "{}/{}".format(*signature)
