"""How well words match images, by a model that embeds each of them on its own, such as SigLIP."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from vlp_asp.cache import Cache, key
from vlp_asp.perception.models.source import Source, locate
from vlp_asp.perception.pictures import Picture

TEXT_TOKENS = 64
"""SigLIP was trained on text padded to this length, and reads the last position."""


class Matcher:
    """The model is loaded only for an embedding that is not in the cache."""

    def __init__(self, name: str, revision: str | None, device: str | None, cache: Cache) -> None:
        self.source: Source = locate(name, revision)
        self._device, self._cache = device, cache

    def embed(self, picture: Picture) -> Any:
        """A vector of length 1."""
        return self._embedding("image", picture.digest, lambda: {"images": picture.pixels()})

    def similarities(self, picture: Picture, words: Sequence[str]) -> list[float]:
        """The cosine between the picture and each word."""
        image = self.embed(picture)
        text = {"padding": "max_length", "max_length": TEXT_TOKENS, "truncation": True}
        return [float(image @ self._embedding("text", word, lambda: text | {"text": word.lower()})) for word in words]  # noqa: B023

    def _embedding(self, kind: str, identity: str, inputs: Callable[[], dict[str, Any]]) -> Any:
        name = key("embedding", self.source.version, kind, identity)
        if not (known := self._cache.get([name])):
            self._cache.put({name: b64encode(self._embed(kind, inputs()).astype("<f2").tobytes()).decode()})
            known = self._cache.get([name])
        vector = np.frombuffer(b64decode(known[name]), "<f2").astype(float)
        return vector / np.linalg.norm(vector)

    def _embed(self, kind: str, inputs: dict[str, Any]) -> Any:
        from vlp_asp.perception.models.loading import reported

        model, processor = self._loaded
        with reported(f"{self.source.name}: the model failed"):
            tensors = processor(**inputs, return_tensors="pt").to(model.device, model.dtype)
            return getattr(model, f"get_{kind}_features")(**tensors).pooler_output[0].float().cpu().numpy()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel

        from vlp_asp.perception.models.loading import load

        return load(AutoModel, self.source, self._device)
