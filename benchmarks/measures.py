"""Rules with measures: `python -m benchmarks.measures DATA [planted] [bongard_aside] [bongard]`.

`bongard` takes about five minutes, and prints the tables of benchmarks/bongard.md. The others take about one.
"""

import json
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import header, row, run_parts
from vlp_asp import Task, load_task, make_task, solve

MEASURES = 20
SOLVED = 11
"""Of the 12 images of a problem."""


def is_set_aside(problem: int) -> bool:
    """The problems that had no part in the design of `figures`."""
    return problem % 6 == 1


def planted(arguments: Namespace) -> None:
    """Twenty measures on scales from 1e-9 to 1e10, and a rule of three thresholds with no margin around them."""
    header("Images", "Rule", "Recovered", "Proven", "Search, s", "All, CPU s")
    for images in (250, 1000, 4000, 16000):
        for shape in ("a and b and c", "a and (b or c)"):
            chance = np.random.default_rng(images)
            pixels = chance.integers(0, 256, (images, MEASURES, 1, 3), np.uint8)
            a, b, c = (pixels[:, number, 0] @ [65536, 256, 1] / 2**24 for number in (3, 8, 15))
            labels = (
                (a > 0.2) & (b < 0.7) & (c > 0.15) if shape == "a and b and c" else (a > 0.3) & ((b < 0.4) | (c > 0.6))
            )
            task = make_task(list(map(Image.fromarray, pixels[labels])), list(map(Image.fromarray, pixels[~labels])))
            start = time.process_time()
            solution = solve(task, primitives=list(map(_measure, range(MEASURES))), analyse=False)
            used = {word for word in solution.program.replace("(", " ").split() if word.startswith("measure")}
            recovered = not solution.errors and used == {"measure3", "measure8", "measure15"}
            row(images, shape, recovered, solution.optimal, solution.seconds["search"], time.process_time() - start)


def _measure(number: int) -> Callable[[Image.Image], float]:
    def measure(image: Image.Image) -> float:
        red, green, blue = image.getpixel((0, number))
        return (red * 65536 + green * 256 + blue) / 2**24 * 10.0 ** (number - 9)

    measure.__name__ = f"measure{number}"
    return measure


def bongard_aside(arguments: Namespace) -> None:
    """Only the problems that had no part in the design of `figures`."""
    _bongard(arguments.data / "bongard-classic", only_aside=True)


def bongard(arguments: Namespace) -> None:
    """Bongard's own problems under `figures`, with each pair left out in turn. The target is 15 solved, and 68%."""
    _bongard(arguments.data / "bongard-classic", only_aside=False)


def _bongard(folder: Path, only_aside: bool) -> None:
    concepts = json.loads((folder / "concepts.json").read_text())
    problems = sorted(int(path.name) for path in folder.iterdir() if path.is_dir())
    header("Problem", "Right, of 12", "Bongard's left side", "Commonest rule")
    scores, proofs = {}, {}
    for problem in filter(is_set_aside, problems) if only_aside else problems:
        scores[problem], proofs[problem], rule = leave_pairs_out(folder / str(problem))
        concept = concepts[str(problem)][0].partition("alternatively")[0]
        row(f"{problem}{'*' if is_set_aside(problem) else ''}", scores[problem], concept, rule)
    print()
    header("Problems", "Count", "Solved", "Accuracy", "Rules proven")
    aside = list(filter(is_set_aside, scores))
    for name, chosen in {"Set aside (*)": aside, "All": list(scores)}.items():
        right = np.array([scores[problem] for problem in chosen])
        proven = sum(proofs[problem] for problem in chosen) / (6 * len(chosen))
        row(name, len(right), int((right >= SOLVED).sum()), f"{right.mean() / 12:.1%}", f"{proven:.0%}")


def leave_pairs_out(folder: Path) -> tuple[int, int, str]:
    """The images that are right when left out, the rules that are proven, and one of the commonest kind."""
    task = load_task(folder)
    pairs = list(zip(*([one for one in task.support if one.label is side] for side in (True, False)), strict=True))
    right, proven, rules = 0, 0, []
    for pair in pairs:
        fold = Task(task.name, tuple(example for example in task.support if example not in pair))
        solution = solve(fold, grammar="figures", analyse=False)
        answers = solution.rule.predict([replace(example, label=None) for example in pair])
        right += sum(answer == example.label for answer, example in zip(answers, pair, strict=True))
        proven += solution.optimal
        rules.append(solution.english)
    kinds = [rule.translate(str.maketrans("", "", "0123456789.-")) for rule in rules]
    return right, proven, rules[kinds.index(Counter(kinds).most_common(1)[0][0])]


if __name__ == "__main__":
    run_parts(__doc__, [planted, bongard_aside, bongard])
