"""Reading a program's text and checking its types."""

import re

from lark import Token, Tree

from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.language.formula import Formula, variables_of
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.looks import MOST_PHRASES, TESTS
from vlp_asp.language.program import (
    BOOL,
    CONFIDENCE,
    FLOAT,
    IMAGE,
    IMAGE_NAMES,
    IMG,
    INT,
    LARGEST_INT,
    MEASURE,
    PERCENTAGE,
    PHRASE,
    SIMILARITY,
    STEP_TYPES,
    SYMBOL_TYPES,
    THINGS,
    THRESHOLD,
    Call,
    Constant,
    Program,
)
from vlp_asp.language.source import Source, unquoted
from vlp_asp.language.thresholds import parsed_number
from vlp_asp.scenes import CERTAIN, canonical, is_word

MOST_NESTING = 50
MOST_CHARACTERS = 100_000

_EXAMPLES = {
    IMAGE: ", which is written IMG",
    CONFIDENCE: ", such as 80%",
    INT: ", such as 2 or a count",
    THINGS: ", which is written IMG",
    THRESHOLD: ", a number such as 0.25",
    FLOAT: ", a measure such as (sharpness IMG)",
    SIMILARITY: ", a whole number such as 120",
}


def parse_program(text: str, grammar: Grammar, name: str = "program") -> Program:
    """The rule that `text` spells. Its symbols need not be in any vocabulary, and it may pass the grammar's depth."""
    if len(text) > MOST_CHARACTERS:
        raise LanguageError(f"{name}: longer than the limit of {MOST_CHARACTERS:,} characters.")
    source = Source(name, text)

    def typed(node: Tree[Token] | Token, expected: str, nesting: int) -> Program:
        if isinstance(node, Token):
            constant = _constant(node, expected, grammar)
            if constant is None:
                members = grammar.enumerations.get(expected, grammar.thing_measures if expected == MEASURE else ())
                hint = f" ({' | '.join(members)})" if members else _EXAMPLES.get(expected, "")
                raise source.error(node, f"expected {expected}{hint}, but found '{node}'.")
            return constant
        head, *arguments = node.children
        assert isinstance(head, Token)
        if nesting > MOST_NESTING:
            raise source.error(head, f"nested deeper than the limit of {MOST_NESTING}.")
        primitive = grammar.primitives.get(head)
        if primitive is None:
            hint = _missing(head, grammar)
            raise source.error(head, f"the grammar '{grammar.name}' has no primitive '{head}'.{hint}")
        if head in grammar.thing_measures:
            raise source.error(head, f"'{head}' measures an object, in a condition like (has_more A {head} 1).")
        if primitive.result != expected:
            raise source.error(head, f"expected {expected}, but '{head}' returns {primitive.result}.")
        types = primitive.types(len(arguments))
        if len(arguments) != len(types):
            cause = f"'{head}' takes {len(primitive.arguments)} ({primitive.signature}), but is given {len(arguments)}"
            raise source.error(head, f"wrong number of arguments: {cause}.")
        pairs = zip(arguments, types, strict=True)
        call = Call(primitive.name, tuple(typed(argument, type_, nesting + 1) for argument, type_ in pairs))
        if primitive.is_formula and (problem := _formula_problem(call, types, primitive.result)):
            raise source.error(head, f"'{head}' {problem}.")
        if primitive.is_fitted and primitive.repeats and not len(set(call.arguments)) == len(types) <= MOST_PHRASES:
            raise source.error(head, f"'{head}' takes up to {MOST_PHRASES} words or phrases, each of them once.")
        return call

    return typed(source.parse("sexpression"), BOOL, 1)


def _missing(name: str, grammar: Grammar) -> str:
    """Where to find a primitive that the grammar lacks."""
    spatial = load_grammar("spatial").primitives.get(name)
    if spatial and spatial.is_formula and not grammar.has_formulas:
        return " Formulas need --grammar spatial."
    if name in TESTS and not grammar.has_fitted:
        return ' It needs a grammar that includes "looks".'
    return suggestion(name, grammar.primitives)


def _formula_problem(call: Call, types: tuple[str, ...], result: str) -> str | None:
    if result != BOOL:
        variables = variables_of(call)
        return "names a variable twice" if len(set(variables)) < len(variables) else None
    if INT in types and not isinstance(call.arguments[types.index(INT)], Constant):
        return "needs a plain number, such as 2"
    premise = Formula.of(call).premise
    return "needs its first condition to be about one object" if premise and len(variables_of(premise)) > 1 else None


def _constant(token: Token, expected: str, grammar: Grammar) -> Constant | None:
    word = unquoted(token)
    if word in grammar.enumerations.get(expected, ()):
        return Constant(expected, word)
    if expected in STEP_TYPES and grammar.has_formulas and PERCENTAGE.fullmatch(word):
        return Constant(expected, word)
    if token in IMAGE_NAMES:
        return IMG if expected in (IMAGE, THINGS) and expected not in grammar.enumerations else None
    if expected in SYMBOL_TYPES and is_word(word):
        return Constant(expected, canonical(word))
    if expected in grammar.enumerations:
        return None
    if expected == THRESHOLD and (number := parsed_number(word)):
        return Constant(THRESHOLD, number)
    if expected == MEASURE and word in grammar.thing_measures:
        return Constant(MEASURE, word)
    if expected == PHRASE and is_word(word):
        return Constant(PHRASE, canonical(word))
    if expected in (INT, SIMILARITY) and re.fullmatch(r"-?[0-9]{1,9}", token) and abs(int(token)) <= LARGEST_INT:
        return Constant(expected, int(token))
    if expected == CONFIDENCE and re.fullmatch(r"[0-9]{1,3}%", token) and 0 < int(token[:-1]) <= CERTAIN:
        return Constant(CONFIDENCE, int(token[:-1]))
    return None
