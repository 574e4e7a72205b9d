"""The spatial grammar: `python -m benchmarks.spatial DATA [planted] [crowded] [pixels] [--full]`."""

import random
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from statistics import mean, median

import numpy as np

import vlp_asp
from benchmarks.common import header, row, run_parts
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.sexpression import parse_program
from vlp_asp.scenes import Row, Scene
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.tasks import Example, Task

NOT_PRESENCE = ("exactly-two-people", "three-or-more-people", "person-on-the-left")
KINDS = ("ball", "block", "cone", "ring")
COLOURS = ("blue", "green", "orange", "red", "white")
FINISHES = ("matte", "shiny")
RELATIONS = (
    *("left_of {} {}", "above {} {}", "near {} {} 20%", "near {} {} 30%", "touching {} {}", "larger {} {}"),
    *("same_kind {} {}", "different_kind {} {}", "same_colour {} {}", "different_colour {} {}"),
)
SUPPORT, QUERY, SCENES = 20, 50, 800
TASKS = SPLITS = 10


def random_scene(rng: random.Random, least: int = 4, most: int = 10) -> Scene:
    rows = []
    for _ in range(rng.randint(least, most)):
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


def planted_tasks(variables: int, count: int, near_miss: bool) -> Iterator[Task]:
    rng, grammar = random.Random(f"{variables} {count} {near_miss}"), load_grammar("spatial")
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
            yield Task("planted", support, query)


def planted(arguments: Namespace) -> None:
    """Formulas planted in random written scenes. A near miss meets all of the conditions but one."""
    header("Variables", "Conditions", "Negatives", "Fitted", "Proven", "In 2 s", "Median s", "Worst s", "Query")
    for (variables, count), near_miss in product(((2, 3), (2, 4), (2, 5), (4, 4), (4, 6)), (False, True)):
        tasks = islice(planted_tasks(variables, count, near_miss), TASKS if arguments.full else 2)
        found = [vlp_asp.solve(task, grammar="spatial", analyse=False) for task in tasks]
        seconds = [solution.seconds["search"] for solution in found]
        row(
            *(variables, count, "near misses" if near_miss else "random"),
            sum(not solution.errors for solution in found),
            sum(solution.optimal for solution in found),
            sum(solution.optimal and solution.seconds["search"] <= 2 for solution in found),
            *(f"{median(seconds):.2f}", f"{max(seconds):.2f}", f"{mean(map(accuracy, found)):.1f}"),
        )


def crowded(_: Namespace) -> None:
    """Forty scenes of 100 objects, labelled by one count with one label flipped, beside that count."""
    header("Kind", "Support accuracy of the count", "Of the rule", "Search s", "Rule")
    for kind in KINDS[:3]:
        rng = random.Random(kind)
        scenes = [random_scene(rng, 100, 100) for _ in range(400)]
        counted = [(sum(one.head == kind for one in scene.objects), scene) for scene in scenes]
        sides = {label: [scene for count, scene in counted if (count > 25) == label][:20] for label in (True, False)}
        examples = [
            Example(f"{label}-{n}", None, label, scene) for label in sides for n, scene in enumerate(sides[label])
        ]
        examples[7] = replace(examples[7], label=False)
        task = Task("crowded", tuple(examples))
        count = vlp_asp.check(task, f"(at_least (get_objects IMG) 26 (is A {kind}))", grammar="spatial")
        found = vlp_asp.solve(task, grammar="spatial", analyse=False)
        row(
            kind,
            f"{100 * count.accuracy:.1f}",
            f"{100 * found.accuracy:.1f}",
            f"{found.seconds['search']:.1f}",
            found.english,
        )


def pixels(arguments: Namespace) -> None:
    """Each task as it is given, and with its images dealt again into support and query."""
    data = arguments.data
    paths = [*sorted(data.glob("kandinsky/*")), *(data / f"photos/{name}.jsonl" for name in NOT_PRESENCE)]
    header("Task", "Query", "Other splits", "Rule")
    for path in (*paths, *sorted(data.glob("clevr-hans3/*.jsonl"))):
        task = vlp_asp.load_task(path)
        others = (
            [] if "unconfounded" in task.name or not arguments.full else [dealt(task, seed) for seed in range(SPLITS)]
        )
        given, *found = (vlp_asp.solve(one, grammar="spatial", analyse=False) for one in (task, *others))
        row(task.name, f"{accuracy(given):.1f}", f"{mean(map(accuracy, found)):.1f}" if found else "", given.english)


def dealt(task: Task, seed: int) -> Task:
    rng, support, query = random.Random(seed), [], []
    for label in (True, False):
        side = [example for example in task.support + task.query if example.label is label]
        rng.shuffle(side)
        support += side[: task.labels.count(label)]
        query += side[task.labels.count(label) :]
    return Task(task.name, tuple(support), tuple(query))


def accuracy(solution: vlp_asp.Solution) -> float:
    return 100 * solution.query.balanced_accuracy


if __name__ == "__main__":
    run_parts(__doc__, (planted, crowded, pixels))
