"""A model behind the cache. It is loaded, or contacted, only for an answer that is not there."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from vlp_asp.cache import Cache, key
from vlp_asp.perception.models.interface import (
    Model,
    NoAnswer,
    Question,
    Quiz,
    Reply,
    Request,
    Tokens,
    Unreadable,
    Usage,
)
from vlp_asp.perception.models.meter import METER
from vlp_asp.perception.models.source import Source, locate
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.progress import track

_TOKENS = "tokens "
"""Before an answer's key, the key of its tokens."""


class CachedModel:
    def __init__(self, settings: PerceptionSettings) -> None:
        self.settings = settings
        self.usage = Usage()
        self.forecast = ""
        """What the work will cost. It is shown before the next request, and so not if all is cached."""
        self._failures: dict[str, NoAnswer] = {}
        """By the answer's key. They are never stored, so a later run asks again, but this one pays only once."""

    @cached_property
    def cache(self) -> Cache:
        return Cache()

    @cached_property
    def source(self) -> Source:
        if self.settings.server:
            return Source(self.settings.model, None, key(self.settings.server, self.settings.model))
        return locate(self.settings.model, self.settings.revision)

    def parameters(self) -> int:
        """The size of a local model."""
        name = key("parameters", self.source.version)
        if not self.cache.get([name]):
            self.cache.put({name: self._model.model.num_parameters()})  # type: ignore[attr-defined]
        return int(self.cache.get([name])[name])

    def write(self, requests: Sequence[Request], doing: str) -> list[str]:
        """The reply to each request."""
        replies = []
        for request, reply in zip(requests, self.attempt(requests, doing), strict=True):
            if isinstance(reply, NoAnswer):
                raise self.failure(request.place, reply)
            replies.append(reply)
        return replies

    def attempt(
        self, requests: Sequence[Request], doing: str, check: Callable[[str], object] = str
    ) -> list[str | NoAnswer]:
        """The reply to each request, or why there is none. One that `check` finds unreadable is not stored."""
        names = [self._reply_name(request) for request in requests]
        known: dict[str, Any] = self._known(names) | self._failures
        for name in known.keys() - self._failures.keys():
            try:
                check(known[name])
            except Unreadable as failure:  # An earlier release stored such replies.
                known[name] = self._failures[name] = failure
        missing = {name: request for name, request in zip(names, requests, strict=True) if name not in known}
        self._count(len(missing), len(names))
        if missing:
            replies = zip(missing, self._model.write(list(missing.values())), strict=True)
            for name, reply in track(replies, doing, len(missing)):
                try:
                    self._keep(name, missing[name], reply, check)
                except NoAnswer as failure:
                    self._failures[name] = failure
            known = self._known(names) | self._failures  # Another run may have stored its answer first.
        return [known[name] for name in names]

    def knows(self, request: Request) -> bool:
        return bool(self.cache.get([self._reply_name(request)]))

    def weigh(self, quizzes: Sequence[Quiz]) -> list[dict[Question, list[float]]]:
        """For each quiz, the log-probabilities of each question's answers, up to a constant."""
        names = [{question: self._name(picture, question) for question in asked} for picture, asked in quizzes]
        wanted = list(chain.from_iterable(quiz.values() for quiz in names))
        known: dict[str, Any] = self._known(wanted) | self._failures
        missing: dict[Picture, dict[Question, str]] = {}
        for (picture, _), quiz in zip(quizzes, names, strict=True):
            if unknown := {question: name for question, name in quiz.items() if name not in known}:
                missing.setdefault(picture, {}).update(unknown)
        self._count(sum(map(len, missing.values())), len(wanted))
        if missing:
            answers = self._model.weigh([(picture, list(quiz)) for picture, quiz in missing.items()])
            for quiz, weights in zip(missing.values(), answers, strict=True):
                if isinstance(weights, NoAnswer):
                    self._failures |= dict.fromkeys(quiz.values(), weights)
                else:
                    self._store(dict(zip(quiz.values(), weights, strict=True)))
            known = self._known(wanted) | self._failures
        for (picture, _), quiz in zip(quizzes, names, strict=True):
            for name in quiz.values():
                if isinstance(known[name], NoAnswer):
                    raise self.failure(picture.example.name, known[name])
        return [{question: known[name] for question, name in quiz.items()} for quiz in names]

    def failure(self, place: str, cause: object) -> NoAnswer:
        return NoAnswer(f"{place}: {self.settings.model} gave no answer: {cause}")

    def _keep(self, name: str, request: Request, reply: Reply | NoAnswer, check: Callable[[str], object]) -> None:
        if isinstance(reply, NoAnswer):
            raise reply
        if meter := METER.get():
            meter.tokens[name] = reply.tokens  # spent even if the reply is no use
        if reply.cut and request.schema:
            raise Unreadable(f"it was cut at the limit of {request.limit:,} tokens", reply.text)
        check(reply.text)
        self._store({name: (reply.text, reply.tokens)})

    def _store(self, answers: Mapping[str, tuple[object, Tokens]]) -> None:
        rows = {name: answer for name, (answer, _) in answers.items()}
        self.cache.put(rows | {_TOKENS + name: tokens for name, (_, tokens) in answers.items()})

    def _known(self, names: Sequence[str]) -> dict[str, Any]:
        """Under a meter, an answer that was stored without its tokens is asked for again, to count them."""
        if meter := METER.get():
            counted = self.cache.get([_TOKENS + name for name in names])
            names = [name for name in names if _TOKENS + name in counted]
            meter.tokens |= {name: Tokens(*counted[_TOKENS + name]) for name in names}
        return self.cache.get(names)

    def _reply_name(self, request: Request) -> str:
        decoding = (self.source.version, self.settings.seed, self.settings.effort)
        return key("reply", decoding, [picture.digest for picture in request.pictures], request[1:])

    def _name(self, picture: Picture, question: Question) -> str:
        """A local model never thinks before the token that is weighed, but a server's may."""
        effort = [self.settings.effort] if self.settings.server and self.settings.effort else []
        return key("weights", self.source.version, picture.digest, question, *effort)

    def _count(self, missing: int, wanted: int) -> None:
        self.usage.cached_answers += wanted - missing
        if missing and self.forecast:
            print(self.forecast, file=sys.stderr)
            self.forecast = ""
        if not self.settings.server:  # A server's requests are counted as they are sent.
            self.usage.requests += missing

    @cached_property
    def _model(self) -> Model:
        if self.settings.server:
            from vlp_asp.perception.models.server import ServerModel

            return ServerModel(self.settings, self.usage)

        from vlp_asp.perception.models.families import open_local

        return open_local(self.source, self.settings, self.usage)
