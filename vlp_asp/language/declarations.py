"""Checking the primitives that a grammar file declares, and finding where each one's meaning comes from."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lark import Token

from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.language.formula import MOST_RELATED, MOST_VARIABLES, arity
from vlp_asp.language.grammar import Grammar, Primitive
from vlp_asp.language.measures import MEASURE_TYPES, signature_problem
from vlp_asp.language.program import (
    BOOL,
    BUILTIN_TYPES,
    CONDITION,
    FLOAT,
    IMAGE,
    INT,
    MEASURE,
    PERCENTAGE,
    PHRASE,
    SCENE,
    SIMILARITY,
    STEP_TYPES,
    SYMBOL_TYPES,
    THINGS,
    THRESHOLD,
    VARIABLE,
)
from vlp_asp.language.source import Source

if TYPE_CHECKING:
    from vlp_asp.language.python_file import PythonFile

MOST_ARGUMENTS = 6
_SIDE, _SIDES = "Side", ("left", "right", "top", "bottom", "middle")


class Declaration(NamedTuple):
    """A primitive as its file states it."""

    primitive: Primitive
    source: Source
    name: Token
    types: Sequence[Token]
    built_in: bool
    """Whether the file is one of ours."""

    def error(self, problem: str) -> LanguageError:
        return self.source.error(self.name, f"'{self.name}' {problem}")


class Resolver(NamedTuple):
    """All that can give a declared primitive its meaning."""

    grammar: Grammar
    """With its enumerations and its ASP."""
    python_files: Sequence["PythonFile"]
    codeless: Collection[str]
    """The Python primitives of a stored rule."""
    built_in: Callable[[str], Grammar]

    def resolve(self, declared: Declaration) -> Primitive:
        """The primitive, checked, with its kind."""
        primitive = declared.primitive
        if self._is_from("looks", {PHRASE, SIMILARITY}, declared):
            return primitive._replace(kind="fitted")
        if self._is_from("measures", {MEASURE, THRESHOLD}, declared):
            return primitive._replace(kind="formula" if primitive.result == CONDITION else "comparison")
        self._check_types(declared)
        if problem := signature_problem(primitive, self.grammar.enumerations):
            raise declared.error(f"{problem}.")
        if is_formula(primitive, self.grammar):
            if problem := self._formula_problem(declared):
                raise declared.error(f"{problem}.")
            own = not declared.built_in and self._in_python(primitive)
            return (own or primitive)._replace(kind="formula")
        if declared.built_in or self._restates_ours(declared):
            return primitive
        if problem := self._problem(primitive):
            raise declared.error(f"{problem}.")
        if primitive.kind == "ask":
            return primitive
        if in_python := self._in_python(primitive):
            return in_python
        if THINGS not in (*primitive.arguments, primitive.result) and self._is_in_asp(primitive, "holds", "value"):
            return primitive._replace(kind="asp")
        names = [*self.built_in("default").primitives, *(n for file in self.python_files for n in vars(file.module))]
        cause = "is missing: it is not built in, has no 'ask', and no 'python' or 'asp' file defines it."
        raise declared.error(cause + suggestion(primitive.name, names))

    def _is_from(self, file: str, types: set[str], declared: Declaration) -> bool:
        """Whether it takes one of the types as that built-in file declares it. The names stay free for users' own."""
        primitive = declared.primitive
        if types.isdisjoint(primitive.arguments):
            return False
        ours = primitive if declared.built_in else self.built_in(file).primitives.get(primitive.name)
        return ours is not None and ours.signature == primitive.signature

    def _in_python(self, primitive: Primitive) -> Primitive | None:
        marked = primitive._replace(kind="python", in_python=True)
        if primitive.name in self.codeless:
            return marked
        if file := self._python_file(primitive):
            return marked._replace(function=file.function(primitive.name), code=file.code, is_cached=file.is_cached)
        return None

    def _check_types(self, declared: Declaration) -> None:
        known = [*BUILTIN_TYPES, *MEASURE_TYPES, *self.grammar.enumerations]
        if VARIABLE in known:
            known.append(CONDITION)
        for token in declared.types:
            if token not in known:
                raise declared.source.error(token, f"unknown type '{token}'.{suggestion(token.capitalize(), known)}")

    def _restates_ours(self, declared: Declaration) -> bool:
        """Whether it is a built-in primitive of dsl.lp. Another primitive cannot have such a name."""
        primitive = declared.primitive
        table = self.built_in("default").primitives.values()
        ours = next((other for other in table if other.kind == "builtin" and other.atom == primitive.atom), None)
        if ours is None:
            return False
        meant = f"is built in, as '{ours.name} : {ours.signature}'"
        if self._python_file(primitive):
            meant += ", and a Python file has a function of that name"
        elif (ours.name, ours.signature) == (primitive.name, primitive.signature) and primitive.kind != "ask":
            return True
        raise declared.error(f"{meant}. Choose another name for a primitive of your own.")

    def _python_file(self, primitive: Primitive) -> "PythonFile | None":
        return next((file for file in reversed(self.python_files) if file.function(primitive.name)), None)

    def _is_in_asp(self, primitive: Primitive, *predicates: str) -> bool:
        from vlp_asp.language.user_asp import function_names

        return primitive.atom in function_names(self.grammar.asp, predicates)

    def _formula_problem(self, declared: Declaration) -> str | None:
        primitive, enumerations = declared.primitive, self.grammar.enumerations
        if len(enumerations[VARIABLE]) > MOST_VARIABLES:
            return f"can have up to {MOST_VARIABLES} variables, but the type {VARIABLE} has more members"
        ours = primitive if declared.built_in else self.built_in("spatial").primitives.get(primitive.name)
        if ours and (ours.signature != primitive.signature or primitive.kind == "ask"):
            return f"is built in, as '{ours.name} : {ours.signature}'. Choose another name for a primitive of your own"
        if ours:
            for type_ in sorted(STEP_TYPES.intersection(primitive.arguments)):
                if not all(map(PERCENTAGE.fullmatch, enumerations[type_])):
                    return f"needs the members of {type_} to be percentages from 1% to 100%"
            if _SIDE in primitive.arguments and not set(enumerations[_SIDE]) <= set(_SIDES):
                return f"knows only these members of {_SIDE}: {', '.join(_SIDES)}"
            return None
        if primitive.result != CONDITION or primitive.repeats or primitive.kind == "ask":
            return f"takes a {CONDITION} or asks about one, but a grammar file can only add conditions"
        if not 1 <= arity(primitive) <= MOST_RELATED or not {*primitive.arguments} <= {*SYMBOL_TYPES, *enumerations}:
            return f"must take 1 to {MOST_RELATED} variables, and besides those only symbols and enumerations"
        if self._in_python(primitive):
            if arity(primitive) > 2 or set(primitive.arguments[: arity(primitive)]) != {VARIABLE}:
                return "is a condition in Python, so it must take one or two objects, before its other arguments"
        elif not self._is_in_asp(primitive, "meets"):
            rule = f"meets(Image, Scene, {primitive.atom}(...))"
            return f"is missing: no 'asp' file defines {rule}, and no 'python' file has a function of that name"
        return None

    def _problem(self, primitive: Primitive) -> str | None:
        if primitive.repeats:
            return "repeats an argument, which only the built-in quantifiers do"
        if primitive.result not in (BOOL, INT, FLOAT, THINGS, *self.grammar.enumerations):
            return f"returns {primitive.result}, but a primitive returns Bool, Int, Float or an enumeration"
        if len(primitive.arguments) > MOST_ARGUMENTS:
            return f"has more than the limit of {MOST_ARGUMENTS} arguments"
        if primitive.is_operator and {*primitive.arguments, primitive.result} != {BOOL}:
            return "takes a Bool, so it is an operator, and must take and return only Bool"
        if primitive.kind == "ask" and (primitive.result != BOOL or IMAGE not in primitive.arguments):
            return "asks a yes or no question about an image, so it must take Image and return Bool"
        if primitive.kind == "ask" and SCENE in primitive.arguments:
            return "asks about an image, so it cannot take a Scene"
        return None


def is_formula(primitive: Primitive, grammar: Grammar) -> bool:
    """Whether its signature makes it a quantifier or a condition."""
    return CONDITION in (*primitive.arguments, primitive.result) and CONDITION not in grammar.enumerations
