"""Folders, manifests and images."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from vlp_asp.errors import TaskError
from vlp_asp.tasks.folder import read_folder
from vlp_asp.tasks.manifest import read_manifest
from vlp_asp.tasks.task import MOST_IMAGES, AnnotationFiles, Example, Task

__all__ = ["Example", "Task", "load_task"]

MOST_UNLABELLED = 200


def load_task(path: str | Path, annotations: AnnotationFiles = None) -> Task:
    """The task in a folder or a manifest. No image is opened yet."""
    path = Path(path)
    if not path.exists():
        raise TaskError(f"{path}: no such folder or manifest.")
    if path.is_dir():
        name = path.resolve().name
        support, query, notes = read_folder(path)
    else:
        name = path.stem
        support, query, notes = [], [], []
        for example, is_query in islice(read_manifest(path, need_labels=True), 2 * MOST_IMAGES + 1):
            (query if is_query else support).append(example)
    unlabelled = [example for example in query if example.label is None]
    if len(unlabelled) > MOST_UNLABELLED:
        query = [example for example in query if example.label is not None] + unlabelled[:MOST_UNLABELLED]
        notes.append(
            f"Only the first {MOST_UNLABELLED} of {len(unlabelled):,} unlabelled query images are looked at. "
            "Use predict for all of them."
        )
    return annotated([Task(name, tuple(support), tuple(query), path, tuple(notes))], annotations)[0]


def annotated(tasks: Sequence[Task], files: AnnotationFiles) -> Sequence[Task]:
    """With the scene that the files give each image. They are read once."""
    if not files:
        return tasks
    from vlp_asp.tasks.annotations.index import Annotations

    annotations = Annotations(files)
    for task in tasks:
        annotations.check(task.support + task.query)
    describe = annotations.describe
    return [replace(t, support=tuple(map(describe, t.support)), query=tuple(map(describe, t.query))) for t in tasks]
