"""Taking measures. The values travel with each example, so that nothing is measured twice.

A measure of an image gives a number, or None. One of objects gives such a value for each row of the scene. A condition
in Python gives the tuples of rows that meet it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from vlp_asp.errors import LanguageError
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.grammar_file import PLUG_IN_GRAMMARS
from vlp_asp.language.measures import measures_in, primitive_of
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import SCENE, Call, Constant, Program
from vlp_asp.language.thresholds import Gaps, significant
from vlp_asp.scenes import Scene, Vocabulary
from vlp_asp.synthesis.meaning.facts import spelled
from vlp_asp.synthesis.meaning.grounded import shown_numbers
from vlp_asp.tasks.task import Example

MOST_MEASURES = 20_000
"""For each image, counting each choice of arguments."""


def value_of(measure: Program, example: Example, grammar: Grammar) -> Any:
    return example.measured[_key(measure, grammar)]


def values_of(measure: Program, examples: Iterable[Example], grammar: Grammar) -> list[Any]:
    key = _key(measure, grammar)
    return [example.measured[key] for example in examples]


def measured(examples: Sequence[Example], grammar: Grammar, measures: Iterable[Program]) -> list[Example]:
    """The examples with these values, and with a scene if the grammar has a finder."""
    keys = {measure: _key(measure, grammar) for measure in measures}
    if len(keys) > MOST_MEASURES:
        raise LanguageError(
            f"{grammar.name}: its measures need {len(keys):,} calls for each image, and the limit is "
            f"{MOST_MEASURES:,}. Give them fewer arguments, or types with fewer members."
        )
    new = [measure for measure, key in keys.items() if not all(key in example.measured for example in examples)]
    in_python = [measure for measure in new if primitive_of(measure, grammar).in_python]
    examples = list(examples)
    if in_python or (grammar.finder and not all(example.scene for example in examples)):
        from vlp_asp.synthesis.meaning.python_measures import python_values

        scenes, values = zip(*python_values(examples, grammar, in_python), strict=True)
        examples = [replace(example, scene=scene) for example, scene in zip(examples, scenes, strict=True)]
        examples = _with(examples, [keys[measure] for measure in in_python], values)
    if in_asp := [measure for measure in new if not primitive_of(measure, grammar).in_python]:
        examples = _with(examples, [keys[measure] for measure in in_asp], _asp_values(examples, grammar, in_asp))
    return examples


def found(examples: Sequence[Example], grammar: Grammar, rule: Program | None = None) -> list[Example]:
    """With the scenes that the grammar's finder gives, if it has one.

    While the objects are at hand they are measured too: for the rule, or else for all the rules that name no word.
    """
    if not grammar.finder:
        return list(examples)
    measures = measures_in(rule, grammar) if rule else Prior.estimate(grammar, Vocabulary()).measures
    return measured(examples, grammar, measures)


def with_gaps(prior: Prior, examples: Sequence[Example]) -> Prior:
    """The prior with the thresholds of these examples, which have been measured."""
    gaps: dict[Program, Gaps] = {}
    for measure in prior.measures:
        values = values_of(measure, examples, prior.grammar)
        if isinstance(measure, Constant):
            gaps[measure] = Gaps([value for row in values for value in row])
        elif not primitive_of(measure, prior.grammar).is_formula:
            gaps[measure] = Gaps(values)
    return prior.with_gaps(gaps)


def measure_notes(prior: Prior, examples: Sequence[Example]) -> Iterator[str]:
    """On the user's measures that are missing somewhere, or tell no two images apart. The prior has its gaps."""
    by_name: dict[str, list[Program]] = {}
    for measure in prior.gaps:
        by_name.setdefault(primitive_of(measure, prior.grammar).name, []).append(measure)
    for name, measures in by_name.items():
        primitive = prior.grammar.primitives[name]
        if primitive.code.partition(":")[0] in PLUG_IN_GRAMMARS:
            continue
        columns = [values_of(measure, examples, prior.grammar) for measure in measures]
        is_of_things = isinstance(measures[0], Constant)
        missing = sum(None in (values[0] if is_of_things else values) for values in zip(*columns, strict=True))
        if missing:
            yield (
                f"{primitive.place}: '{name}' is missing or not finite on {missing} of the {len(examples)} support "
                "images. It is then neither more nor less than anything."
            )
        if not any(len(prior.gaps[measure]) for measure in measures):
            yield f"{primitive.place}: '{name}' has the same value on all the support images, so no rule uses it."


def _key(measure: Program, grammar: Grammar) -> tuple[str, Program]:
    """Another grammar may have other code under the same name."""
    return primitive_of(measure, grammar).code or grammar.asp, measure


def _with(examples: Sequence[Example], keys: Sequence[object], values: Sequence[Sequence[Any]]) -> list[Example]:
    return [
        replace(example, measured={**example.measured, **dict(zip(keys, row, strict=True))})
        for example, row in zip(examples, values, strict=True)
    ]


def _asp_values(examples: Sequence[Example], grammar: Grammar, measures: Sequence[Program]) -> list[list[Any]]:
    """In ASP a value is a whole number, or a fraction written as a pair. One that divides by 0 is missing."""
    scenes = [example.scene or Scene() for example in examples]
    lines = ["#show.", "_fraction(V,V,1) :- value(_,_,V), V <= 2147483647."]
    lines.append("_fraction((N,D),N,D) :- value(_,_,(N,D)), N <= 2147483647, D <= 2147483647.")
    for number, measure in enumerate(measures):
        primitive = primitive_of(measure, grammar)
        row, found = "1", f"value({spelled(measure)},Image,V), image(Image)"
        if isinstance(measure, Call):
            given = zip(measure.arguments, primitive.arguments, strict=True)
            lines += (f"member(scene,{spelled(argument)})." for argument, type_ in given if type_ == SCENE)
        else:
            row, found = "Row", f"value({primitive.atom}(Row),Image,V), object(Image,Row,_,_)"
        lines.append(f"#show ({number},{row},Image,1,N,D) : {found}, _fraction(V,N,D).")
        lines.append(f"#show ({number},{row},Image,0,0,0) : {found}, not _fraction(V,_,_).")
    values: dict[tuple[int, int, int], float | None] = {}
    for number, row, image, valid, numerator, denominator in shown_numbers(lines, grammar, scenes, 6).tolist():
        if not valid or (image, number, row) in values:
            primitive = primitive_of(measures[number], grammar)
            fault = "more than one value" if valid else "a value that is neither a whole number nor a pair of them"
            raise LanguageError(f"{primitive.place}: '{primitive.name}' has {fault} on {examples[image].name}.")
        values[image, number, row] = significant(numerator / denominator) if denominator else None

    def value(image: int, number: int) -> Any:
        if isinstance(measures[number], Call):
            return values.get((image, number, 1))
        return [values.get((image, number, row + 1)) for row in range(len(scenes[image].objects))]

    return [[value(image, number) for number in range(len(measures))] for image in range(len(scenes))]
