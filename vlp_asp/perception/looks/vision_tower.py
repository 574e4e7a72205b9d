"""The half of SigLIP2 that embeds images, run straight from its weights.

It computes what transformers does. But it starts seconds sooner, reads a quarter of the file, and gives each core an
image of its own, so that no core waits for another. `python -m benchmarks.predict DATA images` compares the two.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL.Image import Resampling
from safetensors import safe_open
from torch import Tensor
from torch.backends import mkldnn
from torch.nn import functional

from vlp_asp.perception.models import devices
from vlp_asp.perception.models.source import Source
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.ranking import Array
from vlp_asp.threads import in_threads

SIDE, PATCH, LAYERS, HEADS, EPSILON = 224, 16, 12, 12, 1e-6
ACCELERATOR_BATCH = 16


class VisionTower:
    def __init__(self, source: Source, device: str | None) -> None:
        self._place = devices.chosen(device)
        self._dtype = devices.precision(self._place)
        # In float32, oneDNN multiplies up to twice as fast as torch's default library.
        self._onednn = self._place.type == "cpu" and self._dtype == torch.float32 and mkldnn.is_available()
        path = hf_hub_download(source.name, "model.safetensors", revision=source.commit)
        file: Any
        with safe_open(path, "pt", backend="pread") as file:
            self._weights = {
                name.removeprefix("vision_model."): self._prepared(name, file.get_tensor(name))
                for name in file.keys()  # noqa: SIM118 - it is no dict
                if name.startswith("vision_model.")
            }

    def embed(self, pictures: Sequence[Picture]) -> Iterator[Array]:
        """A vector for each, in order. The pictures are decoded and scaled in the threads that run the model."""
        size = 1 if self._place.type == "cpu" else ACCELERATOR_BATCH
        batches = [pictures[start : start + size] for start in range(0, len(pictures), size)]
        cores = torch.get_num_threads()
        workers = min(cores, len(batches))
        try:
            for vectors in in_threads(self._embed, batches, workers, lambda: torch.set_num_threads(cores // workers)):
                yield from vectors
        finally:
            torch.set_num_threads(cores)  # or later threads would start with a worker's share

    def _prepared(self, name: str, weight: Tensor) -> Tensor:
        weight = weight.to(self._place, self._dtype)
        is_linear = ".layers." in name and "layer_norm" not in name
        return weight.to_mkldnn() if self._onednn and is_linear else weight

    @torch.inference_mode()
    def _embed(self, pictures: Sequence[Picture]) -> Array:
        scaled = [np.asarray(picture.pixels().resize((SIDE, SIDE), Resampling.BILINEAR)) for picture in pictures]
        pixels = (torch.from_numpy(np.stack(scaled)).to(self._place).permute(0, 3, 1, 2) / 127.5 - 1).to(self._dtype)
        patches = functional.conv2d(pixels, *self._pair("embeddings.patch_embedding"), stride=PATCH).flatten(2).mT
        # The running sum stays in float32, which costs little and avoids most of bfloat16's rounding.
        tokens = patches.float().contiguous() + self._weights["embeddings.position_embedding.weight"]
        for layer in (f"encoder.layers.{number}" for number in range(LAYERS)):
            normed = self._norm(f"{layer}.layer_norm1", tokens)
            attended = _attention(*(self._linear(f"{layer}.self_attn.{part}_proj", normed) for part in "qkv"))
            tokens += self._linear(f"{layer}.self_attn.out_proj", attended)
            tokens += self._perceptron(f"{layer}.mlp", self._norm(f"{layer}.layer_norm2", tokens))
        return self._pooled(self._norm("post_layernorm", tokens)).float().cpu().numpy()

    def _pooled(self, tokens: Tensor) -> Tensor:
        """One learnt query attends to all the tokens."""
        weights, biases = (self._weights[f"head.attention.in_proj_{part}"].chunk(3) for part in ("weight", "bias"))
        inputs = self._weights["head.probe"].expand(len(tokens), -1, -1), tokens, tokens
        pooled = self._linear("head.attention.out_proj", _attention(*map(functional.linear, inputs, weights, biases)))
        return (pooled + self._perceptron("head.mlp", self._norm("head.layernorm", pooled)))[:, 0]

    def _perceptron(self, name: str, tokens: Tensor) -> Tensor:
        """The model's own GELU is the tanh approximation, which is within 0.0005 of this and six times slower."""
        return self._linear(f"{name}.fc2", functional.gelu(self._linear(f"{name}.fc1", tokens)))

    def _linear(self, name: str, tokens: Tensor) -> Tensor:
        weight, bias = self._pair(name)
        return functional.linear(tokens.to_mkldnn() if weight.is_mkldnn else tokens, weight, bias).to_dense()

    def _norm(self, name: str, tokens: Tensor) -> Tensor:
        weight, bias = (part.to(tokens.dtype) for part in self._pair(name))
        return functional.layer_norm(tokens, weight.shape, weight, bias, EPSILON).to(self._dtype)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


def _attention(*projections: Tensor) -> Tensor:
    """For so few tokens, this takes half the time of torch's fused attention in bfloat16."""
    queries, keys, values = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in projections)
    shares = (queries / queries.shape[-1] ** 0.5 @ keys.mT).softmax(-1)
    attended: Tensor = shares @ values
    return attended.transpose(1, 2).flatten(2)
