"""The choices that `benchmark` takes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vlp_asp.errors import VlpError, suggestion
from vlp_asp.perception.settings import PerceptionSettings

METHODS = ("ours", "paper", "heap", "direct", "structured", "centroid", "probe")
PARTS = ("accuracy", "time", "tokens", "weights", "decoding", "parsing", "symbols", "support", "edits")

MOST_SEEDS = 100


@dataclass(frozen=True)
class Design:
    methods: Sequence[str] = ()
    """By default, all that suit a task; on written scenes, only those that need no model."""
    parts: Sequence[str] = PARTS
    seeds: int = 3
    model: PerceptionSettings = field(default_factory=PerceptionSettings)
    grammar: Mapping[str, str | Path] = field(default_factory=dict)
    """By the name of a task or a suite; under "" for all others."""
    forbid: Sequence[str] = ()
    """The symbols that one of the edits removes."""
    sizes: Sequence[int] = (20, 40, 60, 80, 100)
    every: int = 1
    time_limit: float = 10.0
    embedder: str = "google/siglip2-base-patch16-224"
    concepts: str | Path | None = None

    def __post_init__(self) -> None:
        _check_names("--methods", self.methods or METHODS, METHODS)
        _check_names("--parts", self.parts, PARTS)
        if not 1 <= self.seeds <= MOST_SEEDS:
            raise VlpError(f"--seeds must be from 1 to {MOST_SEEDS}, not {self.seeds}.")
        if self.every < 1:
            raise VlpError(f"--every must be at least 1, not {self.every}.")
        if not self.sizes or any(size < 2 or size % 2 for size in self.sizes):
            raise VlpError("--sizes must be even numbers from 2, since half the images are of each class.")
        if self.model.seed is not None:
            raise VlpError(
                "The model's settings must have no seed: bench samples with its own, in the part 'decoding'."
            )


def _check_names(option: str, names: Sequence[str], known: Collection[str]) -> None:
    for name in names or [""]:
        if name not in known:
            raise VlpError(f"{option}: '{name}' is not one of {', '.join(known)}.{suggestion(name, known)}")
