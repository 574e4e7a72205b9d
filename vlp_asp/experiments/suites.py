"""The tasks of a benchmark, by suite, with their true concepts."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from vlp_asp.errors import TaskError
from vlp_asp.tasks import Task, load_task
from vlp_asp.tasks.datasets.manifests import CONCEPTS_FILE
from vlp_asp.tasks.folder import RUNS, has_sides
from vlp_asp.tasks.listing import entries
from vlp_asp.tasks.table_file import CSV_SUFFIXES, JSON_SUFFIXES
from vlp_asp.text import read_text

IN_MEMORY = "tasks"
"""The suite of the tasks that have no path."""

_MANIFESTS = {*JSON_SUFFIXES, *CSV_SUFFIXES} - {".txt"}


class Entry(NamedTuple):
    suite: str
    task: Task
    concept: str


def read_suites(sources: Iterable[Task | str | Path], concepts: Path | None) -> list[Entry]:
    """A task's suite is the folder that holds it."""
    folders: dict[Path | None, dict[str, Task]] = {}
    for task in (task for source in sources for task in _tasks(source)):
        tasks = folders.setdefault(task.path.absolute().parent.resolve() if task.path else None, {})
        if (other := tasks.setdefault(task.name, task)) != task and not _same_file(other, task):
            raise TaskError(f"{task.path or task.name}: another task of its suite is called {task.name} too.")
    if not folders:
        raise TaskError("Name at least one task, or a folder of tasks.")
    given = _concepts(concepts) if concepts else {}
    names = [folder.name if folder else IN_MEMORY for folder in folders]
    found = []
    for name, (folder, tasks) in zip(names, folders.items(), strict=True):
        beside = _concepts(folder / CONCEPTS_FILE) if folder and (folder / CONCEPTS_FILE).exists() else {}
        suite = str(folder) if folder and names.count(name) > 1 else name
        found += [Entry(suite, task, (beside | given).get(task.name, task.name)) for task in tasks.values()]
    return found


def _tasks(source: Task | str | Path) -> Iterator[Task]:
    if isinstance(source, Task):
        yield source
    elif not Path(source).is_dir() or _is_task(Path(source)):
        yield load_task(source)
    elif inside := [
        path for path in entries(Path(source)) if path.name not in (CONCEPTS_FILE, RUNS) and _is_task(path)
    ]:
        yield from map(load_task, inside)
    else:
        raise TaskError(f"{source}: this is not a task, and it holds no manifest or task folder.")


def _is_task(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in _MANIFESTS
    return has_sides(path)


def _same_file(first: Task, second: Task) -> bool:
    return bool(first.path and second.path and first.path.samefile(second.path))


def _concepts(file: Path) -> dict[str, str]:
    """A concept may be a list with one for each side, the positive first."""
    try:
        given = json.loads(read_text(file, TaskError, 2**24))
    except (ValueError, RecursionError) as error:
        raise TaskError(f"{file}: this is not JSON: {error}.") from None
    if isinstance(given, dict):
        concepts = {name: text[0] if isinstance(text, list) and text else text for name, text in given.items()}
        if all(isinstance(text, str) for text in concepts.values()):
            return concepts
    raise TaskError(f'{file}: expected the concept of each task, as in {{"task-1": "a dog and no cat"}}.')
