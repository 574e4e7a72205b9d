"""Plain Python functions as primitives, typed by their annotations."""

import inspect
import re
import types
import typing
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from vlp_asp.errors import LanguageError
from vlp_asp.language.program import BOOL, FLOAT, IMAGE, INT, SCENE, THING, THINGS, quote
from vlp_asp.language.python_file import FUNCTION, PythonFile
from vlp_asp.scenes import Row, Scene
from vlp_asp.things import Thing

Function = Callable[..., object]

_ARGUMENTS = "PIL.Image.Image, Thing, list[Thing], list[Row], int, bool or Literal['a', 'b']"
_RESULTS = "float, bool, int, Literal['a', 'b'] or list[Thing]"


def as_file(function: Function) -> PythonFile:
    """It is known by its source. That does not cover the variables that it reads, so its answers are not cached."""
    module = types.ModuleType(name_of(function))
    setattr(module, name_of(function), function)
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        source = name_of(function)
    return PythonFile(module, FUNCTION + sha256(" ".join(source.split()).encode()).hexdigest(), is_cached=False)


def name_of(function: object) -> str:
    name = getattr(function, "__name__", "")
    if not callable(function) or not re.fullmatch(r"[a-z][A-Za-z0-9_]*", name):
        raise LanguageError(
            f"primitives: {function!r:.80} cannot be a primitive. Give a function made with def, whose name starts "
            "with a small letter."
        )
    return name


def declarations(functions: Sequence[Function], compares_ints: bool) -> Iterator[str]:
    """Lines of a grammar file. A whole number is a measure too, unless the grammar `compares_ints` itself."""
    names = list(map(name_of, functions))
    for function, name in zip(functions, names, strict=True):
        if names.count(name) > 1:
            raise LanguageError(f"primitives: two functions are called '{name}'. Rename one.")
        try:
            hints = typing.get_type_hints(function)
        except (NameError, TypeError) as error:
            raise LanguageError(f"primitives: cannot read the annotations of '{name}': {error}.") from None
        parameters = inspect.signature(function).parameters.values()
        given = [one.name for one in parameters if one.default is one.empty] or [one.name for one in parameters][:1]
        if not given:
            raise LanguageError(f"primitives: '{name}' takes no argument. It could take an image: PIL.Image.Image.")
        signature = []
        for part in (*given, "return"):
            if typing.get_origin(hints.get(part)) is Literal:
                signature.append(f"{name}_{part}".capitalize())
                yield f"{signature[-1]} = {' | '.join(quote(str(member)) for member in typing.get_args(hints[part]))}"
            elif type_ := _type_of(hints.get(part)):
                signature.append(type_)
            else:
                what, choices = ("result", _RESULTS) if part == "return" else (f"argument '{part}'", _ARGUMENTS)
                raise LanguageError(f"primitives: the {what} of '{name}' needs one of these annotations: {choices}.")
        if signature[-1] == INT and (not compares_ints or {THING, THINGS}.intersection(signature)):
            signature[-1] = FLOAT
        yield f"{name} : {' -> '.join(signature)}"


def _type_of(hint: Any) -> str | None:
    from PIL.Image import Image

    inner = [part for part in typing.get_args(hint) if part not in (type(None), ...)]
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return FLOAT if set(map(_type_of, inner)) <= {FLOAT, INT} else None
    if len(inner) == 1:
        return {THING: THINGS, SCENE: SCENE}.get(_type_of(Scene if inner[0] is Row else inner[0]) or "")
    known = {
        bool: BOOL,
        np.bool_: BOOL,
        Integral: INT,
        Real: FLOAT,
        Image: IMAGE,
        Thing: THING,
        Scene: SCENE,
        list: SCENE,
    }
    return next((type_ for class_, type_ in known.items() if isinstance(hint, type) and issubclass(hint, class_)), None)
