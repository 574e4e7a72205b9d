"""How long the analysis may take. It counts the processor's time, so that a busy machine gives the same verdict."""

from time import perf_counter, thread_time

from vlp_asp.synthesis.clock import Clock

SMALL_TASK, LARGE_TASK = 50, 200
"""In support images. From the one to the other, the time grows with their number."""

PATIENCE = 10
"""By the wall clock, a part ends after so many times its seconds, whatever it is waiting for."""


class Budget(Clock):
    def __init__(self, seconds: float, images: int) -> None:
        """For a part that gets these `seconds` on a small task."""
        super().__init__(seconds * min(max(images, SMALL_TASK), LARGE_TASK) / SMALL_TASK)
        self._began = thread_time(), perf_counter()

    @property
    def elapsed(self) -> float:
        return max(thread_time() - self._began[0], (perf_counter() - self._began[1]) / PATIENCE)
