"""A formula as an ASP rule, and its answers and witnesses by grounding that rule."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations
from string import ascii_uppercase

import numpy as np

from vlp_asp.errors import TaskError
from vlp_asp.language.formula import (
    AT_LEAST,
    EXISTS,
    FOR_ALL,
    MOST_VARIABLES,
    Formula,
    constants_of,
    is_geometric,
    variables_of,
)
from vlp_asp.language.grammar import Grammar, asp_name
from vlp_asp.language.program import VARIABLE, Call, Program, symbols
from vlp_asp.scenes import MOST_OBJECTS, Scene
from vlp_asp.synthesis.meaning.comparisons import facts_for, threshold_facts
from vlp_asp.synthesis.meaning.facts import spelled, step_facts
from vlp_asp.synthesis.meaning.grounded import shown_numbers
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.tasks.task import Example


def formula_rule(call: Call) -> str:
    """Defines `true_of(Formula, Image)`."""
    formula = Formula.of(call)
    things, conditions = _body(formula)
    found = ", ".join((*conditions, *things))
    if formula.quantifier == EXISTS:
        body = found
    elif formula.quantifier == FOR_ALL:
        body = f"image(Image), {conditions[0]} : {', '.join(things)}"
    elif formula.premise:
        body = f"image(Image), All = #count {{ A : {conditions[0]}, {things[0]} }}, All = #count {{ A : {found} }}"
    else:
        comparison = ">=" if formula.quantifier == AT_LEAST else "="
        body = f"image(Image), #count {{ A : {found} }} {comparison} {formula.number}"
    return "\n".join((*threshold_facts(formula.stated), f"true_of({spelled(call)}, Image) :-\n    {body}."))


def answers(calls: Sequence[Call], grammar: Grammar, examples: Sequence[Example]) -> Array:
    """One row a formula, and one column an image."""
    lines = [*map(formula_rule, calls)]
    lines += (f"#show ({number},0,Image) : true_of({spelled(call)},Image)." for number, call in enumerate(calls))
    formulas = list(map(Formula.of, calls))
    if any(is_geometric(grammar.primitives[one.name]) for formula in formulas for one in formula.stated):
        for example in examples:
            if example.scene and example.scene.lacks_boxes:
                raise TaskError(f"{example.name}: the scene has no boxes, and the rule speaks of place or size.")
    numbers, _, images = _ground(lines, formulas, grammar, examples, _candidates(formulas, grammar, examples), 3).T
    found = np.zeros((len(calls), len(examples)), np.uint8)
    found[numbers, images] = 1
    return found


def witnesses(call: Call, grammar: Grammar, examples: Sequence[Example]) -> list[dict[int, str]]:
    """For each image, the positions of all the objects that meet the formula's conditions, each with its variables."""
    formula = Formula.of(call)
    things, conditions = _body(formula)
    letters = [*ascii_uppercase[: len(formula.variables)], *"0" * MOST_VARIABLES][:MOST_VARIABLES]
    line = f"#show (0,0,Image,{','.join(letters)}) : {', '.join((*conditions, *things))}."
    found = _ground([line], [formula], grammar, examples, scenes_of(examples), 3 + MOST_VARIABLES)[:, 2:]
    marked: list[dict[int, str]] = [{} for _ in examples]
    for place, variable in enumerate(formula.variables):
        for image, row in np.unique(found[:, [0, 1 + place]], axis=0).tolist():
            marked[image][row - 1] = f"{marked[image].get(row - 1, '')} {variable}".strip()
    return marked


def scenes_of(examples: Sequence[Example]) -> list[Scene]:
    for example in examples:
        if example.scene and len(example.scene.objects) > MOST_OBJECTS:
            raise TaskError(
                f"{example.name}: the scene has {len(example.scene.objects):,} objects, and rules that relate objects "
                f"are limited to {MOST_OBJECTS}."
            )
    return [example.scene or Scene() for example in examples]


def asking(conditions: Iterable[Call], scenes: Iterable[Program]) -> Iterator[str]:
    """The facts on which spatial.lp grounds these conditions, and no others."""
    calls = list(conditions)
    yield from (f"primitive({name})." for name in sorted({asp_name(call.name) for call in calls}))
    yield from step_facts({constant for call in calls for constant in constants_of(call)})
    yield from threshold_facts(calls)
    yield from (f"member(scene,{spelled(scene)})." for scene in scenes)


def _candidates(formulas: Sequence[Formula], grammar: Grammar, examples: Sequence[Example]) -> list[Scene]:
    """The scenes without the objects that lack a word for each of the variables. Users' ASP may look at any object."""
    scenes, wanted = scenes_of(examples), []
    for formula in formulas:
        for variable in formula.variables:
            deciding = formula.stated[:1] if formula.premise and variable == formula.variables[0] else formula.stated
            own = [one for one in deciding if variables_of(one) == [variable] and formula.quantifier != FOR_ALL]
            wanted.append(set[str]().union(*map(symbols, own)))
    if grammar.asp or grammar.dsl or grammar.has_measures or not all(wanted):
        return scenes

    @cache
    def is_candidate(head: str, tags: tuple[str, ...]) -> bool:
        words = grammar.with_kinds({head, *tags})
        return any(own <= words for own in wanted)

    return [Scene(tuple([row for row in s.objects if is_candidate(row.head, row.tags)]), s.actions) for s in scenes]


def _ground(
    lines: list[str],
    formulas: Sequence[Formula],
    grammar: Grammar,
    examples: Sequence[Example],
    scenes: list[Scene],
    width: int,
) -> Array:
    conditions = [condition for formula in formulas for condition in formula.stated]
    given = asking(conditions, (formula.scene for formula in formulas))
    return shown_numbers(["#show.", *lines, *given], grammar, scenes, width, facts_for(conditions, grammar, examples))


def _body(formula: Formula) -> tuple[list[str], list[str]]:
    """The atoms that make the variables distinct objects, and those of the conditions."""
    letters, scene = dict(zip(formula.variables, ascii_uppercase, strict=False)), spelled(formula.scene)
    things = [f"thing(Image,{scene},{letter})" for letter in letters.values()]
    things += (f"{one} != {other}" for one, other in combinations(letters.values(), 2))
    conditions = []
    for condition in formula.stated:
        given = (letters[str(c.value)] if c.type == VARIABLE else spelled(c) for c in constants_of(condition))
        conditions.append(f"meets(Image,{scene},{asp_name(condition.name)}({','.join(given)}))")
    return things, conditions
