"""A primitive's results for all arguments, on all images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vlp_asp.language.grammar import Grammar, Primitive
from vlp_asp.language.program import BOOL, INT, Constant, Program
from vlp_asp.synthesis.meaning.facts import BOOLEANS

Array = NDArray[Any]

Domain = tuple[Program, ...]
"""The values that an argument takes. A scene's value is the call that reads it."""


class Request(NamedTuple):
    primitive: Primitive
    domains: tuple[Domain, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.domains))


@dataclass(frozen=True)
class Table:
    """The results of the `calls` that are not 0 everywhere. A call is a position in an array of this `shape`.

    A result is 0 or 1, an Int, or the position of a member in its enumeration.
    """

    shape: tuple[int, ...]
    calls: Array
    rows: Array
    """One of zeros for all other calls, and then one for each. One column an image, or one if it looks at none."""

    @classmethod
    def of(cls, request: Request, columns: int, calls: Array, images: Array, results: Array) -> "Table":
        """From the cells that are not 0."""
        seen, row = np.unique(calls, return_inverse=True)
        rows = np.zeros((len(seen) + 1, columns), np.uint8 if request.primitive.result == BOOL else np.int32)
        rows[row + 1, images] = results
        return cls(request.shape, seen, rows)

    @cached_property
    def row_of(self) -> Array:
        """`rows[row_of[a, b]]` are the results for the a-th and the b-th value of two arguments."""
        index = np.zeros(self.shape, np.int32)
        index.flat[self.calls] = np.arange(1, len(self.calls) + 1)
        return index

    def apply(self, arguments: Sequence[Array]) -> Array:
        """Results for arguments that vary by image. Each array holds positions in a domain, one column an image."""
        calls = arguments[0]
        for size, argument in zip(self.shape[1:], arguments[1:], strict=True):
            calls = calls * size + argument
        if self.rows.shape[1] == 1:
            return np.asarray(self.rows[self.row_of.ravel(), 0].take(calls))
        return np.asarray(self.rows[self.row_of.take(calls), np.arange(self.rows.shape[1])])


def as_argument(results: Array, type_: str, grammar: Grammar) -> tuple[Domain, Array]:
    """The distinct values among some results, and each result's position among them."""
    if type_ == BOOL:
        return BOOLEANS, results.astype(np.int32)
    least = int(results.min(initial=0))
    present = np.bincount((results - least).ravel()) > 0
    numbers = (np.flatnonzero(present) + least).tolist()
    domain = tuple(Constant(type_, n if type_ == INT else grammar.enumerations[type_][n]) for n in numbers)
    return domain, (np.cumsum(present, dtype=np.int32) - 1).take(results - least)


def as_result(constant: Constant, grammar: Grammar) -> int:
    value = constant.value
    return value if isinstance(value, int) else grammar.enumerations[constant.type].index(value)


def distinct(rows: Array, seen: dict[bytes, int]) -> Array:
    """A number for each row, the same for equal rows. `seen` carries the numbering from call to call."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.intp)
