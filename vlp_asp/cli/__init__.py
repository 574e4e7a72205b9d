"""The `vlp-asp` command: thin commands over the public API."""

import sys

import typer

from vlp_asp.cli.learning import check, solve
from vlp_asp.cli.predicting import predict
from vlp_asp.errors import VlpError
from vlp_asp.text import printable

app = typer.Typer(
    help="Learn a readable rule from a few images. A vision-language model sees, and clingo proves the best rule.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (solve, check, predict):
    app.command()(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="vlp-asp")
    except VlpError as error:
        print("\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
