"""Rules with variables, planted in random written scenes: `python -m benchmarks.spatial [TASKS] [SEED]`.

Each task has 40 support and 200 query scenes of up to 10 objects. In a "near miss" task every negative scene meets all
of the rule's conditions but one, so that no shorter rule is likely to fit.
"""

import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from statistics import mean, median

import numpy as np

import vlp_asp
from benchmarks.common import header, row
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.sexpression import parse_program
from vlp_asp.scenes import Row, Scene
from vlp_asp.synthesis.meaning import Meaning
from vlp_asp.tasks import Example, Task

KINDS = ("ball", "block", "cone", "ring")
COLOURS = ("blue", "green", "orange", "red", "white")
FINISHES = ("matte", "shiny")
RELATIONS = (
    *("left_of {} {}", "above {} {}", "near {} {} 20%", "near {} {} 30%", "touching {} {}", "larger {} {}"),
    *("same_kind {} {}", "different_kind {} {}", "same_colour {} {}", "different_colour {} {}"),
)
SUPPORT, QUERY, SCENES = 20, 100, 1500


def random_scene(rng: random.Random) -> Scene:
    rows = []
    for _ in range(rng.randint(4, 10)):
        side = rng.uniform(0.06, 0.2)
        x, y = rng.uniform(0, 1 - side), rng.uniform(0, 1 - side)
        rows.append(Row(rng.choice(KINDS), (rng.choice(COLOURS), rng.choice(FINISHES)), (), (x, y, x + side, y + side)))
    return Scene(tuple(rows))


def random_conditions(rng: random.Random, variables: int, count: int) -> list[str]:
    """Relations that join all the variables, and then what is said of single objects or of the first two."""
    names = "ABCD"[:variables]
    chosen = [rng.choice(RELATIONS).format(rng.choice(names[:index]), names[index]) for index in range(1, variables)]
    extras = [rng.choice(RELATIONS).format("A", "B"), f"has {rng.choice(names)} {rng.choice(FINISHES)}"]
    extras += (text for v in names for text in (f"is {v} {rng.choice(KINDS)}", f"has {v} {rng.choice(COLOURS)}"))
    return list(dict.fromkeys(chosen + rng.sample(extras, count - len(chosen))))


def formula(conditions: list[str]) -> str:
    return f"(exists (get_objects IMG) {' '.join(f'({condition})' for condition in conditions)})"


def planted(variables: int, count: int, near_miss: bool, seed: int) -> Iterator[tuple[str, Task]]:
    rng, grammar = random.Random(f"{seed} {variables} {count} {near_miss}"), load_grammar("spatial")
    while True:
        examples = [Example(f"{number}.png", scene=random_scene(rng)) for number in range(SCENES)]
        meaning, conditions = Meaning(grammar, examples), random_conditions(rng, variables, count)
        shorter = [conditions[:i] + conditions[i + 1 :] for i in range(len(conditions))] if near_miss else []
        programs = [parse_program(formula(some), grammar) for some in (conditions, *shorter)]
        true, *almost = map(meaning.evaluate(programs).get, programs)
        sides = np.flatnonzero(true), np.flatnonzero((true == 0) & (np.any(almost, axis=0) if near_miss else True))
        if min(map(len, sides)) >= SUPPORT + QUERY:
            support, query = (
                tuple(replace(examples[i], label=side is sides[0]) for side in sides for i in side[part])
                for part in (slice(SUPPORT), slice(SUPPORT, SUPPORT + QUERY))
            )
            yield formula(conditions), Task("planted", support, query)


def main(tasks: int = 10, seed: int = 0) -> None:
    header("Variables", "Conditions", "Negatives", "Fitted", "Proven", "Proven in 2 s", "Median s", "Worst s", "Query")
    for (variables, count), near_miss in product(((2, 3), (2, 4), (2, 5), (4, 4), (4, 6)), (False, True)):
        found = [
            vlp_asp.solve(task, grammar="spatial", analyse=False)
            for _, (_, task) in zip(range(tasks), planted(variables, count, near_miss, seed), strict=False)
        ]
        seconds = [solution.seconds["search"] for solution in found]
        row(
            *(variables, count, "near miss" if near_miss else "random"),
            sum(not solution.errors for solution in found),
            sum(solution.optimal for solution in found),
            sum(solution.optimal and solution.seconds["search"] <= 2 for solution in found),
            *(f"{median(seconds):.2f}", f"{max(seconds):.2f}"),
            f"{100 * mean(solution.query.balanced_accuracy for solution in found):.1f}",
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
