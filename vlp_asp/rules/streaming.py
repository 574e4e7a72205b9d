"""Applying a rule to any number of images, a few at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from time import perf_counter

from vlp_asp.errors import TaskError
from vlp_asp.rules.prediction import Prediction
from vlp_asp.tasks.inputs import Inputs, examples_of
from vlp_asp.tasks.task import Example
from vlp_asp.worker import sparing_memory, stop_idle_workers

FEWEST, MOST = 8, 4096
SECONDS = 4.0
"""Between one group's answers and the next's. Larger groups share more of the work of setting up."""

FOR_ONE_PROCESS = 12_000
"""After each so many images, clingo's work moves to a fresh process."""

Apply = Callable[[Sequence[Example]], list[Prediction]]


def classified(apply: Apply, inputs: Inputs, quick: bool) -> Iterator[Prediction]:
    """Unless the rule is `quick`, files go in small groups, since the pace of cached ones says nothing of the next."""
    examples, size, done = examples_of(inputs), FEWEST, 0
    for first in examples:
        may_grow = first.scene is not None or (quick and isinstance(first.image, Path))
        group, start = [first, *islice(examples, (size if may_grow else FEWEST) - 1)], perf_counter()
        with sparing_memory(done >= FOR_ONE_PROCESS):
            answers = _tolerantly(apply, group)
        if (done + len(group)) // FOR_ONE_PROCESS > done // FOR_ONE_PROCESS:
            stop_idle_workers()
        done += len(group)
        in_time = int(len(group) * SECONDS / (perf_counter() - start + 1e-6))
        size = max(FEWEST, min(4 * len(group), in_time, MOST))
        yield from answers


def readable(prediction: Prediction) -> Prediction:
    if prediction.error:
        raise TaskError(prediction.error)
    return prediction


def _tolerantly(apply: Apply, examples: Sequence[Example]) -> list[Prediction]:
    try:
        return apply(examples)
    except TaskError as error:
        if len(examples) == 1:
            return [Prediction(examples[0], None, {}, None, str(error))]
        half = len(examples) // 2
        return _tolerantly(apply, examples[:half]) + _tolerantly(apply, examples[half:])
