"""One rule for each of several classes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

from vlp_asp.language.grammar_file import Functions
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.result import Confusion, Result
from vlp_asp.rules.rule import Rule
from vlp_asp.rules.rule_file import (
    FORMAT_VERSION,
    StoredClasses,
    json_text,
    named_grammar,
    read_json,
    rule_from,
    shaped,
    write_rule,
)
from vlp_asp.rules.streaming import classified, readable
from vlp_asp.tasks.inputs import Inputs
from vlp_asp.tasks.task import Example
from vlp_asp.text import printable


@dataclass(frozen=True)
class RuleSet:
    """An image gets the class whose rule most probably holds.

    Classes are in order of how precise their rules were on the support. Of several that surely hold, the first wins.
    Where none can hold, the answer is `otherwise`: the class whose rule missed the most of its own images.
    """

    rules: Mapping[str, Rule]
    otherwise: str

    @classmethod
    def of(cls, solutions: Mapping[str, Result]) -> "RuleSet":
        order, otherwise = ranked({name: solution.support for name, solution in solutions.items()})
        return cls({name: solutions[name].rule for name in order}, otherwise)

    def save(self, path: str | Path) -> None:
        write_rule(Path(path), self.to_json_text())

    def to_json_text(self) -> str:
        classes = {name: json.loads(rule.to_json_text()) for name, rule in self.rules.items()}
        return json_text(StoredClasses(FORMAT_VERSION, classes, self.otherwise))

    @property
    def identity(self) -> str:
        return json.dumps([self.otherwise, *((name, rule.identity) for name, rule in self.rules.items())])

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(test for rule in self.rules.values() for test in rule.tests))

    @property
    def has_values(self) -> bool:
        return any(rule.has_values for rule in self.rules.values())

    @property
    def folders(self) -> dict[bool | str, str]:
        return {name: folder_name(name) for name in self.rules}

    def predict(self, inputs: Inputs) -> list[str]:
        return [str(readable(prediction).prediction) for prediction in self.classify(inputs)]

    def classify(self, inputs: Inputs, *, every_test: bool = True) -> Iterator[Prediction]:
        """Every test is asked in any case, since the class depends on how surely each rule holds."""
        return classified(self.apply, inputs, all(rule.is_quick for rule in self.rules.values()))

    def apply(self, examples: Sequence[Example]) -> list[Prediction]:
        return [self.decide(answers) for answers in zip(*(r.apply(examples) for r in self.rules.values()), strict=True)]

    def decide(self, answers: Sequence[Prediction]) -> Prediction:
        """From each rule's answer on one image."""
        chances = {name: answer.chance for name, answer in zip(self.rules, answers, strict=True)}
        holding = [name for name, answer in zip(self.rules, answers, strict=True) if answer.prediction]
        winner = max(holding or (self.otherwise, *chances), key=chances.__getitem__)
        alone = {name: prod(p if other == name else 1 - p for other, p in chances.items()) for name in chances}
        confidence = alone[winner]
        if all(rule.calibration for rule in self.rules.values()):
            # The image has one of the classes. The rules err together, so their agreement adds nothing to the winner's.
            confidence = min(confidence / (sum(alone.values()) or 1), max(chances[winner], 1 - chances[winner]))
        tests = {test: value for answer in answers for test, value in answer.tests.items()}
        values = {name: value for answer in answers for name, value in answer.values.items()}
        return Prediction(answers[0].example, winner, tests, round(confidence, 4), values=values)


def ranked(tables: Mapping[str, Confusion]) -> tuple[list[str], str]:
    """The classes by how precise their rules were, and the one whose rule missed the most."""
    order = sorted(tables, key=lambda name: tables[name].false_positives / (1 + tables[name].true_positives))
    return order, max(tables, key=lambda name: tables[name].false_negatives)


def load_rule(
    path: str | Path,
    *,
    grammar: str | Path | None = None,
    primitives: Functions = (),
    model: PerceptionSettings | None = None,
) -> Rule | RuleSet:
    """What `solve` or `solve_classes` stored. See `Rule.load`."""
    file, stored = read_json(Path(path))
    named = named_grammar(grammar, primitives)
    if "classes" not in stored:
        return Rule.restored(rule_from(stored, file, named), model)
    several = shaped(stored, StoredClasses, file)
    rules: dict[str, Rule] = {}
    for name, one in several.classes.items():
        rules[name] = Rule.restored(rule_from(one, file, named), model, [rule.perceiver for rule in rules.values()])
    return RuleSet(rules, several.otherwise)


def folder_name(name: str) -> str:
    """A class's name is any text, and must stay one step of a path, beside the run's own files."""
    safe = printable(name).replace("%", "%25").replace("/", "%2F").replace("\\", "%5C")
    like_a_runs_file = safe.lower().endswith((".json", ".jsonl", ".html", ".lp"))
    return safe if safe.strip(".") and not like_a_runs_file else f"%{safe}"
