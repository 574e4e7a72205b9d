"""Writing files so that a failure loses nothing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from vlp_asp.errors import RunError


def encoded(text: str | bytes) -> bytes:
    """A file name's undecodable bytes become escapes, which JSON reads back as they were."""
    return text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")


@contextmanager
def reported_write(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(f"{path}: cannot write: {error.strerror}.") from None


def write_atomically(files: Mapping[Path, str | bytes]) -> None:
    """No file is replaced until all are written."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.tmp") for path in files}
    try:
        for path, text in files.items():
            with reported_write(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                drafts[path].write_bytes(encoded(text))
        for path, draft in drafts.items():
            with reported_write(path):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
