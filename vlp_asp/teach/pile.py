"""The images that are being sorted, and their embeddings as far as they are known."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from vlp_asp.errors import TaskError
from vlp_asp.perception.looks.embedder import Embedder
from vlp_asp.perception.ranking import Array
from vlp_asp.tasks.crop import mark
from vlp_asp.tasks.inputs import examples_of
from vlp_asp.tasks.task import MOST_IMAGES, Example


class Pile:
    """An image's number is its place in `examples`. The pile's own come first, and then the task's others."""

    def __init__(self, root: Path) -> None:
        self.root, self.name = root, root.name
        self.examples: list[Example] = []
        self.numbers: dict[str, int] = {}
        self._home = str(root if root.is_dir() else root.parent)
        for example in islice(examples_of(root), MOST_IMAGES + 1):
            self._add(example)
        self.size = len(self.examples)
        if not self.size:
            raise TaskError(f"{root}: found no images.")
        if self.size > MOST_IMAGES:
            raise TaskError(f"{root}: more than the limit of {MOST_IMAGES:,} images. Teach on a part, and use predict.")

    def include(self, example: Example) -> int:
        """The number of an image of the task, which may be a link to one of the pile, or lie elsewhere."""
        assert isinstance(example.image, Path)
        linked = self._name(example.image.resolve(), example)
        if self._name(example.image, example) not in self.numbers and linked in self.numbers:
            return self.numbers[linked]
        return self._add(example)

    def _add(self, example: Example) -> int:
        assert isinstance(example.image, Path)
        name = self._name(example.image, example)
        if name not in self.numbers:
            self.numbers[name] = len(self.examples)
            self.examples.append(Example(name, example.image, crop=example.crop))
        return self.numbers[name]

    def _name(self, file: Path, example: Example) -> str:
        path = os.path.normpath(file)
        return path.removeprefix(self._home + os.sep).replace(os.sep, "/") + mark(example.crop)


class Embeddings:
    """One thread adds to them. A row never changes once it is known, so others may read those rows meanwhile."""

    def __init__(self, examples: Sequence[Example], device: str | None) -> None:
        self._examples, self._device = examples, device
        self.vectors: Array = np.zeros((len(examples), 0), np.float32)
        self.known = np.zeros(len(examples), bool)
        self.unreadable: dict[int, str] = {}

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(device=self._device)

    @property
    def missing(self) -> Array:
        return np.setdiff1d(np.flatnonzero(~self.known), list(self.unreadable))

    def recall(self) -> None:
        """Adds those that the cache has, which takes no model."""
        self._set(self.embedder.cached(self._examples))

    def add(self, numbers: Sequence[int]) -> None:
        try:
            self._set(dict(zip(numbers, self.embedder.examples([self._examples[n] for n in numbers]), strict=True)))
        except TaskError as error:
            if len(numbers) == 1:
                self.unreadable = self.unreadable | {numbers[0]: str(error)}
            else:
                self.add(numbers[: len(numbers) // 2])
                self.add(numbers[len(numbers) // 2 :])

    def _set(self, vectors: Mapping[int, Array]) -> None:
        if vectors:
            rows = np.array(list(vectors.values()), np.float32)
            if not self.known.any():
                self.vectors = np.zeros((len(self.known), rows.shape[1]), np.float32)
            self.vectors[list(vectors)] = rows
            self.known[list(vectors)] = True
