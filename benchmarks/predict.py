"""`predict` over large collections of written scenes: python -m benchmarks.predict DATA"""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import vlp_asp
from benchmarks.common import command, header, python, row, run_parts, write_manifest
from benchmarks.written_tasks import coco_scenes, task_of

RULES = {
    "two tests": "(and (exists_object (get_objects IMG) person) (not (exists_object_with_property (get_objects IMG) car left)))",  # noqa: E501
    "counts all objects": "(gt? (count_all_objects (get_objects IMG)) (max_objects_of_same_type (get_objects IMG)))",
}
READ_ONLY = "import json, sys; sum(1 for line in open(sys.argv[1]) if json.loads(line))"
API = "import sys, vlp_asp; sum(1 for _ in vlp_asp.load_rule(sys.argv[1]).classify(sys.argv[2]))"


def scenes(arguments: Namespace) -> None:
    """COCO's labels as scenes, beside only parsing the file's JSON."""
    drawn = coco_scenes(arguments.data)
    header("rule", "scenes", "way", "s", "MB")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for size in (10_000, 100_000):
            task = task_of("all", drawn[: size // 2], drawn[size // 2 : size], 2 * size)
            path = write_manifest(folder / f"{size}.jsonl", task.support)
            runs = {("none", "parsing JSON"): python("-c", READ_ONLY, path)}
            for number, (rule, program) in enumerate(RULES.items()):
                vlp_asp.check(task_of("few", drawn[:5], drawn[5:10], 20), program).rule.save(folder)
                output = folder / f"{size}-{number}.csv"
                runs[rule, "--output FILE.csv"] = command("predict", folder, path, "--output", output)
                runs[rule, "the same, already done"] = command("predict", folder, path, "--output", output)
                runs[rule, "--json"] = command("predict", folder, path, "--json")
                runs[rule, "API"] = python("-c", API, folder, path)
            for (rule, way), run in runs.items():
                row(rule, size, way, run.seconds, round(run.megabytes))


if __name__ == "__main__":
    run_parts(__doc__, (scenes,))
