"""The options of a run as a user would type them, so that the next run can say how its own differ."""

from dataclasses import fields

from vlp_asp.learning.options import Options, declared
from vlp_asp.perception.settings import PerceptionSettings

_OF_THE_MODEL = {name: name for name in ("model", "revision", "prompts", "effort", "seed")} | {"strategy": "perception"}
"""The settings that can change a rule, with their flags. A server's address is left out: it may hold a password."""


def flags_of(options: Options) -> list[str]:
    """Those that are not at their defaults."""
    flags = {name: (about.flag or name).replace("_", "-") for name, about in declared(Options).items()}
    own = {name: flag for name, flag in flags.items() if name not in ("out", "command", "model")}
    return _given(options, own) + _given(options.settings, _OF_THE_MODEL)


def _given(options: Options | PerceptionSettings, flags: dict[str, str]) -> list[str]:
    given = []
    for field in fields(options):
        value = getattr(options, field.name)
        if field.name not in flags or value == field.default or (value in (None, []) and not field.default):
            continue
        flag = flags[field.name]
        if isinstance(value, bool):
            given.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            items = value if isinstance(value, list | tuple) else [value]
            given += [f"--{flag} {getattr(item, '__name__', item)}" for item in items]
    return given
