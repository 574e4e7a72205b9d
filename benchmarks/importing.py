"""`import` and `--annotations` on files of the real sizes: python -m benchmarks.importing DATA"""

import json
import lzma
from argparse import Namespace
from itertools import cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.common import Run, command, header, python, row, run_parts

PARSE = "import json, sys; [json.load(open(file)) for file in sys.argv[1:]]"


def _show(runs: dict[str, Run]) -> None:
    header("command", "s", "MB")
    for name, run in runs.items():
        row(name, run.seconds, round(run.megabytes))


def _write_coco(file: Path, labels: list[list[list]], sample: dict) -> None:
    """Real labels, with the sample's outlines in turn."""
    ids = {category["name"]: category["id"] for category in sample["categories"]}
    images = [
        sample["images"][0] | {"id": n, "file_name": f"{file.stem}-{n}.jpg", "width": 640, "height": 480}
        for n in range(len(labels))
    ]
    real = cycle(sample["annotations"])
    annotations = [
        next(real)
        | {"image_id": n, "category_id": ids[name], "iscrowd": 0}
        | {"bbox": [round(value, 2) for value in (640 * (x - w / 2), 480 * (y - h / 2), 640 * w, 480 * h)]}
        for n, things in enumerate(labels)
        for name, x, y, w, h in things
    ]
    file.write_text(json.dumps(sample | {"images": images, "annotations": annotations}))
    print(f"{file.name}: {len(images):,} images, {len(annotations):,} objects, {file.stat().st_size / 1e6:.0f} MB\n")


def small(arguments: Namespace) -> None:
    """The samples and layouts in DATA."""
    sources = {"bongard-hoi": "formats", "bongard-ow": "formats"} | {k: k for k in ("bongard-rwr", "clevr-hans3")}
    with TemporaryDirectory() as name:
        _show({k: command("import", k, arguments.data / source, Path(name, k)) for k, source in sources.items()})


def coco(arguments: Namespace) -> None:
    """COCO's train labels in its own format, and 5,000 of them again as val."""
    sample = json.loads((arguments.data / "formats/instances_val2017.json").read_text())
    with lzma.open(arguments.data / "coco-train-labels.jsonl.xz") as lines:
        labels = [json.loads(line)["objects"] for line in lines]
    with TemporaryDirectory() as name:
        folder = Path(name)
        files = [folder / f"instances_{split}2017.json" for split in ("train", "val")]
        for file, part in zip(files, (labels, labels[-5000:]), strict=True):
            _write_coco(file, part, sample)
        given = [word for file in files for word in ("--annotations", file)]
        everything = folder / "all.jsonl"
        everything.write_text("".join(f'{{"image": "{files[0].stem}-{n}.jpg"}}\n' for n in range(len(labels))))
        _show(
            {
                "json.load": python("-c", PARSE, *files),
                "import": command("import", "cocologic", folder, folder / "a"),
                "import --shots 50 --scenes": command(
                    "import", "cocologic", folder, folder / "b", "--shots", 50, "--scenes"
                ),
                "solve --annotations": command("solve", folder / "a/empty-seat.jsonl", *given, "--out", folder / "run"),
                "predict --annotations": command("predict", folder / "run", everything, *given),
            }
        )


def hoi(arguments: Namespace) -> None:
    """15,000 problems about 166 concepts, made from the sample's entries."""
    first = json.loads(next((arguments.data / "formats").glob("bongard_hoi*.json")).read_text())[0]
    rng = Random(0)
    problems = [
        [*([part | {"im_path": f"./hcvrd/{rng.randrange(10**5)}.jpg"} for part in side] for side in first[:2]), rule]
        for rule in (f"act++{number % 166}" for number in range(15_000))
    ]
    with TemporaryDirectory() as name:
        file = Path(name, "bongard_hoi_test.json")
        file.write_text(json.dumps(problems))
        runs = {
            f"--shots {n}": command("import", "bongard-hoi", file, Path(name, str(n)), "--shots", n) for n in (6, 50)
        }
        _show(runs)


if __name__ == "__main__":
    run_parts(__doc__, (small, coco, hoi))
