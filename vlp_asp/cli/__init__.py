"""The `vlp-asp` command: thin commands over the public API.

It is built on Click directly. Typer loads pydantic to read the options, which takes longer than a small search.
"""

import gc
import os
import sys
from typing import NoReturn

import click

from vlp_asp.cli.benching import bench
from vlp_asp.cli.importing import import_dataset
from vlp_asp.cli.learning import check, solve
from vlp_asp.cli.predicting import predict
from vlp_asp.cli.teaching import teach
from vlp_asp.errors import VlpError
from vlp_asp.text import printable


@click.group(
    commands=[teach, solve, check, predict, import_dataset, bench],
    context_settings={"show_default": True, "max_content_width": 120},
)
@click.version_option(package_name="vlp-asp")
def app() -> None:
    """Learn a readable rule from a few images. A vision-language model sees, and clingo proves the best rule."""


def main() -> None:
    gc.set_threshold(100_000)  # imports and scenes make many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            app(prog_name="vlp-asp")
        finally:
            sys.stdout.flush()
    except VlpError as error:
        _fail(str(error))
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try it again as it ends
        if isinstance(error, BrokenPipeError):  # The reader has had enough, as `head` does.
            sys.exit(1)
        _fail(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.")
    finally:
        gc.freeze()  # so that the interpreter does not walk through them all on its way out


def _fail(message: str) -> NoReturn:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(2)
