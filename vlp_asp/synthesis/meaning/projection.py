"""Scenes cut down to what some built-in primitives can notice.

Few distinct scenes are then left to ground. That also bounds memory, since clingo never frees a term that it has seen.
"""

from collections.abc import Sequence
from functools import cache

from vlp_asp.language.grammar import DETAILS, Grammar
from vlp_asp.language.program import SYMBOL_TYPES, Constant
from vlp_asp.scenes import Row, Scene
from vlp_asp.synthesis.meaning.table import Request

_Facts = tuple[tuple[str, int], ...]
"""A row's head and then its tags, each with its confidence."""

_Groups = tuple[tuple[int, ...], ...]
"""The kinds of a scene's rows, with those that have the same head together."""


def essentials(
    scenes: list[Scene], requests: Sequence[Request], grammar: Grammar
) -> tuple[list[Scene], list[int] | None]:
    """The distinct scenes that are left, and each scene's position among them; None if they are as given."""
    if grammar.dsl or grammar.asp or any(request.primitive.kind != "builtin" for request in requests):
        return scenes, None
    values = (value for request in requests for domain in request.domains for value in domain)
    named = {str(value.value) for value in values if isinstance(value, Constant) and value.type in SYMBOL_TYPES}
    words = grammar.with_members(named)
    counts_rows = any(len(request.domains) == 1 for request in requests)
    counts = any("counts" in DETAILS.get(request.primitive.name, ()) for request in requests)

    kinds: dict[_Facts, int] = {}
    numbers: dict[int, int] = {}

    def kind(row: Row) -> int:
        """A number from 1 for what is noticed of the row. Equal rows are mostly one object."""
        (head, confidence), *tags = row.weighed()
        facts = ((head if head in words else "", confidence), *[tag for tag in tags if tag[0] in words])
        numbers[id(row)] = kinds.setdefault(facts, len(kinds) + 1)
        return numbers[id(row)]

    def noticed(rows: tuple[Row, ...]) -> _Groups:
        """A head that no call names matters only in being the same as another, and only where rows are counted."""
        if not counts_rows:
            found = [numbers.get(id(r)) or kind(r) for r in rows if r.head in words or not words.isdisjoint(r.tags)]
            return (tuple(sorted(found if counts else set(found))),) if found else ()
        by_head: dict[str, list[int]] = {}
        for row in rows:
            by_head.setdefault(row.head, []).append(numbers.get(id(row)) or kind(row))
        return tuple(sorted([tuple(sorted(group)) for group in by_head.values()]))

    seen: dict[tuple[_Groups, _Groups], int] = {}
    positions = [
        seen.setdefault((noticed(scene.objects), noticed(scene.actions) if scene.actions else ()), len(seen))
        for scene in scenes
    ]
    facts_of = {number: facts for facts, number in kinds.items()}

    @cache
    def row(number: int, group: int) -> Row:
        (head, *tags), confidences = zip(*facts_of[number], strict=True)
        return Row(head or f"\t{group}", tuple(tags), confidences)  # no word has a tab

    def rows(groups: _Groups) -> tuple[Row, ...]:
        return tuple([row(number, place) for place, group in enumerate(groups) for number in group])

    return [Scene(rows(objects), rows(actions)) for objects, actions in seen], positions
