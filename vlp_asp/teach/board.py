"""Where the caller's thread and the background threads share the state."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Condition
from typing import Any

from vlp_asp.errors import VlpError
from vlp_asp.teach.state import State, Work


class Board:
    """The state is replaced and never changed, so a reader needs no lock. Hold `lock` to read it and then post."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.lock = Condition()
        self.is_closed = False
        self._work: dict[str, Work | None] = {}
        self._problems: dict[str, str | None] = {}

    def post(self, **changes: Any) -> None:
        with self.lock:
            self.state = replace(self.state, version=self.state.version + 1, **changes)
            self.lock.notify_all()

    def wait(self, until: Callable[[State], object], timeout: float | None = None) -> State:
        """The state once it meets the condition, the time is up or the board is closed."""
        with self.lock:
            self.lock.wait_for(lambda: self.is_closed or until(self.state), timeout)
            return self.state

    def close(self) -> None:
        self.is_closed = True
        self.post()

    def show(self, job: str, work: Work | None) -> None:
        with self.lock:
            self._work[job] = work
            self.post(work=tuple(filter(None, self._work.values())))

    def complain(self, job: str, problem: str | None) -> None:
        with self.lock:
            if self._problems.get(job) != problem:
                self._problems[job] = problem
                self.post(problems=tuple(dict.fromkeys(filter(None, self._problems.values()))))

    @contextmanager
    def attempt(self, job: str) -> Iterator[None]:
        """A failure becomes a problem that the user sees, until the job succeeds. No thread may die of it."""
        try:
            yield
        except VlpError as error:
            self.complain(job, str(error))
        except Exception as error:
            logging.getLogger(__name__).exception(job)
            self.complain(job, f"{job} failed: {error!r}. Your labels are safe.")
        else:
            self.complain(job, None)
