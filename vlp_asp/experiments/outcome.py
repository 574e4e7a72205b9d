"""What a cell comes to."""

from statistics import fmean
from typing import Any, NamedTuple

from vlp_asp.experiments.plan import Cell
from vlp_asp.tasks import Example


class Attempt(NamedTuple):
    """What a method makes of a task."""

    answers: list[bool | None]
    """For each query; None where the model's answer cannot be read."""
    rule: str | None = None
    program: str | None = None
    symbols: tuple[str, ...] = ()
    seconds: float | None = None
    """Of the search, if it has one."""


class Outcome(NamedTuple):
    """It is stored as JSON."""

    attempt: Attempt
    tokens: dict[str, int]
    readings: dict[str, dict[str, int]]
    """By prompt, how many replies had each outcome."""
    failure: str | None = None


class Result(NamedTuple):
    cell: Cell
    key: str
    """The same for cells that do the same work, as when a seed changes nothing."""
    query: tuple[Example, ...]
    outcome: Outcome

    @property
    def marks(self) -> list[float]:
        """For each query, 1 if it is right. No answer is worth a coin's toss."""
        answers = self.outcome.attempt.answers or [None] * len(self.query)
        pairs = zip(answers, self.query, strict=True)
        return [0.5 if answer is None else float(answer == example.label) for answer, example in pairs]

    @property
    def balanced_accuracy(self) -> float:
        marked = list(zip(self.marks, self.query, strict=True))
        sides = [[mark for mark, example in marked if example.label == side] for side in (True, False)]
        return fmean([fmean(side) for side in sides if side] or [0.5])

    @property
    def place(self) -> str:
        cell = self.cell
        return f"{cell.entry.suite}/{cell.entry.task.name}, {cell.method}, {cell.condition}, seed {cell.seed}"

    def to_json(self) -> dict[str, Any]:
        cell, outcome = self.cell, self.outcome
        return {
            "suite": cell.entry.suite,
            "task": cell.entry.task.name,
            "method": cell.method,
            "condition": cell.condition,
            "seed": cell.seed,
            "balanced_accuracy": self.balanced_accuracy,
            "queries": [example.name for example in self.query],
            **outcome.attempt._asdict(),
            "tokens": outcome.tokens,
            "readings": outcome.readings,
            "failure": outcome.failure,
        }
