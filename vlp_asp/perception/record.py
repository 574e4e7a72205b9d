"""What a stored rule must remember of its perception to see new images in the same way."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from vlp_asp.errors import RunError
from vlp_asp.perception.probing.calibration import Calibration, Calibrations, SecondOpinion
from vlp_asp.perception.settings import THINKING_TOKENS

Check = Callable[[Any], object]

Finders = dict[str, tuple[str, str | None]]
"""The name and revision of each model that helps to find objects, by its role."""

FINDERS: Finders = {
    "detector": ("facebook/detr-resnet-50", None),
    "proposer": ("google/owlvit-base-patch32", None),
    "outliner": ("facebook/sam2.1-hiera-tiny", None),
    "namer": ("google/siglip2-base-patch16-224", None),
}


class Record(NamedTuple):
    """It never holds a server's address, a key, or leave to run a model's own code: the user names those each time."""

    model: str
    revision: str | None
    strategy: Literal["probing", "listing"]
    served: bool
    seed: int | None
    effort: str | None
    prompts: dict[str, str]
    calibration: Calibrations
    second_opinion: SecondOpinion | None
    boxes: Finders | None = None
    """None if the scenes have no boxes, and then it is not stored."""

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict() | {
            "calibration": {name: list(pair) for name, pair in self.calibration.items()},
            "second_opinion": self.second_opinion and list(self.second_opinion),
        }
        del fields["boxes"]
        return fields | ({"boxes": {role: list(model) for role, model in self.boxes.items()}} if self.boxes else {})

    @classmethod
    def from_json(cls, stored: object) -> "Record":
        """Checked by hand, since importing a validation library would take longer than a cached run."""
        fields: dict[str, Any] = {"boxes": None} | (stored if isinstance(stored, dict) else {})
        for name, valid in _VALID.items():
            if name not in fields or not valid(fields[name]):
                raise RunError(f"The rule's record of its model has no valid '{name}'. Solve the task again.")
        return cls._make(fields[name] for name in cls._fields)._replace(
            calibration={name: Calibration(*pair) for name, pair in fields["calibration"].items()},
            second_opinion=fields["second_opinion"] and SecondOpinion(*fields["second_opinion"]),
            boxes=fields["boxes"] and {role: tuple(model) for role, model in fields["boxes"].items()},
        )


def _name(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and bool(value)


def _revision(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.isalnum())


def _number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e3


def _row(value: Any, checks: Sequence[Check]) -> bool:
    fits = isinstance(value, list) and len(value) == len(checks)
    return fits and all(check(item) for check, item in zip(checks, value, strict=True))


def _model(value: object) -> bool:
    return _row(value, [_name, _revision])


def _table(value: object, check: Check) -> bool:
    return isinstance(value, dict) and all(map(check, value.values()))


_VALID: dict[str, Check] = {
    "model": _name,
    "revision": _revision,
    "strategy": lambda value: value in ("probing", "listing"),
    "served": lambda value: isinstance(value, bool),
    "seed": lambda value: value is None or type(value) is int,
    "effort": lambda value: value in (None, *THINKING_TOKENS),
    "prompts": lambda value: _table(value, lambda text: isinstance(text, str)),
    "calibration": lambda value: _table(value, lambda pair: _row(pair, [_number] * 2)),
    "second_opinion": lambda value: value is None or _row(value, [_name, _revision, *[_number] * 3]),
    "boxes": lambda value: value is None or (_table(value, _model) and value.keys() == FINDERS.keys()),
}
