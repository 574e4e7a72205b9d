"""Programs, their types, and their text as s-expressions."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

BOOL, INT, IMAGE, SCENE, CONFIDENCE = "Bool", "Int", "Image", "Scene", "Confidence"
OBJECT, PROPERTY, ACTION = SYMBOL_TYPES = "Object", "Property", "Action"  # in the order of Vocabulary's fields
FLOAT = "Float"
BUILTIN_TYPES = (BOOL, INT, FLOAT, IMAGE, SCENE, CONFIDENCE, *SYMBOL_TYPES)
VARIABLE, CONDITION = "Variable", "Condition"  # only in a grammar that has formulas
STEP_TYPES = frozenset({"Share", "Size", "Distance"})  # lengths in the conditions of formulas
PHRASE, SIMILARITY = "Phrase", "Similarity"  # only in the fitted tests
THING, THINGS, MEASURE, THRESHOLD = "Thing", "Things", "Measure", "Threshold"  # only beside measures
IMAGE_NAMES = ("IMG", "var0")

LARGEST_INT = 1_000_000
"""An Int lies within this much of zero, so that clingo's 32-bit arithmetic cannot wrap."""

PERCENTAGE = re.compile(r"([1-9][0-9]?|100)%")
NUMBER = re.compile(r"[-+]?([0-9]{1,30}\.?[0-9]{0,30}|\.[0-9]{1,30})([eE][-+]?[0-9]{1,3})?")


def quote(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


class Constant(NamedTuple):
    """The image, a symbol, a number, a confidence in percent, a threshold's text, or a member of an enumeration."""

    type: str
    value: str | int

    def __str__(self) -> str:
        if isinstance(self.value, int):
            return f"{self.value}%" if self.type == CONFIDENCE else str(self.value)
        if self.type == IMAGE or (self.type not in SYMBOL_TYPES and PERCENTAGE.fullmatch(self.value)):
            return self.value
        if self.type == THRESHOLD and NUMBER.fullmatch(self.value):
            return self.value
        if re.fullmatch(r"[^\W\d][\w-]*", self.value) and self.value not in IMAGE_NAMES:
            return self.value
        return quote(self.value)


class Call(NamedTuple):
    """A primitive applied to programs."""

    name: str
    arguments: tuple["Program", ...]

    def __str__(self) -> str:
        return f"({self.name} {' '.join(map(str, self.arguments))})"


Program = Constant | Call

IMG = Constant(IMAGE, IMAGE_NAMES[0])


def parts(program: Program) -> Iterator[Program]:
    """The program and all programs inside it, in reading order."""
    yield program
    if isinstance(program, Call):
        for argument in program.arguments:
            yield from parts(argument)


def mentions(program: Program) -> set[str]:
    """The names of its primitives and symbols: what `--require` and `--forbid` speak of."""
    names = (part.name if isinstance(part, Call) else part.value for part in parts(program) if part != IMG)
    return {name for name in names if isinstance(name, str)}


def symbols(program: Program) -> set[str]:
    """The objects, properties and actions that it speaks of."""
    return {str(part.value) for part in parts(program) if isinstance(part, Constant) and part.type in SYMBOL_TYPES}


def respelt(program: Program, spell: Callable[[str], str]) -> Program:
    """The program with another spelling of its objects, properties and actions."""
    if isinstance(program, Call):
        return Call(program.name, tuple(respelt(argument, spell) for argument in program.arguments))
    return Constant(program.type, spell(str(program.value))) if program.type in SYMBOL_TYPES else program


def depth(program: Program) -> int:
    return 1 + max(map(depth, program.arguments)) if isinstance(program, Call) else 1
