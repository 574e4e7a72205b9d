"""What a piece of work asked of its models, whether the answers were computed or came from the cache."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from vlp_asp.perception.models.interface import Tokens

OUTCOMES = ("clean", "repaired", "retried", "failed")
"""Of reading a reply: at once, after repair, only when asked again, and not at all."""


@dataclass
class Meter:
    tokens: dict[str, Tokens] = field(default_factory=dict)
    """By the answer's key in the cache, so that one which is used twice counts once."""
    readings: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The outcomes of reading the replies, by prompt."""


METER: ContextVar[Meter | None] = ContextVar("meter", default=None)


@contextmanager
def metered() -> Iterator[Meter]:
    token = METER.set(meter := Meter())
    try:
        yield meter
    finally:
        METER.reset(token)


def note_reading(prompt: str, outcome: str) -> None:
    if meter := METER.get():
        meter.readings[prompt][outcome] += 1
