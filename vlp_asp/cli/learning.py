"""`vlp-asp solve` and `vlp-asp check`."""

import json
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from click import Choice, argument, command, option

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.text import printable


@command()
@argument("task", type=shared.PATH)
@option("--out", type=shared.PATH, metavar="DIR", help="The run folder.  [default: runs/<task name>]")
@shared.as_json
@shared.annotations
@shared.language
@option("--require", multiple=True, metavar="SYMBOL", help="A symbol or primitive that the rule must use.")
@option("--time-limit", default=10.0, metavar="SECONDS", help="For the search.")
@option("--threads", default=1, help="Cores for the search. The proven rule is the same.")
@option(
    "--objective",
    type=Choice(("auto", "accuracy", "mdl")),
    default="auto",
    help="accuracy: fewest errors, then most probable. mdl: one sum of both. auto: mdl if the facts are uncertain.",
)
@option("--price", type=float, metavar="NATS", help="Of one error under mdl.")
@option("--miss-cost", default=1.0, help="Of a missed positive, where a false alarm costs 1.")
@option("--top", default=1, metavar="K", help="Also list the K best rules that really differ.")
@option("--analysis/--no-analysis", "analyse", default=True, help="Look for shorter rules, rivals and doubtful labels.")
@shared.model
@shared.running
def solve(task: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    """Find the best rule for TASK: a folder, a manifest, or a run folder whose .lp files you have edited."""
    model = shared.take_settings(options)
    # The report shows the command, which must not give away a password in a server's URL.
    again = shlex.join(["vlp-asp", *(re.sub(r"(?<=://)[^/]*@", "", word) for word in sys.argv[1:])])
    solver = vlp_asp.solve_classes if vlp_asp.has_classes(task) else vlp_asp.solve
    _show(solver(task, model=model, out=out or vlp_asp.default_folder(task), command=again, **options), as_json)


@command()
@argument("task", type=shared.PATH)
@argument("program")
@shared.as_json
@shared.annotations
@shared.language
@shared.model
@shared.running
def check(task: Path, program: str, as_json: bool, **options: Any) -> None:
    """Score a PROGRAM that you typed, such as '(exists_object (get_objects IMG) dog)', on TASK."""
    model = shared.take_settings(options)
    _show(vlp_asp.check(task, program, model=model, **options), as_json)


def _show(result: "vlp_asp.Solution | vlp_asp.ClassSolutions", as_json: bool) -> None:
    for note in result.notes:
        print(f"Note: {printable(note)}", file=sys.stderr)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        result.print()
