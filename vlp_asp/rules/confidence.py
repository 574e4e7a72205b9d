"""The chance that an answer is right: from how clear the image's facts are, and how good the rule is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from vlp_asp.analysis.expectation import Score
from vlp_asp.analysis.findings import Analysis, Expected
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.looks import ANSWERS_YES, TESTS, phrases_in
from vlp_asp.language.measures import Comparison
from vlp_asp.language.program import CONFIDENCE, Call, Constant, Program, parts
from vlp_asp.rules.needs import words_read
from vlp_asp.scenes import CERTAIN, LIKELY, Row, Scene, is_unnamed
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.measuring import value_of
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.tasks.task import Example

SUREST_TEST = 0.995
"""Even a written fact may be wrong, so an answer that rests on one fact is less sure than one that rests on two."""

LOG_ODDS_A_SPREAD = 4.0
"""How much surer a test with a threshold gets for each standard deviation between the value and the threshold."""

UNWARNED = 0.15
"""The share of a rule's errors that strike the clearest images too."""

_COARSE, _FINE = tuple(range(5, CERTAIN, 10)), tuple(range(1, CERTAIN))
"""The levels of confidence that in turn take the place of the default threshold."""

_SHARPNESSES = np.geomspace(0.02, 3, 200)
"""None is 0, so that even the answers of a useless rule can be sorted."""

_MOST_READINGS = 16
"""Of one scene. Past it, the levels are the coarse ones."""

_Share = Annotated[float, Meta(ge=0, le=1)]


class Calibration(Struct, frozen=True, omit_defaults=True):
    """What `solve` and `check` learn about a rule's answers. It is stored with the rule."""

    accuracy: _Share
    """The balanced accuracy to expect, from `low` to `high`. It is the mean confidence too."""
    low: _Share
    high: _Share
    may_be_chance: bool
    sharpness: Annotated[float, Meta(ge=0, le=1000)]
    spreads: dict[str, Annotated[float, Meta(gt=0)]] = {}
    """For each test with a threshold, the standard deviation of its value on the support images."""

    @property
    def verdict(self) -> Analysis:
        return Analysis(Expected(self.accuracy, self.low, self.high), self.may_be_chance)

    def confidence(self, clarity: Array) -> Array:
        surest = 1 - UNWARNED * (1 - self.accuracy)
        return np.asarray(0.5 + (surest - 0.5) * np.tanh(self.sharpness * clarity / 2))


def confidences(rule: Program, meaning: Meaning, values: Mapping[Program, Array], known: Calibration | None) -> Array:
    """Of the rule's answers. Without a calibration the rule itself is taken to be right, and only facts are doubted."""
    if known:
        return known.confidence(_clarity(rule, meaning, values, known.spreads)).round(4)
    chances = {test: _fact_chance(test, meaning, values[test], _COARSE) for test in meaning.grammar.tests(rule)}
    holds = meaning.joined(rule, chances)
    return np.where(values[rule], holds, 1 - holds).round(3)


def calibrate(rule: Program, meaning: Meaning, score: Score, left_out: Mapping[Program, Array]) -> Calibration:
    """So that the mean confidence on these support images is the accuracy to expect.

    A test that was fitted to them is surer there than on new images, so its `left_out` distances stand in.
    """
    values = meaning.evaluate([rule])
    offsets = {test: _offsets(test, meaning) for test in meaning.grammar.tests(rule)}
    spreads = {str(test): _spread(own) for test, own in offsets.items() if own is not None}
    spreads = {test: spread for test, spread in spreads.items() if spread > 0}
    clear = _clarity(rule, meaning, values, spreads, left_out)
    verdict = *score.expected, score.may_be_chance
    options = [Calibration(*verdict, _rounded(sharpness), spreads) for sharpness in _SHARPNESSES]
    return min(options, key=lambda option: abs(option.confidence(clear).mean() - option.accuracy))


def _clarity(
    rule: Program,
    meaning: Meaning,
    values: Mapping[Program, Array],
    spreads: Mapping[str, float],
    offsets: Mapping[Program, Array] | None = None,
) -> Array:
    """The log-odds that the rule's answer would stand if each test were read again, independently. At least 0."""
    chances = {}
    for test in meaning.grammar.tests(rule):
        own = offsets[test] if offsets and test in offsets else _offsets(test, meaning)
        if own is not None and str(test) in spreads:
            sure = 1 / (1 + np.exp(-np.nan_to_num(LOG_ODDS_A_SPREAD * np.abs(own) / spreads[str(test)])))
            chance = np.where(values[test], sure, 1 - sure)
        else:
            chance = _fact_chance(test, meaning, values[test], _FINE)
        chances[test] = 0.5 + (chance - 0.5) * (2 * SUREST_TEST - 1)
    holds = meaning.joined(rule, chances).clip(1e-9, 1 - 1e-9)
    return np.asarray(np.maximum(0, np.log(holds / (1 - holds)) * np.where(values[rule], 1, -1)))


def _offsets(test: Program, meaning: Meaning) -> Array | None:
    """Each image's value less the test's threshold; NaN where it is missing. None for a test without a threshold."""
    assert isinstance(test, Call)
    primitive, examples = meaning.grammar.primitives[test.name], meaning.examples
    if primitive.kind == "comparison" and (comparison := Comparison.of(test)):
        measured = [value_of(comparison.measure, example, meaning.grammar) for example in examples]
        return np.asarray(np.array(measured, float) - float(comparison.threshold))
    if not primitive.is_fitted or test.name not in TESTS:
        return None
    _, *sides, threshold = test.arguments
    assert isinstance(threshold, Constant)
    scenes = [example.scene or Scene() for example in examples]
    known = [dict(scene.answers if test.name == ANSWERS_YES else scene.similarities) for scene in scenes]
    like, *than = (np.array([[own[word] for word in phrases_in(side)] for own in known]).sum(axis=1) for side in sides)
    return np.asarray(like - sum(than) - float(threshold.value))


def _spread(offsets: Array) -> float:
    known = offsets[np.abs(offsets) < 1e150]  # neither missing, nor too large to square
    return _rounded(known.std()) if len(known) else 0.0


def _rounded(number: float) -> float:
    return float(f"{number:.3g}")


def _fact_chance(test: Program, meaning: Meaning, answers: Array, doubts: tuple[int, ...]) -> Array:
    """How often the test holds as the model is believed more and less. For one fact, that is its confidence."""
    grammar, originals = meaning.grammar, meaning.examples
    kinds = {grammar.primitives[part.name].kind for part in parts(test) if isinstance(part, Call)}
    if "ask" not in kinds and (meaning.is_certain or not _reads_rows(test, grammar)):
        return answers.astype(float)
    readings_of = _readings(test, grammar, doubts, asks="ask" in kinds)
    readings = [(image, *reading) for image, one in enumerate(originals) for reading in readings_of(one)]

    def ask(_: Sequence[Example], questions: Sequence[str]) -> list[list[int]]:
        assert meaning.ask is not None
        given = meaning.ask(originals, questions)
        return [[_shifted(answer, doubt) for answer in given[image]] for image, doubt, _ in readings]

    doubted = [_doubted(originals[image], doubt) for image, doubt, _ in readings]
    holds = Meaning(grammar, doubted, ask).evaluate([test])[test]
    images, _, shares = zip(*readings, strict=True)
    return np.bincount(images, holds * np.array(shares))


def _readings(
    test: Program, grammar: Grammar, doubts: tuple[int, ...], asks: bool
) -> Callable[[Example], list[tuple[int, float]]]:
    """For an image, one of each run of `doubts` under which the test reads the same facts, with that run's share."""
    words = set[str]().union(*words_read(test, grammar))
    cuts = {LIKELY, *(int(one.value) for one in parts(test) if isinstance(one, Constant) and one.type == CONFIDENCE)}

    @cache
    def distinct(sure: frozenset[int], levels: tuple[int, ...]) -> list[tuple[int, float]]:
        believed = [sum(_shifted(one, doubt) >= cut for one in sure for cut in cuts) for doubt in levels]
        _, first, counts = np.unique(believed, return_index=True, return_counts=True)
        if len(first) > _MOST_READINGS and not asks:
            return distinct(sure, _COARSE)
        return [(levels[at], count / len(levels)) for at, count in zip(first.tolist(), counts.tolist(), strict=True)]

    def of(example: Example) -> list[tuple[int, float]]:
        scene = example.scene or Scene()
        rows = (row for row in scene.objects + scene.actions if row.confidences)
        read = (sure for row in rows for sure in row.confidences if is_unnamed(row.head) or not words.isdisjoint(row))
        return distinct(frozenset(range(CERTAIN) if asks or doubts is _COARSE else read), doubts)

    return of


def _reads_rows(test: Program, grammar: Grammar) -> bool:
    calls = (part for part in parts(test) if isinstance(part, Call))
    return any(
        grammar.primitives[c.name].kind == "asp" or c.name.startswith(("get_objects", "get_actions")) for c in calls
    )


def _doubted(example: Example, doubt: int) -> Example:
    def rows(source: tuple[Row, ...]) -> tuple[Row, ...]:
        return tuple(replace(row, confidences=tuple(_shifted(c, doubt) for c in row.confidences)) for row in source)

    scene = example.scene
    return replace(example, scene=scene and replace(scene, objects=rows(scene.objects), actions=rows(scene.actions)))


def _shifted(confidence: int, doubt: int) -> int:
    """Divides the odds by those of `doubt`."""
    yes, no = confidence * (CERTAIN - doubt), (CERTAIN - confidence) * doubt
    return CERTAIN * yes // (yes + no)
