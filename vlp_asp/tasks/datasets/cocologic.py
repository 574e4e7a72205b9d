"""COCOLogic: ten classes, each a rule over the categories of COCO. An image counts if exactly one rule holds."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vlp_asp.errors import TaskError
from vlp_asp.tasks.annotations.coco import CocoEntry
from vlp_asp.tasks.annotations.entry import scene_of
from vlp_asp.tasks.annotations.reading import read_entries
from vlp_asp.tasks.datasets.layout import chosen_split, image_root, inside, metadata_files
from vlp_asp.tasks.datasets.request import QUERIES, Draft, Request, Shot, Side

_FOLDERS = (".", "annotations", "coco", "coco/annotations")


class _Need(NamedTuple):
    """That from `least` to `most` of these categories are in the image."""

    kinds: tuple[str, ...]
    least: int = 1
    most: int = 100

    def __str__(self) -> str:
        if not self.most:
            return f"no {' or '.join(self.kinds)}"
        if self.least == self.most:
            return f"exactly {self.least} of ({', '.join(self.kinds)})"
        return f"({' or '.join(self.kinds)})" if len(self.kinds) > 1 else self.kinds[0]


def _exactly(count: int, *kinds: str) -> _Need:
    return _Need(kinds, count, count)


_PERSON, _NOBODY = _Need(("person",)), _exactly(0, "person")
_LIVESTOCK, _SEAT = _Need(("cow", "horse", "sheep")), _Need(("couch", "chair"))
_CLASSES = {
    "ambiguous pairs": (_exactly(1, "cat", "dog"), _exactly(1, "bicycle", "motorcycle")),
    "pair of pets": (_exactly(2, "cat", "dog", "bird"),),
    "rural animal scene": (_LIVESTOCK, _NOBODY),
    "conflicted companions": (_exactly(1, "dog", "car"),),
    "animal meets traffic": (_LIVESTOCK, _Need(("car", "bus", "traffic light"))),
    "occupied interior": (_SEAT, _PERSON),
    "empty seat": (_SEAT, _NOBODY),
    "odd ride out": (_exactly(1, "bicycle", "motorcycle", "car", "bus"),),
    "personal transport": (_PERSON, _exactly(1, "bicycle", "car")),
    "breakfast guests": (_Need(("bowl",)), _Need(("cat", "dog", *_LIVESTOCK.kinds))),
}
_RELEVANT = frozenset(kind for needs in _CLASSES.values() for need in needs for kind in need.kinds)


class _Split(NamedTuple):
    members: list[tuple[CocoEntry, str]]
    """The images that count, with their classes."""
    shot: Callable[[CocoEntry], Shot]

    def sides(self, name: str) -> tuple[list[CocoEntry], list[CocoEntry]]:
        return [e for e, own in self.members if own == name], [e for e, own in self.members if own != name]


def drafts(request: Request) -> Iterator[Draft]:
    files = metadata_files(request.source, _FOLDERS, "instances_*.json")
    # By name, the newest release of a split is its last file.
    tried = files[chosen_split(request, files, "val")][-1]
    taught = files.get("train", [tried])[-1]
    support = _read(taught, request)
    query = support if tried == taught else _read(tried, request)
    if query is support:
        request.notes.append(
            f"Support and queries are different images of {tried.name}. For the paper's protocol, give the folder "
            "that has the annotations of both train and val."
        )
    for name, needs in _CLASSES.items():
        positive, negative = support.sides(name)
        pools = _covering(positive, {kind for need in needs if need.most for kind in need.kinds}), negative
        spares = [pool[request.shots :][::-1] for pool in pools] if query is support else query.sides(name)
        sides = (
            Side(list(map(support.shot, pool[: request.shots])), list(map(query.shot, spare[:QUERIES])))
            for pool, spare in zip(pools, spares, strict=True)
        )
        yield Draft(name, " and ".join(map(str, needs)), *sides)


def _read(file: Path, request: Request) -> _Split:
    members = []
    for entry in read_entries(file):
        if not isinstance(entry, CocoEntry):
            raise TaskError(f"{file}: this is a CLEVR scene file, and COCOLogic is built from COCO's annotations.")
        if name := _class_of(_RELEVANT.intersection(entry.kinds())):
            members.append((entry, name))
    split = file.stem.removeprefix("instances_")
    folders = (split, f"images/{split}", "images", ".")
    root = image_root(request, file, folders, [entry.file_name for entry, _ in members])

    def shot(entry: CocoEntry) -> Shot:
        return Shot(inside(root, entry.file_name, file), None, scene_of(entry, file) if request.scenes else None)

    return _Split(request.ordered(members, split), shot)


@cache
def _class_of(kinds: frozenset[str]) -> str | None:
    holding = [
        name
        for name, needs in _CLASSES.items()
        if all(need.least <= len(kinds.intersection(need.kinds)) <= need.most for need in needs)
    ]
    return holding[0] if len(holding) == 1 else None


def _covering(entries: Sequence[CocoEntry], kinds: set[str]) -> list[CocoEntry]:
    """The first image with each of the kinds goes to the front, so that the support shows them all."""
    front, rest = [], []
    for entry in entries:
        if kinds and not kinds.isdisjoint(entry.kinds()):
            kinds = kinds - entry.kinds()
            front.append(entry)
        else:
            rest.append(entry)
    return front + rest
