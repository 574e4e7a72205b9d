"""Tasks listed in JSON Lines or CSV."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from vlp_asp.errors import TaskError, suggestion
from vlp_asp.scenes import folded
from vlp_asp.tasks.crop import mark, read_crop
from vlp_asp.tasks.folder import NEGATIVE, POSITIVE, QUERY, SUPPORT, are_classes
from vlp_asp.tasks.listing import short_names
from vlp_asp.tasks.table_file import read_rows
from vlp_asp.tasks.task import MOST_IMAGES, Example, Labelled
from vlp_asp.tasks.written import scene_in, shown, write_scene
from vlp_asp.text import some

SCENES_FILE = "scenes.jsonl"
"""The manifest in a run folder."""

_SIDES: dict[str, bool | str] = {
    **dict.fromkeys((*POSITIVE, "1", "1.0"), True),
    **dict.fromkeys((*NEGATIVE, "0", "0.0"), False),
}
_MOST_ROWS = 2 * MOST_IMAGES + 1


def manifest_examples(path: Path) -> Iterator[Example]:
    """Its images without their labels, as the file is read."""
    folder = path.parent
    for number, row in read_rows(path, need_labels=False):
        try:
            yield _example(row, folder)
        except TaskError as error:
            raise TaskError(f"{path}:{number}: {error}") from None


def read_manifest(path: Path) -> Labelled:
    read, folder, classes = Labelled([], [], []), path.parent, manifest_classes(path)
    for number, row in islice(read_rows(path, need_labels=True), _MOST_ROWS):
        try:
            label, is_query = _label(row, classes), _is_query(row)
            example = _example(row, folder, label if isinstance(label, bool) else None)
            if is_query:
                read.query.append((label, example))
            elif label is None:
                raise TaskError("the row has no 'label'. Give it one, or set its 'split' to query.")
            else:
                read.support.append((label, example))
        except TaskError as error:
            raise TaskError(f"{path}:{number}: {error}") from None
    return _with_short_names(read) if path.name == SCENES_FILE else read


def manifest_classes(path: Path) -> dict[str, bool | str]:
    """The name of each class by its lower-case label. Empty if the labels are the two sides of one concept."""
    names: dict[str, bool | str] = {}
    for _, row in islice(read_rows(path, need_labels=True), _MOST_ROWS):
        label = _text(row, "label")
        if label and folded(label) not in names and folded(_text(row, "split")) not in QUERY:
            names[folded(label)] = label
            sides = {_SIDES[name] for name in names if name in _SIDES}
            if len(sides) == 2 and not all(name.removesuffix(".0").lstrip("-").isdecimal() for name in names):
                return {}
    return names if are_classes(names) and not names.keys() <= _SIDES.keys() else {}


def manifest_line(example: Example, split: str, path: str | None) -> str:
    """The example's row in JSON Lines, with its image at `path`, or else under its name."""
    row = {"image": path or example.name.removesuffix(mark(example.crop)), "label": example.label, "split": split}
    crop = {"crop": example.crop} if example.crop else {}
    return json.dumps(row | crop | (write_scene(example.scene) if example.scene else {}), ensure_ascii=False) + "\n"


def _example(row: dict[str, Any], folder: Path, label: bool | None = None) -> Example:
    name = row.get("image")
    if type(name) not in (str, int) or not (name := str(name).strip()) or "\0" in name:
        raise TaskError("the row has no 'image', or it is not a file name.")
    crop = read_crop(row["crop"]) if "crop" in row else None
    return Example(name + mark(crop), folder / name.replace("\\", "/"), label, scene_in(row), crop)


def _label(row: dict[str, Any], classes: dict[str, bool | str]) -> bool | str | None:
    label, known = folded(_text(row, "label")), classes or _SIDES
    if isinstance(row.get("label"), list | dict):
        raise TaskError(f"a label is one word or number, not {shown(row['label'])}.")
    if label and label not in known:
        choice = some(list(classes), 10) or "true/false, yes/no, 1/0 or positive/negative"
        raise TaskError(f"unknown label {shown(row['label'])}.{suggestion(label, known)} Use {choice}.")
    return known.get(label)


def _is_query(row: dict[str, Any]) -> bool:
    split = folded(_text(row, "split"))
    if split and split not in SUPPORT + QUERY:
        raise TaskError(f"unknown split {shown(row['split'])}. Use support or query.")
    return split in QUERY


def _text(row: dict[str, Any], column: str) -> str:
    return "" if row.get(column) is None else str(row[column]).strip()


def _with_short_names(read: Labelled) -> Labelled:
    """A run lists its images by their full paths, which its report should not give away."""
    short = short_names(example.name for _, example in (*read.support, *read.query))

    def renamed(example: Example) -> Example:
        return example if short[example.name] == example.name else replace(example, name=short[example.name])

    support = [(label, renamed(example)) for label, example in read.support]
    return Labelled(support, [(label, renamed(example)) for label, example in read.query], read.notes)
