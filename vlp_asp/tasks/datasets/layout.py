"""Finding a data set's metadata and images from the path that the user gave."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from vlp_asp.errors import TaskError
from vlp_asp.tasks.annotations.index import split_in
from vlp_asp.tasks.datasets.request import Request
from vlp_asp.tasks.listing import entries

_PROBES = 100
"""How many images are looked for in each folder that might hold them."""


def metadata_files(source: Path, folders: Sequence[str], pattern: str) -> dict[str | None, list[Path]]:
    """The files of each split, from the first of the folders that has any."""
    if not source.is_dir():
        return {split_in(source.stem): [source]}
    for folder in (source / name for name in folders if (source / name).is_dir()):
        by_split: dict[str | None, list[Path]] = {}
        for file in entries(folder):
            if file.match(pattern):
                by_split.setdefault(split_in(file.stem), []).append(file)
        if by_split:
            return by_split
    others = " or ".join(f"{name}/" for name in folders if name != ".")
    raise TaskError(f"{source}: found no {pattern} here or in {others}. Give the data set's folder, or that file.")


def chosen_split(request: Request, present: Iterable[str | None], usual: str) -> str | None:
    """The split that the user named, or else the paper's, or else one that is there."""
    splits = list(present)
    if request.split and request.split not in splits:
        raise TaskError(f"{request.source}: found no {request.split} split.")
    chosen = next(split for split in (request.split or usual, "val", "test", *splits) if split in splits)
    if chosen and chosen != (request.split or usual):
        request.notes.append(f"The paper's queries are from the {usual} split. These are from {chosen}.")
    return chosen


def image_root(request: Request, metadata: Path, folders: Sequence[str], names: Sequence[str]) -> Path:
    """Where most of the images are. If none is anywhere, the first of the folders under the data set's root."""
    home = Path(os.path.abspath(metadata)).parent  # noqa: PTH100 - drops '..', and keeps links
    root = home.parent if home.name == "annotations" else home
    bases = [request.images] if request.images else [root, home, home.parent, home.parent.parent]
    if not request.images and request.source.is_dir():
        bases.append(request.source)
    probes = names[:: 1 + len(names) // _PROBES]
    candidates = [base / folder for base in bases for folder in folders]
    return max(candidates, key=lambda folder: sum(exists(inside(folder, name, metadata)) for name in probes))


def inside(root: Path, name: str, metadata: Path) -> Path:
    path = PurePosixPath(name.replace("\\", "/"))
    if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in name:
        raise TaskError(f"{metadata}: the image path {name!r} does not lead to a file inside the data set.")
    return root / path


def exists(file: Path) -> bool:
    return os.path.isfile(file)  # noqa: PTH113 - Path.is_file raises on a name that is too long
