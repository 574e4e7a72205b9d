"""A primitive's results for all arguments, on all images."""

from collections.abc import Sequence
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


class Table(NamedTuple):
    """`rows[row_of[a, b], image]` is the result for the a-th and the b-th value of two arguments.

    A result is 0 or 1, an Int, or the position of a member in its enumeration. `rows` has one column if the primitive
    does not look at the image. Calls that are 0 everywhere share a row.
    """

    row_of: Array
    rows: Array

    @classmethod
    def of(cls, request: Request, columns: int, calls: Array, images: Array, results: Array) -> "Table":
        """From the cells that are not 0. A call is given by its position in the flattened `row_of`."""
        index = np.zeros(request.shape, np.int32)
        index.flat[calls] = 1
        seen = np.flatnonzero(index)
        index.flat[seen] = np.arange(1, len(seen) + 1)
        rows = np.zeros((len(seen) + 1, columns), np.uint8 if request.primitive.result == BOOL else np.int32)
        rows[index.flat[calls], images] = results
        return cls(index, rows)

    def apply(self, arguments: Sequence[Array]) -> Array:
        """Results for arguments that vary by image. Each array holds positions in a domain, one column an image."""
        calls = arguments[0]
        for size, argument in zip(self.row_of.shape[1:], arguments[1:], strict=True):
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
