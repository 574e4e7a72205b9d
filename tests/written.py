"""Written tasks for the tests."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
THINGS = ("bird", "boat", "cake", "candle", "cat", "dog", "kite", "lamp")
COLOURS = ("blue", "green", "red")
COUNTS = {"cake": (0, 2, 3), "dog": (0, 1)}  # so that "more cakes than dogs" is not "a cake and no dog"


def names(row):
    return {thing[0] for thing in row["objects"]}


def draw(concept, count=20, seed=0, split="support", things=THINGS):
    """Rows of a manifest, half of them positive. `concept` gets the set of objects' names."""
    rng = random.Random(f"{seed} {split}")
    rows = []
    while len(rows) < count:
        counts = {thing: rng.choice(COUNTS.get(thing, (0, 0, 0, 1, 2))) for thing in things}
        objects = [[thing, rng.choice(COLOURS)] for thing in things for _ in range(counts[thing])]
        row = {"image": f"{split}-{len(rows)}.jpg", "label": len(rows) % 2 == 0, "split": split, "objects": objects}
        if concept(names(row)) == row["label"]:
            rows.append(row)
    return rows


def cake_no_dog(seen):
    return "cake" in seen and "dog" not in seen


CAKE_NO_DOG = "(and (exists_object (get_objects IMG) cake) (not (exists_object (get_objects IMG) dog)))"


def manifest(rows, path="task.jsonl"):
    path = Path(path)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def party(path="task.jsonl"):
    return manifest(draw(cake_no_dog, 30) + draw(cake_no_dog, 20, split="query"), path)


def plain_clingo(folder, presolve=True):
    """The optimum and the atoms that `python -m clingo` finds in a run folder."""
    files = [file for file in Path(folder).glob("*.lp") if presolve or file.name != "presolve.lp"]
    result = subprocess.run([sys.executable, "-m", "clingo", "--quiet=1", *files], capture_output=True, text=True)
    assert not result.stderr
    assert "OPTIMUM FOUND" in result.stdout
    costs = re.search(r"^Optimization : (.*)$", result.stdout, re.MULTILINE)[1]
    return list(map(int, costs.split())), re.search(r"^node.*$", result.stdout, re.MULTILINE)[0]
