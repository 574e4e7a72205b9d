"""A CSV or JSON Lines file of predictions, which a later run can carry on."""

import csv
import json
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import msgspec
from filelock import FileLock, Timeout

from vlp_asp.cache import Cache
from vlp_asp.digests import file_digests, full_path
from vlp_asp.errors import RunError
from vlp_asp.files import encoded, reported_write
from vlp_asp.language.program import mentions
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.rule import Rule
from vlp_asp.rules.rule_set import RuleSet
from vlp_asp.rules.tally import Tally
from vlp_asp.tasks.crop import mark
from vlp_asp.tasks.inputs import in_chunks
from vlp_asp.tasks.task import Example
from vlp_asp.text import printable

_CHUNK = 256
_WORDS: dict[object, str] = {None: "", True: "true", False: "false"}

_SCHEMA = """
    CREATE TABLE rows (key TEXT PRIMARY KEY, image TEXT, answer TEXT, unmatched INTEGER, current INTEGER) WITHOUT ROWID
"""
"""The rows of the file. One is current once this run has seen its image with that content."""
_NOTE = "INSERT INTO rows VALUES (?, ?, ?, 1, 0) ON CONFLICT DO UPDATE SET unmatched = unmatched + 1"
_MATCH = "UPDATE rows SET unmatched = unmatched - 1, current = 1 WHERE key = ? AND unmatched > 0 RETURNING answer"
_ADD = "INSERT OR IGNORE INTO rows VALUES (?, ?, '', 0, 1)"
_OUTDATED = "SELECT key FROM rows WHERE NOT current AND image IN (SELECT image FROM rows WHERE current)"


class PredictionFile:
    """Each row is one line. Its key has hashes of the rule, of the image's full path, and of what the rule read.

    A line that a kill cut short is dropped and done again. An image that has changed gets a new row, and its earlier
    one is dropped as the file is closed.
    """

    def __init__(self, path: Path, rule: Rule | RuleSet, annotated: bool, tally: Tally) -> None:
        if path.suffix.lower() not in (".csv", ".jsonl"):
            raise RunError(f"{path}: --output takes a file whose name ends in .csv or .jsonl.")
        self.path, self.is_csv, self.tests, self._tally = path, path.suffix.lower() == ".csv", rule.tests, tally
        self._rule = f"r{_hash(rule.identity + ('annotated' if annotated else ''))[:10]}"
        self._reads_pixels = any(map(_reads_pixels, rule.rules.values() if isinstance(rule, RuleSet) else [rule]))
        self._answers = {_cell(answer): answer for answer in rule.folders}
        self.rows = 0
        """That the file already had."""
        self._has_values = rule.has_values
        columns = ["key", "image", "prediction", "confidence", *self.tests, "error"]
        self._header = csv_line([*columns, "values"] if self._has_values else columns)
        self._lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=0)
        self._awaited: deque[str] = deque()
        # A temporary database on disk, so that memory does not grow with the rows.
        self._index = sqlite3.connect("")
        self._index.execute(_SCHEMA)

    def __enter__(self) -> Self:
        with reported_write(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise RunError(f"{self.path}: another run is writing this file.") from None
            try:
                whole = self._read() if self.path.exists() else 0
                self._file = self.path.open("ab", buffering=0)
            except BaseException:
                self._lock.release()
                raise
            self._file.truncate(whole)
            if self.is_csv and not whole:
                self._file.write(self._header)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._file.close()
            if outdated := {key for (key,) in self._index.execute(_OUTDATED)}:
                self._drop(outdated)
        finally:
            self._index.close()
            self._lock.release()

    def missing(self, examples: Iterator[Example], done: Callable[[Prediction], None]) -> Iterator[Example]:
        """The others go to `done`, with the answer that the file has. An image that is listed twice has two rows."""
        for chunk in in_chunks(examples, _CHUNK, _CHUNK):
            for example, key in zip(chunk, self._keys(chunk), strict=True):
                if self.rows and (found := self._index.execute(_MATCH, [key]).fetchall()):
                    self._tally.kept += 1
                    done(Prediction(example, self._answers.get(found[0][0]), {}, None))
                else:
                    self._awaited.append(key)
                    yield example

    def add(self, answer: Prediction) -> None:
        """The answers come in the order of the missing images."""
        key = self._awaited.popleft()
        if self.is_csv:
            cells = [answer.prediction, answer.confidence, *map(answer.tests.get, self.tests), answer.error]
            if self._has_values:
                cells.append(json.dumps(answer.values))
            line = encoded(f"{key},{_quoted(answer.image)},{_joined(*cells)}\n")
        else:
            line = encoded(json.dumps({"key": key} | answer.to_json()) + "\n")
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError:
            with reported_write(self.path):  # only now, since entering it takes longer than the write
                raise
        if self.rows:
            self._index.execute(_ADD, [key, _image_in(key)])

    def _keys(self, examples: Sequence[Example]) -> Iterator[str]:
        seen = [one.image for one in examples if isinstance(one.image, Path) and (self._reads_pixels or not one.scene)]
        digests = dict(zip(seen, file_digests(seen, self._cache), strict=True)) if seen else {}
        here = Path.cwd()
        for example in examples:
            assert isinstance(example.image, Path)
            image = _hash(os.path.normpath(full_path(example.image, here)) + mark(example.crop))
            content = _hash(msgspec.json.encode([digests.get(example.image) if digests else None, example.scene]))
            yield f"{self._rule}-{image[:16]}-{content[:12]}"

    @cached_property
    def _cache(self) -> Cache:
        return Cache()

    def _read(self) -> int:
        """Notes the rows that are there, and returns the length of the whole lines."""
        opening = encoded(f"{self._rule}-" if self.is_csv else f'{{"key": "{self._rule}-')
        whole = 0
        with self.path.open("rb") as file:
            for line in file:
                expected = self._header if self.is_csv and not whole else opening
                if not line.endswith(b"\n") and (line.startswith(expected) or expected.startswith(line)):
                    break
                if not line.startswith(expected):
                    raise self._foreign()
                if expected is opening:
                    key, answer = self._parse(line)
                    self._index.execute(_NOTE, [key, _image_in(key), answer])
                    self.rows += 1
                whole += len(line)
        return whole

    def _parse(self, line: bytes) -> tuple[str, str]:
        """A row's key and its answer."""
        try:
            if self.is_csv:
                key, _, answer, *_ = next(csv.reader([line.decode()]))
                return key, answer
            row = json.loads(line)
            return row["key"], _cell(row["prediction"])
        except (ValueError, KeyError, csv.Error):
            raise self._foreign() from None

    def _drop(self, keys: set[str]) -> None:
        path = self.path.resolve()
        draft = path.with_name(f".{path.name}.tmp")
        with reported_write(path):
            try:
                with path.open("rb") as old, draft.open("wb") as new:
                    for line in old:
                        if line.endswith(b"\n") and self._parse(line)[0] in keys:
                            self._tally.renewed += 1
                        else:
                            new.write(line)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _foreign(self) -> RunError:
        return RunError(
            f"{self.path}: it holds something other than this rule's predictions, as this release makes them, "
            "so it is left as it is. Choose another --output."
        )


def csv_line(values: Sequence[Any]) -> bytes:
    return encoded(_joined(*values) + "\n")


@lru_cache(maxsize=2**12, typed=True)
def _joined(*values: Any) -> str:
    """Most rows end as an earlier one did."""
    return ",".join(map(_quoted, values))


def _quoted(value: Any) -> str:
    cell = _cell(value)
    return '"' + cell.replace('"', '""') + '"' if "," in cell or '"' in cell else cell


def _cell(value: Any) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    if not isinstance(value, str):
        return _WORDS[value] if value is None or isinstance(value, bool) else str(value)
    is_formula = value.lstrip().startswith(("=", "+", "-", "@", "'"))
    return f"'{printable(value)}" if is_formula else printable(value)


def _reads_pixels(rule: Rule) -> bool:
    """Whether its answer may depend on the image of a scene that is written."""
    primitives, named = rule.grammar.primitives, mentions(rule.term)
    looks = any(primitives[name].kind in ("ask", "fitted") for name in primitives if name in named)
    return looks or any(primitive.function for primitive in primitives.values())


def _image_in(key: str) -> str:
    return key.split("-")[1]


def _hash(text: str | bytes) -> str:
    return sha256(encoded(text)).hexdigest()
