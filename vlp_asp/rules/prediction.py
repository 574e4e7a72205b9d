"""A rule's answers on images, with the evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from vlp_asp.language.english import measure_english
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.measures import measures_in, primitive_of
from vlp_asp.language.program import Call, Program
from vlp_asp.scenes import CERTAIN, Row
from vlp_asp.synthesis.meaning.facts import BOOLEANS
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.measuring import value_of
from vlp_asp.synthesis.meaning.table import Array, Request
from vlp_asp.tasks.task import Example

_DOUBTS = range(5, CERTAIN, 10)
"""The levels of confidence that in turn take the place of the default threshold."""


class Prediction(NamedTuple):
    example: Example
    """With the scene that the rule read."""
    prediction: bool | str | None
    """A rule's answer, or a rule set's class. None if the image could not be read."""
    tests: dict[str, bool]
    confidence: float | None
    """The chance that the answer is what the rule would give on true facts, if its tests err independently."""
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


def predictions(rule: Program, meaning: Meaning) -> list[Prediction]:
    if not meaning.examples:
        return []
    tests = list(dict.fromkeys(meaning.grammar.tests(rule)))
    values = meaning.evaluate([rule])
    answers = values[rule].astype(bool)
    names = list(map(str, tests))
    rows = np.array([values[test] for test in tests], bool).T.tolist()
    confidence = [1.0] * len(rows)
    asks = any(request.primitive.kind == "ask" for request in meaning.known)
    if asks or not all(example.scene is None or example.scene.certain for example in meaning.examples):
        chance = _chance(rule, _test_chances(tests, meaning), meaning)
        confidence = np.where(answers, chance, 1 - chance).round(3).tolist()
    grammar = meaning.grammar
    measures = {
        one: measure_english(one, grammar)
        for one in measures_in(rule, grammar)
        if not primitive_of(one, grammar).is_formula
    }
    return [
        Prediction(
            example, answer, dict(zip(names, row, strict=True)), sure, values=dict(_values(measures, example, grammar))
        )
        for example, answer, row, sure in zip(meaning.examples, answers.tolist(), rows, confidence, strict=True)
    ]


def _values(measures: Mapping[Program, str], example: Example, grammar: Grammar) -> Iterator[tuple[str, float | None]]:
    """Objects are numbered as in the scene."""
    rows = example.scene.objects if example.scene else ()
    for measure, name in measures.items():
        value = value_of(measure, example, grammar)
        if isinstance(measure, Call):
            yield name, value
        else:
            yield from ((f"{name} of {row.head} {number + 1}", value[number]) for number, row in enumerate(rows))


def _test_chances(tests: Sequence[Program], meaning: Meaning) -> dict[Program, Array]:
    """How often each test holds as the model is believed more and less. For one fact, that is its confidence."""
    examples = [_doubted(example, doubt) for doubt in _DOUBTS for example in meaning.examples]
    count = len(meaning.examples)

    def ask(_: Sequence[Example], questions: Sequence[str]) -> list[list[int]]:
        assert meaning.ask is not None
        answers = meaning.ask(meaning.examples, questions)
        return [[_shifted(answer, doubt) for answer in row] for doubt in _DOUBTS for row in answers]

    exact = [test for test in tests if not _is_uncertain(test, meaning.grammar)]
    values = Meaning(meaning.grammar, examples, ask).evaluate(set(tests) - set(exact))
    return meaning.evaluate(exact) | {
        test: values[test].reshape(-1, count).mean(axis=0) for test in set(tests) - set(exact)
    }


def _is_uncertain(test: Program, grammar: Grammar) -> bool:
    if not isinstance(test, Call):
        return False
    own = grammar.primitives[test.name].kind in ("ask", "asp") or test.name.startswith(("get_objects", "get_actions"))
    return own or any(_is_uncertain(argument, grammar) for argument in test.arguments)


def _doubted(example: Example, doubt: int) -> Example:
    def rows(source: tuple[Row, ...]) -> tuple[Row, ...]:
        return tuple(replace(row, confidences=tuple(_shifted(c, doubt) for c in row.confidences)) for row in source)

    scene = example.scene
    return replace(example, scene=scene and replace(scene, objects=rows(scene.objects), actions=rows(scene.actions)))


def _shifted(confidence: int, doubt: int) -> int:
    """Divides the odds by those of `doubt`."""
    yes, no = confidence * (CERTAIN - doubt), (CERTAIN - confidence) * doubt
    return CERTAIN * yes // (yes + no)


def _chance(rule: Program, tests: dict[Program, Array], meaning: Meaning) -> Array:
    assert isinstance(rule, Call)
    primitive = meaning.grammar.primitives[rule.name]
    if not primitive.is_operator:
        return tests[rule].astype(float)
    (table,) = meaning.tables([Request(primitive, (BOOLEANS,) * len(rule.arguments))])
    chances = [_chance(argument, tests, meaning) for argument in rule.arguments]
    cases = [case for case in product((0, 1), repeat=len(chances)) if table.rows[table.row_of[case], 0]]
    weights = [np.prod([p if bit else 1 - p for p, bit in zip(chances, case, strict=True)], axis=0) for case in cases]
    return np.asarray(sum(weights, np.zeros(len(meaning.examples))))
