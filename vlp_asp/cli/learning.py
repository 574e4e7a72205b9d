"""`vlp-asp solve` and `vlp-asp check`. Their options are made from those that the API declares."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.learning.options import EVERYDAY, LANGUAGE, MODEL, SEARCH, About, CheckOptions, Options, declared
from vlp_asp.text import printable


class _Grouped(click.Command):
    """Lists its options by group, and passes on only those that were given, so that a task's own file counts."""

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups = {name: about.group or MODEL for name, about in declared(Options).items()}
        groups |= {"as_json": EVERYDAY, "help": EVERYDAY}
        options = [one for one in self.get_params(context) if isinstance(one, click.Option)]
        for group in (EVERYDAY, LANGUAGE, SEARCH, MODEL):
            own = (one for one in options if groups.get(one.name or "", MODEL) == group)
            if rows := [row for one in own if (row := one.get_help_record(context))]:
                with formatter.section(group):
                    formatter.write_dl(rows)

    def invoke(self, context: click.Context) -> Any:
        given = (name for name in context.params if context.get_parameter_source(name) != ParameterSource.DEFAULT)
        context.params = {name: context.params[name] for name in given}
        return super().invoke(context)


def _options(kind: type[CheckOptions]) -> Callable[[shared.Command], shared.Command]:
    own = [_option(name, about) for name, about in declared(kind).items() if about.group]
    return shared.together(*own, shared.as_json, shared.model_itself, shared.seed, shared.running)


def _option(name: str, about: About) -> Callable[[shared.Command], shared.Command]:
    default, flag = getattr(Options, name), (about.flag or name).replace("_", "-")
    if isinstance(default, bool):
        return click.option(f"--{flag}/--no-{flag}", name, default=default, help=about.help)
    kind: Any = click.Choice(about.choices) if about.choices else type(about.limits[0]) if about.limits else str
    if about.metavar in ("DIR", "FILE", "FILE.lp"):
        kind = shared.PATH
    more: dict[str, Any] = {"multiple": True} if default == () else {"default": default}
    if about.metavar == "WORDS":
        more["callback"] = shared.words
    return click.option(f"--{flag}", name, type=kind, metavar=about.metavar, help=about.help, **more)


@click.command(cls=_Grouped)
@click.argument("task", type=shared.PATH)
@_options(Options)
def solve(task: Path, as_json: bool = False, **options: Any) -> None:
    """Find the best rule for TASK: a folder, a manifest, or a run folder whose .lp files you have edited.

    The result goes into runs/<task name>, unless you give --out.
    """
    model = shared.take_model_options(options)
    options["out"] = options.get("out") or vlp_asp.default_folder(task)
    solver = vlp_asp.solve_classes if vlp_asp.has_classes(task) else vlp_asp.solve
    _show(solver(task, model=model, command=_command(), **options), as_json)


@click.command(cls=_Grouped)
@click.argument("task", type=shared.PATH)
@click.argument("program")
@_options(CheckOptions)
def check(task: Path, program: str, as_json: bool = False, **options: Any) -> None:
    """Score a PROGRAM that you typed, such as '(exists_object (get_objects IMG) dog)', on TASK.

    With --out, it writes a run folder that predict applies.
    """
    model = shared.take_model_options(options)
    _show(vlp_asp.check(task, program, model=model, command=_command(), **options), as_json)


def _command() -> str:
    """The report shows it, so it must not give away a password in a server's URL."""
    return shlex.join(["vlp-asp", *(re.sub(r"(?<=://)[^/]*@", "", word) for word in sys.argv[1:])])


def _show(result: "vlp_asp.Solution | vlp_asp.ClassSolutions", as_json: bool) -> None:
    for note in result.notes:
        print(f"Note: {printable(note)}", file=sys.stderr)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        result.print()
