"""Loaded models that outlive their users, so that many tasks in a row load each once."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Model = TypeVar("Model")

KEPT: ContextVar[dict[Hashable, Any]] = ContextVar("kept")


@contextmanager
def keeping_models() -> Iterator[None]:
    token = KEPT.set(KEPT.get({}))
    try:
        yield
    finally:
        KEPT.reset(token)


def kept(load: Callable[..., Model], *arguments: Hashable) -> Model:
    models, name = KEPT.get({}), (load, *arguments)
    if name not in models:
        models[name] = load(*arguments)
    return models[name]  # type: ignore[no-any-return]
