"""A model behind the cache. It is loaded, or contacted, only for an answer that is not there."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from vlp_asp.cache import Cache, key
from vlp_asp.perception.models.interface import Model, Question, Quiz, Request, Tokens, Usage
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

    def write(self, requests: Sequence[Request], doing: str, check: Callable[[str], object] = str) -> list[str]:
        """The reply to each request. One on which `check` raises is not stored, so that a later run asks again."""
        decoding = (self.source.version, self.settings.seed, self.settings.effort)
        names = [key("reply", decoding, [shown.digest for shown in ask.pictures], ask[1:]) for ask in requests]
        known = self._known(names)
        missing = {name: request for name, request in zip(names, requests, strict=True) if name not in known}
        self._count(len(missing), len(names))
        if missing:
            replies = zip(missing, self._model.write(list(missing.values())), strict=True)
            for name, (reply, tokens) in track(replies, doing, len(missing)):
                if meter := METER.get():
                    meter.tokens[name] = tokens  # spent even if the reply is no use
                check(reply)
                self._store({name: (reply, tokens)})
            known = self._known(names)  # Another run may have stored its answer first.
        return [known[name] for name in names]

    def weigh(self, quizzes: Sequence[Quiz]) -> list[dict[Question, list[float]]]:
        """For each quiz, the log-probabilities of each question's answers, up to a constant."""
        names = [{question: self._name(picture, question) for question in asked} for picture, asked in quizzes]
        wanted = list(chain.from_iterable(quiz.values() for quiz in names))
        known = self._known(wanted)
        missing: dict[Picture, dict[Question, str]] = {}
        for (picture, _), quiz in zip(quizzes, names, strict=True):
            if unknown := {question: name for question, name in quiz.items() if name not in known}:
                missing.setdefault(picture, {}).update(unknown)
        self._count(sum(map(len, missing.values())), len(wanted))
        if missing:
            answers = self._model.weigh([(picture, list(quiz)) for picture, quiz in missing.items()])
            for quiz, weights in zip(missing.values(), answers, strict=True):
                self._store(dict(zip(quiz.values(), weights, strict=True)))
            known = self._known(wanted)
        return [{question: known[name] for question, name in quiz.items()} for quiz in names]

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

    def _name(self, picture: Picture, question: Question) -> str:
        return key("weights", self.source.version, picture.digest, question)

    def _count(self, missing: int, wanted: int) -> None:
        self.usage.requests += missing
        self.usage.cached_answers += wanted - missing

    @cached_property
    def _model(self) -> Model:
        if self.settings.server:
            from vlp_asp.perception.models.server import ServerModel

            return ServerModel(self.settings, self.usage)

        from transformers import AutoModelForImageTextToText

        from vlp_asp.perception.models.loading import load
        from vlp_asp.perception.models.local import LocalModel
        from vlp_asp.perception.models.one_pass import MODEL_TYPES, OnePassModel

        settings = self.settings
        model, processor = load(AutoModelForImageTextToText, self.source, settings.device, settings.trust_remote_code)
        if model.config.model_type in MODEL_TYPES:
            return OnePassModel(model, processor, settings, self.usage, self.source.version)
        return LocalModel(model, processor, settings, self.usage)
