"""Which words of a task's true concept are among the symbols that were found."""

import re
from collections.abc import Iterable

from lemminflect import getAllLemmas

from vlp_asp.perception.probing.words import ABOUT_THE_PICTURE, FUNCTION_WORDS

ROLES = ("Objects", "Properties", "Actions")

_NO_SYMBOLS = FUNCTION_WORDS | ABOUT_THE_PICTURE | {"xor", "exactly", "either", "neither", "nor", "only", "least"}


def hits(concept: str, symbols: Iterable[str]) -> list[tuple[str, bool]]:
    """The role of each of the concept's words, and whether it shares a dictionary form with a word of some symbol."""
    found = {form for symbol in symbols for word in _words(symbol) for form in _forms(word)}
    words = [word for word in _words(concept) if _NO_SYMBOLS.isdisjoint(_forms(word))]
    return [(_role(word), not found.isdisjoint(_forms(word))) for word in dict.fromkeys(words)]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text.casefold())


def _forms(word: str) -> set[str]:
    lemmas = {lemma for own in getAllLemmas(word).values() for lemma in own}
    return {"person" if word == "people" else word, *lemmas}


def _role(word: str) -> str:
    parts = getAllLemmas(word)
    objects, properties, actions = ROLES
    if "ADJ" in parts or ("VERB" in parts and word.endswith("ed") and "NOUN" not in parts):
        return properties
    return actions if "VERB" in parts and (word.endswith("ing") or "NOUN" not in parts) else objects
