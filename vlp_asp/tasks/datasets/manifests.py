"""Writing imported tasks, so that no file is lost."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from unicodedata import normalize

from vlp_asp.errors import RunError
from vlp_asp.files import encoded, reported_write, write_atomically
from vlp_asp.tasks.datasets.layout import exists
from vlp_asp.tasks.datasets.request import Draft, Shot
from vlp_asp.tasks.manifest import manifest_line
from vlp_asp.tasks.task import Example

CONCEPTS_FILE = "concepts.json"
_LONGEST_NAME = 80
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def write_tasks(drafts: Sequence[Draft], dest: Path) -> tuple[dict[str, Path], list[Path]]:
    """Each task's manifest, and the images that are missing. A file that is there must already be the same."""
    with reported_write(dest):
        if dest.exists() and not dest.is_dir():
            raise RunError(f"{dest}: this is a file, so the tasks cannot go there. Choose a folder.")
        named = dict(zip(_safe_names(draft.name for draft in drafts), drafts, strict=True))
        manifests = {name: dest / f"{name}.jsonl" for name in named}
        images = dict.fromkeys(shot.file for draft in drafts for shot, _, _ in _rows(draft))
        folders = {folder: _seen_from(folder, dest) for folder in {image.parent for image in images}}
        files = {manifests[name]: _text(draft, folders) for name, draft in named.items()}
        if concepts := {name: " ".join(draft.concept.split()) for name, draft in named.items() if draft.concept}:
            files[dest / CONCEPTS_FILE] = json.dumps(concepts, indent=2, ensure_ascii=False) + "\n"
        new = {path: text for path, text in files.items() if not os.path.lexists(path)}
        for path, text in files.items():
            if path not in new and not (path.is_file() and path.read_bytes() == encoded(text)):
                raise RunError(f"{path}: it exists with other content, so nothing was written. Choose another folder.")
    write_atomically(new)
    return manifests, [image for image in images if not exists(image)]


def _rows(draft: Draft) -> list[tuple[Shot, bool, str]]:
    sides = (True, draft.positive), (False, draft.negative)
    support = [(shot, label, "support") for label, side in sides for shot in side.support]
    return support + [(shot, label, "query") for label, side in sides for shot in side.query]


def _text(draft: Draft, folders: dict[Path, Path]) -> str:
    return "".join(
        manifest_line(
            Example(file.name, file, label, scene, crop), split, (folders[file.parent] / file.name).as_posix()
        )
        for (file, crop, scene), label, split in _rows(draft)
    )


def _seen_from(folder: Path, dest: Path) -> Path:
    """Folders that share only the root will not be moved together, so there the path is absolute.

    Links are followed first, since '..' leaves the folder that a link points to.
    """
    folder, dest = Path(os.path.realpath(folder)), Path(os.path.realpath(dest))
    return Path(os.path.relpath(folder, dest)) if folder.parts[:2] == dest.parts[:2] else folder


def _safe_names(names: Iterable[str]) -> list[str]:
    """Lower-case letters, digits and hyphens, which every file system takes. No two are the same."""
    taken: dict[str, None] = {}
    for name in names:
        plain = normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        stem = "-".join(re.findall("[a-z0-9]+", plain))[:_LONGEST_NAME] or "task"
        tries = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        taken[next(safe for safe in tries if safe not in taken and not _DEVICES.fullmatch(safe))] = None
    return list(taken)
