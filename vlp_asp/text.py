"""Reading the text files that users name, and showing their text safely."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from vlp_asp.errors import VlpError


def read_text(path: Path, error: type[VlpError], most_bytes: int = 2**20) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise error(f"{path}: the file is larger than the limit of {most_bytes // 2**20} MiB.")
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as cause:
        raise error(unreadable(path, cause)) from None


def unreadable(path: Path, cause: OSError | UnicodeDecodeError) -> str:
    if isinstance(cause, UnicodeDecodeError):
        return f"{path}: this is not UTF-8 text. Save it as UTF-8."
    return f"{path}: cannot read the file: {cause.strerror}."


def parse_json(text: str | bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # Python's slower reader also takes what Python writes: NaN, and lone surrogates.
        return json.loads(text)


def printable(text: str) -> str:
    """The text with control characters and undecodable bytes spelled out, so that they cannot act on a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few of a list that may be long."""
    return ", ".join(names[:most]) + ", ..." * (len(names) > most)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
