"""What a strategy may ask of a model, wherever it runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from vlp_asp.errors import PerceptionError, TaskError
from vlp_asp.perception.pictures import Picture


class TooManyImages(PerceptionError):
    """A prompt with several images was refused or cut short. One image at a time may still work."""


class NoAnswer(PerceptionError, TaskError):
    """The model gave no answer for one image. Others may get theirs, so in `predict` it costs only that row."""


class Unreadable(NoAnswer):
    """The reply does not hold what was asked for. Asking again may help."""

    def __init__(self, cause: str, reply: str) -> None:
        super().__init__(f"its reply cannot be read, as {cause}: {reply[:200]!r}")


class Request(NamedTuple):
    """A prompt to which the model writes a reply."""

    pictures: tuple[Picture, ...]
    prompt: str
    limit: int
    """The most tokens in the answer, apart from thinking."""
    schema: dict[str, Any] | None = None
    """A JSON schema that the answer should follow. Such an answer is no use unless it is whole."""
    opening: str = ""
    """Words put in the model's mouth, where that is possible. The reply does not repeat them."""

    @property
    def place(self) -> str:
        """For a message."""
        return self.pictures[0].example.name if len(self.pictures) == 1 else "The support images"


class Question(NamedTuple):
    """A prompt of whose reply only the first token is read."""

    prompt: str
    answers: tuple[tuple[str, ...], ...]
    """Each possible answer, with its spellings."""


YES_OR_NO = (("Yes", "yes"), ("No", "no"))

Quiz = tuple[Picture, Sequence[Question]]


class Tokens(NamedTuple):
    """Of one answer, as if its prompt were sent alone."""

    read: int
    written: int
    """Includes the thinking tokens."""


class Reply(NamedTuple):
    text: str
    tokens: Tokens
    cut: bool
    """Whether the limit ended it."""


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
    """Results come in order, each as soon as it is known, so that the caller can store it.

    A failure of one image is a result too, so that the answers for the others are not lost.
    """

    def write(self, requests: Sequence[Request]) -> Iterator[Reply | NoAnswer]:
        """The answer to each request, without the thinking."""

    def weigh(self, quizzes: Sequence[Quiz]) -> Iterator[list[Weights] | NoAnswer]:
        """For each quiz, the weights of each of its questions."""
