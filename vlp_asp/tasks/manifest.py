"""Tasks listed in JSON Lines or CSV, as programs and spreadsheets save them."""

import csv
import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from vlp_asp.errors import TaskError
from vlp_asp.tasks.crop import mark, read_crop
from vlp_asp.tasks.folder import QUERY, SUPPORT
from vlp_asp.tasks.task import Example
from vlp_asp.tasks.written import SCENE_KEYS, scene_in, shown, write_scene
from vlp_asp.text import unreadable

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
CSV_SUFFIXES = (".csv", ".tsv", ".txt")
LONGEST_LINE = 2**20
MOST_TITLE_LINES = 20

_COLUMNS = ("image", "label", "split", "crop", *SCENE_KEYS)
_LABELS = {
    **dict.fromkeys(("true", "yes", "1", "1.0", "positive", "pos"), True),
    **dict.fromkeys(("false", "no", "0", "0.0", "negative", "neg"), False),
}


def read_manifest(path: Path, *, need_labels: bool) -> Iterator[tuple[Example, bool]]:
    """Each example, and whether it is a query, as the file is read. Without `need_labels`, both are ignored."""
    suffix = path.suffix.lower()
    if suffix not in JSON_SUFFIXES + CSV_SUFFIXES:
        raise TaskError(f"{path}: not a manifest. Give a folder, a .jsonl file or a .csv file.")
    try:
        with path.open(encoding="utf-8-sig") as file:
            read = _json_rows if suffix in JSON_SUFFIXES else _csv_rows
            for number, row in read(_lines(file, path), path):
                try:
                    yield _example(row, path.parent, need_labels)
                except TaskError as error:
                    raise TaskError(f"{path}:{number}: {error}") from None
    except (OSError, UnicodeDecodeError) as error:
        raise TaskError(unreadable(path, error)) from None


def manifest_line(example: Example, split: str, path: str | None) -> str:
    """The example's row in JSON Lines, with its image at `path`, or else under its name."""
    row = {"image": path or example.name.removesuffix(mark(example.crop)), "label": example.label, "split": split}
    crop = {"crop": example.crop} if example.crop else {}
    return json.dumps(row | crop | (write_scene(example.scene) if example.scene else {}), ensure_ascii=False) + "\n"


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), start=1):
        if len(line) > LONGEST_LINE:
            raise TaskError(f"{path}:{number}: the line is longer than the limit of {LONGEST_LINE:,} characters.")
        if "\0" in line:
            raise TaskError(f"{path}:{number}: this is not UTF-8 text. Save it as UTF-8.")
        yield line


def _json_rows(lines: Iterator[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            row = _json(line, f"{path}:{number}")
            if not isinstance(row, dict):
                raise TaskError(f'{path}:{number}: expected one object a line, such as {{"image": "a.jpg"}}.')
            yield number, dict(zip(_header(list(row), f"{path}:{number}"), row.values(), strict=True))


def _csv_rows(lines: Iterator[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    top = list(islice(lines, MOST_TITLE_LINES))
    skipped, delimiter = _find_header(top, path)
    reader = csv.reader(chain(top[skipped:], lines), delimiter=delimiter, skipinitialspace=True)
    try:
        header = _header(next(reader), f"{path}:{skipped + 1}")
        for cells in reader:
            number = skipped + reader.line_num
            cells = [cell.strip() for cell in cells]
            if any(cells[len(header) :]):
                raise TaskError(f"{path}:{number}: more cells than the header. Quote a name that has {delimiter!r}.")
            if any(cells):
                row: dict[str, Any] = {name: cell for name, cell in zip(header, cells, strict=False) if cell}
                lists = {key: _json(row[key], f"{path}:{number}") for key in SCENE_KEYS if key in row}
                yield number, row | lists
    except csv.Error as error:
        raise TaskError(f"{path}:{skipped + reader.line_num}: cannot read the row: {error}.") from None


def _find_header(top: list[str], path: Path) -> tuple[int, str]:
    """The number of title lines above the header, and the delimiter: the reading that finds most of our columns."""
    readings = {}
    for index, line in enumerate(top):
        for delimiter in ",;\t|":
            names = {cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)}
            if "image" in names:
                readings[index, delimiter] = len(names.intersection(_COLUMNS))
    if not readings:
        raise TaskError(f"{path}: found no header with an 'image' column. The first row should be image,label.")
    return max(readings, key=readings.__getitem__)


def _header(names: list[str], place: str) -> list[str]:
    header = [name.strip().lower() for name in names]
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise TaskError(f"{place}: '{name}' stands twice. Keep one.")
    return header


def _json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise TaskError(f"{place}: not one line of JSON: {error.msg.lower()} (character {error.pos + 1}).") from None
    except (RecursionError, ValueError):
        raise TaskError(f"{place}: the JSON is nested too deeply, or has too long a number.") from None


def _example(row: dict[str, Any], folder: Path, need_labels: bool) -> tuple[Example, bool]:
    name = row.get("image")
    if type(name) not in (str, int) or not (name := str(name).strip()) or "\0" in name:
        raise TaskError("the row has no 'image', or it is not a file name.")
    label, is_query = _role(row) if need_labels else (None, False)
    scene = scene_in(row)
    crop = read_crop(row["crop"]) if "crop" in row else None
    return Example(name + mark(crop), folder / name.replace("\\", "/"), label, scene, crop), is_query


def _role(row: dict[str, Any]) -> tuple[bool | None, bool]:
    label, split = ("" if row.get(key) is None else str(row[key]).strip().lower() for key in ("label", "split"))
    if split and split not in SUPPORT + QUERY:
        raise TaskError(f"unknown split {shown(row['split'])}. Use support or query.")
    if label and label not in _LABELS:
        raise TaskError(f"unknown label {shown(row['label'])}. Use true/false, yes/no, 1/0 or positive/negative.")
    if not label and split not in QUERY:
        raise TaskError("the row has no 'label'. Give it one, or set its 'split' to query.")
    return _LABELS.get(label), split in QUERY
