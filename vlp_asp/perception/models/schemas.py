"""The parts of the JSON schemas to which replies are held."""

from collections.abc import Sequence
from typing import Any

Schema = dict[str, Any]


def one_of(words: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(words)}


def array(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": most}


def fields(**parts: Schema) -> Schema:
    """Hosted servers want such an object at the top, with every field required."""
    return {"type": "object", "properties": parts, "required": list(parts), "additionalProperties": False}
