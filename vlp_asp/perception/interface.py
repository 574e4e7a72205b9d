"""What the rest of the program may ask of a way of seeing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from vlp_asp.scenes import Detail, Scene, SymbolCounts, Vocabulary
from vlp_asp.tasks.task import Example


@dataclass(frozen=True)
class Needs:
    """The facts that a caller will read. A strategy may leave the others out, but these must not change if it does."""

    words: Vocabulary
    """The part of the vocabulary that is read. Counting all objects, or a plug-in over scenes, reads all of it.
    Two properties of one row, or a count of the rows with a property, reads all the objects."""
    details: frozenset[Detail]


class Perception(Protocol):
    @property
    def supplies(self) -> frozenset[Detail]:
        """What its scenes tell truly. Primitives that need more are left out of the grammar."""

    def discover(self, support: Sequence[Example], counts: SymbolCounts) -> Vocabulary:
        """Ground the symbols on the labelled support images."""

    def extend(self, support: Sequence[Example], vocabulary: Vocabulary, wrong: Sequence[Example]) -> Vocabulary:
        """The vocabulary with words added that may explain the images a rule gets wrong; unchanged if it has none."""

    def describe(self, examples: Sequence[Example], vocabulary: Vocabulary, needs: Needs) -> list[Scene]:
        """The scene of each image. It never depends on the labels, the names or the other images."""

    def ask(self, examples: Sequence[Example], questions: Sequence[str]) -> list[list[int]]:
        """For each image, the confidence that the answer to each question is yes."""

    def record(self) -> dict[str, Any]:
        """JSON from which `restore_perception` sees new images in the same way."""

    def usage(self) -> dict[str, Any]:
        """The requests, tokens and images encoded so far, and how well the replies could be read."""
