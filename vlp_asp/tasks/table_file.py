"""The rows of a JSON Lines or CSV file, as programs and spreadsheets save them, under our names for the columns."""

import csv
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from vlp_asp.errors import TaskError
from vlp_asp.tasks.written import SCENE_KEYS
from vlp_asp.text import parse_json, unreadable

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
CSV_SUFFIXES = (".csv", ".tsv", ".txt")
LONGEST_LINE = 2**20
MOST_TITLE_LINES = 20

_COLUMNS = ("image", "label", "split", "crop", *SCENE_KEYS)
_OTHER_NAMES = {
    "image": re.compile(r"((image|img)[ _-]?)?(file[ _-]?(name|path)?|path)|(image|img)[ _-]?name|img"),
    "label": re.compile(r"(class|category|label)([ _-]?name)?|target"),
}
"""What stands for a column that the file does not have."""

Rows = Iterator[tuple[int, dict[str, Any]]]
"""Each with the number of its line."""


def read_rows(path: Path, need_labels: bool) -> Rows:
    suffix = path.suffix.lower()
    if suffix not in JSON_SUFFIXES + CSV_SUFFIXES:
        raise TaskError(f"{path}: not a manifest. Give a folder, a .jsonl file or a .csv file.")
    read = _json_rows if suffix in JSON_SUFFIXES else _csv_rows
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from read(_lines(file, path), path, need_labels)
    except (OSError, UnicodeDecodeError) as error:
        raise TaskError(unreadable(path, error)) from None


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), start=1):
        if len(line) > LONGEST_LINE:
            raise TaskError(f"{path}:{number}: the line is longer than the limit of {LONGEST_LINE:,} characters.")
        if "\0" in line:
            raise TaskError(f"{path}:{number}: this is not UTF-8 text. Save it as UTF-8.")
        yield line


def _json_rows(lines: Iterator[str], path: Path, need_labels: bool) -> Rows:
    for number, line in enumerate(lines, start=1):
        if line.isspace():
            continue
        try:
            row = _json(line)
            if not isinstance(row, dict):
                raise TaskError('expected one object a line, such as {"image": "a.jpg"}.')
            header = _header(tuple(row), need_labels)
        except TaskError as error:
            raise TaskError(f"{path}:{number}: {error}") from None
        yield number, row if header == tuple(row) else dict(zip(header, row.values(), strict=True))


def _csv_rows(lines: Iterator[str], path: Path, need_labels: bool) -> Rows:
    top = list(islice(lines, MOST_TITLE_LINES))
    skipped, delimiter = _find_header(top, path)
    reader = csv.reader(chain(top[skipped:], lines), delimiter=delimiter, skipinitialspace=True)
    header: tuple[str, ...] = ()
    try:
        for cells in reader:
            number = skipped + reader.line_num
            try:
                if not header:
                    header = _header(tuple(cells), need_labels)
                elif row := _csv_row(header, [cell.strip() for cell in cells], delimiter):
                    yield number, row
            except TaskError as error:
                raise TaskError(f"{path}:{number}: {error}") from None
    except csv.Error as error:
        raise TaskError(f"{path}:{skipped + reader.line_num}: cannot read the row: {error}.") from None


def _csv_row(header: tuple[str, ...], cells: list[str], delimiter: str) -> dict[str, Any]:
    if any(cells[len(header) :]):
        raise TaskError(f"more cells than the header. Quote a name that has {delimiter!r}.")
    return {
        name: _json(cell) if name in SCENE_KEYS else cell for name, cell in zip(header, cells, strict=False) if cell
    }


def _find_header(top: list[str], path: Path) -> tuple[int, str]:
    """The number of title lines above the header, and the delimiter: the reading that finds most of our columns."""
    readings = {}
    for index, line in enumerate(top):
        for delimiter in ",;\t|":
            names = {cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)}
            names |= {column for column, others in _OTHER_NAMES.items() if any(map(others.fullmatch, names))}
            if "image" in names:
                readings[index, delimiter] = len(names.intersection(_COLUMNS))
    if not readings:
        raise TaskError(f"{path}: found no header with an 'image' column. The first row should be image,label.")
    return max(readings, key=readings.__getitem__)


@lru_cache(maxsize=64)
def _header(names: tuple[str, ...], need_labels: bool) -> tuple[str, ...]:
    header = [name.strip().lower() for name in names]
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise TaskError(f"'{name}' stands twice. Keep one.")
    for column in ("image", "label") if need_labels else ("image",):
        if column not in header and (others := list(filter(_OTHER_NAMES[column].fullmatch, header))):
            if len(others) > 1:
                raise TaskError(
                    f"both '{others[0]}' and '{others[1]}' could be the {column}. Rename one to '{column}'."
                )
            header[header.index(others[0])] = column
    return tuple(header)


def _json(text: str) -> Any:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        raise TaskError(f"not one line of JSON: {error.msg.lower()} (character {error.pos + 1}).") from None
    except (RecursionError, ValueError):
        raise TaskError("the JSON is nested too deeply, or has too long a number.") from None
