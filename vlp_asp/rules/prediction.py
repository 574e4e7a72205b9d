"""A rule's answers on images, with the evidence."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from vlp_asp.language.english import measure_english
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.measures import measures_in, primitive_of
from vlp_asp.language.program import Call, Program
from vlp_asp.rules.confidence import Calibration, confidences
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.measuring import value_of
from vlp_asp.tasks.task import Example


class Prediction(NamedTuple):
    example: Example
    """With the scene that the rule read."""
    prediction: bool | str | None
    """A rule's answer, or a rule set's class. None if the image could not be read."""
    tests: dict[str, bool]
    confidence: float | None
    """The chance that the answer is right."""
    error: str | None = None
    values: Mapping[str, float | None] = {}
    """Of the measures that the rule reads, by their English. None where one is missing."""

    @property
    def image(self) -> str:
        return self.example.name

    @property
    def chance(self) -> float:
        """That the rule holds."""
        sure = 1.0 if self.confidence is None else self.confidence
        return sure if self.prediction else 1 - sure

    @property
    def readings(self) -> list[str]:
        """The measured values, as people read them."""
        return [f"{name}: {'none' if value is None else f'{value:.6g}'}" for name, value in self.values.items()]

    def to_json(self) -> dict[str, object]:
        row: dict[str, object] = {
            "image": self.image,
            "prediction": self.prediction,
            "confidence": self.confidence,
            "tests": self.tests,
        }
        if self.values:
            row["values"] = dict(self.values)
        return row | ({"error": self.error} if self.error else {})


def predictions(rule: Program, meaning: Meaning, calibration: Calibration | None) -> list[Prediction]:
    if not meaning.examples:
        return []
    tests = list(dict.fromkeys(meaning.grammar.tests(rule)))
    values = meaning.evaluate([rule])
    answers = values[rule].astype(bool)
    names = list(map(str, tests))
    rows = np.array([values[test] for test in tests], bool).T.tolist()
    confidence = confidences(rule, meaning, values, calibration).tolist()
    grammar = meaning.grammar
    measures = {
        one: measure_english(one, grammar)
        for one in measures_in(rule, grammar)
        if not primitive_of(one, grammar).is_formula
    }
    found = [
        Prediction(example, answer, dict(zip(names, row, strict=True)), sure)
        for example, answer, row, sure in zip(meaning.examples, answers.tolist(), rows, confidence, strict=True)
    ]
    return [one._replace(values=dict(_values(measures, one.example, grammar))) for one in found] if measures else found


def _values(measures: Mapping[Program, str], example: Example, grammar: Grammar) -> Iterator[tuple[str, float | None]]:
    """Objects are numbered as in the scene."""
    rows = example.scene.objects if example.scene else ()
    for measure, name in measures.items():
        value = value_of(measure, example, grammar)
        if isinstance(measure, Call):
            yield name, value
        else:
            yield from ((f"{name} of {row.head} {number + 1}", value[number]) for number, row in enumerate(rows))
