"""Any image-text model of transformers, run in batches through `generate`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from os.path import commonprefix
from typing import Any

import torch

from vlp_asp.perception.models.constraint import Constraint
from vlp_asp.perception.models.interface import Question, Quiz, Reply, Request, Tokens, TooManyImages, Usage, Weights
from vlp_asp.perception.models.loading import reported
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.settings import DEFAULT_EFFORT, SAMPLING, THINKING_TOKENS, PerceptionSettings

THINK, END_THINK = "<think>", "</think>"

SHORTEST_REPLY = 256
"""The tokens that a prompt must leave free, unless its reply is limited to fewer."""

Prompt = tuple[tuple[Picture, ...], str]
"""Images, and the text of the chat so far."""


class LocalModel:
    def __init__(self, model: Any, processor: Any, settings: PerceptionSettings, usage: Usage) -> None:
        self.model, self.processor, self.settings, self.usage = model, processor, settings, usage
        self.tokenizer = processor.tokenizer
        self.tokenizer.padding_side = "left"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        stops = model.generation_config.eos_token_id
        self.stops = sorted({self.tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])} - {None})

    def write(self, requests: Sequence[Request]) -> Iterator[Reply]:
        for start in range(0, len(requests), self.settings.batch_size):
            batch = requests[start : start + self.settings.batch_size]
            with self._running():
                chats = [(ask.pictures, self._chat(len(ask.pictures), ask.prompt)) for ask in batch]
                chats, thought = self._think(chats)
                prompts = [
                    (shown, continued(chat, ask.opening)) for (shown, chat), ask in zip(chats, batch, strict=True)
                ]
                answers = self._answer(self._encode(prompts), batch)
            for (text, (read, written), cut), spent in zip(answers, thought, strict=True):
                yield Reply(text, Tokens(read - spent, written + spent), cut)

    def weigh(self, quizzes: Sequence[Quiz]) -> Iterator[list[Weights]]:
        for picture, questions in quizzes:
            weights = []
            for start in range(0, len(questions), self.settings.batch_size):
                batch = questions[start : start + self.settings.batch_size]
                with self._running():
                    texts, answers = zip(*map(self._pose, batch), strict=True)
                    inputs = self._encode([((picture,), text) for text in texts])
                    output = self._generate(inputs, 1, output_logits=True, return_dict_in_generate=True)
                for logits, answer, read in zip(output.logits[0], answers, lengths(inputs), strict=True):
                    weights.append((weights_of(logits, answer), Tokens(read, 1)))
            yield weights

    def _running(self) -> AbstractContextManager[None]:
        return reported(f"{self.settings.model}: the model failed")

    def _chat(self, images: int, prompt: str) -> str:
        content = [*[{"type": "image"}] * images, {"type": "text", "text": prompt}]
        options = {} if self.settings.effort is None else {"enable_thinking": self.settings.effort != "none"}
        chat = [{"role": "user", "content": content}]
        return str(self.processor.apply_chat_template(chat, add_generation_prompt=True, **options))

    def _pose(self, question: Question) -> tuple[str, list[list[int]]]:
        """The chat up to the token that tells the answers apart, and the tokens that stand for each answer."""
        chat = self._chat(1, question.prompt)
        if is_thinking(chat):
            chat += f"\n{END_THINK}\n\n"
        space = "" if chat[-1].isspace() else " "
        spelt = [[self._tokens(space + word) for word in answer] for answer in question.answers]
        # All answers may start alike, as with the space before a digit.
        shared = commonprefix([tokens for answer in spelt for tokens in answer])  # noqa: RUF071
        firsts = [sorted({tokens[len(shared)] for tokens in answer}) for answer in spelt]
        return chat + self.tokenizer.decode(shared), firsts

    def _tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _think(self, prompts: list[Prompt]) -> tuple[list[Prompt], list[int]]:
        """Each prompt with its thought, and the thought's tokens. Only the answer that follows is constrained."""
        effort, chat = self.settings.effort, prompts[0][1]
        if not is_thinking(chat):
            if effort in (None, "none") or THINK not in self.tokenizer.get_added_vocab():
                return prompts, [0] * len(prompts)
            prompts = [(pictures, f"{text}{THINK}\n") for pictures, text in prompts]
        thoughts = [Reply("", Tokens(0, 0), cut=False)] * len(prompts)
        if budget := THINKING_TOKENS[effort or DEFAULT_EFFORT]:
            thoughts = self._complete(self._encode(prompts), budget, stop_strings=END_THINK, tokenizer=self.tokenizer)
        spent = [thought.tokens.written for thought in thoughts]
        self.usage.thinking_tokens += sum(spent)
        return [
            (pictures, f"{text}{thought.text.partition(END_THINK)[0].rstrip()}\n{END_THINK}\n\n")
            for (pictures, text), thought in zip(prompts, thoughts, strict=True)
        ], spent

    def _encode(self, prompts: Sequence[Prompt]) -> dict[str, Any]:
        images = [[picture.pixels() for picture in pictures] for pictures, _ in prompts]
        texts = [text for _, text in prompts]
        begun = bool(self.tokenizer.bos_token) and texts[0].startswith(self.tokenizer.bos_token)
        inputs = self.processor(
            text=texts,
            images=images if any(images) else None,
            padding=True,
            add_special_tokens=not begun,
            return_tensors="pt",
        )
        self.usage.images_encoded += sum(map(len, images))
        self.usage.prompt_tokens += sum(lengths(inputs))
        return dict(inputs.to(self.model.device, self.model.dtype))

    def _answer(self, inputs: dict[str, Any], requests: Sequence[Request]) -> list[Reply]:
        schemas = [request.schema for request in requests]
        constraints = [Constraint(self._guide, schemas)] if any(schemas) else []
        return self._complete(inputs, max(request.limit for request in requests), logits_processor=constraints)

    def _complete(self, inputs: dict[str, Any], limit: int, **options: Any) -> list[Reply]:
        written = self._generate(inputs, limit, **options)[:, inputs["input_ids"].shape[1] :]
        counts = (written != self.tokenizer.pad_token_id).sum(1).tolist()
        self.usage.completion_tokens += sum(counts)
        texts = self.tokenizer.batch_decode(written, skip_special_tokens=True)
        cuts = [set(self.stops).isdisjoint(row) for row in written.tolist()]
        return list(map(Reply, texts, map(Tokens, lengths(inputs), counts), cuts))

    def _generate(self, inputs: dict[str, Any], limit: int, **options: Any) -> Any:
        seed, room = self.settings.seed, self._room(inputs["input_ids"].shape[1], min(limit, SHORTEST_REPLY))
        with torch.inference_mode(), torch.random.fork_rng(enabled=seed is not None):
            if seed is not None:
                torch.manual_seed(seed)
                options |= SAMPLING
            return self.model.generate(
                **inputs,
                **options,
                max_new_tokens=min(limit, room),
                do_sample=seed is not None,
                use_cache=True,
                eos_token_id=self.stops,
                pad_token_id=self.tokenizer.pad_token_id,
            )

    def _room(self, prompt: int, needed: int) -> int:
        """The tokens left for a reply. Beyond its context a model writes nonsense, and transformers only warns."""
        context: int = getattr(self.model.config.get_text_config(), "max_position_embeddings", None) or sys.maxsize
        if prompt + needed > context:
            raise TooManyImages(
                f"{self.settings.model}: a prompt of {prompt:,} tokens and its reply do not fit in the model's "
                f"context of {context:,}."
            )
        return context - prompt

    @cached_property
    def _guide(self) -> Any:
        from llguidance.hf import from_tokenizer

        size = max(self.model.config.get_text_config().vocab_size, len(self.tokenizer))
        return from_tokenizer(self.tokenizer, size, self.stops)


def lengths(inputs: dict[str, Any]) -> list[int]:
    return list(inputs["attention_mask"].sum(1).tolist())


def is_thinking(chat: str) -> bool:
    return chat.rstrip().endswith(THINK)


def continued(chat: str, opening: str) -> str:
    return chat + opening if chat[-1].isspace() or not opening else f"{chat} {opening}"


def weights_of(logits: torch.Tensor, answers: Sequence[Sequence[int]]) -> list[float]:
    return [float(logits[list(tokens)].float().logsumexp(0)) for tokens in answers]
