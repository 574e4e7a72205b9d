"""The parts of a description. An embedding has no logic: "a car but no bus" is as near to buses as to cars."""

import re
from typing import NamedTuple

_JOINT = re.compile(r"(?:^|[\s,]+)(and|but|no|not|without|except|neither)(?=\s)")
_DENIALS = {"no", "not", "without", "except", "neither"}
_ALTERNATIVE = re.compile(r"(?:,\s*|\s+)n?or\s+")
_ARTICLE = re.compile(r"^(?:either\s+)?(?:(?:an?|the|any|some)\s+)?")


class Clause(NamedTuple):
    alternatives: tuple[str, ...]
    is_wanted: bool


def clauses(description: str) -> list[Clause]:
    """ "A dog or a cat, but no sofa" has two. This only proposes tests: the search decides how they are joined."""
    first, *rest = _JOINT.split(re.sub(r"\s*[()]", ",", description.lower()))
    found = []
    for joint, text in [("", first), *zip(rest[::2], rest[1::2], strict=True)]:
        parts = _ALTERNATIVE.split(text)
        if len(parts) > 1:
            parts = [listed for part in parts for listed in part.split(",")]
        phrases = [_ARTICLE.sub("", part.strip(" ,.")) for part in parts]
        if alternatives := tuple(dict.fromkeys(filter(None, phrases))):
            found.append(Clause(alternatives, joint not in _DENIALS))
    return found


def has_logic(description: str) -> bool:
    """Whether it denies something or names alternatives, so that its embedding as a whole would mislead."""
    return any(not clause.is_wanted or len(clause.alternatives) > 1 for clause in clauses(description))


def sides(description: str) -> tuple[list[str], list[str]]:
    """The parts that are wanted, and the others."""
    wanted = {part: clause.is_wanted for clause in clauses(description) for part in clause.alternatives}
    return [part for part in wanted if wanted[part]], [part for part in wanted if not wanted[part]]
