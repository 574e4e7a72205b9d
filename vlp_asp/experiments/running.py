"""`benchmark`: from tasks to a report."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vlp_asp.errors import VlpError, suggestion
from vlp_asp.experiments.cells import run_cells
from vlp_asp.experiments.design import Design
from vlp_asp.experiments.outcome import Result
from vlp_asp.experiments.plan import plan
from vlp_asp.experiments.report.benchmark import FILES, Benchmark
from vlp_asp.experiments.suites import read_suites
from vlp_asp.learning.options import settings_of
from vlp_asp.perception.models.keeping import keeping_models
from vlp_asp.runs.folder import RunFolder
from vlp_asp.tasks import Task


def benchmark(
    tasks: Task | str | Path | Iterable[Task | str | Path],
    *,
    out: str | Path | None = None,
    on_result: Callable[[Result, int, int], object] | None = None,
    **choices: Any,
) -> Benchmark:
    """Compares the methods on tasks and folders of tasks. `Design` has the choices.

    `on_result` gets each result, how many are done and how many are planned. The report goes into the folder `out`,
    also when the run is interrupted.
    """
    design = _design(choices)
    folder = None if out is None else RunFolder(Path(out))
    if folder:
        folder.check_writable(FILES)
    sources = [tasks] if isinstance(tasks, Task | str | Path) else tasks
    entries = read_suites(sources, Path(design.concepts) if design.concepts else None)
    with TemporaryDirectory() as scratch, keeping_models():
        cells = plan(entries, design, Path(scratch))
        results: list[Result] = []
        report = Benchmark(design, results, len(cells))
        try:
            for result in run_cells(cells, design.embedder):
                results.append(result)
                if on_result:
                    on_result(result, len(results), len(cells))
        finally:
            finished = any(not result.outcome.failure for result in results)
            if folder and finished:
                folder.write(report.files(), FILES)
    if not finished:
        raise VlpError(f"Every cell failed. The first: {results[0].outcome.failure}")
    return report


def _design(choices: dict[str, Any]) -> Design:
    known = [field.name for field in fields(Design)]
    for name in choices.keys() - set(known):
        raise VlpError(f"Unknown option '{name}'.{suggestion(name, known)}")
    given = {name: choices.get(name) for name in ("methods", "parts", "forbid")}
    lists = {name: value.split(",") for name, value in given.items() if isinstance(value, str)}
    choices = {**choices, **lists, "model": settings_of(choices.get("model"))}
    if isinstance(grammar := choices.get("grammar"), str | Path):
        choices["grammar"] = {"": grammar}
    return Design(**choices)
