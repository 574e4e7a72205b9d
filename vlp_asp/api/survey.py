"""A first look at every image of a task, before any model is loaded: is it readable, and is it there twice?"""

from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from vlp_asp.progress import track
from vlp_asp.tasks.task import Example, Task
from vlp_asp.text import plural

_MOST_NAMED = 5


class Survey(NamedTuple):
    identities: list[Hashable]
    """Of the support images; equal for the same image."""
    query: list[Example]
    """Without the labelled queries that are also in the support."""
    repeated: list[str]

    @property
    def notes(self) -> list[str]:
        if not self.repeated:
            return []
        names = ", ".join(self.repeated[:_MOST_NAMED]) + ", ..." * (len(self.repeated) > _MOST_NAMED)
        return [f"Not scored: {plural(len(self.repeated), 'query image')} also in the support set ({names})."]


def survey(task: Task) -> Survey:
    examples = task.support + task.query
    if all(example.scene for example in examples):
        identities = list(map(_identity, examples))
    else:
        identities = list(map(_identity, track(examples, "Reading images")))
    support = identities[: len(task.support)]
    known = set(support)
    pairs = list(zip(task.query, identities[len(support) :], strict=True))
    repeated = [example.name for example, identity in pairs if identity in known]
    return Survey(support, [example for example, identity in pairs if identity not in known], repeated)


def _identity(example: Example) -> Hashable:
    if example.scene:
        return (example.image if isinstance(example.image, Path) else example.name), example.scene
    from vlp_asp.tasks.images import digest

    return digest(example.open())
