"""Scenes that the user has corrected. A rule keeps them, so that it sees those images as it did when it was learnt."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from vlp_asp.cache import Cache
from vlp_asp.errors import TaskError
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.pictures import identify
from vlp_asp.scenes import Scene
from vlp_asp.tasks.task import Example

Corrections = Mapping[str, Scene]
"""By the digest of the image's pixels."""


def corrections_in(examples: Sequence[Example], needs: Needs) -> Corrections:
    """Of the similarities and the answers, only those that are needed are kept."""
    found, cache = {}, Cache()
    for example in examples:
        if scene := example.scene:
            similarities = tuple(pair for pair in scene.similarities if pair[0] in needs.similarities)
            answers = tuple(pair for pair in scene.answers if pair[0] in needs.answers)
            with suppress(TaskError):  # A written scene needs no image.
                found[identify([example], cache)[0].digest] = replace(scene, similarities=similarities, answers=answers)
    return found


def corrected(examples: Sequence[Example], corrections: Corrections) -> Sequence[Example]:
    """A scene that comes with its image stays as it is."""
    if not corrections:
        return examples
    pictures = iter(identify([example for example in examples if not example.scene], Cache()))
    return [one if one.scene else replace(one, scene=corrections.get(next(pictures).digest)) for one in examples]
