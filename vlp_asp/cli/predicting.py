"""`vlp-asp predict`."""

import json
import sys
from pathlib import Path
from typing import Any

from click import argument, command, option

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.text import plural, printable


@command()
@argument("run", type=shared.PATH)
@argument("inputs", type=shared.PATH, nargs=-1, required=True, metavar="INPUT...")
@shared.as_json
@option("--output", "--out", "-o", type=shared.PATH, metavar="FILE", help="Write .csv or .jsonl. Run again to resume.")
@option("--link-into", type=shared.PATH, metavar="DIR", help="Sort the images into folders of links.")
@option("--answers-only", is_flag=True, help="With --json or --output: skip the tests that cannot change an answer.")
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
    answers_only: bool,
    ray: str | None,
    grammar: str | None,
    annotations: tuple[Path, ...],
    **options: Any,
) -> None:
    """Apply the rule in RUN, a run folder or a rule.json, to images, folders or manifests."""
    from vlp_asp.rules.tally import WORDS, Tally

    model, tally = shared.take_settings(options), Tally()
    if ray is not None:
        if output is None or link_into:
            raise vlp_asp.VlpError("--ray writes Parquet to the folder that --output names, and makes no links.")
        written = vlp_asp.predict_on_ray(
            run, inputs, output, ray, grammar=grammar, model=model, annotations=annotations, tally=tally
        )
        _tell([f"Wrote {plural(written, 'row')} to {output}.", *tally.lines()])
        return
    rule = vlp_asp.load_rule(run, grammar=grammar, model=model)
    every_test = (as_json or output is not None) and not answers_only
    rows = vlp_asp.predict_collection(
        rule, inputs, output=output, link_into=link_into, annotations=annotations, tally=tally, every_test=every_test
    )
    for row in rows:
        if as_json:
            sys.stdout.write(json.dumps(row.to_json()) + "\n")
        elif output is None:
            cells = WORDS.get(row.prediction, str(row.prediction)), row.image, row.error or f"{row.confidence:.2f}"
            sys.stdout.write("\t".join(map(printable, (*cells, *row.readings))) + "\n")
    images = tally.answers.total()
    if tally.answers[None] == images and tally.first_error:
        none = f"None of the {images:,} images could be read. " if images > 1 else ""
        raise vlp_asp.VlpError(none + tally.first_error)
    if output:
        renewed = f", {tally.renewed:,} of them in place of outdated ones" if tally.renewed else ""
        _tell([f"Added {plural(images - tally.kept, 'row')} to {output}{renewed}."])
    _tell(tally.lines())


def _tell(lines: list[str]) -> None:
    sys.stdout.flush()
    for line in lines:
        print(printable(line), file=sys.stderr)
