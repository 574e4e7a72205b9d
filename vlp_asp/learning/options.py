"""The options of `solve` and `check`, declared once for the API, the command line and `vlp-asp.toml`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from vlp_asp.errors import VlpError, suggestion
from vlp_asp.perception.settings import DEFAULT_MODEL, PerceptionSettings
from vlp_asp.scenes import Vocabulary

Given = TypeVar("Given")
Function = TypeVar("Function", bound=Callable[..., object])

EVERYDAY, LANGUAGE, SEARCH, MODEL = "Everyday options", "What the rule may say", "The search", "The model"


class About(NamedTuple):
    help: str
    group: str | None
    """Of `--help`. None if the command line does not have the option as it is."""
    metavar: str | None = None
    limits: tuple[float, float] | None = None
    """The option is a number of their type, between them."""
    choices: tuple[str, ...] = ()
    flag: str | None = None
    """Its name on the command line, if that differs."""


def option(default: Given, *about: Any, **more: Any) -> Given:
    return field(default=default, metadata={"about": About(*about, **more)})


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """What decides how the images are seen, and how probable a rule is."""

    describe: Sequence[str] = option((), "What you are looking for, in your own words.", EVERYDAY, "TEXT")
    fast: bool = option(False, "Use looks alone, and never load the vision-language model.", EVERYDAY)
    out: str | Path | None = option(None, "The run folder to write.", EVERYDAY, "DIR")
    symbols: Sequence[str] | Vocabulary = option((), "Words to add: dog,property:red,action:riding.", EVERYDAY, "WORDS")
    forbid: Sequence[str] = option((), "Words or primitives that the rule may not use.", EVERYDAY, "WORDS")
    grammar: str | Path | None = option(None, "A built-in grammar's name, or a .vlp file.", LANGUAGE, "NAME|FILE")
    primitives: Sequence[Callable[..., object]] = option(
        (), "Functions with annotations. Without a grammar, the rule has only these, with and, or and not.", None
    )
    constraints: str | Path | None = option(None, "Your own ASP: constraints and knowledge.", LANGUAGE, "FILE.lp")
    prior: Literal["occurrence", "uniform"] = option(
        "occurrence", "How words are weighted.", LANGUAGE, choices=("occurrence", "uniform")
    )
    annotations: str | Path | Sequence[str | Path] | None = option(
        (), "COCO or CLEVR files that describe the images, so that no model does.", MODEL, "FILE"
    )
    paper: bool = option(False, "The method as published: listing, certain facts and no looks.", MODEL)
    model: str | PerceptionSettings | Mapping[str, Any] | None = option(
        None, "A model's name, PerceptionSettings, or some of its fields.", None
    )
    command: str | None = option(None, "What the report shows as the way to run this again.", None)

    def __post_init__(self) -> None:
        for name, about in declared(type(self)).items():
            value, flag = getattr(self, name), f"--{name.replace('_', '-')}"
            if about.limits and value is not None and not about.limits[0] <= value <= about.limits[1]:
                least, most = about.limits
                raise VlpError(f"{flag} must be from {least:g} to {most:,.0f}, not {value}.")
            if about.choices and value not in about.choices:
                raise VlpError(f"{flag} must be {' or '.join(about.choices)}, not {value!r}.")
            if about.metavar in ("TEXT", "WORDS") and isinstance(value, str):
                object.__setattr__(self, name, split_words([value]) if about.metavar == "WORDS" else [value])
        settings = self.settings
        if self.fast and (self.paper or settings.server or settings.model != DEFAULT_MODEL):
            raise VlpError("--fast uses no vision-language model, so it cannot go with --paper, --model or --server.")
        if self.paper and self.describe:
            raise VlpError("--paper is the method as published, which has no --describe. Add words with --symbols.")

    @property
    def settings(self) -> PerceptionSettings:
        return settings_of(self.model)


@dataclass(frozen=True, kw_only=True)
class Options(CheckOptions):
    """And what decides the search."""

    require: Sequence[str] = option((), "Words or primitives that the rule must use.", LANGUAGE, "WORDS")
    time_limit: float = option(10.0, "For all the searches for one rule.", SEARCH, "SECONDS", (0.001, 1e7))
    objective: Literal["auto", "accuracy", "mdl"] = option(
        "auto",
        "accuracy: fewest errors, then most probable. mdl: one sum of both. auto: mdl unless facts are exact.",
        SEARCH,
        choices=("auto", "accuracy", "mdl"),
    )
    price: float | None = option(None, "Of one error under mdl.", SEARCH, "NATS", (0.001, 1000.0))
    miss_cost: float = option(1.0, "Of a missed positive, where a false alarm costs 1.", SEARCH, "X", (0.001, 1000.0))
    top: int = option(1, "Also list the K best rules that really differ.", SEARCH, "K", (1, 100))
    threads: int = option(1, "Cores for the search. The proven rule is the same.", SEARCH, "N", (1, 64))
    presolve: bool = option(True, "Narrow the search before clingo gets it.", SEARCH)
    analyse: bool = option(True, "Judge the rule: expected accuracy, rivals, doubtful labels.", SEARCH, flag="analysis")


def settings_of(model: str | PerceptionSettings | Mapping[str, Any] | None) -> PerceptionSettings:
    if isinstance(model, Mapping):
        return PerceptionSettings(**model)
    return model if isinstance(model, PerceptionSettings) else PerceptionSettings(model=model or DEFAULT_MODEL)


def declared(options: type[CheckOptions]) -> dict[str, About]:
    return {one.name: one.metadata["about"] for one in fields(options)}


def split_words(lists: Sequence[str]) -> list[str]:
    return [word.strip() for given in lists for word in given.split(",") if word.strip()]


def check_names(given: Sequence[str], options: type[CheckOptions]) -> None:
    known = declared(options)
    for name in given:
        if name in declared(Options) and name not in known:
            raise VlpError(f"'{name}' is an option of the search, and check does not search. Leave it out.")
        if name not in known:
            raise VlpError(f"Unknown option '{name}'.{suggestion(name, known)}")


def with_options(options: type[CheckOptions], without: Sequence[str] = ()) -> Callable[[Function], Function]:
    """Spells out a function's `**keywords` as the fields of `options`, for `help` and for editors."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *positional, _ = signature.parameters.values()
        keywords = [one for one in inspect.signature(options).parameters.values() if one.name not in without]
        vars(function)["__signature__"] = signature.replace(parameters=[*positional, *keywords])
        lines = (f"{name}: {about.help}" for name, about in declared(options).items() if name not in without)
        function.__doc__ = "\n".join((inspect.cleandoc(function.__doc__ or ""), "", *lines))
        return function

    return decorate
