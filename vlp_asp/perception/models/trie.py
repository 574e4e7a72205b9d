"""Many continuations of one prompt in a single forward pass.

The continuations are merged into a trie, so the linear layers see each shared token once. For attention the trie is
unfolded again: each short run of tokens gets the keys of its own ancestors, in the places that they would have in a
plain sequence. A tree-shaped mask would be simpler, but it moves the keys about, and in bfloat16 the changed order of
the sums shifts a logit by up to 0.2. This way an answer is the same whatever else is asked with it.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

ATTENTION = "vlp_trie"
"""The name under which transformers knows `_attend`."""

RUN = 8
"""Tokens that share one row of keys."""

LANES = 32
"""Rows of keys are padded to a multiple of this, so that vectorised sums always split in the same way."""


class Trie:
    def __init__(self, sequences: Iterable[Sequence[int]], known: int, device: torch.device) -> None:
        """The sequences all begin with the same `known` tokens, whose keys and values are in the model's cache."""
        tokens: list[int] = []
        positions: list[int] = []
        ends: list[int] = []
        children: dict[tuple[int, int], int] = {}
        runs: list[tuple[list[int], int]] = []  # the path to a run's last token, and where in it the run starts
        for sequence in sequences:
            path = list(range(known))
            first_new = known + len(tokens)
            for token in sequence[known:]:
                node = children.setdefault((path[-1] if path else -1, token), known + len(tokens))
                if node >= first_new:
                    tokens.append(token)
                    positions.append(len(path))
                path.append(node)
            start = sum(node < first_new for node in path)
            runs += [(path[: at + RUN], at) for at in range(start, len(path), RUN)]
            ends.append(path[-1] - known)

        self.tokens = torch.tensor([tokens], device=device)
        self.positions = torch.tensor([positions], device=device)
        self.ends = ends
        """Where each sequence's last token is among `tokens`."""

        width = -(-(max(positions) + RUN) // LANES) * LANES
        self.keys = torch.tensor([path + path[-1:] * (width - len(path)) for path, _ in runs], device=device)
        places = torch.tensor([at for _, at in runs], device=device)[:, None] + torch.arange(RUN, device=device)
        self.queries = self.keys.gather(1, places) - known
        self.visible = torch.arange(width, device=device) <= places[:, :, None]
        self.real = places < torch.tensor([len(path) for path, _ in runs], device=device)[:, None]

    def attend(self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float) -> torch.Tensor:
        """From (1, heads, tokens, size) to (1, tokens, heads, size). Heads that share their keys share a row too."""
        layout = (self.queries, self.keys, self.visible, self.real)
        asking, seen, visible, real = (tensor.to(query.device) for tensor in layout)  # Layers may be on several GPUs.
        shared = key.shape[1]
        group = query.shape[1] // shared
        queries = query[0].unflatten(0, (shared, group))[:, :, asking].permute(2, 0, 1, 3, 4).flatten(2, 3)
        keys, values = (
            states[0].transpose(0, 1).contiguous().index_select(0, seen.flatten()).unflatten(0, seen.shape)
            for states in (key, value)
        )
        mask = visible.repeat(1, group, 1)[:, None]
        rows = scaled_dot_product_attention(queries, keys.transpose(1, 2), values.transpose(1, 2), mask, scale=scale)
        return torch.unflatten(rows, 2, (group, RUN)).permute(0, 3, 1, 2, 4)[real].flatten(1, 2)[None]


def _attend(
    module: torch.nn.Module, *states: torch.Tensor, trie: Trie | None = None, **options: Any
) -> tuple[torch.Tensor, None]:
    query, key, value, mask = states
    if trie is not None:
        return trie.attend(query, key, value, options["scaling"]), None
    if query.shape[2] == 1:  # One new token a row: faster with the heads of a group as one matrix.
        grouped = query.reshape(len(query), key.shape[1], -1, query.shape[3])
        attended = scaled_dot_product_attention(grouped, key, value, mask, scale=options["scaling"])
        return attended.reshape(query.transpose(1, 2).shape), None
    return AttentionInterface()["sdpa"](module, *states, **options)[0], None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, AttentionMaskInterface()["sdpa"])
