"""The search's time limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Clock:
    def __init__(self, limit: float) -> None:
        self.limit = limit
        self._start = perf_counter()

    @property
    def elapsed(self) -> float:
        return perf_counter() - self._start

    @property
    def left(self) -> float:
        return self.limit - self.elapsed

    @property
    def expired(self) -> bool:
        return self.left <= 0

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For perception that happens on the search's demand."""
        start = perf_counter()
        try:
            yield
        finally:
            self._start += perf_counter() - start
