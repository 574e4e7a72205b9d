"""Scenes written as JSON, both ways."""

import json
from collections.abc import Callable, Mapping
from typing import Any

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
    values = [row.get(key) for key in SCENE_KEYS]
    return read_scene(*values) if any(value is not None for value in values) else None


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
    return tuple([_row(row, source) for row in rows])


def _row(row: Any, source: str) -> Row:
    if isinstance(row, list) and row:
        words = _words(row)
        return Row(words[0], tuple(dict.fromkeys(words[1:])))
    if not isinstance(row, dict) or "name" not in row:
        raise TaskError(f'a row of \'{source}\' is ["head", "tag", ...] or {{"name": "head", ...}}, not {shown(row)}.')
    keys = ("name", "confidence", _TAGS[source], "box")
    for key in row:
        if key not in keys:
            raise TaskError(f"unknown key {shown(key)} in a row, which has {', '.join(keys)}.{suggestion(key, keys)}")
    tags = row.get(_TAGS[source], [])
    if isinstance(tags, list):
        tags = dict.fromkeys(_words(tags), 1)
    if not isinstance(tags, dict):
        raise TaskError(f"'{_TAGS[source]}' must be a list of words, or words with confidences, not {shown(tags)}.")
    head, *words = _words([row["name"], *tags])
    confidences = tuple(map(_percent, (row.get("confidence", 1), *tags.values())))
    return Row(head, tuple(words), () if min(confidences) == CERTAIN else confidences, _box(row.get("box")))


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
    return int(CERTAIN * _fraction(value) + 1e-6)


def _fraction(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise TaskError(f"expected a number from 0 to 1 for a confidence or a box, not {shown(value)}.")
    return float(value)


def _box(box: Any) -> Box | None:
    if box is None:
        return None
    if isinstance(box, list) and len(box) == 4:
        left, top, right, bottom = map(_fraction, box)
        if left <= right and top <= bottom:
            return left, top, right, bottom
    raise TaskError(f"a box is [left, top, right, bottom] in fractions of the image, not {shown(box)}.")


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
