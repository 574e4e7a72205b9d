"""`predict` over large collections: python -m benchmarks.predict DATA [PART...] [--full]"""

import os
import random
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import vlp_asp
from benchmarks.common import Run, command, header, python, row, run_parts, write_manifest
from benchmarks.spatial import random_scene
from benchmarks.written_tasks import coco_scenes
from vlp_asp.digests import SETTLED_NANOSECONDS
from vlp_asp.perception.looks.embedder import EMBEDDER, Embedder
from vlp_asp.tasks import Example

TWO_TESTS = """(and (exists_object (get_objects IMG) person)
                    (not (exists_object_with_property (get_objects IMG) car left)))"""
COUNTS = "(gt? (count_all_objects (get_objects IMG)) (max_objects_of_same_type (get_objects IMG)))"
SPATIAL = "(exists (get_objects IMG) (is A cone) (has B red) (above A B))"
LOOK = "(looks_more IMG (like fog snow winter) (than cloud sky street) 0)"

READ_ONLY = "import json, sys; sum(1 for line in open(sys.argv[1]) if json.loads(line))"
AS_DOCUMENTED = f"""
import pathlib, sys, torch
from transformers import AutoModel, AutoProcessor
from transformers.image_utils import load_image
model = AutoModel.from_pretrained("{EMBEDDER}", device_map="auto").eval()
processor = AutoProcessor.from_pretrained("{EMBEDDER}")
files = sorted(map(str, pathlib.Path(sys.argv[1]).iterdir()))
for start in range(0, len(files), 16):
    inputs = processor(images=list(map(load_image, files[start : start + 16])), return_tensors="pt").to(model.device)
    with torch.no_grad():
        model.get_image_features(**inputs)
"""
IN_FLOAT32 = """
import torch, vlp_asp.cli, vlp_asp.perception.models.devices as devices
devices.precision = lambda device: torch.float32
vlp_asp.cli.main()
"""
SOLVE = """
import sys, time, vlp_asp
from PIL import Image
from vlp_asp.perception.looks.embedder import Embedder
from vlp_asp.perception.models.keeping import keeping_models
task, solve = vlp_asp.load_task(sys.argv[1]), vlp_asp.solve
with keeping_models():
    Embedder().examples([vlp_asp.Example("loads the model", Image.new("RGB", (64, 64)))])
    start = time.perf_counter()
    solve(vlp_asp.Task(task.name, task.support), fast=True, out="run")
    print(len(task.support), time.perf_counter() - start)
"""


@contextmanager
def scratch() -> Iterator[None]:
    """An empty folder to work in, which also holds the cache."""
    os.environ["PYTHONPATH"] = str(Path(vlp_asp.__file__).parents[1])
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["VLP_ASP_CACHE"] = "cache"
        yield


def predict(program: str, *arguments: object) -> Run:
    vlp_asp.Rule.parse(program, grammar="spatial" if program == SPATIAL else None).save("rule.json")
    return command("predict", "rule.json", *arguments)


def scenes(arguments: Namespace) -> None:
    """COCO's labels as scenes, and random scenes with boxes, beside only parsing the file's JSON."""
    size, rng = 100_000, random.Random(0)
    coco, placed = coco_scenes(arguments.data)[:size], [random_scene(rng) for _ in range(size)]
    header("rule", "scenes", "printed, s", "to a CSV, s", "MB", "parsing the JSON, s")
    for name, program, drawn in (
        ("two tests", TWO_TESTS, coco),
        ("counts", COUNTS, coco),
        ("spatial", SPATIAL, placed),
    ):
        for some in (drawn[: size // 10], drawn):
            with scratch():
                path = write_manifest(Path("all.jsonl"), (Example(f"{n}.jpg", scene=s) for n, s in enumerate(some)))
                printed, written = predict(program, path), predict(program, path, "--output", "all.csv")
                parsed = python("-c", READ_ONLY, path)
                row(name, len(some), printed.seconds, written.seconds, round(written.megabytes), parsed.seconds)


def images(arguments: Namespace) -> None:
    """A look on new photos, with start-up, beside SigLIP2 as transformers' documentation runs it."""
    with scratch():
        Path("new").mkdir()
        for photo in _photos(arguments, 160):
            Path("new", photo.name).write_bytes(photo.read_bytes())
        _beside_transformers()


def large(arguments: Namespace) -> None:
    """The same on 12-megapixel JPEGs: those photos enlarged, with a camera's grain."""
    grain = np.random.default_rng(0).integers(-5, 6, (3000, 4000, 1), np.int16)
    with scratch():
        Path("new").mkdir()
        for photo in _photos(arguments, 80):
            pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000), Image.Resampling.BILINEAR))
            Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(f"new/{photo.stem}.jpg", quality=90)
        _beside_transformers()


def embedded(arguments: Namespace) -> None:
    """A rule over files that are already embedded. They are tiny, and random vectors stand in the cache for theirs."""
    with scratch():
        files = fill_cache(100_000)
        header("images", "printed, s", "MB", "imports torch", "listing the files, s")
        run = predict(LOOK, "pile")
        probe = "import sys, vlp_asp; vlp_asp.Rule.load('.').predict('pile/0'); print('torch' in sys.modules)"
        listing = python("-c", "import pathlib; [file.stat() for file in pathlib.Path('pile').rglob('*.ppm')]")
        row(len(files), run.seconds, round(run.megabytes), python("-c", probe).output.strip(), listing.seconds)


def solving(arguments: Namespace) -> None:
    """`solve --fast` from an empty cache, once the model is loaded."""
    header("task", "images", "s")
    for task in sorted(path for path in (arguments.data / "wild").iterdir() if path.is_dir())[
        : None if arguments.full else 4
    ]:
        with scratch():
            count, seconds = python("-c", SOLVE, task).output.split()
            row(task.name, count, float(seconds))


def fill_cache(count: int) -> list[Path]:
    files, rng = [Path(f"pile/{number // 1000}/{number}.ppm") for number in range(count)], np.random.default_rng(0)
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"P6 32 32 255 " + number.to_bytes(4) * 768)
    time.sleep(SETTLED_NANOSECONDS / 1e9)
    embedder = Embedder()
    embedder._embed_images = lambda pictures: iter(rng.normal(size=(len(pictures), 768)))
    for start in range(0, count, 1000):
        embedder.examples([Example(str(file), file) for file in files[start : start + 1000]])
    return files


def _photos(arguments: Namespace, count: int) -> list[Path]:
    return sorted((arguments.data / "pile/images").iterdir())[: 1_000 if arguments.full else count]


def _beside_transformers() -> None:
    runs = {"transformers": python("-c", AS_DOCUMENTED, "new"), "predict": predict(LOOK, "new")}
    os.environ["VLP_ASP_CACHE"] = "another cache"
    runs["predict in float32"] = python("-c", IN_FLOAT32, "predict", "rule.json", "new")
    header("way", "images", "s", "times as fast", "MB")
    for way, run in runs.items():
        gain = runs["transformers"].seconds / run.seconds
        row(way, len(list(Path("new").iterdir())), run.seconds, gain, round(run.megabytes))


if __name__ == "__main__":
    run_parts(__doc__, (scenes, images, large, embedded, solving))
