"""Tables of the primitives that Python computes or the model answers."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np

from vlp_asp import cache
from vlp_asp.errors import LanguageError, SlowPluginError
from vlp_asp.language.grammar import Grammar, Primitive, filled
from vlp_asp.language.program import BOOL, IMAGE, IMG, INT, LARGEST_INT, Call, Constant, Program
from vlp_asp.language.python_file import result_of
from vlp_asp.progress import track
from vlp_asp.scenes import LIKELY, Scene, believed
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import TRUE
from vlp_asp.synthesis.meaning.table import Request, Table
from vlp_asp.tasks.task import Example
from vlp_asp.worker import collected

Ask = Callable[[Sequence[Example], Sequence[str]], list[list[int]]]
"""For each image, the model's confidence that the answer to each question is yes."""

MOST_CALLS = {"python": 20_000, "ask": 1_000}
"""Of one primitive, for each image."""

Arguments = tuple[Program, ...]


def plugin_table(
    request: Request, grammar: Grammar, examples: Sequence[Example], ask: Ask | None, clock: Clock
) -> Table:
    primitive = request.primitive
    if (size := prod(request.shape)) > MOST_CALLS[primitive.kind]:
        raise LanguageError(
            f"{primitive.place}: '{primitive.name}' would need a table of {size:,} calls for each image, and the limit "
            f"is {MOST_CALLS[primitive.kind]:,}. Give it fewer arguments, or types with fewer members."
        )
    calls = list(product(*request.domains))
    if primitive.kind == "ask":
        assert ask is not None
        with clock.paused():
            results = np.array(ask(examples, [_question(primitive, call) for call in calls])) >= LIKELY
    elif IMAGE in primitive.arguments:
        function, store = _Function(primitive, grammar), cache.Cache()
        with redirect_stdout(sys.stderr), clock.paused():
            results = np.array([function.on_image(calls, e, store) for e in track(examples, primitive.name)])
    else:
        function, seen = _Function(primitive, grammar), examples if primitive.reads_image else [None]
        try:
            with redirect_stdout(sys.stderr):
                values = collected((function(call, example) for example in seen for call in calls), clock.left)
        except TimeoutError:
            raise SlowPluginError(f"{primitive.place}: '{primitive.name}' takes too long for the time limit") from None
        results = np.array(values).reshape(len(seen), len(calls))
    images, cells = np.nonzero(results)
    return Table.of(request, len(results), cells, images, results[images, cells])


def _question(primitive: Primitive, call: Arguments) -> str:
    words = [str(argument.value) for argument in call if isinstance(argument, Constant) and argument != IMG]
    return filled(primitive.question or "", words)


class _Function:
    """A user's Python function, with its arguments and results converted and its failures explained."""

    def __init__(self, primitive: Primitive, grammar: Grammar) -> None:
        self.primitive = primitive
        self.members = grammar.enumerations.get(primitive.result, ())

    def on_image(self, calls: Sequence[Arguments], example: Example, store: cache.Cache) -> list[int]:
        """The results of all the calls, each computed once for these pixels, these arguments and this code."""
        from vlp_asp.tasks.images import digest

        image = example.open()
        primitive = self.primitive
        common = ("python", primitive.code, primitive.name, primitive.signature, self.members, digest(image))
        keys = [
            cache.key(common, [repr(python_value(argument, example.scene if example else None)) for argument in call])
            for call in calls
        ]
        known = store.get(keys)
        new = {key: self(call, example, image) for key, call in zip(keys, calls, strict=True) if key not in known}
        if new and primitive.is_cached:
            store.put(new)
        known |= new
        return [known[key] for key in keys]

    def __call__(self, call: Arguments, example: Example | None, image: Any = None) -> int:
        function = self.primitive.function
        assert function is not None
        # A copy, since the function may draw on it.
        arguments = [
            image.copy() if argument == IMG else python_value(argument, example.scene if example else None)
            for argument in call
        ]
        result = result_of(function, arguments, partial(self._error, call, example))
        type_ = self.primitive.result
        if type_ == BOOL and isinstance(result, bool):
            return int(result)
        if type_ == INT and type(result) is int and abs(result) <= LARGEST_INT:
            return result
        if isinstance(result, str) and result in self.members:
            return self.members.index(result)
        wanted = {BOOL: "True or False", INT: f"an int within {LARGEST_INT:,} of 0"}.get(type_)
        raise self._error(call, example, f"returned {result!r:.80}, not {wanted or f'one of {self.members}'}")

    def _error(self, call: Arguments, example: Example | None, cause: str) -> LanguageError:
        image = f" on {example.name}" if example else ""
        return LanguageError(f"{self.primitive.place}: {Call(self.primitive.name, call)}{image} {cause}.")


def python_value(argument: Program, scene: Scene | None) -> object:
    """An argument other than the image, as a function gets it."""
    if isinstance(argument, Constant):
        return argument == TRUE if argument.type == BOOL else argument.value
    scene = scene or Scene()
    thresholds = [int(part.value) for part in argument.arguments[1:] if isinstance(part, Constant)]
    return believed(scene.objects if argument.name.startswith("get_objects") else scene.actions, *thresholds)
