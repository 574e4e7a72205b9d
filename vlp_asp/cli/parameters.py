"""The options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, get_args

import click
from click import Choice, option

from vlp_asp.learning.options import split_words
from vlp_asp.perception.settings import PerceptionSettings, Strategy

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
_DEFAULTS = PerceptionSettings()


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for add in reversed(options):
            command = add(command)
        return command

    return decorate


def words(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    return split_words(lists)


as_json = option("--json", "as_json", is_flag=True, help="Print JSON.")

annotations = option(
    "--annotations",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="A COCO annotation file or a CLEVR scene file that describes the images, so that no model does.",
)

model_itself = together(
    option("--model", default=_DEFAULTS.model, metavar="ID", help="A hub name, a folder, or its name on the server."),
    option("--revision", help="The commit of a model on the hub."),
    option("--perception", "strategy", type=Choice(get_args(Strategy)), default="auto", help="How the model is asked."),
    option("--prompts", type=PATH, metavar="DIR", help="Files that replace the built-in prompts."),
    option("--effort", help="Of a thinking model: none, minimal, low, medium or high."),
)

seed = option("--seed", type=int, help="Sample the model's replies with this seed. By default they are greedy.")

running = together(
    option("--server", metavar="URL", help="An OpenAI-compatible server that runs the model."),
    option("--device", help="cpu, cuda or mps. By default, the best one present."),
    option("--trust-remote-code", is_flag=True, help="Let the model run code of its own."),
    option("--batch-size", default=_DEFAULTS.batch_size, help="Prompts in a batch, or requests open at once."),
    option("--timeout", default=_DEFAULTS.timeout, metavar="SECONDS", help="For one reply from the server."),
)


def take_settings(options: dict[str, Any]) -> PerceptionSettings:
    return PerceptionSettings(**take_model_options(options))


def take_model_options(options: dict[str, Any]) -> dict[str, Any]:
    """Removes the model's options from the others."""
    names = [field.name for field in fields(PerceptionSettings) if field.name in options]
    return {name: options.pop(name) for name in names}
