"""Accuracy from pixels, beyond what `bench` measures: python -m benchmarks.perception DATA"""

import json
import random
import re
from argparse import Namespace
from dataclasses import replace
from statistics import fmean

import numpy as np

import vlp_asp
from benchmarks.common import header, row, run_parts
from vlp_asp import Task
from vlp_asp.experiments.baselines import baseline_answers
from vlp_asp.perception.looks.embedder import EMBEDDER
from vlp_asp.perception.models.keeping import keeping_models


def two_a_side(task: Task, seed: int) -> Task:
    chance = random.Random(f"{task.name} {seed}")
    sides = [[example for example in task.support if example.label == side] for side in (True, False)]
    return replace(task, support=tuple(example for side in sides for example in chance.sample(side, 2)))


def accuracy(task: Task, **options: object) -> float:
    return 100 * vlp_asp.solve(task, analyse=False, **options).query.balanced_accuracy


def probe(task: Task) -> float:
    return 100 * np.mean(np.equal(baseline_answers("probe", task, EMBEDDER), [one.label for one in task.query]))


def described(arguments: Namespace) -> None:
    """`wild` with two images a side. The description is the task's concept, up to where it names the negatives."""
    header("Task", "--describe", "--describe --fast", "--fast", "Probe")
    rows = []
    with keeping_models():
        for source in map(json.loads, (arguments.data / "wild/sources.jsonl").read_text().splitlines()):
            whole = vlp_asp.load_task(arguments.data / "wild" / source["task"])
            words = re.split(", (?:against|not) ", source["concept"])[0]
            tasks = [two_a_side(whole, seed) for seed in range(5 if arguments.full else 1)]
            choices = [{"describe": words}, {"describe": words, "fast": True}, {"fast": True}]
            figures = [fmean(accuracy(task, **options) for task in tasks) for options in choices]
            rows.append([*figures, fmean(map(probe, tasks))])
            row(whole.name, *(f"{figure:.0f}" for figure in rows[-1]))
    row("Mean", *(f"{figure:.1f}" for figure in np.mean(rows, axis=0)))


def fast(arguments: Namespace) -> None:
    """`--fast` beside the probe."""
    header("Suite", "--fast", "Probe")
    with keeping_models():
        for pattern in ("wild/*/", "pile/final/*.jsonl"):
            tasks = [vlp_asp.load_task(path) for path in sorted(arguments.data.glob(pattern))]
            row(pattern, f"{fmean(accuracy(task, fast=True) for task in tasks):.1f}", f"{fmean(map(probe, tasks)):.1f}")


if __name__ == "__main__":
    run_parts(__doc__, [described, fast])
