"""Bongard-HOI: many problems for each concept, whose images are parts of larger photos."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from vlp_asp.errors import TaskError
from vlp_asp.tasks.crop import Crop, read_crop
from vlp_asp.tasks.datasets.layout import chosen_split, image_root, inside, metadata_files
from vlp_asp.tasks.datasets.request import Draft, Request, Shot, Side
from vlp_asp.tasks.json_file import read_json_file

_FOLDERS = (".", "bongard_hoi_release", "cache", "cache/bongard_hoi_release", "annotations")
_IMAGE_FOLDERS = (".", "hake", "hake/images", "images", "data/hake/images", "assets/data/hake/images")
_POOLED_QUERIES = 4
_OPEN_IMAGES_SCALE = 1.6
"""The boxes of these photos were drawn on smaller copies. The data set's own loader corrects them by this factor."""


class _Part(Struct, frozen=True, gc=False):
    im_path: str
    crop_bbox: tuple[float, float, float, float] | None = None


_Images = Annotated[list[_Part], Meta(min_length=2)]


class _Problem(Struct, array_like=True):
    """The rule is last. Some copies of the data set have a number before it."""

    positive: _Images
    negative: _Images
    third: int | str
    fourth: str | None = None


def drafts(request: Request) -> Iterator[Draft]:
    by_split = metadata_files(request.source, _FOLDERS, "bongard_hoi*.json")
    files = by_split[chosen_split(request, by_split, "test")]
    by_rule: dict[str, list[_Problem]] = {}
    for file in files:
        for problem in read_json_file(file, list[_Problem], "a Bongard-HOI file"):
            by_rule.setdefault(problem.fourth or str(problem.third), []).append(problem)
    names = [part.im_path for first, *_ in by_rule.values() for part in first.positive + first.negative]
    root = image_root(request, files[0], _IMAGE_FOLDERS, names)

    def shots(parts: Sequence[_Part]) -> list[Shot]:
        return [Shot(inside(root, part.im_path, request.source), _crop(part)) for part in parts]

    for rule, problems in sorted(by_rule.items()):
        drawn = request.ordered(problems, rule)
        sides = [problem.positive for problem in drawn], [problem.negative for problem in drawn]
        if not request.crop:
            sides = _whole(sides[0]), _whole(sides[1])
        chosen = _first(sides, request.shots) if request.shots < len(sides[0][0]) else _pooled(sides, request.shots)
        concept = rule.replace("++", " ").replace("_", " ")
        yield Draft(concept, concept, *(Side(shots(support), shots(query)) for support, query in chosen))


_Lists = list[list[_Part]]
"""One side of each of a concept's problems."""


def _whole(side: _Lists) -> _Lists:
    return [[_Part(part.im_path) for part in parts] for parts in side]


def _first(sides: Sequence[_Lists], shots: int) -> Iterator[tuple[list[_Part], list[_Part]]]:
    """The first problem. If its query is also in its support, the query comes from the next."""
    taught = {part for side in sides for part in side[0][:-1]}
    for side in sides:
        yield side[0][:-1][:shots], [parts[-1] for parts in side if parts[-1] not in taught][:1]


def _pooled(sides: Sequence[_Lists], shots: int) -> Iterator[tuple[list[_Part], list[_Part]]]:
    """The images of all the problems, each once. No photo is in both the support and the query."""
    queries = [list(dict.fromkeys(parts[-1] for parts in side))[:_POOLED_QUERIES] for side in sides]
    held_out = {part.im_path for query in queries for part in query}
    for side, query in zip(sides, queries, strict=True):
        pool = dict.fromkeys(part for parts in side for part in parts if part.im_path not in held_out)
        yield list(pool)[:shots], query


def _crop(part: _Part) -> Crop | None:
    """One that overflows its photo is cut off at the edge when the photo is read, as in the data set's loader."""
    if part.crop_bbox is None:
        return None
    rescaled = "openimages" in part.im_path
    try:
        return read_crop([edge * _OPEN_IMAGES_SCALE if rescaled else edge for edge in part.crop_bbox])
    except TaskError as error:
        raise TaskError(f"The crop_bbox of {part.im_path}: {error}") from None
