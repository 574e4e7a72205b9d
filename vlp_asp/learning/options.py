"""The choices that `solve` and `check` take."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from math import isfinite
from pathlib import Path
from typing import Literal, TypedDict, get_args

from vlp_asp.errors import VlpError, suggestion
from vlp_asp.language.prior import Weighting
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.scenes import Vocabulary
from vlp_asp.tasks.task import AnnotationFiles

ObjectiveChoice = Literal["auto", "accuracy", "mdl"]

_RANGES = {
    "time_limit": (0.001, 10**7),
    "price": (0.001, 1000),
    "miss_cost": (0.001, 1000),
    "threads": (1, 64),
    "top": (1, 100),
}


class Choices(TypedDict, total=False):
    """The keyword arguments of `solve` and `check`. `Options` has their meanings and defaults."""

    grammar: str | Path
    model: str | PerceptionSettings | None
    annotations: AnnotationFiles
    paper: bool
    symbols: Sequence[str] | Vocabulary
    prior: Weighting
    forbid: Sequence[str]
    require: Sequence[str]
    constraints: str | Path | None
    objective: ObjectiveChoice
    price: float | None
    miss_cost: float
    time_limit: float
    threads: int
    top: int
    analyse: bool
    out: str | Path | None
    command: str | None


@dataclass(frozen=True)
class Options:
    grammar: str | Path = "default"
    """A built-in name or a `.vlp` file."""
    model: str | PerceptionSettings | None = None
    annotations: AnnotationFiles = None
    """COCO annotation files or CLEVR scene files that describe the images, so that no model does."""
    paper: bool = False
    """The method as published: listing, certain facts and one round of grounding."""
    symbols: Sequence[str] | Vocabulary = ()
    """Words to add, such as `dog`, `property:red` and `action:ride`."""
    prior: Weighting = "occurrence"
    forbid: Sequence[str] = ()
    require: Sequence[str] = ()
    constraints: str | Path | None = None
    objective: ObjectiveChoice = "auto"
    """`auto` is `accuracy` where all facts are certain, and `mdl` where there are confidences or a `price`."""
    price: float | None = None
    """Of one error under `mdl`, in nats."""
    miss_cost: float = 1.0
    """Of a missed positive, where a false alarm costs 1, once both classes weigh the same."""
    time_limit: float = 10.0
    threads: int = 1
    top: int = 1
    analyse: bool = True
    """Whether to look for shorter rules, rivals and doubtful labels."""
    out: str | Path | None = None
    """The run folder. By default none is written."""
    command: str | None = None
    """What the report shows as the way to run this again."""

    @classmethod
    def of(cls, choices: Choices) -> "Options":
        known = [field.name for field in fields(cls)]
        for name in choices.keys() - set(known):
            raise VlpError(f"Unknown option '{name}'.{suggestion(name, known)}")
        lists = {
            name: value.split(",") if name == "symbols" else [value]
            for name in ("symbols", "forbid", "require")
            if isinstance(value := choices.get(name), str)
        }
        return cls(**{**choices, **lists})  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (isfinite(value) and least <= value <= most):
                raise VlpError(f"--{name.replace('_', '-')} must be from {least} to {most:,}, not {value}.")
        for name, type_ in (("prior", Weighting), ("objective", ObjectiveChoice)):
            if getattr(self, name) not in get_args(type_):
                raise VlpError(f"--{name} must be {' or '.join(get_args(type_))}, not {getattr(self, name)!r}.")
