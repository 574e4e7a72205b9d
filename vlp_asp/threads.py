"""Work in threads, for libraries that let go of Python's lock: Pillow, torch and clingo."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, start: Callable[[], object] | None = None
) -> Iterator[Result]:
    """As `map`, but the workers are a few items ahead of the caller. Each first calls `start`."""
    pool = ThreadPoolExecutor(workers, initializer=start)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) >= 2 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
