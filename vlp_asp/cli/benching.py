"""`vlp-asp bench`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import BadParameter, Context, Parameter, argument, command, option

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.text import printable

if TYPE_CHECKING:
    from vlp_asp.experiments.outcome import Result

INTERRUPTED = 130


def _grammars(_context: Context, _option: Parameter, given: tuple[str, ...]) -> dict[str, str]:
    return {name: grammar for name, _, grammar in (text.rpartition("=") for text in given)}


def _sizes(context: Context, parameter: Parameter, lists: tuple[str, ...]) -> list[int]:
    try:
        return list(map(int, shared.words(context, parameter, lists)))
    except ValueError:
        raise BadParameter("expected numbers, such as 20,60,100.") from None


@command()
@argument("tasks", nargs=-1, required=True, type=shared.PATH)
@option("--out", type=shared.PATH, default="runs/bench", metavar="DIR", help="For the tables, the JSON and the plots.")
@shared.as_json
@option(
    "--methods",
    multiple=True,
    callback=shared.words,
    metavar="NAMES",
    help="Of ours, paper, heap, direct, structured, centroid and probe.  [default: all; written scenes: ours, heap]",
)
@option(
    "--parts",
    multiple=True,
    callback=shared.words,
    metavar="NAMES",
    help="Of accuracy, time, tokens, weights, decoding, parsing, symbols, support and edits.  [default: all]",
)
@option("--seeds", default=3, help="For sampling, for drawing support images, and for holding out queries.")
@option("--every", default=1, metavar="N", help="Take one task in N of each suite.")
@option(
    "--grammar",
    multiple=True,
    callback=_grammars,
    metavar="[SUITE=]NAME|FILE",
    help="For all tasks, or for the suite or the task of that name.",
)
@option("--forbid", multiple=True, metavar="SYMBOL", help="To remove, as one of the edits.")
@option(
    "--sizes", multiple=True, callback=_sizes, metavar="NUMBERS", help="Of the support.  [default: 20,40,60,80,100]"
)
@option("--concepts", type=shared.PATH, metavar="FILE", help="True concepts, besides those in a suite's concepts.json.")
@option("--time-limit", default=10.0, metavar="SECONDS", help="For each search.")
@option("--embedder", metavar="ID", help="For the centroid and the probe.  [default: SigLIP2]")
@shared.model_itself
@shared.running
def bench(tasks: tuple[Path, ...], out: Path, as_json: bool, **options: Any) -> None:
    """Run the paper's experiments on TASKS: tasks, and folders of tasks. Run it again to resume."""
    model = shared.take_settings(options)
    given = {name: value for name, value in options.items() if value not in (None, [])}
    try:
        benchmark = vlp_asp.benchmark(tasks, out=out, model=model, on_result=_tell, **given)
    except KeyboardInterrupt:
        print("\nInterrupted. The finished cells are kept, and the same command goes on from here.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    print(json.dumps(benchmark.to_json()) if as_json else benchmark.markdown())
    print(printable(f"The report is in {out}."), file=sys.stderr)


def _tell(result: "Result", done: int, planned: int) -> None:
    failure = result.outcome.failure
    score = f"failed: {failure}" if failure else f"{100 * result.balanced_accuracy:.1f}"
    print(printable(f"{done}/{planned} {result.place}: {score}"), file=sys.stderr)
