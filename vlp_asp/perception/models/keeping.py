"""Loaded models that outlive their users, so that many tasks in a row load each once."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

KEPT: ContextVar[dict[Hashable, Any]] = ContextVar("kept")


@contextmanager
def keeping_models() -> Iterator[None]:
    token = KEPT.set(KEPT.get({}))
    try:
        yield
    finally:
        KEPT.reset(token)
