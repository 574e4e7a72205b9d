"""Large JSON files of a known shape. What the shape does not name is skipped, which saves most of the time."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from vlp_asp.errors import TaskError
from vlp_asp.text import unreadable

Shape = TypeVar("Shape")
Finite = Annotated[float, msgspec.Meta(ge=-(10**9), le=10**9)]

MOST_BYTES = 2**31


def read_json_file(path: Path, shape: type[Shape], what: str) -> Shape:
    """`what` completes "this is not ...". A number may be written as text, and a whole one with a point."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise TaskError(f"{path}: the file is larger than the limit of {MOST_BYTES // 2**30} GiB.")
        if not path.is_file():
            raise TaskError(f"{path}: this is not a file. Give {what}.")
        data = path.read_bytes()
        if b"\0" in data[:4]:
            raise UnicodeDecodeError("utf-8", data[:4], 0, 4, "UTF-16")
        text = memoryview(data)[len(BOM_UTF8) * data.startswith(BOM_UTF8) :]
        return msgspec.json.decode(text, type=shape, strict=False)
    except (OSError, UnicodeDecodeError) as error:
        raise TaskError(unreadable(path, error)) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise TaskError(f"{path}: this is not {what}: {error}.") from None
