"""What a caller wants to know of images."""

from enum import IntEnum
from typing import NamedTuple

from vlp_asp.scenes import Detail, Vocabulary


class Needs(NamedTuple):
    """The facts that a caller will read. A strategy may leave the others out, but these must not change if it does."""

    words: Vocabulary = Vocabulary()
    """The part of the vocabulary that is read. Counting all objects, or a plug-in over scenes, reads all of it.
    Two properties of one row, or a count of the rows with a property, reads all the objects."""
    details: frozenset[Detail] = frozenset()
    similarities: tuple[str, ...] = ()
    """The words and phrases with which the whole image is compared."""
    answers: tuple[str, ...] = ()
    """The phrases that are put to the model as questions."""


class Pass(IntEnum):
    """What a model does with an image, from the cheapest to the dearest."""

    EMBEDDING = 1
    FINDING = 2
    ASKING = 3
