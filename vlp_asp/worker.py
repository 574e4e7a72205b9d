"""Work that may never end, done in a process that can be stopped.

Clingo cannot be interrupted while it grounds, and a user's ASP can take any time to ground.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import takewhile
from math import inf
from queue import Empty, SimpleQueue
from threading import Thread
from time import perf_counter, sleep
from typing import IO, Any, TypeVar

from vlp_asp.errors import OutOfMemoryError, SlowAspError

_Result = TypeVar("_Result")

LEAST_SECONDS = 0.5
"""That one look at a user's ASP may take, however little of the time limit is left."""

MOST_BYTES = 4 * 10**9
"""Of memory, past which a worker ends."""

_seconds_left: ContextVar[Callable[[], float]] = ContextVar("seconds_left", default=lambda: inf)

_sparing: ContextVar[bool] = ContextVar("sparing", default=False)

_GRACE = 0.25
"""Seconds past its limit, in which a job that watches the time can still send its result."""

_DEAF = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
"""A worker's first statement. Ctrl-C at the terminal reaches it too, but only its parent should act on that."""

_TICK = 0.1
"""The longest wait at a time. On Windows a wait does not notice Ctrl-C."""


def streamed(function: Callable[..., Iterator[_Result]], *arguments: object, seconds: float = inf) -> Iterator[_Result]:
    """What a generator function yields in another process. Raises `TimeoutError` if it has not ended in time."""
    worker = _idle_worker() or _Worker()
    ended = False
    try:
        worker.send((function, arguments))
        worker.receive(inf)  # Starting the process, and its imports, are not the job's fault.
        deadline = perf_counter() + max(0, seconds) + _GRACE
        while not ended:
            ended, content = worker.receive(deadline)
            if not ended:
                yield content
        if content is not None:
            raise content
    finally:
        if ended:
            _idle.append(worker)
        else:
            worker.stop()


@contextmanager
def time_limit(left: Callable[[], float]) -> Iterator[None]:
    """Bounds all the work on users' ASP and functions inside it, however deep in the calls that happens."""
    token = _seconds_left.set(lambda: max(left(), LEAST_SECONDS))
    try:
        yield
    finally:
        _seconds_left.reset(token)


def seconds_left() -> float:
    return _seconds_left.get()()


def with_users_asp(place: str, function: Callable[..., _Result], *arguments: object) -> _Result:
    """The result of a function that grounds the ASP of `place`, from another process and within the time limit."""
    result: _Result
    try:
        (result,) = streamed(_once, function, arguments, seconds=seconds_left())
    except TimeoutError:
        raise SlowAspError(place) from None
    except OutOfMemoryError as error:
        raise OutOfMemoryError(f"{place}: {error}") from None
    return result


@contextmanager
def sparing_memory(sparing: bool) -> Iterator[None]:
    """For a long stream. Clingo frees no term that it has seen, so only a process that ends gives that memory back."""
    token = _sparing.set(sparing)
    try:
        yield
    finally:
        _sparing.reset(token)


def with_many_terms(function: Callable[..., _Result], *arguments: object) -> _Result:
    """The result of a function that grounds many facts; from another process while memory is spared."""
    if not _sparing.get():
        return function(*arguments)
    result: _Result
    (result,) = streamed(_once, function, arguments)
    return result


def collected(results: Iterator[_Result], seconds: float) -> list[_Result]:
    """All the results of users' Python. Raises `TimeoutError` in time even if one call hangs, which is left to end."""
    if seconds == inf:
        return list(results)
    deadline = perf_counter() + max(seconds, _TICK)
    future: Future[list[_Result]] = Future()

    def collect() -> None:
        with suppress(InvalidStateError):  # if nobody waits any more
            try:
                future.set_result(list(takewhile(lambda _: not future.cancelled(), results)))
            except BaseException as error:
                future.set_exception(error)

    Thread(target=collect, daemon=True).start()
    try:
        while not wait([future], max(0, min(_TICK, deadline - perf_counter()))).done:
            if perf_counter() > deadline:
                raise TimeoutError
        return future.result()
    finally:
        future.cancel()


def _once(function: Callable[..., _Result], arguments: tuple[object, ...]) -> Iterator[_Result]:
    yield function(*arguments)


class _Worker:
    def __init__(self) -> None:
        self.owner = os.getpid()
        command = [sys.executable, "-P", "-c", f"{_DEAF}; import {__name__} as worker; worker.serve({MOST_BYTES})"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self.messages: SimpleQueue[Any] = SimpleQueue()
        Thread(target=_read, args=(self.process.stdout, self.messages.put), daemon=True).start()

    def send(self, job: object) -> None:
        assert self.process.stdin is not None
        _write(self.process.stdin, job)

    def receive(self, deadline: float) -> tuple[bool, Any]:
        """Whether the job has ended, and then its error, or else its next result."""
        while (left := deadline - perf_counter()) > 0:
            with suppress(Empty):
                message: tuple[bool, Any] | None = self.messages.get(timeout=min(left, _TICK))
                if message is None:
                    raise OutOfMemoryError(f"Clingo ended early, likely for want of memory ({MOST_BYTES / 1e9:g} GB).")
                return message
        raise TimeoutError

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            assert self.process.stdin is not None
            self.process.stdin.close()


_idle: list[_Worker] = []


def _idle_worker() -> _Worker | None:
    """After a fork, the workers in the list are still the parent's."""
    with suppress(IndexError):
        while True:
            worker = _idle.pop()
            if worker.owner == os.getpid() and worker.process.poll() is None:
                return worker
    return None


@atexit.register
def stop_idle_workers() -> None:
    while worker := _idle_worker():
        worker.stop()


def serve(most_bytes: int) -> None:
    """The worker's side. Even in mid-job it ends with its input or its parent, or when it takes too much memory."""
    import psutil

    jobs: SimpleQueue[Any] = SimpleQueue()
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    listener = Thread(target=_read, args=(sys.stdin.buffer, jobs.put), daemon=True)
    parent, own = os.getppid(), psutil.Process()

    def watch() -> None:
        # A fork of the parent keeps the input open, so its end alone is not enough.
        while listener.is_alive() and os.getppid() == parent and own.memory_info().rss < most_bytes:
            sleep(_TICK)
        os._exit(0)

    listener.start()
    Thread(target=watch, daemon=True).start()
    for function, arguments in iter(jobs.get, None):
        _write(output, (False, None))
        try:
            for result in function(*arguments):
                _write(output, (False, result))
        except Exception as error:
            _write(output, (True, error))
        else:
            _write(output, (True, None))


def _write(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _read(pipe: IO[bytes], deliver: Callable[[Any], None]) -> None:
    """Each message, and then None."""
    try:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                deliver(pickle.load(pipe))
    finally:
        deliver(None)
