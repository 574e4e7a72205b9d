"""A CSV or JSON Lines file of predictions, which a later run can carry on."""

import csv
import io
import json
import sqlite3
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from vlp_asp.api.classes import RuleSet
from vlp_asp.api.prediction import Prediction
from vlp_asp.api.rule import Rule
from vlp_asp.errors import RunError
from vlp_asp.files import encoded, reported_write
from vlp_asp.tasks.task import Example
from vlp_asp.text import printable


class PredictionFile:
    """Each row is one line, and names the rule by a hash. A line that a kill cut short is dropped and done again."""

    def __init__(self, path: Path, rule: Rule | RuleSet) -> None:
        if path.suffix.lower() not in (".csv", ".jsonl"):
            raise RunError(f"{path}: --output takes a file whose name ends in .csv or .jsonl.")
        self.path, self.is_csv, self.tests = path, path.suffix.lower() == ".csv", rule.tests
        self.rule = f"rule-{sha256(encoded(rule.identity)).hexdigest()[:10]}"
        self.rows = 0
        """That the file already had."""
        self._header = _csv_line(["rule", "image", "prediction", "confidence", *self.tests, "error"])
        self._lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=0)
        # A temporary database on disk, so that memory does not grow with the rows.
        self._done = sqlite3.connect("")
        self._done.execute("CREATE TABLE done (image BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")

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

    def missing(self, examples: Iterable[Example]) -> Iterator[Example]:
        """An image that the input lists twice has two rows."""
        query = "UPDATE done SET times = times - 1 WHERE image = ? AND times > 0"
        for example in examples:
            name = _cell(example.name) if self.is_csv else example.name
            if not self.rows or not self._done.execute(query, [encoded(name)]).rowcount:
                yield example

    def add(self, answer: Prediction) -> None:
        if self.is_csv:
            values = [answer.tests.get(test) for test in self.tests]
            line = _csv_line([self.rule, answer.image, answer.prediction, answer.confidence, *values, answer.error])
        else:
            line = encoded(json.dumps({"rule": self.rule} | answer.to_json()) + "\n")
        with reported_write(self.path):
            while line:
                line = line[self._file.write(line) :]

    def _read(self) -> int:
        """Notes the rows that are there, and returns the length of the whole lines."""
        opening = encoded(f"{self.rule}," if self.is_csv else f'{{"rule": "{self.rule}", ')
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
            name = next(csv.reader([line.decode()]))[1] if self.is_csv else json.loads(line)["image"]
        except (ValueError, KeyError, csv.Error):
            raise self._foreign() from None
        query = "INSERT INTO done VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1"
        self._done.execute(query, [encoded(str(name))])
        self.rows += 1

    def _foreign(self) -> RunError:
        return RunError(f"{self.path}: it holds something other than this rule's predictions. Choose another --output.")


def _cell(value: Any) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    return "'" * value.lstrip().startswith(("=", "+", "-", "@", "'")) + printable(value)


def _csv_line(values: list[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_cell, values))
    return encoded(line.getvalue())
