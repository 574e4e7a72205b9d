"""Answers that took long to get, stored in SQLite under a hash of all that they depend on."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any
from zlib import crc32

from platformdirs import user_cache_path

from vlp_asp.errors import VlpError
from vlp_asp.text import parse_json

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS checksums (key TEXT PRIMARY KEY, checksum INTEGER) WITHOUT ROWID;
"""
_SELECT = """
    SELECT answers.key, CAST(answers.value AS BLOB), checksum FROM json_each(?) AS wanted
    JOIN answers ON answers.key = wanted.value LEFT JOIN checksums ON checksums.key = wanted.value
"""


def key(*parts: object) -> str:
    """The key of an answer that depends on these JSON values."""
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def keys(shared: Sequence[object], texts: Sequence[str]) -> list[str]:
    """`key(*shared, text)` for each of the texts, several times quicker."""
    start = json.dumps(shared, sort_keys=True).removesuffix("]")
    return [sha256(f"{start}, {json.dumps(text)}]".encode()).hexdigest() for text in texts]


class Cache:
    """JSON values by key. Each `put` is one transaction, so runs can share the file and be killed at any moment."""

    def __init__(self) -> None:
        self.path = Path(os.environ.get("VLP_ASP_CACHE") or user_cache_path("vlp-asp")) / "answers.sqlite"
        with self._reported():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            self._database.executescript(_SCHEMA)

    def get(self, keys: Sequence[str]) -> dict[str, Any]:
        """Those of the answers that are stored. A damaged one is dropped, so that it is computed again."""
        answers, damaged = {}, []
        with self._reported():
            for name, text, checksum in self._database.execute(_SELECT, [json.dumps(keys)]).fetchall():
                try:
                    if checksum not in (None, crc32(text)):
                        raise ValueError
                    answers[name] = parse_json(text)
                except ValueError:
                    damaged.append((name,))
            if damaged:
                with self._database:
                    self._database.executemany("DELETE FROM answers WHERE key = ?", damaged)
        return answers

    def put(self, answers: Mapping[str, object]) -> None:
        """Store answers. One that is already there stays, so every run sees the same facts."""
        with self._reported(), self._database:
            for name, value in answers.items():
                text = json.dumps(value)
                if self._database.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", (name, text)).rowcount:
                    self._database.execute("REPLACE INTO checksums VALUES (?, ?)", (name, crc32(text.encode())))

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise VlpError(
                f"{self.path}: cannot use the cache: {error}. Delete the file, or set VLP_ASP_CACHE to another folder."
            ) from None
