"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Grammar = Annotated[
    str,
    Option(
        metavar="NAME|FILE",
        help="default, bongard-hoi, bongard-ow, bongard-rwr, cocologic, clevr-hans3, or a .vlp file.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Prior = Annotated[Literal["occurrence", "uniform"], Option(help="How symbols are weighted.")]
Symbols = Annotated[list[str] | None, Option(metavar="WORDS", help="Words to add: dog,cat,property:red,action:ride.")]
Forbid = Annotated[list[str] | None, Option(metavar="SYMBOL", help="A symbol or primitive that the rule may not use.")]
Constraints = Annotated[Path | None, Option(metavar="FILE.lp", help="Your own constraints and background knowledge.")]
Paper = Annotated[bool, Option("--paper", help="The method as published: listing, certain facts, one grounding.")]

Model = Annotated[str, Option(metavar="ID", help="A Hugging Face name, a folder, or the model's name on the server.")]
Server = Annotated[str | None, Option(metavar="URL", help="An OpenAI-compatible server that runs the model.")]
Strategy = Annotated[Literal["auto", "probing", "listing"], Option(help="How the model is asked.")]
Device = Annotated[str | None, Option(help="cpu, cuda or mps. By default, the best one present.")]
TrustRemoteCode = Annotated[bool, Option("--trust-remote-code", help="Let the model run code of its own.")]
Prompts = Annotated[Path | None, Option(metavar="DIR", help="Files that replace the built-in prompts.")]
Seed = Annotated[int | None, Option(help="Sample the model's replies with this seed. By default they are greedy.")]
Effort = Annotated[str | None, Option(help="Of a thinking model: none, minimal, low, medium or high.")]
