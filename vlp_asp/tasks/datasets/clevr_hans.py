"""CLEVR-Hans: one task for each class, against the others in equal shares."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from vlp_asp.errors import TaskError
from vlp_asp.tasks.annotations.entry import Entry, scene_of
from vlp_asp.tasks.annotations.reading import read_entries
from vlp_asp.tasks.datasets.layout import chosen_split, inside
from vlp_asp.tasks.datasets.request import QUERIES, Draft, Request, Shot, Side
from vlp_asp.tasks.listing import entries, is_image

_NAME = re.compile(r"classid_(\d{1,9})_(\d{1,9})")


class _Split(NamedTuple):
    classes: dict[int, list[str]]
    """The file names of each."""
    shot: Callable[[str], Shot]

    def sides(self, number: int, count: int) -> tuple[list[Shot], list[Shot]]:
        others = (names for other, names in sorted(self.classes.items()) if other != number)
        negative = list(filter(None, chain.from_iterable(zip_longest(*others))))
        return list(map(self.shot, self.classes.get(number, [])[:count])), list(map(self.shot, negative[:count]))


def drafts(request: Request) -> Iterator[Draft]:
    source = request.source
    roots = (source, source / "CLEVR-Hans3") if source.is_dir() else (source.parent, source.parent / "..")
    root = next((folder for folder in roots if (folder / "train").is_dir()), None)
    splits = [split for split in ("val", "test") if root and (root / split).is_dir()]
    if root is None or not splits:
        raise TaskError(
            f"{source}: expected the folder of CLEVR-Hans, with train/images and val/images or test/images."
        )
    if request.split == "train":
        raise TaskError("The support images are from train, so --split must be val or test.")
    support, query = (_read(root / str(split), request) for split in ("train", chosen_split(request, splits, "val")))
    for number in sorted(support.classes | query.classes):
        sides = map(Side, support.sides(number, request.shots), query.sides(number, QUERIES))
        yield Draft(f"class {number}", None, *sides)


def _read(folder: Path, request: Request) -> _Split:
    """The scene file, where there is one, also knows the images that are missing."""
    images, file = folder / "images", folder / f"CLEVR_HANS_scenes_{folder.name}.json"
    if request.scenes and not file.exists():
        raise TaskError(f"{file}: no such file, and --scenes takes the scenes from it.")
    listed: dict[str, Entry] = {e.file_name: e for e in read_entries(file)} if file.exists() else {}
    present = {image.stem: image for image in entries(images) if is_image(image)} if images.is_dir() else {}
    names = listed or [image.name for image in present.values()]
    numbered = sorted((int(found[1]), int(found[2]), name) for name in names if (found := _NAME.search(name)))
    if not numbered:
        raise TaskError(f"{images}: found no image with a name like CLEVR_Hans_classid_0_000000.png.")
    classes: dict[int, list[str]] = {}
    for number, _, name in request.ordered(numbered, folder.name):
        classes.setdefault(number, []).append(name)

    def shot(name: str) -> Shot:
        image = inside(images, name, file)
        return Shot(present.get(image.stem, image), None, scene_of(listed[name], file) if request.scenes else None)

    return _Split(classes, shot)
