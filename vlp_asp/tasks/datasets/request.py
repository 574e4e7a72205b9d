"""What an importer is asked for, and what it returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import NamedTuple, TypeVar

from vlp_asp.scenes import Scene
from vlp_asp.tasks.crop import Crop

Item = TypeVar("Item")

QUERIES = 10
"""On each side, where a data set has classes and not problems."""


@dataclass(frozen=True)
class Request:
    source: Path
    shots: int
    split: str | None
    seed: int | None
    images: Path | None
    scenes: bool
    crop: bool
    notes: list[str] = field(default_factory=list)
    """The importer adds what the user should know."""

    def ordered(self, items: Iterable[Item], purpose: str) -> list[Item]:
        """In the data set's own order, as in the paper, or else shuffled by the seed."""
        listed = list(items)
        if self.seed is not None:
            Random(f"{self.seed} {purpose}".encode(errors="backslashreplace")).shuffle(listed)
        return listed


class Shot(NamedTuple):
    file: Path
    crop: Crop | None = None
    scene: Scene | None = None


class Side(NamedTuple):
    """The positive or the negative images of a task."""

    support: Sequence[Shot]
    """Too few, if the data set has no more."""
    query: Sequence[Shot]


class Draft(NamedTuple):
    name: str
    concept: str | None
    positive: Side
    negative: Side


def last_is_query(shots: Sequence[Shot], request: Request, purpose: str) -> Side:
    """One side of a Bongard problem."""
    return Side(request.ordered(shots[:-1], purpose)[: request.shots], shots[-1:])
