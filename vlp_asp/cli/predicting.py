"""`vlp-asp predict`."""

import json
import sys
from pathlib import Path
from typing import Any

from click import argument, command, option

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.text import plural, printable

_WORDS: dict[object, str] = {True: "yes", False: "no", None: "error"}


@command()
@argument("run", type=shared.PATH)
@argument("inputs", type=shared.PATH, nargs=-1, required=True, metavar="INPUT...")
@shared.as_json
@option("--output", "--out", "-o", type=shared.PATH, metavar="FILE", help="Write .csv or .jsonl. Run again to resume.")
@option("--link-into", type=shared.PATH, metavar="DIR", help="Sort the images into folders of links.")
@option("--ray", metavar="ADDRESS", help="Run on this Ray cluster. --output is then a folder, for Parquet.")
@option("--grammar", metavar="FILE", help="The grammar that has the rule's Python primitives.")
@shared.annotations
@shared.running
def predict(
    run: Path,
    inputs: tuple[Path, ...],
    as_json: bool,
    output: Path | None,
    link_into: Path | None,
    ray: str | None,
    grammar: str | None,
    annotations: tuple[Path, ...],
    **options: Any,
) -> None:
    """Apply the rule in RUN, a run folder or a rule.json, to images, folders or manifests."""
    model = shared.take_settings(options)
    if ray is not None:
        if output is None or link_into:
            raise vlp_asp.VlpError("--ray writes Parquet to the folder that --output names, and makes no links.")
        rows = vlp_asp.predict_on_ray(run, inputs, output, ray, grammar=grammar, model=model, annotations=annotations)
        print(f"Wrote {plural(rows, 'row')} to {printable(str(output))}.", file=sys.stderr)
        return
    rule = vlp_asp.load_rule(run, grammar=grammar, model=model)
    done, failed, first_error = 0, 0, None
    for row in vlp_asp.predict_collection(rule, inputs, output=output, link_into=link_into, annotations=annotations):
        done, failed, first_error = done + 1, failed + bool(row.error), first_error or row.error
        if as_json:
            print(json.dumps(row.to_json()))
        elif output is None:
            cells = _WORDS.get(row.prediction, str(row.prediction)), row.image, row.error or f"{row.confidence:.2f}"
            print("\t".join(map(printable, cells)))
    if failed == done > 0:
        raise vlp_asp.VlpError(
            first_error if done == 1 else f"None of the {done:,} images could be read. {first_error}"
        )
    if output:
        print(f"Added {plural(done, 'row')} to {printable(str(output))}.", file=sys.stderr)
    if failed:
        print(f"{failed:,} of {done:,} images could not be read; each one's row says why.", file=sys.stderr)
