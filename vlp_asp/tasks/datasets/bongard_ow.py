"""Bongard-OpenWorld: each problem lists its positive images and then as many negative ones."""

from collections.abc import Iterator

from msgspec import Struct

from vlp_asp.errors import TaskError
from vlp_asp.tasks.datasets.layout import chosen_split, image_root, inside, metadata_files
from vlp_asp.tasks.datasets.request import Draft, Request, Shot, last_is_query
from vlp_asp.tasks.json_file import read_json_file

_FOLDERS = (".", "bongard-ow", "data/bongard-ow", "assets/data/bongard-ow")
_A_SIDE = 7


class _Problem(Struct, rename="camel"):
    uid: str | int
    image_files: list[str]
    concept: str | None = None


def drafts(request: Request) -> Iterator[Draft]:
    files = metadata_files(request.source, _FOLDERS, "bongard_ow*.json")
    for file in files[chosen_split(request, files, "test")]:
        problems = read_json_file(file, list[_Problem], "a Bongard-OpenWorld file")
        root = image_root(request, file, (".",), [name for problem in problems for name in problem.image_files])
        for problem in problems:
            name, shots = str(problem.uid), [Shot(inside(root, image, file)) for image in problem.image_files]
            if len(shots) != 2 * _A_SIDE:
                raise TaskError(f"{file}: problem {name} has {len(shots)} imageFiles, not {_A_SIDE} on each side.")
            positive, negative = (last_is_query(side, request, name) for side in (shots[:_A_SIDE], shots[_A_SIDE:]))
            yield Draft(name, problem.concept, positive, negative)
