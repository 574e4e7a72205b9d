"""From an answer set to a program, through Lark."""

from collections.abc import Collection, Iterable

from lark import LarkError, Token, Tree

from vlp_asp.errors import SearchError
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import BOOL, IMAGE, IMG, THINGS, Call, Constant, Program
from vlp_asp.language.source import parser, unquoted
from vlp_asp.synthesis.candidates.tabulate import shortest_first

_PARSER = parser("answer_set")

_Term = Tree[Token] | Token


def decode(shown: Iterable[str], grammar: Grammar, commutative: Collection[str] = ()) -> Program:
    """The arguments of the `commutative` operators are put in a fixed order."""
    answer_set = " ".join(atom for atom in shown if atom.startswith("node("))
    primitives = {primitive.atom: primitive for primitive in grammar.primitives.values()}

    def subtree(slot: _Term) -> Program:
        label = nodes[slot]
        if isinstance(label, Tree) and len(label.children) == 1:
            operator = primitives[str(label.children[0])]
            positions = range(1, len(operator.arguments) + 1)
            arguments = [subtree(_function("arg", slot, str(place))) for place in positions]
            return Call(operator.name, shortest_first(arguments) if operator.atom in commutative else tuple(arguments))
        return program(label, BOOL)

    def program(term: _Term, type_: str) -> Program:
        if type_ in (IMAGE, THINGS) and type_ not in grammar.enumerations:
            return IMG
        if isinstance(term, Token):
            return Constant(type_, int(term) if term.type == "NUMBER" else unquoted(term))
        name, *arguments = term.children
        primitive = primitives[str(name)]
        pairs = zip(arguments, primitive.types(len(arguments)), strict=True)
        return Call(primitive.name, tuple(program(argument, expected) for argument, expected in pairs))

    try:
        nodes = {node.children[0]: node.children[1] for node in _PARSER.parse(answer_set).find_data("node")}
        return subtree(_function("root"))
    except (LarkError, KeyError, ValueError):
        raise SearchError(f"The answer set is not a rule of the grammar '{grammar.name}': {answer_set:.300}") from None


def _function(*children: _Term | str) -> Tree[Token]:
    return Tree("function", list(children))  # type: ignore[arg-type]  # a token equals its text
