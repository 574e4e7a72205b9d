"""A process for slow work. It runs at a low priority and shares no interpreter, so it never holds up a click."""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from vlp_asp.errors import PerceptionError, VlpError
from vlp_asp.rules.prediction import Prediction
from vlp_asp.runs.solution import Solution
from vlp_asp.tasks.task import Example, Task

_NICENESS = 10


class Worker:
    """Not a pool of `multiprocessing`, which would run the caller's script a second time."""

    def __init__(self) -> None:
        """The process starts with the first request, and again if it has died."""
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._is_stopped = Lock(), False

    def solve(self, task: Task, options: dict[str, Any]) -> Solution:
        solution: Solution = self._ask((task, options))
        return solution

    def classify(self, examples: Sequence[Example]) -> list[Prediction]:
        """By the rule that it found last."""
        return list(self._ask(list(examples)))

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            if self._process:
                self._process.kill()
                self._process.wait()

    def _running(self) -> subprocess.Popen[bytes]:
        # -P keeps the working folder, which may be a stranger's pile, out of the places that are imported from.
        start = (
            f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); from {__name__} import serve; serve()"
        )
        with self._lock:
            if self._is_stopped:
                raise VlpError("Teaching has stopped.")
            if not self._process or self._process.poll() is not None:
                command, pipe = [sys.executable, "-P", "-c", start], subprocess.PIPE
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            return self._process

    def _ask(self, request: object) -> Any:
        process = self._running()
        assert process.stdin
        assert process.stdout
        try:
            process.stdin.write(pickle.dumps(request))
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise PerceptionError(
                "The process that solves in the background ended. It may have lacked memory."
            ) from None
        if isinstance(reply, VlpError):
            raise reply
        return reply


def serve() -> None:
    from vlp_asp.learning.solving import solve
    from vlp_asp.perception.models.keeping import keeping_models

    if sys.platform != "win32":
        os.nice(_NICENESS)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that a library prints gets among the replies
    requests: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=[requests], daemon=True).start()
    with keeping_models():
        while True:
            request = requests.get()
            try:
                if isinstance(request, tuple):
                    reply: object
                    reply = solution = solve(request[0], **request[1])
                else:
                    reply = list(solution.rule.classify(request))
            except VlpError as error:
                reply = error
            replies.write(pickle.dumps(reply))
            replies.flush()


def _listen(requests: SimpleQueue[Any]) -> None:
    """Ends the process as soon as its parent is gone, even in the middle of a request."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)
