"""Teaching: how well a simulated user sorts a pile, how soon the page answers, and how large reports get.

    python -m benchmarks.teach DATA [PART...]

The first run embeds the pile, which takes a few minutes. Later ones find it in the cache.
"""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.common import header, row, run_parts
from vlp_asp import Teaching
from vlp_asp.perception.models.keeping import keeping_models
from vlp_asp.teach.state import BATCH, State

CONCEPTS = json.loads(Path(__file__).with_name("teach_concepts.json").read_text())
LABELS, RANDOM_LABELS, DRAWS = 40, 120, 20

LEAST_AREA = 0.01
"""An object counts from this share of the image. Images with only smaller ones are neither labelled nor scored."""


class Concept(NamedTuple):
    description: str
    truth: np.ndarray
    is_clear: np.ndarray


def concepts(data: Path, group: str) -> Iterator[Concept]:
    """The images are in the order of their names, as in the pile."""
    rows = sorted(map(json.loads, (data / "pile/labels.jsonl").read_text().splitlines()), key=lambda one: one["image"])
    for description, rule in CONCEPTS[group].items():
        operator, *kinds = ["or", rule] if isinstance(rule, str) else rule
        areas = np.array([[largest(one["objects"], kind) for kind in kinds] for one in rows])
        there = areas >= LEAST_AREA
        truths = {"or": there.any(axis=1), "and": there.all(axis=1), "without": there[:, 0] & ~there[:, -1]}
        yield Concept(description, truths[operator], (there | (areas < 0)).all(axis=1))


def largest(objects: list, kind: str) -> float:
    return max((width * height for name, _, _, width, height in objects if name == kind), default=-1)


def f1(concept: Concept, answers: np.ndarray, labelled: list[int]) -> float:
    rest = np.setdiff1d(np.flatnonzero(concept.is_clear), labelled)
    answers, truth = answers[rest], concept.truth[rest]
    return 200 * (answers & truth).sum() / max(1, answers.sum() + truth.sum())


def probe(vectors: np.ndarray, truth: np.ndarray, labelled: list[int]) -> np.ndarray:
    """Ridge regression, cut midway between the classes' means. Above 0 is yes."""
    own, labels = vectors[labelled] - vectors[labelled].mean(axis=0), truth[labelled]
    if labels.all() or not labels.any():
        return np.full(len(vectors), 1.0 if labels.all() else -1.0)
    kernel = own @ own.T
    ridge = 0.3 * kernel.diagonal().mean() * np.eye(len(own))
    scores = vectors @ (own.T @ np.linalg.solve(kernel + ridge, labels - labels.mean()))
    return scores - (scores[labelled][labels].mean() + scores[labelled][~labels].mean()) / 2


def uncertain_probe(concept: Concept, vectors: np.ndarray, labels: list[int], step: int) -> float:
    """It starts from the same labels, up to the first batch that brought both answers."""
    counts = range(BATCH, LABELS + 1, BATCH)
    labelled = labels[: next((count for count in counts if len(set(concept.truth[labels[:count]])) == 2), LABELS)]
    while len(labelled) < LABELS:
        free = np.setdiff1d(np.flatnonzero(concept.is_clear), labelled)
        labelled += free[np.argsort(abs(probe(vectors, concept.truth, labelled))[free])[:step]].tolist()
    return f1(concept, probe(vectors, concept.truth, labelled) > 0, labelled)


def random_probe(concept: Concept, vectors: np.ndarray) -> float:
    random, clear = np.random.default_rng(0), np.flatnonzero(concept.is_clear)
    draws = [random.choice(clear, RANDOM_LABELS, replace=False).tolist() for _ in range(DRAWS)]
    return float(np.mean([f1(concept, probe(vectors, concept.truth, drawn) > 0, drawn) for drawn in draws]))


def taught(pile: Path, concept: Concept, describes: bool) -> State:
    """The user marks what is offered, a batch at a time, and passes over the images that are not clear."""
    with TemporaryDirectory() as folder, Teaching(pile, folder, fast=True) as teaching:
        if describes:
            teaching.describe(concept.description)
        else:
            teaching.label(int(np.flatnonzero(concept.truth & concept.is_clear)[0]), True)
        unclear = np.flatnonzero(~concept.is_clear).tolist()
        while len((state := teaching.wait("ranked")).labels) < LABELS:
            for number in state.to_label(BATCH - len(state.labels) % BATCH, skip=unclear):
                teaching.label(number, bool(concept.truth[number]))
        return state


def compare(data: Path, group: str, describes: bool = True) -> None:
    header("Concept", "Yes, %", "teach", "Probe, 1 at a time", f"Probe, {BATCH} at a time", "120 random", "Rule")
    table = []
    with keeping_models():
        for concept in concepts(data, group):
            state = taught(data / "pile/images", concept, describes)
            answers = np.array([bool(answer.final) for answer in state.answers(range(state.pile.size))])
            vectors, labelled = state.embeddings.vectors, list(state.labels)
            rivals = [uncertain_probe(concept, vectors, labelled, step) for step in (1, BATCH)]
            share = 100 * concept.truth[concept.is_clear].mean()
            table.append([share, f1(concept, answers, labelled), *rivals, random_probe(concept, vectors)])
            row(
                concept.description, *(f"{value:.1f}" for value in table[-1]), state.solution and state.solution.english
            )
    row("Mean", *(f"{value:.1f}" for value in np.mean(table, axis=0)), "")


def tuned_on(arguments: Namespace) -> None:
    """F1 on the unlabelled images after a description and 40 labels, with embeddings as the only evidence."""
    compare(arguments.data, "tuned on")


def set_aside(arguments: Namespace) -> None:
    """The same, on concepts that had no part in choosing the method."""
    compare(arguments.data, "set aside")


def by_example(arguments: Namespace) -> None:
    """The concepts that were tuned on, from one image marked yes and no description."""
    compare(arguments.data, "tuned on", describes=False)


if __name__ == "__main__":
    run_parts(__doc__, [tuned_on, set_aside, by_example])
