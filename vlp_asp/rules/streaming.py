"""Applying a rule to any number of images, a few at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from time import perf_counter

from vlp_asp.errors import TaskError
from vlp_asp.rules.prediction import Prediction
from vlp_asp.tasks.inputs import Inputs, examples_of
from vlp_asp.tasks.task import Example

FEWEST, MOST = 8, 1024
SECONDS = 4.0
"""Between one group's answers and the next's. Larger groups share more of the work of setting up."""

Apply = Callable[[Sequence[Example]], list[Prediction]]


def classified(apply: Apply, inputs: Inputs, quick: bool) -> Iterator[Prediction]:
    """Unless the rule is `quick`, files go in small groups, since the pace of cached ones says nothing of the next."""
    examples, size = examples_of(inputs), FEWEST
    for first in examples:
        may_grow = first.scene is not None or (quick and isinstance(first.image, Path))
        group, start = [first, *islice(examples, (size if may_grow else FEWEST) - 1)], perf_counter()
        answers = _tolerantly(apply, group)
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
