"""Scenes written as JSON, both ways."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from vlp_asp.errors import TaskError, suggestion
from vlp_asp.scenes import CERTAIN, LARGEST_SIMILARITY, LONGEST_WORD, Box, Row, Scene, canonical, is_word

MOST_ROWS = 1_000
MOST_TAGS = 100

SCENE_KEYS = ("objects", "actions", "similarities", "answers")

_TAGS = {"objects": "properties", "actions": "participants"}


def read_scene(objects: Any = None, actions: Any = None, similarities: Any = None, answers: Any = None) -> Scene:
    return Scene(
        _rows(objects, "objects"),
        _rows(actions, "actions"),
        _scores(similarities, "similarities", _similarity),
        _scores(answers, "answers", _percent),
    )


def scene_in(row: Mapping[str, Any]) -> Scene | None:
    """The scene that a manifest's row has, if any."""
    values = list(map(row.get, SCENE_KEYS))
    return read_scene(*values) if values.count(None) < len(values) else None


def write_scene(scene: Scene) -> dict[str, Any]:
    sources = {"objects": scene.objects, "actions": scene.actions}
    written: dict[str, Any] = {source: [_written(row, source) for row in rows] for source, rows in sources.items()}
    if scene.similarities:
        written["similarities"] = dict(scene.similarities)
    if scene.answers:
        written["answers"] = {phrase: percent / CERTAIN for phrase, percent in scene.answers}
    return written


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:80]}..."


def _rows(rows: Any, source: str) -> tuple[Row, ...]:
    if rows is None:
        return ()
    if not isinstance(rows, list):
        raise TaskError(f'\'{source}\' must be a list of rows, such as [["candle", "lit"]], not {shown(rows)}.')
    if len(rows) > MOST_ROWS:
        raise TaskError(f"more than the limit of {MOST_ROWS:,} {source} in one scene.")
    try:
        return tuple([_listed_row(*row) if type(row) is list else _row(row, source) for row in rows])
    except TypeError:  # A list is empty, or holds something that cannot be hashed.
        return tuple([_row(row, source) for row in rows])


@lru_cache(maxsize=2**15)
def _listed_row(head: Any, *tags: Any) -> Row:
    """A large file repeats few rows many times."""
    words = _words([head, *tags])
    return Row(words[0], tuple(dict.fromkeys(words[1:])))


def _row(row: Any, source: str) -> Row:
    if isinstance(row, list) and row:
        return _listed_row(*_words(row))
    if not isinstance(row, dict) or "name" not in row:
        raise TaskError(f'a row of \'{source}\' is ["head", "tag", ...] or {{"name": "head", ...}}, not {shown(row)}.')
    keys = ("name", "confidence", _TAGS[source], "box")
    for key in row:
        if key not in keys:
            raise TaskError(f"unknown key {shown(key)} in a row, which has {', '.join(keys)}.{suggestion(key, keys)}")
    tags, box = row.get(_TAGS[source], []), _box(row.get("box"))
    if isinstance(tags, list) and "confidence" not in row:
        (certain,) = _rows([[row["name"], *tags]], source)
        return Row(certain.head, certain.tags, (), box)
    if isinstance(tags, list):
        tags = dict.fromkeys(_words(tags), 1)
    if not isinstance(tags, dict):
        raise TaskError(f"'{_TAGS[source]}' must be a list of words, or words with confidences, not {shown(tags)}.")
    given = row["name"], tuple(tags), row.get("confidence", 1), *tags.values()
    try:
        return Row(*_weighed(*given), box)
    except TypeError:  # Something cannot be hashed, and this names it.
        return Row(*_weighed.__wrapped__(*given), box)


@lru_cache(maxsize=2**15, typed=True)
def _weighed(name: Any, tags: tuple[str, ...], *numbers: Any) -> tuple[str, tuple[str, ...], tuple[int, ...]]:
    head, *words = _words([name, *tags])
    confidences = tuple(map(_percent, numbers))
    return head, tuple(words), () if min(confidences) == CERTAIN else confidences


def _words(words: list[Any]) -> list[str]:
    if len(words) > MOST_TAGS + 1:
        raise TaskError(f"more than the limit of {MOST_TAGS} tags in one row.")
    return list(map(read_word, words))


def read_word(word: Any) -> str:
    if not isinstance(word, str) or not is_word(word):
        raise TaskError(f"{shown(word)} is not a word: text of 1 to {LONGEST_WORD} characters, on one line.")
    return canonical(word)


def _scores(scores: Any, key: str, number: Callable[[Any], int]) -> tuple[tuple[str, int], ...]:
    if scores is None:
        return ()
    if not isinstance(scores, dict):
        raise TaskError(f"'{key}' must be words or phrases, each with a number, not {shown(scores)}.")
    return tuple({read_word(phrase): number(value) for phrase, value in scores.items()}.items())


def _similarity(value: Any) -> int:
    if type(value) is not int or abs(value) > LARGEST_SIMILARITY:
        raise TaskError(f"a similarity is a whole number of ten-thousandths, such as 120, not {shown(value)}.")
    return value


def _percent(value: Any) -> int:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise TaskError(f"expected a number from 0 to 1 for a confidence, not {shown(value)}.")
    return int(CERTAIN * value + 1e-6)


def _box(box: Any) -> Box | None:
    if box is None:
        return None
    with suppress(msgspec.ValidationError):
        left, top, right, bottom = msgspec.convert(box, Box)
        if 0 <= left <= right <= 1 and 0 <= top <= bottom <= 1:
            return left, top, right, bottom
    raise TaskError(f"a box is [left, top, right, bottom] in fractions of the image, from 0 to 1, not {shown(box)}.")


def _written(row: Row, source: str) -> Any:
    (head, confidence), *tags = row.weighed()
    if row.box is None and min(row.confidences, default=CERTAIN) == CERTAIN:
        return list(row)
    written: dict[str, Any] = {"name": head, "confidence": confidence / CERTAIN}
    if tags:
        written[_TAGS[source]] = {tag: percent / CERTAIN for tag, percent in tags}
    if row.box:
        written["box"] = list(row.box)
    return written
