"""`import_dataset`: from a data set to a folder of manifests."""

from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from vlp_asp.errors import TaskError, suggestion
from vlp_asp.tasks.datasets.kinds import KINDS
from vlp_asp.tasks.datasets.manifests import write_tasks
from vlp_asp.tasks.datasets.request import Draft, Request
from vlp_asp.tasks.task import MOST_IMAGES
from vlp_asp.text import plural, some


@dataclass(frozen=True)
class Imported:
    tasks: dict[str, Path]
    """The manifest of each, by name."""
    missing: list[Path]
    """The images that the manifests name, and that are not there yet."""
    skipped: dict[str, str]
    """The concepts that have too few images, with what they have."""
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        tasks = {name: str(path) for name, path in self.tasks.items()}
        return vars(self) | {"tasks": tasks, "missing": list(map(str, self.missing))}


def import_dataset(
    kind: str,
    source: str | Path,
    dest: str | Path,
    *,
    shots: int | None = None,
    split: str | None = None,
    seed: int | None = None,
    images: str | Path | None = None,
    scenes: bool = False,
    crop: bool = True,
) -> Imported:
    """Writes one manifest for each task of the data set at `source`, which is its folder or its metadata file.

    A task gets `shots` positive and `shots` negative support images. Without a `seed`, they are the first ones.
    """
    if kind not in KINDS:
        raise TaskError(f"Unknown data set '{kind}'.{suggestion(kind, KINDS)} There are {', '.join(KINDS)}.")
    for option, given in {"split": split, "images": images, "scenes": scenes, "no-crop": not crop}.items():
        if given and option not in KINDS[kind].options:
            takers = [name for name, other in KINDS.items() if option in other.options]
            raise TaskError(f"--{option} does not apply to {kind}, only to {', '.join(takers)}.")
    shots = KINDS[kind].shots if shots is None else shots
    if type(shots) is not int or not 1 <= shots <= MOST_IMAGES // 2:
        raise TaskError(f"--shots must be a whole number from 1 to {MOST_IMAGES // 2:,}, not {shots!r}.")

    request = Request(Path(source), shots, split, seed, Path(images) if images else None, scenes, crop)
    try:
        request.source.stat()
        drafts: list[Draft] = list(import_module(f"{__package__}.{KINDS[kind].module}").drafts(request))
    except OSError as error:
        raise TaskError(f"{error.filename}: cannot read the data set: {error.strerror}.") from None
    kept = [draft for draft in drafts if _shots(draft) == shots]
    skipped = {
        draft.name: f"{len(draft.positive.support)} positive and {len(draft.negative.support)} negative"
        for draft in drafts
        if _shots(draft) < shots
    }
    if not kept:
        most = max(map(_shots, drafts), default=0)
        names: dict[str, list[str]] = {}
        for name, has in skipped.items():
            names.setdefault(has, []).append(name)
        found = "".join(f"\n  {has}: {some(alike, 10)}" for has, alike in islice(names.items(), 10))
        hint = f" The most that works is --shots {most}." if most else ""
        raise TaskError(f"{source}: no task has {plural(shots, 'support image')} on each side.{hint}{found}")
    notes = request.notes
    if untested := [draft.name for draft in kept if not draft.positive.query or not draft.negative.query]:
        notes.append(f"No image was left for the query of one side or both in: {some(untested, 10)}.")
    return Imported(*write_tasks(kept, Path(dest)), skipped, notes)


def _shots(draft: Draft) -> int:
    return min(len(draft.positive.support), len(draft.negative.support))
