"""What the benchmarks share."""

import json
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vlp_asp.tasks import Example
from vlp_asp.tasks.written import write_scene

# A process inherits its parent's peak memory, so a small one in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print("\\0", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def run_parts(description: str | None, parts: Sequence[Callable[[Namespace], None]], *options: ArgumentParser) -> None:
    """Runs the parts that the command line names, or all of them."""
    by_name = {part.__name__: part for part in parts}
    parser = ArgumentParser(description=description, parents=options)
    parser.add_argument("data", type=lambda text: Path(text).absolute(), help="the folder of benchmark data")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(by_name)}")
    parser.add_argument("--full", action="store_true", help="all the tasks, where a part takes only some by default")
    arguments = parser.parse_args()
    for name in arguments.parts or by_name:
        print(f"\n## {name}\n\n{by_name[name].__doc__}\n", flush=True)
        by_name[name](arguments)


def python(*arguments: object) -> Run:
    """A fresh process, with its wall time and its peak memory."""
    finished = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, arguments)], stdout=subprocess.PIPE, check=True
    )
    output, _, figures = finished.stdout.decode().rpartition("\0")
    return Run(output, *map(float, figures.split()))


def command(*arguments: object) -> Run:
    return python("-m", "vlp_asp", *arguments)


def write_manifest(path: Path, examples: Iterable[Example]) -> Path:
    with path.open("w") as file:
        for example in examples:
            assert example.scene is not None
            print(json.dumps({"image": example.name, "label": example.label} | write_scene(example.scene)), file=file)
    return path


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def header(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))
