"""What a server sends back: a chat completion, or an error. Servers leave out whatever they like."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from vlp_asp.perception.models.interface import NoAnswer, Tokens

_FINISHED = ("", "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_CUT = ("length", "max_tokens", "model_length")

_THOUGHT = re.compile(r"\A.*(?:</think>|◁/think▷)|\A\s*(?:<think>|◁think▷).*", re.DOTALL)


class Token(Struct):
    token: str
    logprob: float | None = None
    top_logprobs: list["Token"] | None = None


class Completion(NamedTuple):
    text: str
    """The answer, without the thinking."""
    odds: list[Token]
    """The answer's tokens, each with its likeliest rivals. Empty if the server gives none."""
    cut: bool
    tokens: Tokens
    thinking_tokens: int
    continues: bool
    """Whether the server can go on from words put in the model's mouth."""


class _Logprobs(Struct):
    content: list[Token] | None = None


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Details(Struct):
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    completion_tokens_details: _Details | None = None


class _Body(Struct):
    choices: list[_Choice] | None
    usage: _Usage | None = None
    timings: Any = None
    """Only llama.cpp sends these."""


def read_completion(content: bytes) -> Completion:
    """Raises `ValueError` for anything but a chat completion, and `NoAnswer` if it was refused or filtered."""
    body = msgspec.convert(json.loads(content), _Body, strict=False)  # The json module also reads -Infinity.
    choice = body.choices[0] if body.choices else _Choice()
    message, reason = choice.message or _Message(), (choice.finish_reason or "").lower()
    cut = reason in _CUT
    if message.refusal:
        raise NoAnswer(f"it refused: {message.refusal[:200]!r}")
    if not cut and reason not in _FINISHED:
        raise NoAnswer(f"the server withheld the reply, for the reason {choice.finish_reason!r}.")
    if not cut and not choice.message:
        raise NoAnswer("the server withheld the reply, and gave no reason.")

    written = (message.content or "").strip()
    answer = _THOUGHT.sub("", written)
    thought = len(message.reasoning_content or message.reasoning or "") + len(written) - len(answer)
    tokens, thinking = _count(body.usage or _Usage(), thought, len(answer))
    odds = choice.logprobs.content if choice.logprobs and not thought else None
    return Completion(answer.strip(), odds or [], cut, tokens, thinking, continues=body.timings is not None)


def _count(usage: _Usage, thought: int, answer: int) -> tuple[Tokens, int]:
    """Gemini shows its thinking only in the total. Where nothing counts it, its share of the characters does."""
    read, written = usage.prompt_tokens or 0, usage.completion_tokens or 0
    hidden = max(0, (usage.total_tokens or 0) - read - written)
    thinking = hidden or (usage.completion_tokens_details or _Details()).reasoning_tokens or 0
    if thought and not thinking:
        thinking = max(1, written * thought // (thought + answer))
    return Tokens(read, written + hidden), thinking


class _Violation(Struct, rename="camel"):
    quota_id: str = ""


class _Advice(Struct, rename="camel"):
    retry_delay: str = ""
    violations: list[_Violation] = []


class Complaint(Struct):
    """The error in a reply, in OpenAI's fields and Google's."""

    message: Any = None
    code: Any = None
    type: Any = None
    param: Any = None
    details: list[_Advice] | dict[str, Any] | str | None = None

    @property
    def advice(self) -> list[_Advice]:
        return self.details if isinstance(self.details, list) else []

    @property
    def spent(self) -> bool:
        """Whether waiting a minute would not help."""
        daily = any("PerDay" in violation.quota_id for advice in self.advice for violation in advice.violations)
        return daily or "insufficient_quota" in (self.code, self.type)

    @property
    def delay(self) -> str:
        """The seconds to wait; empty if none are named."""
        return "".join(advice.retry_delay.removesuffix("s") for advice in self.advice)


def read_complaint(content: bytes) -> Complaint | None:
    with suppress(ValueError, LookupError, AttributeError):
        body = json.loads(content)
        body = body[0] if isinstance(body, list) else body  # Gemini puts it in a list.
        if error := body.get("error") or body["choices"][0].get("error"):
            return msgspec.convert(error, Complaint) if isinstance(error, dict) else Complaint(error)
    return None
