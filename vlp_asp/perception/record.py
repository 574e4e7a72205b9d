"""What a stored rule must remember of its perception to see new images in the same way."""

from typing import Any, Literal, NamedTuple

from vlp_asp.errors import RunError
from vlp_asp.perception.probing.calibration import Calibration, Calibrations
from vlp_asp.perception.settings import THINKING_TOKENS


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

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"calibration": {name: list(pair) for name, pair in self.calibration.items()}}

    @classmethod
    def from_json(cls, stored: object) -> "Record":
        """Checked by hand, since importing a validation library would take longer than a cached run."""
        fields = stored if isinstance(stored, dict) else {}
        for name, valid in _VALID.items():
            if name not in fields or not valid(fields[name]):
                raise RunError(f"The rule's record of its model has no valid '{name}'. Solve the task again.")
        calibration = {name: Calibration(*pair) for name, pair in fields["calibration"].items()}
        return cls._make(fields[name] for name in cls._fields)._replace(calibration=calibration)


def _is_calibration(pair: object) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and all(type(x) in (int, float) and abs(x) < 1e3 for x in pair)


_VALID: dict[str, Any] = {
    "model": lambda value: isinstance(value, str) and value,
    "revision": lambda value: value is None or (isinstance(value, str) and value.isalnum()),
    "strategy": lambda value: value in ("probing", "listing"),
    "served": lambda value: isinstance(value, bool),
    "seed": lambda value: value is None or type(value) is int,
    "effort": lambda value: value in (None, *THINKING_TOKENS),
    "prompts": lambda value: isinstance(value, dict) and all(isinstance(text, str) for text in value.values()),
    "calibration": lambda value: isinstance(value, dict) and all(map(_is_calibration, value.values())),
}
