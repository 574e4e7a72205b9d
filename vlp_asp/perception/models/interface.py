"""What a strategy may ask of a model, wherever it runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.pictures import Picture


class TooManyImages(PerceptionError):
    """A prompt with several images was refused or cut short. One image at a time may still work."""


class Request(NamedTuple):
    """A prompt to which the model writes a reply."""

    pictures: tuple[Picture, ...]
    prompt: str
    limit: int
    """The most tokens in the answer, apart from thinking."""
    schema: dict[str, Any] | None = None
    """A JSON schema that the answer should follow."""
    opening: str = ""
    """Words put in the model's mouth, where that is possible. The reply does not repeat them."""


class Question(NamedTuple):
    """A prompt of whose reply only the first token is read."""

    prompt: str
    answers: tuple[tuple[str, ...], ...]
    """Each possible answer, with its spellings."""


Quiz = tuple[Picture, Sequence[Question]]


class Tokens(NamedTuple):
    """Of one answer, as if its prompt were sent alone."""

    read: int
    written: int
    """Includes the thinking tokens."""


Reply = tuple[str, Tokens]

Weights = tuple[list[float], Tokens]
"""The log-probability of each of a question's answers, up to a constant."""


@dataclass
class Usage:
    """The work done in this process. An answer from the cache counts only in `cached_answers`."""

    requests: int = 0
    cached_answers: int = 0
    images_encoded: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    """Includes the thinking tokens."""
    thinking_tokens: int = 0


class Model(Protocol):
    """Results come in order, each as soon as it is known, so that the caller can store it."""

    def write(self, requests: Sequence[Request]) -> Iterator[Reply]:
        """The answer to each request, without the thinking."""

    def weigh(self, quizzes: Sequence[Quiz]) -> Iterator[list[Weights]]:
        """For each quiz, the weights of each of its questions."""
