"""Tasks laid out as folders."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from vlp_asp.errors import TaskError
from vlp_asp.tasks.task import Example
from vlp_asp.text import plural

CLASS_NAMES = (("positive", "negative"), ("pos", "neg"), ("true", "false"), ("left", "right"), ("yes", "no"))
POSITIVE, NEGATIVE = zip(*CLASS_NAMES, strict=True)
SUPPORT = ("support", "train")
QUERY = ("query", "test", "val")
RUNS = "runs"
"""Where run folders go, which may be inside a task."""

Class = TypeVar("Class")

IMAGE_SUFFIXES = frozenset(
    (".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".ppm")
) | {".tif", ".tiff", ".webp"}
_CLUTTER = frozenset(("thumbs.db", "desktop.ini", "__macosx", "@eadir", "__pycache__"))


def read_folder(root: Path) -> tuple[list[Example], list[Example], list[str]]:
    """The support images, the query images, and notes on what was left out."""
    home = _support_folder(root)
    if has_classes(root):
        raise TaskError(f"{home}: it has one folder for each of several classes, so it needs solve_classes.")
    classes: dict[bool, tuple[str, ...]] = {}
    for label, names in ((True, POSITIVE), (False, NEGATIVE)):
        if subfolder(home, names) is None:
            pairs = ", ".join("/".join(pair) for pair in CLASS_NAMES[1:])
            raise TaskError(f"{home}: there is no {names[0]}/ folder. A task has positive/ and negative/ (or {pairs}).")
        classes[label] = names
    support, query, notes = _read(root, classes)
    return [replace(e, label=label) for label, e in support], [replace(e, label=label) for label, e in query], notes


def has_classes(root: str | Path) -> bool:
    """Whether a folder has one subfolder for each of several classes, and not a positive and a negative one."""
    if not Path(root).is_dir():
        return False
    names = {name.strip().lower() for name in _class_names(_support_folder(Path(root)))}
    has_positive, has_negative = (not names.isdisjoint(side) for side in (POSITIVE, NEGATIVE))
    if (Path(root) / "rule.json").exists() or (has_positive and has_negative):
        return False
    return len(names) >= (3 if has_positive or has_negative else 2)


def read_classes(root: Path) -> tuple[list[tuple[str, Example]], list[tuple[str | None, Example]], list[str]]:
    """As `read_folder`, with the name of each image's class."""
    if not has_classes(root):
        raise TaskError(f"{root}: expected a folder with one subfolder for each class.")
    return _read(root, {name: (name.strip().lower(),) for name in _class_names(_support_folder(root))})


def _read(
    root: Path, classes: dict[Class, tuple[str, ...]]
) -> tuple[list[tuple[Class, Example]], list[tuple[Class | None, Example]], list[str]]:
    """`classes` has the names that each one's folder may have."""
    others: list[Path] = []

    def examples(folder: Path, besides: Iterable[Path] = ()) -> Iterator[Example]:
        for file in files_under(folder, besides):
            if is_image(file):
                yield Example(file.relative_to(root).as_posix(), file)
            else:
                others.append(file)

    def class_folders(parent: Path) -> dict[Class, Path]:
        return {label: folder for label, names in classes.items() if (folder := subfolder(parent, names))}

    home = _support_folder(root)
    support = []
    for label, folder in class_folders(home).items():
        images = [(label, example) for example in examples(folder)]
        if not images:
            raise TaskError(f"{folder}: the folder has no images. A rule needs at least one of each class.")
        support += images

    query: list[tuple[Class | None, Example]] = []
    queries = [found for name in QUERY if (found := subfolder(root, (name,)))][:1]
    for parent in queries:
        labelled = class_folders(parent)
        query += [(label, example) for label, folder in labelled.items() for example in examples(folder)]
        query += [(None, example) for example in examples(parent, labelled.values())]
    used = {home, *queries, *class_folders(home).values()}
    unused = [entry for parent in {root, home} for entry in entries(parent) if entry.is_dir() and entry not in used]
    notes = [f"The folder {folder} is not used." for folder in sorted(unused) if folder.name != RUNS]
    if notes and True in class_folders(home):
        notes[-1] += " For a rule for each folder, give none of them a name that means positive or negative."
    if others:
        notes.append(f"Skipped {plural(len(others), 'file')} without an image's extension, such as {others[0]}.")
    return support, query, notes


def _support_folder(root: Path) -> Path:
    home = subfolder(root, SUPPORT)
    if home and (stray := subfolder(root, POSITIVE) or subfolder(root, NEGATIVE)):
        raise TaskError(f"{root}: both {home.name}/ and {stray.name}/ could hold the support images. Keep one.")
    # Beside bus/ and car/, a train/ without subfolders is a class.
    return home if home and _class_names(home) else root


def _class_names(home: Path) -> list[str]:
    folders = (entry for entry in entries(home) if entry.is_dir())
    return [folder.name for folder in folders if folder.name.strip().lower() not in (*QUERY, RUNS)]


def is_image(file: Path) -> bool:
    return file.suffix.lower() in IMAGE_SUFFIXES


def subfolder(parent: Path, names: tuple[str, ...]) -> Path | None:
    """The one subfolder that has one of these names, in any letter case."""
    found = [entry for entry in entries(parent) if entry.name.strip().lower() in names and entry.is_dir()]
    if len(found) > 1:
        raise TaskError(f"{parent}: {found[0].name}/ and {found[1].name}/ mean the same. Keep one.")
    return found[0] if found else None


def files_under(folder: Path, besides: Iterable[Path] = ()) -> Iterator[Path]:
    """Every file at any depth, in a fixed order. Links are followed, and each folder is visited once."""
    visited = {other.resolve() for other in besides}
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
