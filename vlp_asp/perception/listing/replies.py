"""Reading a model's lists. What can be repaired is; a reply that cannot be read is never taken for an empty list."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from vlp_asp.errors import PerceptionError
from vlp_asp.scenes import Row

Item = TypeVar("Item")

LONGEST_WORD = 40
DEEPEST = 8

_TOKEN = re.compile(r"""[][{}:,]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|["']|[^][{}:,"'\s][^][{}:,"\n]*""", re.DOTALL)


class Unreadable(PerceptionError):
    """The reply holds no list of the kind that was asked for."""

    def __init__(self, cause: str, reply: str) -> None:
        super().__init__(f"{cause}: {reply[:200]!r}")


class Reading(NamedTuple, Generic[Item]):
    items: list[Item]
    repaired: bool


def read_words(reply: str) -> Reading[str]:
    entries, repaired = _entries(reply)
    names = [_flatten(entry)[:1] for entry in entries]
    words = [word for name in names for word in map(_normal, name) if 0 < len(word) <= LONGEST_WORD]
    if entries and not words:
        raise Unreadable("its list holds no words", reply)
    return Reading(list(dict.fromkeys(words)), repaired or words != entries)


def read_rows(reply: str, heads: Collection[str], tags: Collection[str]) -> Reading[Row]:
    """An entry may be an object with a name, the paper's list of a head and its tags, or a bare word."""
    entries, repaired = _entries(reply)
    rows = []
    known_heads, known_tags = _spellings(heads), _spellings(tags)
    for entry in entries:
        head, *rest = _flatten(entry) or [""]
        if not _normal(head):
            raise Unreadable("an entry of its list has no name", reply)
        own = tuple(dict.fromkeys(known_tags[tag] for tag in map(_normal, rest) if tag in known_tags))
        if _normal(head) in known_heads:
            rows.append(Row(known_heads[_normal(head)], own))
        repaired |= head not in heads or not set(rest) <= set(tags)
    return Reading(rows, repaired)


def _entries(reply: str) -> Reading[Any]:
    """The entries of the reply's list, which may be the first list in a JSON object."""
    with suppress(ValueError, RecursionError):
        value = json.loads(reply)
        if isinstance(value, dict) and "name" in value:
            return Reading([value], True)
        lists = [item for item in (value.values() if isinstance(value, dict) else [value]) if isinstance(item, list)]
        if lists:
            return Reading(lists[0], False)
    fenced = re.search(r"```\w*\s*([^`]*\[[^`]*)", reply)
    _, bracket, rest = (fenced[1] if fenced else reply).partition("[")
    entries, closed = _loose(iter(_TOKEN.findall(rest)), "]", 0)
    if not bracket or not (entries or closed):
        raise Unreadable("it holds no list", reply)
    return Reading(entries, True)


def _loose(tokens: Iterator[str], closer: str, depth: int) -> tuple[Any, bool]:
    """A list or an object in JSON's or Python's spelling or without quotes, and whether it ended before the text."""
    items: list[Any] = []
    for token in tokens:
        if token == closer:
            pairs = zip(map(str, items[::2]), items[1::2], strict=False)
            return (items if closer == "]" else dict(pairs)), True
        if depth > DEEPEST or token in ('"', "'"):  # A lone quote means that the text stops inside a string.
            break
        if token in ("[", "{"):
            inner, closed = _loose(tokens, "]" if token == "[" else "}", depth + 1)
            items += [inner] if closed else []
        elif token not in (",", ":", "]", "}"):
            items.append(_unquoted(token))
    list(tokens)  # Whatever is still open stays unclosed.
    return items, False


def _unquoted(token: str) -> Any:
    with suppress(ValueError):
        return json.loads(token)
    return token.strip().strip("\"'")


def _flatten(entry: Any, depth: int = 0) -> list[str]:
    """The entry's words, its name first."""
    if isinstance(entry, dict):
        entry = [entry[field] for field in sorted(entry, key=lambda field: field != "name")]
    if isinstance(entry, list) and depth < DEEPEST:
        return [word for item in entry for word in _flatten(item, depth + 1)]
    return [entry] if isinstance(entry, str) else []


def _spellings(words: Collection[str]) -> dict[str, str]:
    """The words by their normal form and its plurals."""
    return {_normal(word) + ending: word for ending in ("es", "s", "") for word in words}


def _normal(word: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in word).replace("_", " ").lower().split())
