"""What was seen in an image: the plain data that passes from perception to synthesis."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple
from unicodedata import normalize

CERTAIN = 100
"""Confidences are whole percentages."""

LIKELY = 50
"""A fact holds when its confidence is at least this, unless the program names another threshold."""

UNNAMED = "thing"
"""The head of a row that carries properties which the model gave to no object of the vocabulary."""

COLOURS = (
    *("black", "grey", "gray", "white", "red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink", "brown"),
    *("magenta", "violet", "turquoise", "teal", "beige", "gold", "silver"),
)
"""The properties that count as an object's colour."""

MOST_SYMBOLS = 5_000
"""Of one type in a task."""

MOST_OBJECTS = 100
"""In a scene that a formula reads."""

LARGEST_SIMILARITY = 100_000
"""Either side of zero, so that sums of similarities fit in 32 bits."""

LONGEST_WORD = 200
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of the image."""

Detail = Literal["counts", "properties", "boxes"]
"""What a scene may tell beyond which words occur: how many, which tags belong to which row, and where."""


def canonical(word: str) -> str:
    """One spelling for text that reads the same: no padding, and accents composed."""
    return normalize("NFC", word.strip())


@lru_cache(maxsize=2**16)
def folded(word: str) -> str:
    """The same for words that differ only in case, spacing or Unicode form. Those are one symbol."""
    return " ".join(normalize("NFKC", word).casefold().split())


def is_word(text: str) -> bool:
    """Whether the text can be a symbol: anything short and visible, without control characters."""
    return 0 < len(text) <= LONGEST_WORD and not text.isspace() and not _CONTROL.search(text)


@dataclass(frozen=True, slots=True)
class Row:
    """An object and its properties, or an action and its participants. Its id is its place in the scene.

    It also reads like the list in a manifest: `row[0]` is the head, and `"red" in row` works.
    """

    head: str
    tags: tuple[str, ...] = ()
    confidences: tuple[int, ...] = ()
    """One for the head and then one for each tag; empty when all are certain."""
    box: Box | None = None

    def __iter__(self) -> Iterator[str]:
        return iter((self.head, *self.tags))

    def __len__(self) -> int:
        return 1 + len(self.tags)

    def __getitem__(self, index: int | slice) -> str | tuple[str, ...]:
        return (self.head, *self.tags)[index]

    def weighed(self) -> Iterator[tuple[str, int]]:
        """The head and then each tag, with its confidence."""
        return zip(self, self.confidences or (CERTAIN,) * len(self), strict=True)


def believed(rows: Iterable[Row], least: int = LIKELY) -> list[Row]:
    """The rows and tags whose confidence is at least `least`."""
    kept = []
    for row in rows:
        if not row.confidences:
            kept.append(row)
        elif row.confidences[0] >= least:
            words, confidences = zip(*(fact for fact in row.weighed() if fact[1] >= least), strict=True)
            kept.append(Row(row.head, words[1:], confidences, row.box))
    return kept


@dataclass(frozen=True, slots=True)
class Scene:
    """What was seen in one image. Three dogs are three rows."""

    objects: tuple[Row, ...] = ()
    actions: tuple[Row, ...] = ()
    similarities: tuple[tuple[str, int], ...] = ()
    """Words and phrases, each with its centred cosine to the whole image, in ten-thousandths."""
    answers: tuple[tuple[str, int], ...] = ()
    """Phrases, each with the model's confidence that it is true of the image, in percent."""

    @property
    def lacks_boxes(self) -> bool:
        """Whether it has objects, and a box for none."""
        return bool(self.objects) and not any(row.box for row in self.objects)

    @property
    def certain(self) -> bool:
        rows = self.objects + self.actions
        return not [row for row in rows if row.confidences and min(row.confidences) < CERTAIN]


class Spelling:
    """One spelling for each symbol, so that `Dog` is `dog`: the first that it is given, or else the first it meets."""

    def __init__(self, *words: Iterable[str]) -> None:
        self._given = dict.fromkeys(chain(*words))
        self._first = {folded(word): word for word in reversed(self._given)}

    def of(self, word: str) -> str:
        return word if word in self._given else self._first.setdefault(folded(word), word)

    def scenes(self, scenes: Sequence[Scene]) -> Sequence[Scene]:
        """The scenes in this spelling. They are the same sequence if no word changes."""
        rows = [row for scene in scenes for row in scene.objects + scene.actions]
        words = sorted({row.head for row in rows}.union(*{row.tags for row in rows}), reverse=True)
        if not [word for word in words if self.of(word) != word]:
            return scenes

        def respelt(rows: tuple[Row, ...]) -> tuple[Row, ...]:
            return tuple(Row(self.of(r.head), tuple(map(self.of, r.tags)), r.confidences, r.box) for r in rows)

        return [replace(scene, objects=respelt(scene.objects), actions=respelt(scene.actions)) for scene in scenes]


class SymbolCounts(NamedTuple):
    """How many symbols of each type grounding looks for."""

    objects: int
    properties: int
    actions: int


class Vocabulary(NamedTuple):
    """The symbols of a task, by type."""

    objects: tuple[str, ...] = ()
    properties: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()

    @classmethod
    def of(cls, scenes: Iterable[Scene]) -> "Vocabulary":
        """The words that stand in these scenes, each in its own role, sorted. A participant is an object."""
        objects: set[str] = set()
        properties: set[str] = set()
        actions: set[str] = set()
        for scene in scenes:
            for row in scene.objects:
                objects.add(row.head)
                properties.update(row.tags)
            for row in scene.actions:
                actions.add(row.head)
                objects.update(row.tags)
        return cls().union(cls(tuple(objects), tuple(properties), tuple(actions)))

    def only(self, words: Iterable[str]) -> "Vocabulary":
        wanted = set(map(folded, words))
        return Vocabulary(*(tuple(word for word in symbols if folded(word) in wanted) for symbols in self))

    def union(self, other: "Vocabulary") -> "Vocabulary":
        """A word that is here keeps its spelling. Of a new word's spellings, the one in lower case is preferred."""
        spelling = Spelling(*self)
        new = {word: spelling.of(word) for word in sorted(chain(*other), reverse=True)}
        pairs = zip(self, other, strict=True)
        return Vocabulary(*(tuple(sorted({*ours, *(new[word] for word in theirs)})) for ours, theirs in pairs))


def unnamed(kind: str) -> str:
    """The head of an object of a kind outside the vocabulary. No word matches it, but kinds can still be compared."""
    return f"{UNNAMED}: {kind}"


def is_unnamed(head: str) -> bool:
    return head.partition(":")[0] == UNNAMED
