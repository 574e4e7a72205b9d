"""Knowing files by their bytes, without reading again those that have not changed."""

import os
import time
from collections.abc import Sequence
from hashlib import file_digest
from pathlib import Path
from stat import S_ISREG

from vlp_asp.cache import Cache

SETTLED_NANOSECONDS = 2 * 10**9
"""The coarsest clock of a file system. A file that is younger could change again and keep its times."""


def file_digests(paths: Sequence[Path], cache: Cache) -> list[str | None]:
    """None for what is no plain file, or cannot be read."""
    stamps = file_stamps(paths)
    known = cache.get([stamp for stamp in stamps if stamp])
    digests: list[str | None] = []
    new = {}
    for path, stamp in zip(paths, stamps, strict=True):
        digest = known[stamp] if stamp in known else _digest(path)
        if stamp and digest and stamp not in known:
            new[stamp] = digest
        digests.append(digest)
    cache.put(new)
    return digests


def file_stamps(paths: Sequence[Path]) -> list[str | None]:
    """A stamp changes whenever the file does: a program can set a file's other times back, but not its ctime."""
    settled, here = time.time_ns() - SETTLED_NANOSECONDS, Path.cwd()
    return [_stamp(path, here, settled) for path in paths]


def full_path(path: Path, here: Path) -> str:
    """Several times quicker than `here / path`."""
    return str(path) if path.anchor else f"{here}{os.sep}{path}"


def _stamp(path: Path, here: Path, settled: int) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    if max(status.st_mtime_ns, status.st_ctime_ns) > settled:
        return None
    return f"file {full_path(path, here)!a} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _digest(path: Path) -> str | None:
    try:
        if not S_ISREG(path.stat().st_mode):  # reading a pipe would wait for ever
            return None
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
