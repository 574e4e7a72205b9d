"""Which objects meet which conditions, from grounding spatial.lp once."""

from collections.abc import Collection, Iterator, Sequence
from itertools import permutations, product
from math import prod
from typing import NamedTuple

import numpy as np

from vlp_asp.errors import SearchError
from vlp_asp.language.formula import MOST_RELATED, FormulaPrior, constants_of, renamed, variables_of
from vlp_asp.language.grammar import asp_name
from vlp_asp.language.measures import HAS_LESS, HAS_MORE
from vlp_asp.language.program import VARIABLE, Call, Constant, Program, mentions
from vlp_asp.synthesis.candidates.formulas.thresholds import Thresholds
from vlp_asp.synthesis.meaning.comparisons import facts_for
from vlp_asp.synthesis.meaning.facts import spelled
from vlp_asp.synthesis.meaning.formula_rules import asking, scenes_of
from vlp_asp.synthesis.meaning.grounded import shown_numbers
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array, distinct

MOST_CALLS = 20_000
"""Of one condition, over all its constants."""

MOST_PATTERNS = 500
"""Of one arity, that differ on the images, beside those with thresholds. Past it, the less probable are left out."""


class Patterns(NamedTuple):
    """The conditions over exactly the first few variables. Of those that the same objects meet, the most probable."""

    calls: list[Call]
    cells: Array
    """One row a call. For each image there is a column for each tuple of its objects, in counting order."""
    starts: Array
    """Each image's first column."""
    place: dict[Call, int]
    """The row that stands for a condition."""
    redundant: Array
    """For two rows, whether one says nothing beside the other."""


class Conditions(NamedTuple):
    """For one way of reading the scenes."""

    scene: Program
    objects: Array
    """How many each image has."""
    patterns: dict[int, Patterns]
    """By arity."""
    complete: bool


def tabulate_conditions(
    prior: FormulaPrior,
    scenes: Sequence[Program],
    meaning: Meaning,
    watched: Collection[str],
    most_related: int,
    thresholds: Thresholds,
) -> Iterator[Conditions]:
    """Conditions on more than `most_related` objects are left out, unless there are no others."""
    every = tuple(_calls(prior, thresholds))
    calls = tuple(call for call in every if len(variables_of(call)) <= most_related) or every
    if (key := (calls, tuple(scenes))) not in meaning.met:
        questions = ["#show.", *_questions(calls, scenes), *asking(calls, scenes)]
        facts = facts_for(calls, meaning.grammar, meaning.examples)
        meaning.met[key] = shown_numbers(
            questions, meaning.grammar, scenes_of(meaning.examples), 3 + MOST_RELATED, facts
        )
    arities = np.array([*(len(variables_of(call)) for call in calls), 0])
    most = dict.fromkeys(range(1, MOST_RELATED + 1), MOST_PATTERNS)
    most[1] += 2 * sum(map(len, thresholds.chosen.values()))
    for number, scene in enumerate(scenes):
        met = meaning.met[key][meaning.met[key][:, 1] == number]
        things = met[met[:, 0] == len(calls)]
        present = np.zeros((len(meaning.examples), things[:, 3].max(initial=0) + 1), bool)
        present[things[:, 2], things[:, 3]] = True
        objects, position = present.sum(axis=1), present.cumsum(axis=1) - 1
        patterns = {}
        for arity in sorted(set(arities[:-1].tolist())):
            own = met[arities[met[:, 0]] == arity]
            chosen = np.flatnonzero(arities == arity)
            found = np.searchsorted(chosen, own[:, 0]), own[:, 2], position[own[:, 2:3], own[:, 3 : 3 + arity]]
            patterns[arity] = _patterns(
                [calls[index] for index in chosen], *found, objects, prior, watched, most[arity]
            )
        complete = len(calls) == len(every) and all(len(patterns[arity].calls) < most[arity] for arity in patterns)
        yield Conditions(scene, objects, patterns, complete)


def _calls(prior: FormulaPrior, thresholds: Thresholds) -> Iterator[Call]:
    """Each condition with each choice of constants, and its variables in order."""
    for condition in prior.conditions:
        variables = iter(prior.variables)
        if condition.name in (HAS_MORE, HAS_LESS) and thresholds.chosen:
            variable = Constant(VARIABLE, next(variables))
            for measure, own in thresholds.chosen.items():
                yield from (Call(condition.name, (variable, measure, threshold)) for threshold in own)
            continue
        choices = [
            [Constant(VARIABLE, next(variables))] if type_ == VARIABLE else list(prior.constants[type_])
            for type_ in condition.arguments
        ]
        if (size := prod(map(len, choices))) > MOST_CALLS:
            raise SearchError(
                f"{condition.place}: '{condition.name}' makes {size:,} conditions, and the limit is {MOST_CALLS:,}."
            )
        yield from (Call(condition.name, given) for given in product(*choices))


def _questions(calls: Sequence[Call], scenes: Sequence[Program]) -> Iterator[str]:
    """ASP that shows the call, the scene, the image and the rows. The call after the last is met by every object."""
    yield from (f"_scene({number},{spelled(scene)})." for number, scene in enumerate(scenes))
    yield f"#show ({len(calls)},S,Image,Row{',0' * (MOST_RELATED - 1)}) : thing(Image,Scene,Row),_scene(S,Scene)."
    for number, call in enumerate(calls):
        fixed = "".join(f",{spelled(constant)}" for constant in constants_of(call) if constant.type != VARIABLE)
        yield f"_asked_{asp_name(call.name)}({number}{fixed})."
    for name, call in {asp_name(call.name): call for call in calls}.items():
        given = [f"{'R' if c.type == VARIABLE else 'K'}{place}" for place, c in enumerate(constants_of(call))]
        rows, fixed_names = ([one for one in given if one[0] == letter] for letter in "RK")
        body = [f"meets(Image,Scene,{name}({','.join(given)}))", f"_asked_{name}({','.join(['N', *fixed_names])})"]
        body += ["_scene(S,Scene)", *(f"thing(Image,Scene,{row})" for row in rows)]
        yield f"#show (N,S,Image,{','.join([*rows, *'0' * MOST_RELATED][:MOST_RELATED])}) : {','.join(body)}."


def _patterns(
    calls: list[Call],
    numbers: Array,
    images: Array,
    rows: Array,
    objects: Array,
    prior: FormulaPrior,
    watched: Collection[str],
    most: int,
) -> Patterns:
    """The call at each of the `numbers` is met by those `rows` of that image."""
    arity = rows.shape[1]
    names, orders = prior.variables[:arity], list(permutations(range(arity)))
    apart = (np.diff(np.sort(rows, axis=1), axis=1) != 0).all(axis=1)
    numbers, images, rows = numbers[apart], images[apart], rows[apart]
    starts = np.concatenate(([0], np.cumsum(objects**arity)))
    cells = np.zeros((len(calls), len(orders), starts[-1] + 1), bool)
    for number, order in enumerate(orders):
        places = (rows * objects[images, None] ** (arity - 1 - np.array(order))).sum(axis=1)
        cells[numbers, number, starts[images] + places] = True
    cells = cells.reshape(-1, cells.shape[2])
    every = [renamed(c, dict(zip(names, (names[i] for i in order), strict=True))) for c in calls for order in orders]

    log_probs = [prior.condition(call, arity) for call in calls]
    noticed = [frozenset(mentions(call)).intersection(watched).difference(names) for call in every]
    keys = list(zip(distinct(np.packbits(cells, axis=1), {}).tolist(), noticed, strict=True))
    first: dict[tuple[int, frozenset[str]], int] = {}
    # The orders of one call stay together, so that the conditions that are kept are closed under renaming.
    for call in sorted(range(len(calls)), key=lambda call: -round(log_probs[call], 9)):
        if len(first) < most:
            for index in range(call * len(orders), (call + 1) * len(orders)):
                first.setdefault(keys[index], index)
    row_of = {key: row for row, key in enumerate(first)}
    place = {call: row_of[key] for call, key in zip(every, keys, strict=True) if key in row_of}
    kept = list(first.values())
    weights = cells[kept].astype(np.float32)
    shared = weights @ weights.T
    follows = (shared == np.diag(shared)[:, None]) & np.array([not noticed[index] for index in kept])
    redundant = follows | follows.T | np.eye(len(kept), dtype=bool)
    return Patterns([every[index] for index in kept], cells[kept], starts, place, redundant)
