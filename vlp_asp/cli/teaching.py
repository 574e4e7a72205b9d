"""`vlp-asp teach`."""

import sys
from pathlib import Path
from threading import Thread
from typing import Any

from click import IntRange, argument, command, option

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.text import printable


@command()
@argument("pile", type=shared.PATH)
@option(
    "--task", type=shared.PATH, metavar="DIR", help="For the labels, or a task to go on with.  [default: <pile>-task]"
)
@option("--port", type=IntRange(0, 65_535), default=0, metavar="N", help="On 127.0.0.1. 0 is any free one.")
@option("--no-browser", is_flag=True, help="Only print the address.")
@option("--fast", is_flag=True, help="Use the embeddings alone, and never load the vision-language model.")
@shared.model_itself
@shared.running
def teach(pile: Path, task: Path | None, port: int, no_browser: bool, fast: bool, **options: Any) -> None:
    """Sort PILE, a folder of unlabelled images, in the browser: mark a few, and a rule sorts the rest."""
    import webbrowser

    with vlp_asp.Teaching(pile, task, fast=fast, model=shared.take_settings(options)) as teaching:
        server, address = vlp_asp.teaching_server(teaching, port)
        print(address, flush=True)
        print(f"Each click is saved in {printable(str(teaching.folder))}. Ctrl-C stops.", file=sys.stderr)
        if not no_browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
