"""Scenes cut down to what some built-in primitives can notice.

Few distinct scenes are then left to ground. That also bounds memory, since clingo never frees a term that it has seen.
"""

from collections import Counter
from collections.abc import Sequence

from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import SYMBOL_TYPES, Constant
from vlp_asp.scenes import Row, Scene
from vlp_asp.synthesis.meaning.table import Request

_Facts = tuple[tuple[str, int], ...]
"""A row's head and then its tags, each with its confidence."""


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

    def noticed(rows: tuple[Row, ...]) -> tuple[_Facts, ...]:
        """A head that no call names matters only in being the same as another, so it is named by its rank in number."""
        ranked = Counter(row.head for row in rows).most_common() if counts_rows and rows else ()
        ranks = {head: rank for rank, (head, _) in enumerate(ranked)}
        kept = []
        for row in rows:
            if counts_rows or row.head in words or not words.isdisjoint(row.tags):
                (head, confidence), *tags = row.weighed()
                if head not in words:
                    head = f"\t{ranks.get(head, 0)}"  # no word has a tab
                kept.append(((head, confidence), *[tag for tag in tags if tag[0] in words]))
        return tuple(sorted(kept))

    def rows(noticed: tuple[_Facts, ...]) -> tuple[Row, ...]:
        unzipped = (zip(*facts, strict=True) for facts in noticed)
        return tuple(Row(names[0], names[1:], confidences) for names, confidences in unzipped)

    seen: dict[tuple[tuple[_Facts, ...], ...], int] = {}
    positions = [seen.setdefault((noticed(scene.objects), noticed(scene.actions)), len(seen)) for scene in scenes]
    return [Scene(rows(objects), rows(actions)) for objects, actions in seen], positions
