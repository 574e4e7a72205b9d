"""The search's time limit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter


class Clock:
    def __init__(
        self, limit: float, whole: "Clock | None" = None, stop: Callable[[], bool] | None = None, spent: float = 0.0
    ) -> None:
        """A part of a `whole` clock pauses and ends with it. Any clock ends early when `stop` says so."""
        self.limit, self._whole, self._stop = limit, whole, stop
        self._pauses: list[float] = whole._pauses if whole else [0.0]
        self._start = self._now() - spent

    @property
    def elapsed(self) -> float:
        return self._now() - self._start

    @property
    def left(self) -> float:
        own = 0.0 if self._stop and self._stop() else self.limit - self.elapsed
        return min(own, self._whole.left) if self._whole else own

    @property
    def expired(self) -> bool:
        return self.left <= 0

    def share(self, fraction: float) -> "Clock":
        """Of the time that is left."""
        return Clock(self.left * fraction, self)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For perception that happens on the search's demand."""
        start = perf_counter()
        try:
            yield
        finally:
            self._pauses[0] += perf_counter() - start

    def _now(self) -> float:
        return perf_counter() - self._pauses[0]
