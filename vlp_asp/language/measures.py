"""Measures: primitives that return a Float, of an image or of one object, and the comparisons that come with them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from vlp_asp.language.grammar import Grammar, Primitive
from vlp_asp.language.program import (
    BOOL,
    CONDITION,
    FLOAT,
    IMAGE,
    MEASURE,
    SCENE,
    SYMBOL_TYPES,
    THING,
    THINGS,
    THRESHOLD,
    VARIABLE,
    Call,
    Constant,
    Program,
    parts,
)

MORE_THAN, LESS_THAN = COMPARISONS = "more_than", "less_than"
HAS_MORE, HAS_LESS, EXCEEDS = "has_more", "has_less", "exceeds"

MEASURE_TYPES = (THING, THINGS, MEASURE, THRESHOLD)
"""A grammar without measures may have enumerations of these names."""


class Comparison(NamedTuple):
    """Of a measure with a threshold, in a test or in a condition."""

    measure: Program
    """A call for a measure of an image, and a member of the type Measure for one of an object."""
    threshold: str
    above: bool

    @classmethod
    def of(cls, call: Call) -> "Comparison | None":
        if call.name not in (*COMPARISONS, HAS_MORE, HAS_LESS) or len(call.arguments) < 2:
            return None
        *_, measure, threshold = call.arguments
        if not isinstance(threshold, Constant) or threshold.type != THRESHOLD:
            return None
        return cls(measure, str(threshold.value), call.name in (MORE_THAN, HAS_MORE))


def measures_in(program: Program, grammar: Grammar) -> Iterator[Program]:
    """All that must be measured for its answer: measures of images and of objects, and conditions in Python."""
    if isinstance(program, Constant):
        if program.type == MEASURE and program.value in grammar.thing_measures:
            yield program
    elif (primitive := grammar.primitives[program.name]).result == FLOAT:
        yield program
    elif primitive.is_formula and primitive.in_python:
        fixed = (one for one, type_ in zip(program.arguments, primitive.arguments, strict=True) if type_ != VARIABLE)
        yield Call(program.name, tuple(fixed))
    else:
        for argument in program.arguments:
            yield from measures_in(argument, grammar)


def python_used(program: Program, grammar: Grammar) -> list[Primitive]:
    """The Python primitives that applying it runs."""
    named = (part for part in parts(program) if isinstance(part, Call) or any(measures_in(part, grammar)))
    used = [*(primitive_of(part, grammar) for part in named), grammar.finder]
    return [primitive for primitive in used if primitive and primitive.in_python]


def primitive_of(measure: Program, grammar: Grammar) -> Primitive:
    return grammar.primitives[measure.name if isinstance(measure, Call) else str(measure.value)]


def constant_english(constant: Constant, grammar: Grammar) -> str:
    """A measure of objects goes by what it `says`, without an article."""
    name = str(constant.value)
    if constant.type != MEASURE or name not in grammar.thing_measures:
        return name
    return (grammar.primitives[name].says or name.replace("_", " ")).removeprefix("the ")


def as_condition(primitive: Primitive, enumerations: Collection[str]) -> Primitive:
    """A test of objects is a condition of formulas, with a variable for each object."""
    if THING not in primitive.arguments or THING in enumerations or primitive.result not in (BOOL, CONDITION):
        return primitive
    arguments = tuple(VARIABLE if type_ == THING else type_ for type_ in primitive.arguments)
    return primitive._replace(arguments=arguments, result=CONDITION)


def signature_problem(primitive: Primitive, enumerations: Collection[str]) -> str | None:
    """What is wrong with its use of the types that come with measures."""
    arguments, result = primitive.arguments, primitive.result
    special = {FLOAT, *MEASURE_TYPES}.difference(enumerations)
    if result == FLOAT:
        if clash := [name for name in MEASURE_TYPES if name in enumerations]:
            return f"returns Float, so the type name '{clash[0]}' is taken. Give your enumeration another name"
        if THING in arguments:
            return None if len(arguments) == 1 else "measures an object, so it must be declared as Thing -> Float"
        others = set(arguments) - {IMAGE, SCENE, THINGS}
        if others == set(arguments) or not others <= {MEASURE, *SYMBOL_TYPES, *enumerations}:
            return "returns Float, so it takes an Image, a Scene or Things, and besides only symbols and enumerations"
        if MEASURE in arguments and THINGS not in arguments:
            return "takes a Measure, so it must take the Things to apply it to"
        return None
    if result in special:
        if (arguments, result) == ((IMAGE,), THINGS):
            return None
        return f"returns {result}, but only a finder returns objects, and it is declared as Image -> Things"
    if THING in special.intersection(arguments):
        return f"takes a Thing, so it must return Float or Bool, not {result}"
    if THINGS in special.intersection(arguments):
        return "takes Things, so it must return Float"
    if taken := sorted(special.intersection(arguments)):
        return f"takes a {taken[0]}, which only the built-in comparisons do"
    return None


def reads_pixels(measure: Program, grammar: Grammar) -> bool:
    """Whether taking it is perception. A measure of a scene alone is part of the search."""
    primitive = primitive_of(measure, grammar)
    is_of_a_scene = SCENE in primitive.arguments and {IMAGE, THINGS}.isdisjoint(primitive.arguments)
    return primitive.in_python and not is_of_a_scene
