"""A task's `vlp-asp.toml`. It comes with the task, from anyone, so it cannot run code, reach a server or write."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from vlp_asp.errors import TaskError, VlpError, suggestion
from vlp_asp.language.chain import names_python
from vlp_asp.learning.options import About, CheckOptions, Options, check_names, declared
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.text import read_text

OPTIONS_FILE = "vlp-asp.toml"

Kind = TypeVar("Kind", bound=CheckOptions)

_OF_THE_MODEL = {"model": str, "revision": str, "perception": str, "effort": str, "seed": int}
_NEVER = ("server", "trust_remote_code", "out")


def options_for(task: Path | None, keywords: Mapping[str, Any], kind: type[Kind]) -> Kind:
    """The options in the task's folder or beside its manifest, with the `keywords` in place of any of them."""
    check_names(list(keywords), kind)
    file = task and (task if task.is_dir() else task.parent) / OPTIONS_FILE
    if not file or not file.is_file():
        return kind(**keywords)
    written, of_the_model = _read(file)
    if "grammar" in written and "grammar" not in keywords and names_python(written["grammar"]):
        raise TaskError(
            f"{file}: its grammar runs Python, which a task's own file may not ask for. "
            f"If you trust that code, give --grammar {written['grammar']}."
        )
    flags = _chosen(keywords.get("model"))
    if flags.get("trust_remote_code") and "model" not in flags and of_the_model.keys() & {"model", "revision"}:
        raise TaskError(f"{file}: it chooses the model. To let that run code of its own, name it with --model too.")
    try:
        Options(**written, model=of_the_model)
    except VlpError as error:
        raise TaskError(f"{file}: {error}") from None

    def goes_with_the_flags(options: Mapping[str, Any], model: Mapping[str, Any]) -> bool:
        try:
            kind(**{**options, **keywords, "model": {**model, **flags}})
        except VlpError:
            return False
        return True

    written = {
        name: one for name, one in written.items() if name in declared(kind) and goes_with_the_flags({name: one}, {})
    }
    of_the_model = {name: one for name, one in of_the_model.items() if goes_with_the_flags({}, {name: one})}
    if "model" in flags:
        of_the_model.pop("revision", None)  # which is of another model
    return kind(**{**written, **keywords, "model": of_the_model | flags})


def _chosen(model: str | PerceptionSettings | Mapping[str, Any] | None) -> dict[str, Any]:
    """The model's settings that the caller has given."""
    if isinstance(model, PerceptionSettings):
        return {name: value for name, value in vars(model).items() if value != getattr(PerceptionSettings, name)}
    return {"model": model} if isinstance(model, str) else dict(model or {})


def _read(file: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of `solve`, and the fields of the model's settings."""
    try:
        table = tomllib.loads(read_text(file, TaskError))
    except (ValueError, RecursionError) as error:
        raise TaskError(f"{file}: this is not TOML: {error}.") from None
    known = {about.flag or name: (name, about) for name, about in declared(Options).items() if about.group}
    options: dict[str, Any] = {}
    of_the_model: dict[str, Any] = {}
    for key, value in table.items():
        spelt = key.replace("-", "_")
        if spelt != key and spelt in table:
            raise TaskError(f"{file}: '{key}' stands twice. Keep one.")
        if spelt in _NEVER:
            raise TaskError(f"{file}: '{key}' can only be given in the command, never by a task's own file.")
        try:
            if spelt in _OF_THE_MODEL:
                field = "strategy" if spelt == "perception" else spelt
                of_the_model[field] = msgspec.convert(value, _OF_THE_MODEL[spelt])
            elif spelt in known:
                name, about = known[spelt]
                options[name] = _converted(value, getattr(Options, name), about, file.parent)
            else:
                raise TaskError(f"{file}: unknown option '{key}'.{suggestion(spelt, [*known, *_OF_THE_MODEL])}")
        except msgspec.ValidationError as error:
            raise TaskError(f"{file}: '{key}': {error}.") from None
    return options, of_the_model


def _converted(value: object, default: object, about: About, folder: Path) -> object:
    """Paths are relative to the file. A grammar may be a built-in name instead."""
    if about.limits:
        return msgspec.convert(value, type(about.limits[0]))
    if isinstance(default, bool):
        return msgspec.convert(value, bool)
    texts = msgspec.convert([value] if isinstance(value, str) and about.metavar == "FILE" else value, _type(default))
    if about.metavar == "FILE":
        return [folder / text for text in texts]
    if about.metavar == "FILE.lp" or (about.metavar == "NAME|FILE" and (folder / texts).is_file()):
        return folder / texts
    return texts


def _type(default: object) -> Any:
    return list[str] | str if default == () else str
