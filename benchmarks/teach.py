"""Teaching: how well a simulated user sorts a pile, how soon the page answers, and how large reports get.

    python -m benchmarks.teach DATA [PART...]

The first run embeds the pile, which takes a few minutes. Later ones find it in the cache.
"""

import json
import os
import re
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from PIL import Image

from benchmarks.common import command, header, row, run_parts
from tests.browser import chromium
from vlp_asp import Example, Teaching
from vlp_asp.digests import SETTLED_NANOSECONDS
from vlp_asp.perception.looks.embedder import Embedder
from vlp_asp.perception.models.keeping import keeping_models
from vlp_asp.teach.state import BATCH, State

CONCEPTS = json.loads(Path(__file__).with_name("teach_concepts.json").read_text())
LABELS, RANDOM_LABELS, DRAWS = 40, 120, 20
LARGE_PILE = 10_000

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


def taught(pile: Path, concept: Concept, task: Path, describes: bool = True) -> State:
    """The user marks what is offered, a batch at a time, and passes over the images that are not clear."""
    with Teaching(pile, task, fast=True) as teaching:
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
    with keeping_models(), TemporaryDirectory() as folder:
        for concept in concepts(data, group):
            state = taught(data / "pile/images", concept, Path(folder, concept.description), describes)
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


class StandIn(Embedder):
    """Stores a real photo's embedding, with a little noise, for each of many tiles. Embedding them would take long."""

    vectors: Iterator[np.ndarray]

    def _embed_images(self, pictures: list) -> Iterator[np.ndarray]:
        return islice(self.vectors, len(pictures))


def large_pile(data: Path, folder: Path) -> None:
    """Makes `folder`/pile, with its embeddings in `folder`/cache. The tiles stand for the photos in turn."""
    photos = sorted((data / "pile/images").iterdir())
    vectors = Embedder().examples([Example(photo.name, photo) for photo in photos])
    os.environ["VLP_ASP_CACHE"], random = str(folder / "cache"), np.random.default_rng(0)
    (folder / "pile").mkdir()
    tiles = [folder / f"pile/{number:05}.jpg" for number in range(LARGE_PILE)]
    for tile in tiles:
        Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).save(tile)
    time.sleep(SETTLED_NANOSECONDS / 1e9)
    embedder = StandIn()
    embedder.vectors = (vector + random.normal(0, 0.003, vector.shape) for vector in cycle(vectors))
    embedder.examples([Example(tile.name, tile) for tile in tiles])


# Clicks a button, and gives the seconds until that is painted, and until the rule and the ranking take it in.
CLICK = """async ([button, tally]) => {
  const start = performance.now(), frame = () => new Promise(requestAnimationFrame);
  button.click();
  await frame();
  await frame();
  const shown = performance.now();
  const isIn = () => document.querySelector("#tally").textContent.includes(tally);
  while (!isIn() || document.body.dataset.settled !== "true") await frame();
  return [(shown - start) / 1000, (performance.now() - start) / 1000];
}"""


@contextmanager
def command_line(*arguments: object) -> Iterator[str]:
    command = [sys.executable, "-m", "vlp_asp", "teach", *map(str, arguments), "--fast", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def speed(arguments: Namespace) -> None:
    """Seconds in Chromium, with 10,000 images embedded and 40 to 48 labels."""
    concept = next(one for one in concepts(arguments.data, "tuned on") if " or " in one.description)
    with TemporaryDirectory() as name, patch.dict(os.environ), chromium() as visit:
        folder = Path(name)
        large_pile(arguments.data, folder)
        truth = np.resize(concept.truth, LARGE_PILE)
        taught(folder / "pile", Concept(concept.description, truth, np.ones(len(truth), bool)), folder / "task")
        page, start = visit("about:blank"), time.perf_counter()
        with command_line(folder / "task") as address:
            page.goto(address)
            page.wait_for_selector("body[data-settled=true]:has(.tree) .card .answer b")
            reopening, clicks = time.perf_counter() - start, []
            for card in page.locator(".card").element_handles():
                page.wait_for_timeout(1000)
                label = truth[int(card.get_attribute("data-number"))]
                yes, no = map(int, re.findall(r"\d+", page.inner_text("#tally"))[:2])
                button = card.query_selector(f"[data-mark={'true' if label else 'false'}]")
                clicks.append(page.evaluate(CLICK, [button, f"{yes + label} yes and {no + (not label)} no"]))
    shown, ranked = np.array(clicks).T
    header("", "Median", "Most", "Target")
    row("A click shows", np.median(shown), shown.max(), 0.1)
    row("A new rule and ranking", np.median(ranked), ranked.max(), 1.0)
    row("Reopening, from the command to the rule and its images", reopening, reopening, 3.0)


def reports(arguments: Namespace) -> None:
    """The reports of 30 classes of 7 photos, with written scenes. Release 0.2.0 wrote 153 MB."""
    photos = sorted((arguments.data / "pile/images").iterdir())[:210]
    rows = [
        {"image": str(photo.absolute()), "label": f"class{number // 7}", "objects": [[f"kind{number // 7}"]]}
        for number, photo in enumerate(photos)
    ]
    with TemporaryDirectory() as name:
        task = Path(name, "task.jsonl")
        task.write_text("\n".join(map(json.dumps, rows)))
        run = command("solve", task, "--out", Path(name, "run"), "--json")
        header("Seconds", "MB of reports")
        row(run.seconds, sum(report.stat().st_size for report in Path(name).rglob("report.html")) / 1e6)


if __name__ == "__main__":
    run_parts(__doc__, [tuned_on, set_aside, by_example, speed, reports])
