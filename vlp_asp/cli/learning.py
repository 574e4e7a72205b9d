"""`vlp-asp solve` and `vlp-asp check`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.perception.settings import DEFAULT_MODEL
from vlp_asp.text import printable

TaskPath = Annotated[Path, Argument(metavar="TASK", help="A folder, a manifest, or a run folder.")]


def solve(
    task: TaskPath,
    grammar: shared.Grammar = "default",
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder. By default runs/<task name>.")] = None,
    as_json: shared.Json = False,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For the search.")] = 10,
    threads: Annotated[int, Option(help="Cores for the search. The proven rule is the same.")] = 1,
    objective: Annotated[
        Literal["auto", "accuracy", "mdl"],
        Option(help="accuracy: fewest errors, then most probable. mdl: one sum. auto: mdl if facts are uncertain."),
    ] = "auto",
    price: Annotated[float | None, Option(metavar="NATS", help="Of one error under mdl.")] = None,
    miss_cost: Annotated[float, Option(help="Of a missed positive, where a false alarm costs 1.")] = 1,
    prior: shared.Prior = "occurrence",
    symbols: shared.Symbols = None,
    forbid: shared.Forbid = None,
    require: Annotated[list[str] | None, Option(metavar="SYMBOL", help="One that the rule must use.")] = None,
    constraints: shared.Constraints = None,
    top: Annotated[int, Option(metavar="K", help="Also list the K best rules that really differ.")] = 1,
    analysis: Annotated[bool, Option(help="Look for shorter rules, rivals and doubtful labels.")] = True,
    paper: shared.Paper = False,
    model: shared.Model = DEFAULT_MODEL,
    server: shared.Server = None,
    perception: shared.Strategy = "auto",
    device: shared.Device = None,
    trust_remote_code: shared.TrustRemoteCode = False,
    prompts: shared.Prompts = None,
    seed: shared.Seed = None,
    effort: shared.Effort = None,
) -> None:
    """Find the best rule for a task."""
    solver = vlp_asp.solve_classes if vlp_asp.has_classes(task) else vlp_asp.solve
    result = solver(
        task,
        grammar=grammar,
        model=vlp_asp.PerceptionSettings(model, perception, server, device, trust_remote_code, prompts, seed, effort),
        paper=paper,
        symbols=_words(symbols),
        prior=prior,
        forbid=forbid or (),
        require=require or (),
        constraints=constraints,
        objective=objective,
        price=price,
        miss_cost=miss_cost,
        time_limit=time_limit,
        threads=threads,
        top=top,
        analyse=analysis,
        out=out or vlp_asp.default_folder(task),
        command=shlex.join(["vlp-asp", *sys.argv[1:]]),
    )
    _show(result, as_json)


def check(
    task: TaskPath,
    program: Annotated[str, Argument(metavar="PROGRAM", help="Such as '(exists_object (get_objects IMG) dog)'.")],
    grammar: shared.Grammar = "default",
    as_json: shared.Json = False,
    prior: shared.Prior = "occurrence",
    symbols: shared.Symbols = None,
    forbid: shared.Forbid = None,
    constraints: shared.Constraints = None,
    paper: shared.Paper = False,
    model: shared.Model = DEFAULT_MODEL,
    server: shared.Server = None,
    perception: shared.Strategy = "auto",
    device: shared.Device = None,
    trust_remote_code: shared.TrustRemoteCode = False,
    prompts: shared.Prompts = None,
    seed: shared.Seed = None,
    effort: shared.Effort = None,
) -> None:
    """Score a program that you typed."""
    result = vlp_asp.check(
        task,
        program,
        grammar=grammar,
        model=vlp_asp.PerceptionSettings(model, perception, server, device, trust_remote_code, prompts, seed, effort),
        paper=paper,
        symbols=_words(symbols),
        prior=prior,
        forbid=forbid or (),
        constraints=constraints,
    )
    _show(result, as_json)


def _words(lists: list[str] | None) -> list[str]:
    return [word for words in lists or () for word in words.split(",") if word.strip()]


def _show(result: "vlp_asp.Solution | vlp_asp.ClassSolutions", as_json: bool) -> None:
    for note in result.notes:
        print(f"Note: {printable(note)}", file=sys.stderr)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        result.print()
