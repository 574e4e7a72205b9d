"""A CSV or JSON Lines file of predictions, which a later run can carry on."""

import csv
import io
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from vlp_asp.errors import RunError
from vlp_asp.files import encoded, reported_write
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.rule import Rule
from vlp_asp.rules.rule_set import RuleSet
from vlp_asp.tasks.crop import mark
from vlp_asp.tasks.task import Example
from vlp_asp.text import printable


class PredictionFile:
    """Each row is one line, and starts with hashes of the rule and of the image's full path.

    A line that a kill cut short is dropped and done again.
    """

    def __init__(self, path: Path, rule: Rule | RuleSet, annotated: bool = False) -> None:
        if path.suffix.lower() not in (".csv", ".jsonl"):
            raise RunError(f"{path}: --output takes a file whose name ends in .csv or .jsonl.")
        self.path, self.is_csv, self.tests = path, path.suffix.lower() == ".csv", rule.tests
        self.rule = f"r{_hash(rule.identity + 'annotated' * annotated)[:10]}"
        self._answers = {_cell(answer): answer for answer in rule.folders}
        self.rows = 0
        """That the file already had."""
        self._header = _csv_line(["key", "image", "prediction", "confidence", *self.tests, "error"])
        self._lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=0)
        # A temporary database on disk, so that memory does not grow with the rows.
        self._done = sqlite3.connect("")
        self._done.execute("CREATE TABLE done (key TEXT PRIMARY KEY, answer TEXT, times INTEGER) WITHOUT ROWID")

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
        self._file.close()
        self._done.close()
        self._lock.release()

    def missing(self, examples: Iterable[Example], done: Callable[[Prediction], None]) -> Iterator[Example]:
        """The others go to `done`, with the answer that the file has. An image that is listed twice has two rows."""
        query = "UPDATE done SET times = times - 1 WHERE key = ? AND times > 0 RETURNING answer"
        for example in examples:
            if self.rows and (found := self._done.execute(query, [self._key(example)]).fetchall()):
                done(Prediction(example, self._answers.get(found[0][0]), {}, None))
            else:
                yield example

    def add(self, answer: Prediction) -> None:
        key = self._key(answer.example)
        if self.is_csv:
            values = [answer.tests.get(test) for test in self.tests]
            line = _csv_line([key, answer.image, answer.prediction, answer.confidence, *values, answer.error])
        else:
            line = encoded(json.dumps({"key": key} | answer.to_json()) + "\n")
        with reported_write(self.path):
            while line:
                line = line[self._file.write(line) :]

    def _read(self) -> int:
        """Notes the rows that are there, and returns the length of the whole lines."""
        opening = encoded(f"{self.rule}-" if self.is_csv else f'{{"key": "{self.rule}-')
        whole = 0
        with self.path.open("rb") as file:
            for line in file:
                expected = self._header if self.is_csv and not whole else opening
                if not line.endswith(b"\n") and (line.startswith(expected) or expected.startswith(line)):
                    break
                if not line.startswith(expected):
                    raise self._foreign()
                if expected is opening:
                    self._note(line)
                whole += len(line)
        return whole

    def _note(self, line: bytes) -> None:
        try:
            if self.is_csv:
                key, _, answer, *_ = next(csv.reader([line.decode()]))
            else:
                row = json.loads(line)
                key, answer = row["key"], _cell(row["prediction"])
        except (ValueError, KeyError, csv.Error):
            raise self._foreign() from None
        query = "INSERT INTO done VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET times = times + 1"
        self._done.execute(query, [key, answer])
        self.rows += 1

    def _key(self, example: Example) -> str:
        path = os.path.abspath(example.image) if isinstance(example.image, Path) else example.name  # noqa: PTH100 - no I/O
        return f"{self.rule}-{_hash(path + mark(example.crop))[:16]}"

    def _foreign(self) -> RunError:
        return RunError(f"{self.path}: it holds something other than this rule's predictions. Choose another --output.")


def _hash(text: str) -> str:
    return sha256(encoded(text)).hexdigest()


def _cell(value: Any) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    return "'" * value.lstrip().startswith(("=", "+", "-", "@", "'")) + printable(value)


def _csv_line(values: list[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_cell, values))
    return encoded(line.getvalue())
