"""Articles, plurals and mass nouns: the regular rules, and the exceptions in exceptions.txt."""

import re
from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

EXCEPTIONS = Path(__file__).with_name("exceptions.txt")

_PREPOSITION = re.compile(r"\b(?:of|with|without|in|on|at|to|from|for|by|under|over|behind|near|like|up|down|off) ")
_STRUCTURE = re.compile(r"[(),;:]|\b(?:and|or|no|not|that|is|are|an?|thing)\b(?![-'])")
"""What a reader would take for a part of the sentence around it."""


class Noun(NamedTuple):
    """A kind of object with its properties, such as "red dog that is asleep"."""

    word: str | None = None
    """None for anything."""
    properties: tuple[str, ...] = ()
    is_spelt_out: bool = False
    """Whether all its properties stand after it."""

    @classmethod
    def among(cls, kinds: Container[str], word: str | None, properties: tuple[str, ...]) -> "Noun":
        """Where "hot dog" is one of the kinds, the other is a "dog that is hot"."""
        return cls(word, properties, any(f"{one} {word}" in kinds for one in properties))

    @property
    def is_plural(self) -> bool:
        return self.word is not None and _is_plural(self.word)

    @property
    def is_countable(self) -> bool:
        return self.word is None or not (self.is_plural or _is_mass(self.word))

    @property
    def bare(self) -> str:
        """As after "no": "dog", "water" or "skis"."""
        return self._described(self._name, self.is_plural)

    @property
    def some(self) -> str:
        """As after "there is": "a dog", "water" or "skis"."""
        return with_article(self.bare) if self.is_countable else self.bare

    @property
    def one(self) -> str:
        """As after "every": "dog" or "instance of water"."""
        return self.bare if self.is_countable else f"instance of {self.bare}"

    @property
    def many(self) -> str:
        """As after a number: "dogs" or "instances of water"."""
        if self.is_plural:
            return self.bare
        if self.word is None or (self.is_countable and is_plain(self.word)):
            return self._described(plural(self._name), is_plural=True)
        return f"instances of {self.bare}"

    @property
    def is_simple(self) -> bool:
        """Whether it ends with the noun, so that what follows cannot be taken for more of it."""
        return not self._after

    @property
    def _name(self) -> str:
        return "thing" if self.word is None else set_off(self.word)

    @property
    def _after(self) -> list[str]:
        return [word for word in self.properties if self.is_spelt_out or not _is_attributive(word)]

    def _described(self, name: str, is_plural: bool) -> str:
        before = [set_off(word) for word in self.properties if word not in self._after]
        after = list(map(set_off, self._after))
        phrase = f"{', '.join(before)} {name}" if before else name
        return f"{phrase} that {'are' if is_plural else 'is'} {listed(after)}" if after else phrase


def is_plain(word: str) -> bool:
    return not _STRUCTURE.search(word) and '"' not in word and re.search(r"[^\W\d_]{2}$", word) is not None


def set_off(word: str) -> str:
    """In quotes, unless it reads as plain words in a sentence."""
    return word if is_plain(word) else f'"{word}"'


def listed(parts: Sequence[str]) -> str:
    last = ", and " if any(" and " in part for part in parts) else " and "
    return last.join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def article(phrase: str) -> str:
    first = next(iter(re.findall(r"[^\W_]+", phrase)), "")
    if len(first) == 1 or (first.isupper() and len(first) <= 3):  # read out letter by letter
        return "an" if first[0].upper() in "AEFHILMNORSX8" else "a"
    regular = starts_with_vowel(first.lower())
    return "an" if regular != (first.lower() in _exceptions("article")) else "a"


def with_article(phrase: str) -> str:
    return f"{article(phrase)} {phrase}"


def starts_with_vowel(word: str) -> bool:
    return re.match(r"[aeiouéèáàíóú8]|1[18](?!\d)", word) is not None


def plural(noun: str) -> str:
    before, head, after = _split(noun)
    form = _exceptions("plural").get(head.lower()) or regular_plural(head.lower())
    return before + (head + form[len(head) :] if form.startswith(head.lower()) else form) + after


def regular_plural(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("s", "x", "z", "ch", "sh")) else f"{word}s"


def looks_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


def _is_plural(noun: str) -> bool:
    head = _split(noun.lower())[1]
    return looks_plural(head) != (head in _exceptions("number"))


def _is_mass(noun: str) -> bool:
    """A compound is like its last word, but for the exceptions."""
    before, head, _ = _split(noun.lower())
    mass = _exceptions("mass")
    return (head in mass) != (bool(before) and before + head in mass)


def _is_attributive(word: str) -> bool:
    """Whether the property can stand before a noun, as "red" can and "indoors" or "on fire" cannot."""
    return word.lower() not in _exceptions("predicative") and not _PREPOSITION.search(word.lower())


def _split(noun: str) -> tuple[str, str, str]:
    """Around the word that takes the plural: "slice" in "big slice of cake"."""
    end = preposition.start() - 1 if (preposition := _PREPOSITION.search(noun, 1)) else len(noun)
    start = max(noun.rfind(mark, 0, end) for mark in " -_") + 1
    return noun[:start], noun[start:end], noun[end:]


@cache
def _exceptions(section: str) -> dict[str, str]:
    (line,) = (line for line in EXCEPTIONS.read_text(encoding="utf-8").split("\n[") if line.startswith(f"{section}]"))
    entries = (entry.partition("=") for entry in line.partition("\n")[2].split())
    return {word.replace("_", " "): form for word, _, form in entries}
