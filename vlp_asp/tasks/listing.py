"""Finding the images in a folder."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from vlp_asp.errors import TaskError
from vlp_asp.scenes import folded

IMAGE_SUFFIXES = (
    *(".apng", ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".mpo", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp"),
)
_CLUTTER = frozenset((".ds_store", "thumbs.db", "desktop.ini", "__macosx", "@eadir", "__pycache__"))


def is_image(file: Path) -> bool:
    return file.name.lower().endswith(IMAGE_SUFFIXES)


def subfolder(parent: Path, names: tuple[str, ...]) -> Path | None:
    """The one subfolder that has one of these names, in any letter case."""
    named = (parent / name for name in _names(parent) if folded(name) in names)
    found = [entry for entry in named if entry.is_dir()]
    if len(found) > 1:
        raise TaskError(f"{parent}: {found[0].name}/ and {found[1].name}/ mean the same. Keep one.")
    return found[0] if found else None


def files_under(
    folder: Path, besides: Iterable[Path] = (), on_hidden: Callable[[Path], object] | None = None
) -> Iterator[Path]:
    """Every file at any depth that is not hidden, in a fixed order. Links are followed, to each folder once."""
    visited = {os.path.realpath(other) for other in besides}
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        if (real := os.path.realpath(current)) in visited:
            continue
        visited.add(real)
        inner = []
        for name, is_folder in _names(current).items():
            if name.startswith("."):
                if on_hidden:
                    on_hidden(current / name)
            elif is_folder:
                inner.append(current / name)
            else:
                yield current / name
        waiting += reversed(inner)


def entries(folder: Path) -> Iterator[Path]:
    """What a folder holds, without hidden files."""
    return (folder / name for name in _names(folder) if not name.startswith("."))


def _names(folder: Path) -> dict[str, bool]:
    """In order, without what file managers leave, each with whether it is a folder."""
    try:
        with os.scandir(folder) as found:
            # Unlike the entry's own method, isdir does not raise on a link that leads in a circle.
            kinds = {one.name: os.path.isdir(one) if one.is_symlink() else one.is_dir() for one in found}  # noqa: PTH112
    except OSError as error:
        raise TaskError(f"{folder}: cannot read the folder: {error.strerror}.") from None
    return {name: kinds[name] for name in sorted(kinds) if name.lower() not in _CLUTTER and not name.startswith("._")}


def short_names(names: Iterable[str]) -> dict[str, str]:
    """Absolute names start below the folder that they all share, so that a result does not tell where that lies."""
    short = {name: name for name in names}
    absolute = {name: Path(name).parts for name in short if os.path.isabs(name)}  # noqa: PTH117 - quicker
    levels = zip(*(parts[1:-1] for parts in absolute.values()), strict=False)
    shared = 1 + len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return short | {name: "/".join(parts[shared:]) for name, parts in absolute.items()}
