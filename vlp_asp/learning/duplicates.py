"""A first look at every image of a task, before any model is loaded: is it readable, and is it there twice?"""

from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vlp_asp.tasks.task import Example, Task
from vlp_asp.text import plural, some


class Duplicates(NamedTuple):
    identities: list[Hashable]
    """Of the support images; equal for the same image."""
    query: list[Example]
    """Without the labelled queries that are also in the support."""
    repeated: list[str]

    @property
    def notes(self) -> list[str]:
        if not self.repeated:
            return []
        names = some(self.repeated)
        return [f"Not scored: {plural(len(self.repeated), 'query image')} also in the support set ({names})."]


def find_duplicates(task: Task) -> Duplicates:
    identities = _identities(task.support + task.query)
    support = identities[: len(task.support)]
    known = set(support)
    pairs = list(zip(task.query, identities[len(support) :], strict=True))
    repeated = [example.name for example, identity in pairs if identity in known]
    return Duplicates(support, [example for example, identity in pairs if identity not in known], repeated)


def _identities(examples: Sequence[Example]) -> list[Hashable]:
    """Its pixels for an image, and its name and content for a written scene."""
    digests: Iterator[str] = iter(())
    if unwritten := [example for example in examples if example.scene is None]:
        from vlp_asp.cache import Cache
        from vlp_asp.perception.pictures import identify

        digests = (picture.digest for picture in identify(unwritten, Cache()))
    return [
        (example.image if isinstance(example.image, Path) else example.name, example.crop, example.scene)
        if example.scene
        else next(digests)
        for example in examples
    ]
