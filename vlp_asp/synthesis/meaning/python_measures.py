"""Calling the Python functions that find objects, measure, and test objects."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from decimal import Decimal
from functools import cached_property, partial
from itertools import permutations
from math import inf
from numbers import Real
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np

from vlp_asp import cache
from vlp_asp.errors import LanguageError, SlowPluginError, TaskError
from vlp_asp.language.formula import arity
from vlp_asp.language.grammar import Grammar, Primitive
from vlp_asp.language.measures import primitive_of, reads_pixels
from vlp_asp.language.program import IMAGE, MEASURE, SCENE, THINGS, Call, Constant, Program
from vlp_asp.language.python_file import result_of
from vlp_asp.language.thresholds import significant
from vlp_asp.progress import track
from vlp_asp.scenes import LIKELY, MOST_OBJECTS, Row, Scene, believed, canonical, is_word
from vlp_asp.synthesis.meaning.plugins import python_value
from vlp_asp.tasks.task import Example
from vlp_asp.text import some
from vlp_asp.things import BoxedThing, Thing
from vlp_asp.worker import collected, seconds_left

if TYPE_CHECKING:
    from PIL.Image import Image

_STORING_SECONDS = 2
"""How much work an interruption can lose. A write for each image would take longer than a quick function."""


def python_values(
    examples: Sequence[Example], grammar: Grammar, measures: Sequence[Program]
) -> list[tuple[Scene | None, list[Any]]]:
    """For each example its scene, and the value of each measure. Functions of scenes must keep to the time limit."""
    timed = [primitive_of(measure, grammar) for measure in measures if not reads_pixels(measure, grammar)]
    try:
        with redirect_stdout(sys.stderr):
            return collected(_each_example(examples, grammar, measures), seconds_left() if timed else inf)
    except TimeoutError:
        names = some(sorted({primitive.name for primitive in timed}))
        raise SlowPluginError(f"{timed[0].place}: measuring {names} takes too long. Raise --time-limit.") from None


def _each_example(
    examples: Sequence[Example], grammar: Grammar, measures: Sequence[Program]
) -> Iterator[tuple[Scene | None, list[Any]]]:
    store = cache.Cache()
    by_primitive: dict[str, list[Program]] = {}
    for measure in measures:
        by_primitive.setdefault(primitive_of(measure, grammar).name, []).append(measure)
    new: dict[str, Any] = {}
    stored_at = monotonic()
    for example in track(examples, "Measuring"):
        subject = _Subject(example, grammar, store)
        found: dict[Program, Any] = {}
        for name, own in by_primitive.items():
            found.update(zip(own, subject.values(grammar.primitives[name], own), strict=True))
        yield subject.scene, [found[measure] for measure in measures]
        new |= subject.new
        if new and (example is examples[-1] or monotonic() > stored_at + _STORING_SECONDS):
            store.put(new)
            new, stored_at = {}, monotonic()


class _Subject:
    """One example. Its image is opened, and its objects are found, at most once and only when a function needs it."""

    def __init__(self, example: Example, grammar: Grammar, store: cache.Cache) -> None:
        self.example, self.grammar, self.finder, self.store = example, grammar, grammar.finder, store
        self._of_things: dict[tuple[str, Thing], float | None] = {}
        self.new: dict[str, Any] = {}
        """Results for the cache."""

    @cached_property
    def scene(self) -> Scene | None:
        if self.example.scene or not self.finder:
            return self.example.scene
        rows = self._remembered(self.finder, (), lambda: [[one.head, one.tags, one.box] for one in self._found])
        return Scene(tuple(Row(head, tuple(tags), box=tuple(box)) for head, tags, box in rows))

    def values(self, primitive: Primitive, measures: Sequence[Program]) -> list[Any]:
        def compute() -> list[Any]:
            return [self._value(primitive, measure) for measure in measures]

        if not reads_pixels(measures[0], self.grammar):
            return compute()
        reads_objects = IMAGE not in primitive.arguments or not {SCENE, THINGS}.isdisjoint(primitive.arguments)
        objects = repr(self.scene) if reads_objects else None
        return list(self._remembered(primitive, (list(map(str, measures)), objects), compute))

    def _remembered(self, primitive: Primitive, given: object, compute: Callable[[], Any]) -> Any:
        has_pixels = self.example.file or not isinstance(self.example.image, Path | None)
        involved = [primitive, *filter(None, [self.finder])]
        if MEASURE in primitive.arguments:
            involved += (self.grammar.primitives[name] for name in self.grammar.thing_measures)
        if not has_pixels or not all(one.is_cached for one in involved):
            return compute()
        key = cache.key(
            "measure", sorted({one.code for one in involved}), primitive.name, primitive.signature, self._digest, given
        )
        if not (known := self.store.get([key])):
            self.new[key] = compute()
        return (known or self.new)[key]

    def _value(self, primitive: Primitive, measure: Program) -> Any:
        if isinstance(measure, Constant):
            return [self._of_thing(primitive, thing) for thing in self._things]
        if primitive.is_formula:
            fixed = [python_value(argument, self.scene) for argument in measure.arguments]
            choices = permutations(range(len(self._things)), arity(primitive))
            return [rows for rows in choices if self._holds(primitive, *(self._things[row] for row in rows), *fixed)]
        given = map(self._argument, measure.arguments, primitive.arguments)
        return self._number(primitive, self._call(primitive, *given), measure)

    def _of_thing(self, primitive: Primitive, thing: Thing) -> float | None:
        if not primitive.in_python:
            raise self._error(primitive, "is written in ASP, so a Python function cannot take it as a Measure")
        if (key := (primitive.name, thing)) not in self._of_things:
            self._of_things[key] = self._number(primitive, self._call(primitive, thing))
        return self._of_things[key]

    def _argument(self, argument: Program, type_: str) -> object:
        if type_ == MEASURE:
            return partial(self._of_thing, primitive_of(argument, self.grammar))
        if type_ == IMAGE:
            return self._image.copy()  # since the function may draw on it
        if type_ == THINGS:
            return [thing for thing, row in zip(self._things, self._rows, strict=True) if believed([row], LIKELY)]
        return python_value(argument, self.scene)

    @cached_property
    def _image(self) -> "Image":
        return self.example.open()

    @cached_property
    def _digest(self) -> str:
        from vlp_asp.tasks.images import digest

        return digest(self._image)

    @property
    def _rows(self) -> tuple[Row, ...]:
        return self.scene.objects if self.scene else ()

    @cached_property
    def _found(self) -> list[Thing]:
        assert self.finder is not None
        things = self._call(self.finder, self._image.copy())
        if not isinstance(things, list | tuple) or not all(isinstance(thing, Thing) for thing in things):
            raise self._error(self.finder, f"returned {things!r:.80}, not a list of vlp_asp.Thing")
        if len(things) > MOST_OBJECTS:
            raise TaskError(f"{self.example.name}: it has {len(things):,} objects, and the limit is {MOST_OBJECTS}.")
        for thing in things:
            if not all(isinstance(word, str) and is_word(word) for word in (thing.head, *thing.tags)):
                raise self._error(self.finder, "returned a Thing whose head or tag is no printable word")
            thing.head, thing.tags = canonical(thing.head), tuple(map(canonical, thing.tags))
        return list(things)

    @cached_property
    def _things(self) -> list[Thing]:
        """One for each row. A row that was written down stands for the found thing with the nearest box."""
        if not self.finder:
            return [BoxedThing((believed([row]) or [row])[0], lambda: self._image) for row in self._rows]
        if not self.example.scene or not self._rows:
            return self._found if self._rows else []
        if not self._found or not all(row.box for row in self._rows):
            raise TaskError(f"{self.example.name}: '{self.finder.name}' does not find the written objects.")
        boxes = np.array([thing.box for thing in self._found])
        return [self._found[np.abs(boxes - row.box).sum(axis=1).argmin()] for row in self._rows]

    def _call(self, primitive: Primitive, *arguments: object) -> Any:
        assert primitive.function is not None
        return result_of(primitive.function, arguments, partial(self._error, primitive))

    def _number(self, primitive: Primitive, result: object, call: Call | None = None) -> float | None:
        if result is None:
            return None
        if isinstance(result, bool) or not isinstance(result, Real | Decimal):
            raise self._error(primitive, f"returned {result!r:.80}, not a number or None", call)
        return significant(result)

    def _holds(self, primitive: Primitive, *arguments: object) -> bool:
        result = self._call(primitive, *arguments)
        if not isinstance(result, bool):
            raise self._error(primitive, f"returned {result!r:.80}, not True or False")
        return result

    def _error(self, primitive: Primitive, cause: str, call: Call | None = None) -> LanguageError:
        return LanguageError(f"{primitive.place}: {call or repr(primitive.name)} on {self.example.name} {cause}.")
