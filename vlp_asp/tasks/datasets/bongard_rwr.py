"""Bongard-RWR: a folder for each problem, with numbered images in left/ and right/."""

import re
from collections.abc import Iterator
from pathlib import Path

from vlp_asp.errors import TaskError
from vlp_asp.tasks.datasets.request import Draft, Request, Shot, last_is_query
from vlp_asp.tasks.json_file import read_json_file
from vlp_asp.tasks.listing import entries, is_image

_SIDES = ("left", "right")
_NUMBERS = tuple("0123456")


def drafts(request: Request) -> Iterator[Draft]:
    root = request.source if request.source.is_dir() else request.source.parent
    folder = root / "dataset" if (root / "dataset").is_dir() else root
    problems = [entry for entry in entries(folder) if any((entry / side).is_dir() for side in _SIDES)]
    if not problems:
        raise TaskError(f"{folder}: found no problem here. Each is a folder with left/ and right/.")
    files = [file for file in (request.source, folder / "concepts.json", root / "concepts.json") if file.is_file()]
    concepts = read_json_file(files[0], dict[str, tuple[str, str]], "a file of concepts") if files else {}
    for problem in sorted(problems, key=_natural):
        left, right = (last_is_query(_shots(problem / side), request, problem.name) for side in _SIDES)
        yield Draft(problem.name, concepts[problem.name][0] if problem.name in concepts else None, left, right)


def _shots(folder: Path) -> list[Shot]:
    """A number that has no image keeps its place, so that no other image becomes the query."""
    files = sorted(filter(is_image, entries(folder)), key=_natural) if folder.is_dir() else []
    numbered = {file.stem: file for file in files if file.stem in _NUMBERS}
    if len(numbered) == len(files):
        suffix = files[0].suffix if files else ".jpg"
        files = [numbered.get(number, folder / f"{number}{suffix}") for number in _NUMBERS]
    return list(map(Shot, files))


def _natural(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name)
