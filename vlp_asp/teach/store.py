"""The task that teaching writes: a manifest and a `vlp-asp.toml`, both on disk before a change returns."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from filelock import FileLock, Timeout

from vlp_asp.errors import RunError, TaskError
from vlp_asp.files import reported_write, write_atomically
from vlp_asp.learning.options import Options
from vlp_asp.learning.options_file import OPTIONS_FILE, options_for
from vlp_asp.tasks import TASK_FILE, read_labelled
from vlp_asp.tasks.folder import RUNS, has_sides
from vlp_asp.tasks.manifest import manifest_examples, manifest_line, read_manifest
from vlp_asp.tasks.table_file import read_rows
from vlp_asp.tasks.task import Example
from vlp_asp.text import read_text

_PILE_FILE = ".pile.json"
"""Has the way from the task to its pile."""

_EARLIER_RULES = "earlier-rule-*.json"


class Words(NamedTuple):
    """The options of `solve` that teaching sets."""

    describe: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: Options) -> "Words":
        return cls(*(tuple(getattr(options, name)) for name in cls._fields))

    def without(self, word: str) -> "Words":
        """With the word neither added nor struck out."""
        symbols, forbid = (tuple(other for other in words if other != word) for words in (self.symbols, self.forbid))
        return Words(self.describe, symbols, forbid)


class Entry(NamedTuple):
    """A row of the manifest."""

    example: Example
    is_query: bool = False
    columns: Mapping[str, Any] = {}
    """As they were read, so that a user's own are kept."""


class Store:
    def __init__(self, pile: Path, task: Path | None) -> None:
        """`pile` may itself be a task that teaching wrote. `task` may be a folder, a manifest, or not there yet."""
        if (pile / _PILE_FILE).is_file():
            pile, task = _pile_of(pile), task or pile
        if not pile.exists():
            raise TaskError(f"{pile}: no such folder of images.")
        self.pile = pile.resolve()
        self._source = task or _default_folder(self.pile)
        self.folder = self._source.parent if self._source.is_file() else self._source
        self.manifest = self.folder / TASK_FILE
        self.outside_the_pile(self.folder)
        if self._source.is_file() and self._source != self.manifest and self.manifest.exists():
            raise TaskError(f"{self.manifest} has the labels of an earlier teaching. Give its folder as --task.")
        self._lock = FileLock(self.folder / ".lock", timeout=0, thread_local=False)
        self._earlier_rules = set(self.folder.glob(f"{RUNS}/*/{_EARLIER_RULES}"))

    def open(self) -> None:
        with reported_write(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise RunError(f"{self.folder}: this task is being taught already. Stop that first.") from None
        write_atomically({self.folder / _PILE_FILE: json.dumps(self.way_to(self.pile))})

    def close(self) -> None:
        self._lock.release()

    def outside_the_pile(self, path: Path) -> Path:
        if path.resolve().is_relative_to(self.pile):
            raise TaskError(f"{path}: this is in the pile, which is never changed. Choose a place outside it.")
        return path

    def run_folder(self, fast: bool) -> Path:
        return self.folder / RUNS / ("fast" if fast else "full")

    def drop_drafts(self, run: Path) -> None:
        """Solving keeps each rule that it replaces. Of those since teaching began, only the first is worth that."""
        with reported_write(run):
            drafts = set(run.glob(_EARLIER_RULES)) - self._earlier_rules
            for draft in sorted(drafts, key=lambda file: file.stat().st_mtime_ns)[1:]:
                draft.unlink()

    def way_to(self, path: Path) -> str:
        """Relative, so that the task and the pile can be moved together."""
        with suppress(ValueError):  # on Windows there is no way from one drive to another
            path = Path(os.path.relpath(path, self.folder.resolve()))
        return path.as_posix()

    def read_entries(self) -> list[Entry]:
        """From the manifest. Before there is one, from the task that was given, or from a pile that is a task."""
        if self.manifest.exists():
            manifest = self.folder.resolve() / TASK_FILE
            rows = zip(manifest_examples(manifest), read_rows(manifest, need_labels=True), strict=True)
            columns = {example.name: row for example, (_, row) in rows}
            return [entry._replace(columns=columns[entry.example.name]) for entry in _entries(manifest)]
        if self._source.is_file() or (self._source.is_dir() and has_sides(self._source)):
            return _entries(self._source.resolve())
        with suppress(TaskError):
            return _entries(self.pile)
        return []

    def write_entries(self, entries: Mapping[int, Entry]) -> None:
        write_atomically({self.manifest: "".join(map(self._line, entries.values()))})

    def read_options(self) -> Options:
        return options_for(self.manifest, {}, Options)

    def write_words(self, words: Words) -> None:
        """The user's other options and comments stay."""
        file = self.folder / OPTIONS_FILE
        document = tomlkit.parse(read_text(file, TaskError) if file.exists() else "")
        for name, values in words._asdict().items():
            if values:
                document[name] = list(values)
            else:
                document.pop(name, None)
        write_atomically({file: document.as_string()})

    def _line(self, entry: Entry) -> str:
        assert isinstance(entry.example.image, Path)
        way = self.way_to(entry.example.image)
        line = manifest_line(entry.example, "query" if entry.is_query else "support", way)
        return json.dumps({**entry.columns, **json.loads(line)}, ensure_ascii=False) + "\n" if entry.columns else line


def _entries(task: Path) -> list[Entry]:
    read = read_labelled(task) if task.is_dir() else read_manifest(task)
    entries = []
    for is_query, pairs in ((False, read.support), (True, read.query)):
        for label, example in pairs:
            if isinstance(label, str):
                raise TaskError(f"{task}: it has several classes, and teaching takes one concept, with yes and no.")
            entries.append(Entry(replace(example, label=label), is_query))
    return entries


def _pile_of(task: Path) -> Path:
    try:
        return Path(task.resolve(), json.loads(read_text(task / _PILE_FILE, TaskError)))
    except (ValueError, TypeError):
        raise TaskError(f"{task / _PILE_FILE}: this is damaged. Give the pile, and this folder as --task.") from None


def _default_folder(pile: Path) -> Path:
    """`<pile>-task`, or the first of `-task-2` and so on that is new or this pile's. It is never in the pile."""
    parent = pile.parent if Path.cwd().is_relative_to(pile) else Path()
    name = f"{pile.name if pile.is_dir() else pile.stem}-task"
    folders = (parent / (f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(
        folder
        for folder in folders
        if not folder.exists() or ((folder / _PILE_FILE).is_file() and _pile_of(folder).resolve() == pile)
    )
