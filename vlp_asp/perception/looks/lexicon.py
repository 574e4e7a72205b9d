"""Thousands of concrete, visual words, with their embeddings. The scripts in scripts/ build both files.

A word's direction is its embedding less the mean word's, since all embeddings of text have much in common. Stored rules
have thresholds on similarities to these directions, so neither the mean nor a word's vector may ever change.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vlp_asp.perception.looks.embedder import Embedder, normalised
from vlp_asp.perception.ranking import Array

WORDS_FILE = Path(__file__).with_name("lexicon.tsv")
VECTORS_FILE = Path(__file__).with_name("lexicon.npz")

_ROLES = dict(line.split("\t") for line in WORDS_FILE.read_text(encoding="utf-8").splitlines())

KINDS = tuple(word for word, role in _ROLES.items() if role == "kind")
"""The everyday nouns among the words, which are tried on an object that no finder has named."""

SCALE = 10_000
"""A similarity is a cosine times this, rounded."""


class Lexicon(NamedTuple):
    roles: dict[str, str]
    """For each word, whether a scene would have it as an object, a property or an action."""
    places: dict[str, int]
    vectors: Array
    """In 8 bits, and so not of length 1."""
    mean: Array


@cache
def lexicon() -> Lexicon:
    roles = _ROLES | dict.fromkeys(KINDS, "object")
    with np.load(VECTORS_FILE) as stored:
        return Lexicon(roles, {word: place for place, word in enumerate(roles)}, stored["vectors"], stored["mean"])


def directions(phrases: Sequence[str], embedder: Embedder) -> Array:
    """One row a phrase. Only those that the lexicon lacks go through the model."""
    known = lexicon()
    others = [phrase for phrase in phrases if phrase not in known.places]
    embedded = dict(zip(others, embedder.texts(others), strict=True))
    rows = [embedded[one] - known.mean if one in embedded else known.vectors[known.places[one]] for one in phrases]
    return normalised(np.array(rows, float))


def similarities(images: Array, phrases: Sequence[str], embedder: Embedder) -> Array:
    """One row for each of the embedded images, and one column a phrase."""
    return np.asarray(np.rint(images @ directions(phrases, embedder).T * SCALE), np.int32)
