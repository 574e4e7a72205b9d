"""Folders, manifests and images."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vlp_asp.errors import TaskError
from vlp_asp.tasks.folder import folder_has_classes, has_sides, read_folder
from vlp_asp.tasks.manifest import SCENES_FILE, manifest_classes, read_manifest
from vlp_asp.tasks.task import AnnotationFiles, Example, Labelled, Task

__all__ = ["Example", "Task", "load_task"]

MOST_UNLABELLED = 200

TASK_FILE = "task.jsonl"
"""A folder that has this manifest, and no positive or negative folder, stands for it."""


def load_task(path: str | Path, annotations: AnnotationFiles = None) -> Task:
    """The task in a folder or a manifest. A run folder stands for its scenes. No image is opened yet."""
    path = Path(path)
    if (path / SCENES_FILE).is_file() and (path / "rule.json").is_file() and not has_sides(path):
        path /= SCENES_FILE
    read = read_labelled(path)
    if any(isinstance(label, str) for label, _ in read.support):
        raise TaskError(f"{path}: it has several classes, and not positive and negative, so it needs solve_classes.")
    name = path.resolve().name if path.is_dir() else path.stem
    return annotated([task_for(True, read, name, path)], annotations)[0]


def has_classes(path: str | Path) -> bool:
    """Whether a folder or a manifest has several classes, and not positive and negative images."""
    source = _source(Path(path))
    return folder_has_classes(source) if source.is_dir() else source.is_file() and bool(manifest_classes(source))


def read_labelled(path: Path) -> Labelled:
    if not path.exists():
        raise TaskError(f"{path}: no such folder or manifest.")
    source = _source(path)
    support, query, notes = read_folder(source) if source.is_dir() else read_manifest(source)
    if source.is_dir() and (source / TASK_FILE).is_file():
        notes.append(f"The folders are the task, and {TASK_FILE} is not used. To solve that manifest, give its path.")
    unlabelled = [pair for pair in query if pair[0] is None]
    if len(unlabelled) > MOST_UNLABELLED:
        query = [pair for pair in query if pair[0] is not None] + unlabelled[:MOST_UNLABELLED]
        notes.append(
            f"Only the first {MOST_UNLABELLED} of {len(unlabelled):,} unlabelled query images are looked at. "
            "Use predict for all of them."
        )
    return Labelled(support, query, notes)


def task_for(positive: bool | str, read: Labelled, name: str, path: Path | None) -> Task:
    """The images of one class against the others."""

    def labelled(own: bool | str | None, example: Example) -> Example:
        label = None if own is None else own == positive
        return example if example.label is label else replace(example, label=label)

    support, query = (tuple(labelled(*pair) for pair in pairs) for pairs in (read.support, read.query))
    return Task(name, support, query, path, tuple(read.notes), among_classes=isinstance(positive, str))


def annotated(tasks: Sequence[Task], files: AnnotationFiles) -> Sequence[Task]:
    """With the scene that the files give each image. They are read once."""
    if not files:
        return tasks
    from vlp_asp.tasks.annotations.index import Annotations

    annotations = Annotations(files)

    def described(task: Task) -> Task:
        notes = annotations.check(task.support + task.query)
        support, query = (tuple(map(annotations.describe, examples)) for examples in (task.support, task.query))
        return replace(task, support=support, query=query, notes=(*task.notes, *notes))

    return list(map(described, tasks))


def _source(path: Path) -> Path:
    return path / TASK_FILE if path.is_dir() and (path / TASK_FILE).is_file() and not has_sides(path) else path
