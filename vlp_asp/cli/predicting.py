"""`vlp-asp predict`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.text import plural, printable


def predict(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder, or a rule.json.")],
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Images, folders or manifests.")],
    as_json: shared.Json = False,
    output: Annotated[
        Path | None,
        Option("--output", "--out", "-o", metavar="FILE", help="Write .csv or .jsonl. Run again to resume."),
    ] = None,
    link_into: Annotated[Path | None, Option(metavar="DIR", help="Sort the images into folders of links.")] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster. --output is then a folder of Parquet.")
    ] = None,
    grammar: Annotated[str | None, Option(metavar="FILE", help="The grammar of the rule's Python primitives.")] = None,
    server: shared.Server = None,
    device: shared.Device = None,
    trust_remote_code: shared.TrustRemoteCode = False,
) -> None:
    """Apply a solved rule to images."""
    settings = vlp_asp.PerceptionSettings(server=server, device=device, trust_remote_code=trust_remote_code)
    if ray:
        if output is None or link_into:
            raise vlp_asp.VlpError("--ray writes Parquet to the folder that --output names, and makes no links.")
        rows = vlp_asp.predict_on_ray(run, inputs, output, ray, grammar=grammar, model=settings)
        print(f"Wrote {plural(rows, 'row')} to {printable(str(output))}.", file=sys.stderr)
        return
    rule = vlp_asp.load_rule(run, grammar=grammar, model=settings)
    done = failed = 0
    for prediction in vlp_asp.predict_collection(rule, inputs, output=output, link_into=link_into):
        done, failed = done + 1, failed + bool(prediction.error)
        if as_json:
            print(json.dumps(prediction.to_json()))
        elif output is None:
            answer = {True: "yes", False: "no", None: "error"}.get(prediction.prediction, prediction.prediction)  # type: ignore[arg-type]
            detail = prediction.error or f"{prediction.confidence:.2f}"
            print("\t".join(printable(str(cell)) for cell in (answer, prediction.image, detail)))
    if output:
        print(f"Added {plural(done, 'row')} to {printable(str(output))}.", file=sys.stderr)
    if failed:
        print(f"{failed:,} of {plural(done, 'image')} could not be read; each one's row says why.", file=sys.stderr)
    if failed == done > 0:
        raise Exit(2)
