"""Measured values and thresholds in ASP, and the answers of comparisons by grounding encodings/measures.lp."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

import numpy as np

from vlp_asp.asp import quoted
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.measures import Comparison, measures_in, primitive_of
from vlp_asp.language.program import Call, Constant, Program
from vlp_asp.language.thresholds import number_text
from vlp_asp.scenes import Scene
from vlp_asp.synthesis.meaning.facts import spelled
from vlp_asp.synthesis.meaning.grounded import MoreFacts, shown_numbers
from vlp_asp.synthesis.meaning.measuring import measured, value_of
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.tasks.task import Example


def decimal_term(number: float) -> str:
    """A term that sorts as the number does."""
    if not number:
        return "decimal(0,0,0,0)"
    exact, sign = Decimal(repr(abs(number))), 1 if number > 0 else -1
    digits = "".join(map(str, exact.as_tuple().digits)).ljust(18, "0")
    return f"decimal({sign},{sign * exact.adjusted()},{sign * int(digits[:9])},{sign * int(digits[9:])})"


def threshold_facts(calls: Iterable[Call]) -> Iterator[str]:
    """For those of the tests or conditions that compare a measure with a threshold."""
    for measure, text, _ in filter(None, map(Comparison.of, calls)):
        yield f"threshold({spelled(measure)},{quoted(text)},{decimal_term(float(text))})."


def comparison_rule(test: Call) -> str:
    """Defines `true_of(Test, Image)`, beside measures.lp."""
    term = spelled(test)
    return "\n".join((*threshold_facts([test]), f"true_of({term}, Image) :- holds({term}, Image)."))


def measured_facts(image: int, example: Example, measures: Iterable[Program], grammar: Grammar) -> Iterator[str]:
    """One line a value."""
    for measure in measures:
        value, primitive = value_of(measure, example, grammar), primitive_of(measure, grammar)
        if isinstance(measure, Call) and primitive.is_formula:
            for rows in value:
                given = ",".join([*(str(row + 1) for row in rows), *map(spelled, measure.arguments)])
                yield f"observed({image},{primitive.atom}({given}))."
            continue
        numbers = {spelled(measure): value}
        if isinstance(measure, Constant):
            numbers = {f"of({spelled(measure)},{row})": number for row, number in enumerate(value, start=1)}
        for term, number in numbers.items():
            if number is not None:
                yield f"measured({image},{term},{decimal_term(number)}).  % {number_text(number)}"


def facts_for(calls: Iterable[Call], grammar: Grammar, examples: Sequence[Example]) -> MoreFacts | None:
    """The facts that these tests or conditions read."""
    measures = list(dict.fromkeys(measure for call in calls for measure in measures_in(call, grammar)))
    if not measures:
        return None
    examples = measured(examples, grammar, measures)
    return lambda position, image: list(measured_facts(image, examples[position], measures, grammar))


def answers(tests: Sequence[Call], grammar: Grammar, examples: Sequence[Example]) -> Array:
    """One row a test, and one column an image."""
    lines = ["#show.", *threshold_facts(tests)]
    lines += (f"#show ({number},0,Image) : holds({spelled(test)},Image)." for number, test in enumerate(tests))
    facts = facts_for(tests, grammar, examples)
    numbers, _, images = shown_numbers(lines, grammar, [Scene()] * len(examples), 3, facts).T
    found = np.zeros((len(tests), len(examples)), np.uint8)
    found[numbers, images] = 1
    return found
