"""Loading a transformers model: quietly, on the right device, in the right precision."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from logging import CRITICAL
from typing import Any
from unittest.mock import patch

import torch
from accelerate.utils import get_max_memory
from safetensors import safe_open
from transformers import AutoProcessor
from transformers.utils import logging

from vlp_asp.perception.models.devices import chosen, precision
from vlp_asp.perception.models.keeping import kept
from vlp_asp.perception.models.source import Source, as_one_message

WEIGHTS_SHARE = 0.85
"""Of a device's free memory. The rest is left for the model's work."""


def load(kind: Any, source: Source, device: str | None, trust_remote_code: bool = False) -> tuple[Any, Any]:
    """The model, through an auto class of transformers, and its processor."""
    return kept(_load, kind, source, device, trust_remote_code)


def _load(kind: Any, source: Source, device: str | None, trust_remote_code: bool) -> tuple[Any, Any]:
    with reported(f"{source.name}: cannot load the model"):
        place = chosen(device)
        options = {"revision": source.commit, "trust_remote_code": trust_remote_code}
        dtype = precision(place)
        with _unmapped() if place.type == "cpu" and dtype != torch.float32 else nullcontext():
            model = kind.from_pretrained(source.name, dtype=dtype, **placement(place), **options)
        return model.requires_grad_(False), AutoProcessor.from_pretrained(source.name, **options)


@contextmanager
def _unmapped() -> Iterator[None]:
    """Has transformers read the weights one by one, as it does on Windows and MPS.

    Mapped, a float32 file stays resident beside its bfloat16 copy until the end, and no option of
    `from_pretrained` avoids that. `python -m benchmarks.loading` measures the peak memory both ways.
    """

    def read(file: str, **options: Any) -> Any:
        return safe_open(file, **options | {"backend": "pread"})

    with patch("transformers.modeling_utils.safe_open", read):
        yield


def placement(device: torch.device) -> dict[str, Any]:
    """`cuda` without a number fills one GPU after another, so a model is split only if it does not fit on the first."""
    if device.type != "cuda" or device.index is not None:
        return {"device_map": device}
    shares = {place: int(WEIGHTS_SHARE * free) for place, free in get_max_memory().items()}
    return {"device_map": "sequential", "max_memory": shares}


@contextmanager
def reported(failure: str) -> Iterator[None]:
    """Silence the libraries, and turn whatever they raise into one message."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity(CRITICAL)
    hook = logging.set_tqdm_hook(lambda bar, arguments, options: bar(*arguments, **options | {"disable": True}))
    try:
        with warnings.catch_warnings(action="ignore"), as_one_message(failure):
            yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)
