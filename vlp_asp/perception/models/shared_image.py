"""The Qwen-VL and InternVL families: an image is read once, and all its questions continue from there."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from vlp_asp.perception.models.interface import Question, Quiz, Tokens, Usage, Weights
from vlp_asp.perception.models.local import LocalModel, weights_of
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.settings import PerceptionSettings

MODEL_TYPES = ("qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe", "internvl")

REMEMBERED = 48
"""Images whose features stay in memory, for later questions."""


class SharedImageModel(LocalModel):
    def __init__(self, model: Any, processor: Any, settings: PerceptionSettings, usage: Usage) -> None:
        super().__init__(model, processor, settings, usage)
        before, placeholder, _ = self._chat(1, "?").partition(processor.image_token)
        self._head = before + placeholder
        self._features: OrderedDict[str, Any] = OrderedDict()

    def weigh(self, quizzes: Sequence[Quiz]) -> Iterator[list[Weights]]:
        size = self.settings.batch_size
        for picture, questions in quizzes:
            weights = []
            with self._running(), torch.inference_mode():
                past = self._read(picture)
                for start in range(0, len(questions), size):
                    weights += self._continue(past, questions[start : start + size])
            yield weights

    def _read(self, picture: Picture) -> DynamicCache:
        """The keys and values of the chat up to the end of the image."""
        inputs = self._encode([((picture,), self._head)])
        if (features := self._features.pop(picture.digest, None)) is not None:
            del inputs["pixel_values"]
            inputs["mm_encoder_outputs"] = {"image": features}
            self.usage.images_encoded -= 1
        output = self.model.base_model(**inputs, use_cache=True)
        self._features[picture.digest] = output.image_outputs
        if len(self._features) > REMEMBERED:
            self._features.popitem(last=False)
        return output.cache  # type: ignore[no-any-return]

    def _continue(self, past: DynamicCache, questions: Sequence[Question]) -> list[Weights]:
        """The rows are padded on the right, where no token of a question can see the padding."""
        texts, answers = zip(*map(self._pose, questions), strict=True)
        tails = [self._tokens(text.removeprefix(self._head)) for text in texts]
        known, width = past.get_seq_length(), max(map(len, tails))
        self._room(known + width, 1)
        rows = [tail + [self.tokenizer.pad_token_id] * (width - len(tail)) for tail in tails]
        copies = DynamicCache(
            (keys.expand(len(rows), -1, -1, -1), values.expand(len(rows), -1, -1, -1)) for keys, values, *_ in past
        )
        logits = self.model(input_ids=torch.tensor(rows, device=self.model.device), cache=copies).logits
        self.usage.prompt_tokens += sum(map(len, tails))
        return [
            (weights_of(own[len(tail) - 1], answer), Tokens(known + len(tail), 1))
            for own, tail, answer in zip(logits, tails, answers, strict=True)
        ]
