"""The things that a rule can be applied to."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from vlp_asp.errors import TaskError
from vlp_asp.scenes import Scene
from vlp_asp.tasks.listing import files_under, is_image
from vlp_asp.tasks.manifest import manifest_examples
from vlp_asp.tasks.table_file import CSV_SUFFIXES, JSON_SUFFIXES
from vlp_asp.tasks.task import Example, Task
from vlp_asp.tasks.written import SCENE_KEYS, read_scene

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

Picture: TypeAlias = "str | Path | Image | NDArray[Any] | Scene | dict[str, Any] | Example"
"""One image: a file, a PIL image, an array, or a written scene such as {"objects": [["dog"]]}."""

Inputs: TypeAlias = "Picture | Iterable[Picture]"
"""Here a path may also be a folder or a manifest."""


def make_task(positive: Inputs, negative: Inputs, query: Inputs = (), name: str = "task") -> Task:
    """A task from images in memory or on disk. The query images have no labels."""
    support = [*examples_of(positive, "positive", True), *examples_of(negative, "negative", False)]
    return Task(name, tuple(support), tuple(examples_of(query, "query")))


def examples_of(inputs: Inputs, prefix: str = "image", label: bool | None = None) -> Iterator[Example]:
    """Streams the images, in a fixed order. Folders are searched at any depth."""
    numbers = count()
    for item in [inputs] if _is_one(inputs) else inputs:  # type: ignore[union-attr]
        path = Path(item) if isinstance(item, str | Path) else None
        if path and path.is_dir():
            yield from (Example(str(file), file, label) for file in files_under(path) if is_image(file))
        elif path and path.suffix.lower() in JSON_SUFFIXES + CSV_SUFFIXES:
            yield from (_labelled(example, label) for example in manifest_examples(path))
        else:
            yield example_of(item, f"{prefix} {next(numbers)}", label)


def example_of(picture: Any, name: str, label: bool | None = None) -> Example:
    if isinstance(picture, Example):
        return _labelled(picture, label)
    if isinstance(picture, str | Path):
        return Example(str(picture), Path(picture), label)
    if isinstance(picture, dict) and not {"objects", "actions"}.isdisjoint(picture):
        name, picture = str(picture.get("image", name)), read_scene(*map(picture.get, SCENE_KEYS))
    if isinstance(picture, Scene):
        return Example(name, None, label, picture)
    from vlp_asp.tasks.images import in_memory

    try:
        return Example(name, in_memory(picture), label)
    except TaskError as error:
        raise TaskError(f"{name}: {error}") from None


def in_chunks(examples: Iterator[Example], images: int, scenes: int) -> Iterator[list[Example]]:
    """So many at a time, by whether the first of each chunk is an image or a written scene."""
    for first in examples:
        yield [first, *islice(examples, (images if first.scene is None else scenes) - 1)]


def _labelled(example: Example, label: bool | None) -> Example:
    return example if label is None else replace(example, label=label)


def _is_one(inputs: object) -> bool:
    if isinstance(inputs, np.ndarray):
        return inputs.dtype.kind in "buif" and (inputs.ndim < 3 or (inputs.ndim == 3 and inputs.shape[-1] <= 4))
    return isinstance(inputs, str | dict) or not isinstance(inputs, Iterable)
