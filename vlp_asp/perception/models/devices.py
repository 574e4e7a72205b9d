"""Where a model runs, and in which precision."""

import os

import torch

# On a CPU, torch keeps a compiled kernel for each shape that it meets. Prompts and photos have hundreds of shapes.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def chosen(device: str | None) -> torch.device:
    return torch.device(device or torch.accelerator.current_accelerator(check_available=True) or "cpu")


def precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is three times slower than float32."""
    if device.type == "cpu":
        abilities = torch.cpu.get_capabilities()
        native = abilities.get("avx512_bf16") or abilities.get("amx_bf16")
    else:
        native = device.type != "cuda" or torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32
