"""Time and memory of `solve` on pixels, from an empty cache: python -m benchmarks.perception_cost DATA

With `--release DIR`, a checkout of an earlier release is measured in the same way.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import header, python, row, run_parts

TASKS = ("wild/weather-fog-vs-cloud", "wild/safety-face-mask", "pile/tune/two-or-more-people.jsonl")

# It uses only what every release has, and prints the seconds without those of importing and loading models.
SOLVE = """
import sys, time
from dataclasses import replace
sys.path.insert(0, sys.argv[1])
import transformers, vlp_asp
from vlp_asp.perception.models import loading

def load(*arguments, load=loading.load, **options):
    global start
    before = time.perf_counter()
    loaded = load(*arguments, **options)
    start += time.perf_counter() - before
    return loaded

loading.load, task, start = load, vlp_asp.load_task(sys.argv[2]), time.perf_counter()
if sys.argv[3] == "more":
    task = replace(task, support=task.support + task.query[:1], query=())
vlp_asp.solve(task)
print(time.perf_counter() - start)
"""


def solving(arguments: Namespace) -> None:
    """20 support images and 20 queries; and then the same support with one more image."""
    header("Task", "Code", "Seconds", "One more image, s", "Peak, MB")
    codes = {"this": Path(__file__).parents[1]} | ({"release": arguments.release} if arguments.release else {})
    for name in TASKS:
        for label, code in codes.items():
            with TemporaryDirectory() as cache:
                os.environ["VLP_ASP_CACHE"] = cache
                first, more = (python("-c", SOLVE, code, arguments.data / name, step) for step in ("first", "more"))
            row(name, label, f"{first.json:.1f}", f"{more.json:.1f}", round(first.megabytes))


if __name__ == "__main__":
    options = ArgumentParser(add_help=False)
    options.add_argument("--release", type=Path, metavar="DIR")
    run_parts(__doc__, [solving], options)
