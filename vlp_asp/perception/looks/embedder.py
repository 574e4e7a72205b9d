"""Images and texts as vectors of length 1, from a model that embeds each on its own, such as SigLIP."""

from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from vlp_asp.cache import Cache, keys
from vlp_asp.perception.models.keeping import kept
from vlp_asp.perception.models.source import Source, as_one_message, locate
from vlp_asp.perception.pictures import Picture, identify, known_digests
from vlp_asp.perception.ranking import Array
from vlp_asp.progress import track
from vlp_asp.tasks.task import Example
from vlp_asp.threads import in_threads

if TYPE_CHECKING:
    from vlp_asp.perception.looks.vision_tower import VisionTower

Item = TypeVar("Item")

EMBEDDER = "google/siglip2-base-patch16-224"

TEXT_TOKENS = 64
"""SigLIP was trained on text padded to this length, and reads the last position."""

BATCH = 8
READ_AHEAD = 32
"""So many images are decoded while the model works on those before them."""


class Embedder:
    """The model is loaded only for an embedding that is not in the cache."""

    def __init__(self, name: str = EMBEDDER, revision: str | None = None, device: str | None = None) -> None:
        self.source: Source = locate(name, revision)
        self._device, self._cache = device, Cache()
        self._texts: dict[str, Array] = {}

    def examples(self, examples: Sequence[Example]) -> Array:
        """One row an example."""
        vectors = self.cached(examples)
        if missing := [at for at in range(len(examples)) if at not in vectors]:
            groups = [missing[start : start + READ_AHEAD] for start in range(0, len(missing), READ_AHEAD)]
            read = in_threads(lambda group: identify([examples[at] for at in group], Cache()), groups, 1)
            embedded = (vector for pictures in read for vector in self.images(pictures))
            vectors.update(zip(missing, track(embedded, "Embedding images", len(missing)), strict=True))
        return np.array([vectors[at] for at in range(len(examples))])

    def cached(self, examples: Sequence[Example]) -> dict[int, Array]:
        """By position, the vectors that can be had without decoding an image."""
        digests = known_digests(examples, self._cache)
        stored = self._stored("image", list(digests.values()))
        return {at: stored[digest] for at, digest in digests.items() if digest in stored}

    def images(self, pictures: Sequence[Picture]) -> Array:
        """One row a picture."""
        vectors = self._vectors("image", {picture.digest: picture for picture in pictures}, self._embed_images)
        return np.array([vectors[picture.digest] for picture in pictures])

    def texts(self, texts: Sequence[str]) -> Array:
        """One row a text. They stay in memory, since every image is compared with the same ones."""
        if new := {text: text for text in texts if text not in self._texts}:
            self._texts |= self._vectors("text", new, self._embed_texts)
        return np.array([self._texts[text] for text in texts])

    def prepare_texts(self) -> None:
        """Loads now what the first new text would have to wait for."""
        next(self._embed_texts([""]))

    def _stored(self, kind: str, identities: Sequence[str]) -> dict[str, Array]:
        names = self._names(kind, identities)
        known = self._cache.get(names)
        found = {identity: known[name] for identity, name in zip(identities, names, strict=True) if name in known}
        if not found:
            return {}
        numbers = np.frombuffer(b"".join(map(a2b_base64, found.values())), "<f2").reshape(len(found), -1)
        return dict(zip(found, normalised(numbers.astype(float)), strict=True))

    def _vectors(
        self, kind: str, items: Mapping[str, Item], embed: Callable[[list[Item]], Iterator[Array]]
    ) -> dict[str, Array]:
        vectors = self._stored(kind, list(items))
        if missing := [identity for identity in items if identity not in vectors]:
            embedded = track(embed([items[identity] for identity in missing]), f"Embedding {kind}s", len(missing))
            encoded = (b2a_base64(vector.astype("<f2").tobytes(), newline=False).decode() for vector in embedded)
            new = zip(self._names(kind, missing), encoded, strict=True)
            while batch := dict(islice(new, READ_AHEAD)):
                self._cache.put(batch)
            vectors |= self._stored(kind, missing)  # Another run may have stored its answer first.
        return vectors

    def _names(self, kind: str, identities: Sequence[str]) -> list[str]:
        return keys(("embedding", self.source.version, kind), identities)

    def _embed_images(self, pictures: list[Picture]) -> Iterator[Array]:
        if self.source.name == EMBEDDER:
            with as_one_message(f"{self.source.name}: the model failed"):
                yield from self._tower.embed(pictures)
            return
        for start in range(0, len(pictures), BATCH):
            yield from self._embed("image", images=[picture.pixels() for picture in pictures[start : start + BATCH]])

    def _embed_texts(self, texts: list[str]) -> Iterator[Array]:
        padded = {"padding": "max_length", "max_length": TEXT_TOKENS, "truncation": True}
        for start in range(0, len(texts), BATCH):
            yield from self._embed("text", text=[text.lower() for text in texts[start : start + BATCH]], **padded)

    def _embed(self, kind: str, **inputs: Any) -> Array:
        from vlp_asp.perception.models.loading import reported

        model, processor = self._loaded
        with reported(f"{self.source.name}: the model failed"):
            tensors = processor(**inputs, return_tensors="pt").to(model.device, model.dtype)
            features = getattr(model, f"get_{kind}_features", model)  # One tower alone is simply called.
            return np.asarray(features(**tensors).pooler_output.float().cpu())

    @cached_property
    def _tower(self) -> "VisionTower":
        from vlp_asp.perception.looks.vision_tower import VisionTower

        with as_one_message(f"{self.source.name}: cannot load the model"):
            return kept(VisionTower, self.source, self._device)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel, SiglipTextModel

        from vlp_asp.perception.models.loading import load

        return load(SiglipTextModel if self.source.name == EMBEDDER else AutoModel, self.source, self._device)


def normalised(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None])
