"""Progress bars for long work. They go to stderr, and only to a terminal."""

import sys
from collections.abc import Iterable, Iterator
from threading import Lock, current_thread, main_thread
from typing import TypeVar

Item = TypeVar("Item")

_showing = Lock()


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Work in the background, or inside other work, gets no bar of its own."""
    if not sys.stderr.isatty() or current_thread() is not main_thread() or not _showing.acquire(blocking=False):
        yield from items
        return
    try:
        from rich.console import Console
        from rich.progress import Progress

        # By default Rich would send what is printed meanwhile to the bar's terminal, even if stdout is a file.
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total, description=description)
    finally:
        _showing.release()
