"""Running cells. Each is stored as soon as it is finished, and one that fails does not stop the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from vlp_asp.cache import Cache, key
from vlp_asp.errors import TaskError, VlpError
from vlp_asp.experiments.deals import deal
from vlp_asp.experiments.keys import content_of, method_of
from vlp_asp.experiments.methods import attempt
from vlp_asp.experiments.outcome import Attempt, Outcome, Result
from vlp_asp.experiments.plan import Cell
from vlp_asp.learning.duplicates import find_duplicates
from vlp_asp.perception.models.meter import metered
from vlp_asp.tasks import Task


def run_cells(cells: Sequence[Cell], embedder: str) -> Iterator[Result]:
    """A failure is not stored, so that the next run tries again."""
    cache = Cache()
    outcomes: dict[str, Outcome] = {}
    for cell in cells:
        method = method_of(cell, embedder)
        try:
            task = _scorable(deal(cell.entry.task, cell.seed, cell.size))
            name = key("cell", method, content_of(task))
        except TaskError as error:
            yield Result(cell, key(method, str(error)), (), Outcome(Attempt([]), {}, {}, str(error)))
            continue
        if name not in outcomes:
            if stored := cache.get([name]):
                outcomes[name] = msgspec.convert(stored[name], Outcome)
            else:
                outcomes[name] = outcome = _run(cell, task, embedder)
                cache.put({} if outcome.failure else {name: outcome})
        yield Result(cell, name, task.query, outcomes[name])


def _scorable(task: Task) -> Task:
    if not (query := find_duplicates(task).query):
        raise TaskError(f"{task.path or task.name}: every query image is also in the support set.")
    return replace(task, query=tuple(query))


def _run(cell: Cell, task: Task, embedder: str) -> Outcome:
    made, failure = Attempt([]), None
    with metered() as meter:
        try:
            made = attempt(cell.method, task, cell.options, embedder)
        except Exception as error:  # Hours of other cells wait behind this one, whatever went wrong in it.
            failure = str(error) if isinstance(error, VlpError) else repr(error)
    spent = meter.tokens.values()
    tokens = {"requests": len(spent), "read": sum(t.read for t in spent), "written": sum(t.written for t in spent)}
    return Outcome(made, tokens, {prompt: dict(counts) for prompt, counts in meter.readings.items()}, failure)
