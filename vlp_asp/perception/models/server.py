"""A model on an OpenAI-compatible server: vLLM, Ollama, llama.cpp, transformers serve, or a hosted service."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from itertools import islice
from threading import Lock
from typing import Any, TypeVar

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.models import checks, odds
from vlp_asp.perception.models.completion import Completion
from vlp_asp.perception.models.connection import Connection, Rejected
from vlp_asp.perception.models.interface import (
    NoAnswer,
    Question,
    Quiz,
    Reply,
    Request,
    Tokens,
    TooManyImages,
    Usage,
    Weights,
)
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.settings import DEFAULT_EFFORT, KEY_VARIABLE, SAMPLING, THINKING_TOKENS, PerceptionSettings

Job = TypeVar("Job")
Result = TypeVar("Result")

ROOMS = (4096, 16384, 32768)
"""Tokens added to the limit, one step after another, for a model whose thinking leaves no room for its answer."""

QUESTIONS_A_FORM = 50

WITH_ODDS = {"logprobs": True, "top_logprobs": 20}


class ServerModel:
    def __init__(self, settings: PerceptionSettings, usage: Usage) -> None:
        """Checks that the model can be reached and sees images, which also shows what parameters it refuses."""
        self.settings, self.usage = settings, usage
        self.connection = Connection(settings)
        self._counting = Lock()
        self._room = THINKING_TOKENS[settings.effort or "none"]
        self._continues = False
        for colour in ("red", "blue"):
            self._continues = self._check(colour).continues

    def write(self, requests: Sequence[Request]) -> Iterator[Reply | NoAnswer]:
        return self._together(self._write, requests)

    def weigh(self, quizzes: Sequence[Quiz]) -> Iterator[list[Weights] | NoAnswer]:
        size = QUESTIONS_A_FORM if self._fills_forms else 1
        jobs = [[(picture, asked[at : at + size]) for at in range(0, len(asked), size)] for picture, asked in quizzes]
        results = self._together(self._weigh, [job for own in jobs for job in own])
        for own in jobs:
            parts = list(islice(results, len(own)))
            failures = [part for part in parts if isinstance(part, NoAnswer)]
            yield failures[0] if failures else [one for part in parts if isinstance(part, list) for one in part]

    def _together(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result | NoAnswer]:
        def attempt(job: Job) -> Result | NoAnswer:
            try:
                return work(job)
            except NoAnswer as failure:
                return failure
            except Rejected as error:
                self._check("red")  # If the test picture still gets its answer, the fault lies with this image.
                return NoAnswer(str(error))

        pool = ThreadPoolExecutor(self.settings.batch_size)
        try:
            yield from pool.map(attempt, jobs)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _check(self, colour: str) -> Completion:
        name, model = self.connection.name, self.settings.model
        try:
            reply = self._complete(checks.plain(colour), whole=True)
        except Rejected as error:
            advice = f"the key in {KEY_VARIABLE} may use it" if error.status == 403 else "it can see images"
            raise PerceptionError(f"{name}: {error} Check that it serves {model}, and that {advice}.") from None
        except NoAnswer as failure:
            raise PerceptionError(f"{name}: {model} gave no answer about a test picture: {failure}") from None
        if not checks.names(reply.text, colour):
            raise PerceptionError(
                f"{name}: {model} does not see images: asked the colour of a plain {colour} picture, it wrote "
                f"{reply.text[:200]!r}. Choose a vision model, and check that the server has loaded its projector."
            )
        return reply

    @cached_property
    def _fills_forms(self) -> bool:
        questions = list(checks.FORM_ANSWERS)
        with suppress(NoAnswer, Rejected):
            reply = self._complete(odds.form(checks.FORM_PICTURE, questions), WITH_ODDS)
            return checks.form_is_right(odds.read_form(reply, questions))
        return False

    def _write(self, request: Request) -> Reply:
        reply = self._complete_several(request) if len(request.pictures) > 1 else self._complete(request)
        return Reply(reply.text, reply.tokens, reply.cut)

    def _complete_several(self, request: Request) -> Completion:
        """Some servers drop the first images of a long prompt without a word, which would shift the labels."""
        try:
            if checks.names(self._complete(checks.with_plain_first(request, "purple")).text, "purple"):
                return self._complete(request)
            cause = "the model did not see the first of them. Raise the server's context length."
        except Rejected as error:
            cause = str(error)
        raise TooManyImages(f"{self.connection.name}: a prompt with {len(request.pictures)} images failed: {cause}")

    def _weigh(self, quiz: tuple[Picture, Sequence[Question]]) -> list[Weights]:
        picture, questions = quiz
        if not self._fills_forms:
            reply = self._complete(odds.alone(picture, questions[0]), WITH_ODDS)
            return [(odds.read_alone(reply, questions[0]), reply.tokens)]
        reply = self._complete(odds.form(picture, questions), WITH_ODDS)
        share = Tokens(*(count // len(questions) for count in reply.tokens))
        return [(weights, share) for weights in odds.read_form(reply, questions)]

    def _complete(self, request: Request, options: Mapping[str, Any] = {}, whole: bool = False) -> Completion:
        """Thinking counts against the limit. Where it uses that up, the model gets more room, now and from then on.

        With `whole`, any cut is put down to thinking, since not every server marks a thought that has not ended.
        GPT-5 tells of a cut with a 400 that no field sets apart from others, so any 400 gets one try with more room.
        """
        rejection: Rejected | None = None
        for room in [self._room, *(room for room in ROOMS if room > self._room)]:
            try:
                reply = self._send(request, room, options)
            except Rejected as error:
                if rejection or error.status != 400:
                    raise rejection or error from None
                rejection = error
                continue
            if not reply.cut or (reply.text and reply.thinking_tokens <= room and not whole):
                self._room = max(self._room, room)
                return reply
        raise rejection or NoAnswer(f"it was still thinking after {ROOMS[-1]:,} tokens. Try a lower --effort.")

    def _send(self, request: Request, room: int, extra: Mapping[str, Any]) -> Completion:
        seed, effort = self.settings.seed, self.settings.effort
        options = {**extra, "temperature": 0} if seed is None else {**extra, **SAMPLING, "seed": seed}
        if effort:
            options["reasoning_effort"] = effort
        if room:  # vLLM bounds the thinking by this alone.
            options["thinking_token_budget"] = THINKING_TOKENS[effort or DEFAULT_EFFORT]
        if request.schema:
            schema = {"name": "reply", "schema": request.schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        content = [*map(_image_part, request.pictures), {"type": "text", "text": request.prompt}]
        messages: list[Any] = [{"role": "user", "content": content}]
        if request.opening and self._continues and not room:
            messages.append({"role": "assistant", "content": request.opening})
        with self._counting:
            self.usage.requests += 1
            self.usage.images_encoded += len(request.pictures)
        reply = self.connection.complete(messages, max_tokens=request.limit + room, **options)
        with self._counting:
            self.usage.prompt_tokens += reply.tokens.read
            self.usage.completion_tokens += reply.tokens.written
            self.usage.thinking_tokens += reply.thinking_tokens
        return reply._replace(text=reply.text.removeprefix(request.opening).strip())


def _image_part(picture: Picture) -> dict[str, Any]:
    """Always JPEG, which every server reads."""
    file = BytesIO()
    picture.pixels().save(file, "JPEG", quality=95)
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"}}
