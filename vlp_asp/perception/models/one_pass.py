"""The fast way to run the SmolVLM family: an image is encoded once, for its caption and for every question."""

from base64 import b64decode, b64encode
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
from PIL import Image
from transformers import DynamicCache

from vlp_asp.cache import Cache, key
from vlp_asp.perception.models.interface import Quiz, Reply, Request, Tokens, Usage, Weights
from vlp_asp.perception.models.local import LocalModel, Prompt, continued, lengths
from vlp_asp.perception.models.trie import ATTENTION, Trie
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.settings import PerceptionSettings

MODEL_TYPES = ("smolvlm", "idefics3")

REMEMBERED = 48
"""Images whose keys and values stay in memory, at 3 MB each."""

STORED = 256
"""The first images of a run have their features stored, at 160 kB each, so a new word does not encode them again."""

CAPTIONS_AT_ONCE = 24
QUESTIONS_AT_ONCE = 96

States = list[tuple[torch.Tensor, torch.Tensor]]
"""The keys and values of each layer."""


class OnePassModel(LocalModel):
    def __init__(self, model: Any, processor: Any, settings: PerceptionSettings, usage: Usage, version: str) -> None:
        super().__init__(model, processor, settings, usage)
        # Split into tiles, an image would take 17 passes of the encoder.
        processor.image_processor.do_image_splitting = False
        processor.image_processor.size = processor.image_processor.max_image_size
        model.set_attn_implementation({"text_config": ATTENTION})
        self._version = version
        self._cache = Cache()
        self._states: OrderedDict[str, States] = OrderedDict()
        self._before, placeholder, _ = self._chat(1, "?").partition(processor.image_token)
        self._before += placeholder
        blank = processor(text=self._before, images=[Image.new("RGB", (32, 32))], add_special_tokens=False)
        self._prefix = [int(token) for token in blank["input_ids"][0]]
        self._pose = cache(self._pose)  # type: ignore[method-assign]

    def write(self, requests: Sequence[Request]) -> Iterator[Reply]:
        """One prompt about many single images continues from their stored keys and values."""
        if len({(request.prompt, request.opening) for request in requests}) > 1 or len(requests[0].pictures) != 1:
            yield from super().write(requests)
            return
        tokens = self._sequence(continued(self._chat(1, requests[0].prompt), requests[0].opening))
        for start in range(0, len(requests), CAPTIONS_AT_ONCE):
            batch = requests[start : start + CAPTIONS_AT_ONCE]
            with self._running():
                layers = zip(*(self._states_of(request.pictures[0]) for request in batch), strict=True)
                past = DynamicCache(tuple(map(torch.cat, zip(*layer, strict=True))) for layer in layers)
                ids = torch.tensor([tokens] * len(batch), device=self.model.device)
                self.usage.prompt_tokens += (len(tokens) - len(self._prefix)) * len(batch)
                answers = self._answer({"input_ids": ids, "attention_mask": torch.ones_like(ids), "cache": past}, batch)
            yield from answers

    def weigh(self, quizzes: Sequence[Quiz]) -> Iterator[list[Weights]]:
        output = self.model.get_output_embeddings().weight
        for picture, questions in quizzes:
            weights = []
            for start in range(0, len(questions), QUESTIONS_AT_ONCE):
                with self._running():
                    texts, answers = zip(*map(self._pose, questions[start : start + QUESTIONS_AT_ONCE]), strict=True)
                    sequences = [self._sequence(text) for text in texts]
                    hidden = self._read(picture, sequences)
                for state, answer, sequence in zip(hidden.float().to(output.device), answers, sequences, strict=True):
                    odds = [float((output[tokens].float() @ state).logsumexp(0)) for tokens in answer]
                    weights.append((odds, Tokens(len(sequence), 1)))
            yield weights

    @torch.inference_mode()
    def _encode(self, prompts: Sequence[Prompt]) -> dict[str, Any]:
        """From the images' stored features."""
        marker = self.processor.image_token
        one_image = self.tokenizer.decode(self._prefix).removeprefix(self._before.removesuffix(marker))
        texts = [text.replace(marker, one_image) for _, text in prompts]
        inputs = dict(
            self.tokenizer(texts, padding=True, add_special_tokens=False, return_tensors="pt").to(self.model.device)
        )
        self.usage.prompt_tokens += sum(lengths(inputs))
        if features := [self._features(picture) for pictures, _ in prompts for picture in pictures]:
            inputs["inputs_embeds"] = self._embedded(inputs["input_ids"], torch.cat(features))
        return inputs

    def _embedded(self, tokens: torch.Tensor, features: torch.Tensor | None) -> torch.Tensor:
        embeddings: torch.Tensor = self.model.get_input_embeddings()(tokens)
        if features is not None:  # The images come first. A question may spell their token too.
            rows, places = (tokens == self.model.config.image_token_id).nonzero()[: len(features)].T
            embeddings[rows, places] = features.to(embeddings.device)
        return embeddings

    def _sequence(self, chat: str) -> list[int]:
        return self._prefix + self._tokens(chat.removeprefix(self._before))

    def _states_of(self, picture: Picture) -> States:
        if picture.digest not in self._states:
            self._read(picture, [self._prefix])
        return self._states[picture.digest]

    @torch.inference_mode()
    def _read(self, picture: Picture, sequences: Sequence[list[int]]) -> torch.Tensor:
        """The last hidden state of each sequence. The image's own tokens join the pass if it is their first."""
        known = self._states.pop(picture.digest, None)
        length = len(self._prefix)
        trie = Trie(sequences, length if known else 0, self.model.device)
        embeddings = self._embedded(trie.tokens, None if known else self._features(picture))
        past = DynamicCache(known)
        hidden: torch.Tensor = self.model.get_decoder()(
            inputs_embeds=embeddings, position_ids=trie.positions, cache=past, use_cache=True, trie=trie
        ).last_hidden_state
        self.usage.prompt_tokens += trie.tokens.numel()
        self._states[picture.digest] = known or [
            (keys[:, :, :length].clone(), values[:, :, :length].clone()) for keys, values, *_ in past
        ]
        if len(self._states) > REMEMBERED:
            self._states.popitem(last=False)
        return hidden[0, trie.ends]

    def _features(self, picture: Picture) -> torch.Tensor:
        name = key("features", self._version, str(self.model.dtype), picture.digest)
        if stored := self._cache.get([name]):
            flat = torch.frombuffer(bytearray(b64decode(stored[name])), dtype=self.model.dtype)
            return flat.view(self.processor.image_seq_len, -1).to(self.model.device)
        pixels = self.processor.image_processor(images=[[picture.pixels()]], return_tensors="pt")["pixel_values"]
        features: torch.Tensor = self.model.get_image_features(pixels.to(self.model.device)).pooler_output[0]
        self.usage.images_encoded += 1
        if self.usage.images_encoded <= STORED:
            self._cache.put({name: b64encode(features.cpu().view(torch.uint8).numpy().tobytes()).decode()})
        return features
