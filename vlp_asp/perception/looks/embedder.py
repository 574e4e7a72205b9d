"""Images and texts as vectors of length 1, from a model that embeds each on its own, such as SigLIP."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from vlp_asp.cache import Cache, key
from vlp_asp.perception.models.source import Source, locate
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.ranking import Array
from vlp_asp.progress import track

Item = TypeVar("Item")

EMBEDDER = "google/siglip2-base-patch16-224"

TEXT_TOKENS = 64
"""SigLIP was trained on text padded to this length, and reads the last position."""

BATCH = 8


class Embedder:
    """The model is loaded only for an embedding that is not in the cache."""

    def __init__(self, name: str = EMBEDDER, revision: str | None = None, device: str | None = None) -> None:
        self.source: Source = locate(name, revision)
        self._device, self._cache = device, Cache()
        self._texts: dict[str, Array] = {}

    def images(self, pictures: Sequence[Picture]) -> Array:
        """One row a picture."""
        vectors = self._cached("image", {picture.digest: picture for picture in pictures}, self._embed_images)
        return np.array([vectors[picture.digest] for picture in pictures])

    def texts(self, texts: Sequence[str]) -> Array:
        """One row a text. They stay in memory, since every image is compared with the same ones."""
        if new := {text: text for text in texts if text not in self._texts}:
            self._texts |= self._cached("text", new, self._embed_texts)
        return np.array([self._texts[text] for text in texts])

    def _cached(self, kind: str, items: Mapping[str, Item], embed: Callable[[list[Item]], Array]) -> dict[str, Array]:
        names = {identity: key("embedding", self.source.version, kind, identity) for identity in items}
        known = self._cache.get(list(names.values()))
        missing = [identity for identity, name in names.items() if name not in known]
        for start in track(range(0, len(missing), BATCH), f"Embedding {kind}s"):
            batch = missing[start : start + BATCH]
            vectors = embed([items[identity] for identity in batch]).astype("<f2")
            new = {names[one]: b64encode(vector).decode() for one, vector in zip(batch, vectors, strict=True)}
            self._cache.put(new)
            known |= self._cache.get(list(new))  # Another run may have stored its answer first.
        stored = {identity: np.frombuffer(b64decode(known[name]), "<f2") for identity, name in names.items()}
        return {identity: normalised(vector.astype(float)) for identity, vector in stored.items()}

    def _embed_images(self, pictures: list[Picture]) -> Array:
        return self._embed("image", images=[picture.pixels() for picture in pictures])

    def _embed_texts(self, texts: list[str]) -> Array:
        padded = {"padding": "max_length", "max_length": TEXT_TOKENS, "truncation": True}
        return self._embed("text", text=[text.lower() for text in texts], **padded)

    def _embed(self, kind: str, **inputs: Any) -> Array:
        from vlp_asp.perception.models.loading import reported

        model, processor = self._loaded
        with reported(f"{self.source.name}: the model failed"):
            tensors = processor(**inputs, return_tensors="pt").to(model.device, model.dtype)
            return np.asarray(getattr(model, f"get_{kind}_features")(**tensors).pooler_output.float().cpu())

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel

        from vlp_asp.perception.models.loading import load

        return load(AutoModel, self.source, self._device)


def normalised(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
