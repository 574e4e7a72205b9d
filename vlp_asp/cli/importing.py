"""`vlp-asp import`."""

import json
import sys
from pathlib import Path
from typing import Any

from click import Choice, argument, command, option

import vlp_asp
from vlp_asp.cli import parameters as shared
from vlp_asp.text import plural, printable

_MOST_NAMED = 30


@command("import")
@argument("kind")
@argument("source", type=shared.PATH)
@argument("dest", type=shared.PATH)
@option("--shots", type=int, metavar="N", help="Support images on each side.  [default: the paper's 6 or 10]")
@option("--split", type=Choice(("train", "val", "test")), help="Where the queries are from.  [default: the paper's]")
@option("--seed", type=int, help="Draw the images at random with this seed. By default, the first ones are taken.")
@option("--images", type=shared.PATH, metavar="DIR", help="Where the images are, if not beside the metadata.")
@option("--scenes", is_flag=True, help="Write the annotations as scenes with boxes, so that no model runs.")
@option("--crop/--no-crop", default=True, help="Show only the part of a Bongard-HOI photo that counts.")
@shared.as_json
def import_dataset(kind: str, source: Path, dest: Path, as_json: bool, **options: Any) -> None:
    """Turn a public data set into tasks: one manifest each, in the folder DEST.

    KIND is bongard-hoi, bongard-ow, bongard-rwr, cocologic or clevr-hans3. SOURCE is the data set's folder, or its
    metadata file. Images are referred to, not copied.
    """
    imported = vlp_asp.import_dataset(kind, source, dest, **options)
    messages = [f"Note: {note}" for note in imported.notes]
    messages += [f"Skipped {name}: too few support images ({has})." for name, has in imported.skipped.items()]
    if missing := imported.missing:
        messages.append(f"Missing {plural(len(missing), 'image')}. The manifests expect them at:")
        messages += [f"  {image}" for image in missing[:_MOST_NAMED]]
        if len(missing) > _MOST_NAMED:
            messages.append(f"  and {len(missing) - _MOST_NAMED:,} more, which --json lists.")
    for message in messages:
        print(printable(message), file=sys.stderr)
    if as_json:
        print(json.dumps(imported.to_json()))
    else:
        counts = f"{plural(len(missing), 'image')} missing, {len(imported.skipped):,} skipped"
        print(f"Wrote {plural(len(imported.tasks), 'task')} to {printable(str(dest))} ({counts}).")
