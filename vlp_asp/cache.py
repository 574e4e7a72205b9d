"""Answers that took long to get, stored in SQLite under a hash of all that they depend on."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from vlp_asp.errors import VlpError


def key(*parts: object) -> str:
    """The key of an answer that depends on these JSON values."""
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """JSON values by key. Each `put` is one transaction, so runs can share the file and be killed at any moment."""

    def __init__(self) -> None:
        self.path = Path(os.environ.get("VLP_ASP_CACHE") or user_cache_path("vlp-asp")) / "answers.sqlite"
        with self._reported():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            self._database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value TEXT NOT NULL)")

    def get(self, keys: Sequence[str]) -> dict[str, Any]:
        """Those of the answers that are stored."""
        query = "SELECT key, value FROM answers WHERE key IN (SELECT value FROM json_each(?))"
        with self._reported():
            return {found: json.loads(value) for found, value in self._database.execute(query, [json.dumps(keys)])}

    def put(self, answers: Mapping[str, object]) -> None:
        """Store answers. One that is already there stays, so every run sees the same facts."""
        rows = [(name, json.dumps(value)) for name, value in answers.items()]
        with self._reported(), self._database:
            self._database.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?)", rows)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise VlpError(
                f"{self.path}: cannot use the cache: {error}. Delete the file, or set VLP_ASP_CACHE to another folder."
            ) from None
