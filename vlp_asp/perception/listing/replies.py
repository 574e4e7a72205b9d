"""Reading a model's lists. What can be repaired is; a reply that cannot be read is never taken for an empty list."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

import json_repair

from vlp_asp.perception.listing.boxes import BOX_FIELDS, Frame
from vlp_asp.perception.models.interface import Unreadable
from vlp_asp.scenes import UNNAMED, Row

Item = TypeVar("Item")

LONGEST_WORD = 40
DEEPEST = 8

_BRACKET = re.compile(r'[][{}]|"(?:[^"\\\n]|\\.)*"')
"""A bracket, or a string, whose brackets do not count."""

_DATA = re.compile(r"""[{,[]\s*["']|\w\s*:\s*\[|\A\[\]""")
"""What sets data apart from prose: a quoted entry, a field with a list, or the empty list."""


class Reading(NamedTuple, Generic[Item]):
    items: list[Item]
    repaired: bool


def read_words(reply: str, field: str | None = None) -> Reading[str]:
    entries, repaired = read_entries(reply, field)
    names = [_flatten(entry)[:1] for entry in entries]
    words = [word for name in names for word in map(_normal, name) if 0 < len(word) <= LONGEST_WORD]
    if entries and not words:
        raise Unreadable("its list holds no words", reply)
    return Reading(list(dict.fromkeys(words)), repaired or words != entries)


def read_rows(
    reply: str, heads: Collection[str], tags: Collection[str], frame: Frame | None = None, field: str | None = None
) -> Reading[Row]:
    """An entry may be an object with a name, the paper's list of a head and its tags, or a bare word.

    With a `frame` each entry must have a box, and an object of an unknown name is kept, since it takes up a place.
    """
    entries, repaired = read_entries(reply, field)
    rows = []
    known_heads, known_tags = _spellings(heads), _spellings(tags)
    for entry in entries:
        head, *rest = _flatten(entry) or [""]
        if not _normal(head):
            raise Unreadable("an entry of its list has no name", reply)
        own = tuple(dict.fromkeys(known_tags[tag] for tag in map(_normal, rest) if tag in known_tags))
        if frame:
            rows.append(Row(known_heads.get(_normal(head), UNNAMED), own, box=frame.read(entry, reply)))
        elif _normal(head) in known_heads:
            rows.append(Row(known_heads[_normal(head)], own))
        repaired |= head not in heads or not set(rest) <= set(tags)
    return Reading(list(dict.fromkeys(rows)) if frame else rows, repaired)


def read_entries(reply: str, field: str | None = None) -> Reading[Any]:
    """The entries of the reply's list. Where it was asked for several lists, `field` names the one to read."""
    values, repaired = _values(reply)
    objects = [value for value in values if isinstance(value, dict)]
    if field:
        candidates = [value.get(field) for value in reversed(objects)]
    elif single := [value for value in objects if not value.keys().isdisjoint(["name", *BOX_FIELDS])]:
        return Reading(single, True)
    else:
        candidates = list(objects[-1].values()) if objects else values[::-1]
    lists = [candidate for candidate in candidates if isinstance(candidate, list)]
    if not lists:
        raise Unreadable(f"it holds no list of {field}" if field else "it holds no list", reply)
    return Reading(next(filter(None, lists), []), repaired)


def _values(reply: str) -> Reading[Any]:
    """The lists and objects that stand in the reply. Brackets in prose, such as [img-0], are neither."""
    with suppress(ValueError, RecursionError):
        return Reading([json.loads(reply)], False)
    parts, depth, start = [], 0, 0
    for token in _BRACKET.finditer(reply):
        if token[0] in "[{":
            start = start if depth else token.start()
            depth += 1
        elif token[0] in "]}" and depth:
            depth -= 1
            if not depth:
                parts.append(reply[start : token.end()])
    if depth:  # Repair would close the list, and hide that entries are missing.
        raise Unreadable("it stops before the end of its list", reply)
    bare = re.sub(r"```\w*", "", reply).strip()
    try:
        return Reading([json_repair.loads(part) for part in parts if part == bare or _DATA.search(part)], True)
    except (ValueError, RecursionError):
        raise Unreadable("its brackets are nested too deeply", reply) from None


def _flatten(entry: Any, depth: int = 0) -> list[str]:
    """The entry's words, its name first."""
    if isinstance(entry, dict):
        entry = [entry[field] for field in sorted(entry, key=lambda field: field not in ("name", "label"))]
    if isinstance(entry, list) and depth < DEEPEST:
        return [word for item in entry for word in _flatten(item, depth + 1)]
    return [entry] if isinstance(entry, str) else []


def _spellings(words: Collection[str]) -> dict[str, str]:
    """The words by their normal form and its plurals."""
    return {_normal(word) + ending: word for ending in ("es", "s", "") for word in words}


def _normal(word: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in word).replace("_", " ").lower().split())
