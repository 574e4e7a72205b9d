"""Tasks laid out as folders."""

import os
from collections.abc import Iterator
from pathlib import Path

from vlp_asp.errors import TaskError
from vlp_asp.tasks.task import Example
from vlp_asp.text import plural

CLASS_NAMES = (("positive", "negative"), ("pos", "neg"), ("true", "false"), ("left", "right"), ("yes", "no"))
POSITIVE, NEGATIVE = zip(*CLASS_NAMES, strict=True)
SUPPORT = ("support", "train")
QUERY = ("query", "test", "val")

IMAGE_SUFFIXES = frozenset(
    (".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".ppm")
) | {".tif", ".tiff", ".webp"}
_CLUTTER = frozenset(("thumbs.db", "desktop.ini", "__macosx", "@eadir"))


def read_folder(root: Path) -> tuple[list[Example], list[Example], list[str]]:
    """The support images, the query images, and notes on what was left out."""
    others: list[Path] = []

    def examples(folder: Path, label: bool | None, besides: tuple[Path | None, ...] = ()) -> list[Example]:
        found = []
        for file in files_under(folder, besides):
            if is_image(file):
                found.append(Example(file.relative_to(root).as_posix(), file, label))
            else:
                others.append(file)
        return found

    home = subfolder(root, SUPPORT) or root
    positive, negative = subfolder(home, POSITIVE), subfolder(home, NEGATIVE)
    if positive is None or negative is None:
        missing = "positive/" if positive is None else "negative/"
        pairs = ", ".join("/".join(pair) for pair in CLASS_NAMES[1:])
        raise TaskError(f"{home}: there is no {missing} folder. A task has positive/ and negative/ (or {pairs}).")
    if home != root and (stray := subfolder(root, POSITIVE) or subfolder(root, NEGATIVE)):
        raise TaskError(f"{root}: both {home.name}/ and {stray.name}/ could hold the support images. Keep one.")
    support = []
    for folder, label in ((positive, True), (negative, False)):
        images = examples(folder, label)
        if not images:
            raise TaskError(f"{folder}: the folder has no images. A rule needs at least one of each class.")
        support += images

    query, notes = [], []
    query_folders = [folder for name in QUERY if (folder := subfolder(root, (name,)))]
    for folder in query_folders[:1]:
        classes = subfolder(folder, POSITIVE), subfolder(folder, NEGATIVE)
        for labelled, label in zip(classes, (True, False), strict=True):
            query += examples(labelled, label) if labelled else []
        query += examples(folder, None, besides=classes)
    notes += [f"The queries are in {query_folders[0].name}/; {other.name}/ is not used." for other in query_folders[1:]]
    if others:
        notes.append(f"Skipped {plural(len(others), 'file')} without an image's extension, such as {others[0]}.")
    return support, query, notes


def is_image(file: Path) -> bool:
    return file.suffix.lower() in IMAGE_SUFFIXES


def subfolder(parent: Path, names: tuple[str, ...]) -> Path | None:
    """The one subfolder that has one of these names, in any letter case."""
    found = [entry for entry in entries(parent) if entry.name.strip().lower() in names and entry.is_dir()]
    if len(found) > 1:
        raise TaskError(f"{parent}: {found[0].name}/ and {found[1].name}/ mean the same. Keep one.")
    return found[0] if found else None


def files_under(folder: Path, besides: tuple[Path | None, ...] = ()) -> Iterator[Path]:
    """Every file at any depth, in a fixed order. Links are followed, and each folder is visited once."""
    visited = {other.resolve() for other in besides if other}
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        if (real := current.resolve()) not in visited:
            visited.add(real)
            inner = []
            for entry in entries(current):
                if entry.is_dir():
                    inner.append(entry)
                else:
                    yield entry
            waiting += reversed(inner)


def entries(folder: Path) -> Iterator[Path]:
    """What a folder holds, without hidden files and those that file managers leave."""
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208 - a huge folder's names take less memory than its paths
    except OSError as error:
        raise TaskError(f"{folder}: cannot read the folder: {error.strerror}.") from None
    return (folder / name for name in names if not name.startswith(".") and name.lower() not in _CLUTTER)
