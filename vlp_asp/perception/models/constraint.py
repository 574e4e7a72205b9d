"""Decoding that can only produce JSON of a given schema."""

from collections.abc import Sequence
from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer


class Constraint:
    """A logits processor for `generate`, with one schema, or none, for each row of the batch."""

    def __init__(self, tokenizer: LLTokenizer, schemas: Sequence[dict[str, Any] | None]) -> None:
        # Free whitespace would let a model pad a list without end.
        spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        self._matchers = {
            row: LLMatcher(tokenizer, LLMatcher.grammar_from_json_schema(schema, defaults=spacing), log_level=0)  # type: ignore[arg-type]
            for row, schema in enumerate(schemas)
            if schema
        }
        self._started = False

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        for row, matcher in self._matchers.items():
            if self._started and not matcher.is_stopped():
                matcher.consume_token(int(tokens[row, -1]))
            allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
            scores[row, allowed[: scores.shape[1]].to(scores.device) == 0] = -torch.inf
        self._started = True
        return scores
