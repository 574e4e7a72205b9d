"""The paper's primitives as Python functions of one scene, which is how its heap search evaluates programs.

No rule of ours is searched or applied with these. The tests check `encodings/` against them.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from vlp_asp.scenes import LIKELY, Row

Rows = list[list[str]]
"""Each is a head, and then its tags."""


def sure_rows(rows: Sequence[Row], least: int) -> Rows:
    facts = [list(row.weighed()) for row in rows]
    return [[word for word, percent in row if percent >= least] for row in facts if row[0][1] >= least]


def _has(rows: Rows, head: str | None = None, *tags: str) -> bool:
    return len(set(tags)) == len(tags) and any(head in (None, row[0]) and set(tags) <= set(row[1:]) for row in rows)


MEANING: dict[str, Callable[..., Any]] = {
    "get_objects": lambda scene: sure_rows(scene.objects, LIKELY),
    "get_actions": lambda scene: sure_rows(scene.actions, LIKELY),
    "get_objects_at": lambda scene, least: sure_rows(scene.objects, least),
    "get_actions_at": lambda scene, least: sure_rows(scene.actions, least),
    "exists_object": _has,
    "exists_action": _has,
    "exists_object_with_property": _has,
    "exists_object_with_properties": _has,
    "exists_action_with_object": _has,
    "exists_property": lambda rows, tag: _has(rows, None, tag),
    "exists_properties": lambda rows, one, other: _has(rows, None, one, other),
    "count_object_in_img": lambda rows, head: sum(row[0] == head for row in rows),
    "count_objects_with_property": lambda rows, tag: sum(tag in row[1:] for row in rows),
    "max_objects_of_same_type": lambda rows: max(Counter(row[0] for row in rows).values(), default=0),
    "count_all_objects": len,
    "gt?": lambda left, right: left > right,
    "eq?": lambda left, right: left == right,
    "and": lambda left, right: left and right,
    "or": lambda left, right: left or right,
    "xor": lambda left, right: left != right,
    "not": lambda value: not value,
}
