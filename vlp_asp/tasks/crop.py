"""The part of an image that counts."""

import re
from typing import Any

from vlp_asp.errors import TaskError
from vlp_asp.tasks.written import shown

Crop = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright image."""

_FARTHEST = 10**9
_SEPARATORS = re.compile(r"[\s,;]+")


def read_crop(value: Any) -> Crop | None:
    """From a list, or from text such as `10, 20, 300, 200`. A word or one number is some other column called crop."""
    if isinstance(value, str) and len(re.findall(r"\d+", value)) > 2:
        edges = _SEPARATORS.split(value.strip().strip("[()]").strip())
    elif isinstance(value, list | tuple | dict):
        edges = list(map(str, value))
    else:
        return None
    try:
        numbers = list(map(float, edges))
        left, top, right, bottom = (max(0, round(number)) for number in numbers)
        if 1 < max(numbers) < _FARTHEST and left < right and top < bottom:
            return left, top, right, bottom
    except (ValueError, OverflowError):
        pass
    raise TaskError(f"a crop is [left, top, right, bottom] in pixels, and not empty, so it cannot be {shown(value)}.")


def within(crop: Crop, width: float, height: float, name: object) -> Crop:
    """Cut off at the edges of the image."""
    left, top, right, bottom = max(0, crop[0]), max(0, crop[1]), min(crop[2], int(width)), min(crop[3], int(height))
    if left >= right or top >= bottom:
        raise TaskError(f"{name}: the crop {list(crop)} has no part of the image, which is {width:g} x {height:g}.")
    return left, top, right, bottom


def mark(crop: Crop | None) -> str:
    """What follows a file's name, so that two crops of it can be told apart."""
    return f"[{','.join(map(str, crop))}]" if crop else ""
