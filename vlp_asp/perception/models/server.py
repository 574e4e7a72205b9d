"""A model on an OpenAI-compatible server: vLLM, Ollama, llama.cpp, transformers serve, or a hosted service."""

import math
import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import islice
from threading import Lock
from typing import Any, TypeVar

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.models.connection import Completion, Connection
from vlp_asp.perception.models.interface import Question, Quiz, Reply, Request, Tokens, TooManyImages, Usage, Weights
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.settings import DEFAULT_EFFORT, THINKING_TOKENS, PerceptionSettings

Job = TypeVar("Job")
Result = TypeVar("Result")

SHORT_ANSWER = 16
"""Tokens for the reply to a question. Hosted servers accept no fewer."""

UNLIKELY = math.log(1e-4)
"""The log-probability of an answer that the server did not mention."""

CUT_SHORT = 0.7
"""A prompt is taken to be cut when the server counts less than this share of the tokens that it should have."""

_THOUGHT = re.compile(r"\A.*(?:</think>|◁/think▷)|\A\s*(?:<think>|◁think▷).*", re.DOTALL)


class ServerModel:
    def __init__(self, settings: PerceptionSettings, usage: Usage) -> None:
        self.settings, self.usage = settings, usage
        self.connection = Connection(settings)
        self._counting = Lock()
        self._thinks = settings.effort not in (None, "none")

    def write(self, requests: Sequence[Request]) -> Iterator[Reply]:
        return ((answer.text, _tokens(answer)) for answer in self._together(self._complete, requests))

    def weigh(self, quizzes: Sequence[Quiz]) -> Iterator[list[Weights]]:
        jobs = [(picture, question) for picture, questions in quizzes for question in questions]
        weights = self._together(lambda job: self._weigh(*job), jobs)
        for _, questions in quizzes:
            yield list(islice(weights, len(questions)))

    def _together(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        pool = ThreadPoolExecutor(self.settings.batch_size)
        try:
            yield from pool.map(work, jobs)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _weigh(self, picture: Picture, question: Question) -> Weights:
        """From the first token's rivals, or, on a server that gives none, from the words of the reply."""
        request = Request((picture,), question.prompt, SHORT_ANSWER)
        reply = self._complete(request, logprobs=True, top_logprobs=20)
        said = re.findall(r"\w+", reply.text.lower())
        answers = [{word.lower() for word in answer} for answer in question.answers]
        for rivals in (reply.rivals, *([(word, 0.0)] for word in said)):
            shares = [sum(math.exp(odds) for word, odds in rivals if word.lower() in answer) for answer in answers]
            if any(shares):
                odds = [math.log(share) if share else UNLIKELY + math.log(max(shares)) for share in shares]
                return odds, _tokens(reply)
        raise PerceptionError(
            f"{picture.example.name}: {self.settings.model} did not answer {question.prompt!r} as asked. It wrote "
            f"{reply.text[:200]!r}, and the server gave no probabilities. Try --perception listing."
        )

    def _complete(self, request: Request, **options: Any) -> Completion:
        thinks = self._thinks
        reply = self._send(request, options)
        if reply.thinking_tokens and not thinks:  # The model thinks unasked, and had no room for that.
            self._thinks = True
            reply = self._send(request, options) if reply.cut else reply
        if len(request.pictures) > 1 and reply.prompt_tokens:
            self._check_whole(request, reply.prompt_tokens)
        return reply

    def _send(self, request: Request, options: dict[str, Any]) -> Completion:
        seed, effort = self.settings.seed, self.settings.effort
        options = options | ({"temperature": 0} if seed is None else {"temperature": 1, "seed": seed})
        if effort:
            options["reasoning_effort"] = effort
        if request.schema:
            schema = {"name": "reply", "schema": request.schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        room = THINKING_TOKENS[effort if effort and effort != "none" else DEFAULT_EFFORT] if self._thinks else 0
        content = [*map(_image_part, request.pictures), {"type": "text", "text": request.prompt}]
        reply = _without_thought(self.connection.complete(content, max_tokens=request.limit + room, **options))
        with self._counting:
            self.usage.images_encoded += len(request.pictures)
            self.usage.prompt_tokens += reply.prompt_tokens
            self.usage.completion_tokens += reply.completion_tokens
            self.usage.thinking_tokens += reply.thinking_tokens
        return reply

    def _check_whole(self, request: Request, counted: int) -> None:
        """Some servers drop the start of a long prompt without a word. Two short requests tell what it should cost."""
        smallest = min(request.pictures, key=lambda picture: math.prod(picture.pixels().size))
        text, one = (
            self._send(Request(shown, request.prompt, SHORT_ANSWER), {}).prompt_tokens for shown in ((), (smallest,))
        )
        if counted < text + CUT_SHORT * (one - text) * len(request.pictures):
            raise TooManyImages(f"{self.connection.name}: the server cut the prompt short. Raise its context length.")


def _tokens(reply: Completion) -> Tokens:
    return Tokens(reply.prompt_tokens, reply.completion_tokens)


def _image_part(picture: Picture) -> dict[str, Any]:
    """Always JPEG, which every server reads."""
    file = BytesIO()
    picture.pixels().save(file, "JPEG", quality=95)
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"}}


def _without_thought(reply: Completion) -> Completion:
    """A server that does not count thinking tokens has them estimated from the thought's share of the text."""
    answer = _THOUGHT.sub("", reply.text)
    thought = len(reply.thought) + len(reply.text) - len(answer)
    if not thought:
        return reply
    tokens = reply.thinking_tokens or max(1, reply.completion_tokens * thought // (thought + len(answer)))
    return reply._replace(text=answer.strip(), thinking_tokens=tokens, rivals=[])
