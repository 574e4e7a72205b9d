"""More than two classes: one rule for each, against the others."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

from vlp_asp.api.inputs import Inputs, examples_of
from vlp_asp.api.options import Choices
from vlp_asp.api.prediction import Prediction
from vlp_asp.api.results import Solution
from vlp_asp.api.rule import Rule, classified, readable
from vlp_asp.api.rule_file import FORMAT_VERSION, RULE_FILE, read_json, rule_from, write_rule
from vlp_asp.api.run_folder import RunFolder
from vlp_asp.api.solving import solve_tasks
from vlp_asp.errors import RunError
from vlp_asp.explain.remarks import SPATIAL_HINT
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.tasks.folder import read_classes
from vlp_asp.tasks.task import Example, Task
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
    def of(cls, solutions: Mapping[str, Solution]) -> "RuleSet":
        tables = {name: solution.support for name, solution in solutions.items()}
        order = sorted(tables, key=lambda name: tables[name].false_positives / (1 + tables[name].true_positives))
        otherwise = max(tables, key=lambda name: tables[name].false_negatives)
        return cls({name: solutions[name].rule for name in order}, otherwise)

    def save(self, path: str | Path) -> None:
        write_rule(Path(path), self.to_json_text())

    def to_json_text(self) -> str:
        classes = {name: json.loads(rule.to_json_text()) for name, rule in self.rules.items()}
        stored = {"format_version": FORMAT_VERSION, "classes": classes, "otherwise": self.otherwise}
        return json.dumps(stored, indent=2, ensure_ascii=False) + "\n"

    @property
    def identity(self) -> str:
        return json.dumps([self.otherwise, *((name, rule.identity) for name, rule in self.rules.items())])

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(test for rule in self.rules.values() for test in rule.tests))

    @property
    def folders(self) -> dict[bool | str, str]:
        return {name: _folder_name(name) for name in self.rules}

    def predict(self, inputs: Inputs) -> list[str]:
        return [str(readable(prediction).prediction) for prediction in self.classify(inputs)]

    def classify(self, inputs: Inputs) -> Iterator[Prediction]:
        return classified(self.apply, inputs)

    def apply(self, examples: Sequence[Example]) -> list[Prediction]:
        return [self.decide(answers) for answers in zip(*(r.apply(examples) for r in self.rules.values()), strict=True)]

    def decide(self, answers: Sequence[Prediction]) -> Prediction:
        """From each rule's answer on one image. The confidence is that this class's rule holds and no other does."""
        chances = {name: answer.chance for name, answer in zip(self.rules, answers, strict=True)}
        holding = [name for name, answer in zip(self.rules, answers, strict=True) if answer.prediction]
        winner = max(holding or (self.otherwise, *chances), key=chances.__getitem__)
        confidence = chances.pop(winner)
        for chance in chances.values():
            confidence *= 1 - chance
        tests = {test: value for answer in answers for test, value in answer.tests.items()}
        return Prediction(answers[0].example, winner, tests, round(confidence, 3))


@dataclass(frozen=True)
class ClassSolutions:
    solutions: Mapping[str, Solution]
    rules: RuleSet
    query_accuracy: float | None
    """The mean, over the classes that have queries, of the share that get their own class."""
    notes: Sequence[str]
    folder: Path | None

    def to_json(self) -> dict[str, Any]:
        return {
            "classes": {name: solution.to_json() for name, solution in self.solutions.items()},
            "query": None if self.query_accuracy is None else {"balanced_accuracy": self.query_accuracy},
            "run": self.folder and str(self.folder),
        }

    def print(self) -> None:
        for name, solution in self.solutions.items():
            print(f"Class        {printable(name)}")
            solution.print()
            print()
        if self.query_accuracy is not None:
            print(f"All classes  {self.query_accuracy:.1%} balanced accuracy on the queries")
        if self.folder:
            print(f"Run folder   {printable(str(self.folder))} (give this one to predict)")


def solve_classes(classes: str | Path | Mapping[str, Inputs], **choices: Unpack[Choices]) -> ClassSolutions:
    """One rule for each subfolder, or for each entry of a mapping from names to images."""
    path = None if isinstance(classes, Mapping) else Path(classes)
    if isinstance(classes, Mapping):
        support = [(name, e) for name, images in classes.items() for e in examples_of(images, name)]
        query: list[tuple[str | None, Example]] = []
        notes: list[str] = []
    else:
        support, query, notes = read_classes(Path(classes))
    names = list(dict.fromkeys(name for name, _ in support))

    def against_the_rest(name: str) -> Task:
        ours = tuple(replace(example, label=own == name) for own, example in support)
        tried = tuple(replace(example, label=None if own is None else own == name) for own, example in query)
        return Task(name, ours, tried, path)

    out = choices.get("out")
    folder = RunFolder(Path(out)) if out is not None else None
    if folder:
        folder.check_writable()
    outs = [folder.path / _folder_name(name) if folder else None for name in names]
    solved = solve_tasks(list(map(against_the_rest, names)), outs, choices)
    solutions = dict(zip(names, solved, strict=True))
    rules = RuleSet.of(solutions)
    if folder:
        folder.write({RULE_FILE: rules.to_json_text()}, task=path)

    right: dict[str, list[bool]] = {}
    for answers in zip(*(solutions[name].query_predictions for name in rules.rules), strict=True):
        for name, answer in zip(rules.rules, answers, strict=True):
            if answer.example.label:
                right.setdefault(name, []).append(rules.decide(answers).prediction == name)
    notes = list(dict.fromkeys((*notes, *(note for solution in solved for note in solution.notes))))
    accuracy = fmean(map(fmean, right.values())) if right else None
    notes += [f"{name}: {SPATIAL_HINT}" for name, solution in solutions.items() if solution.try_spatial]
    return ClassSolutions(solutions, rules, accuracy, notes, folder.path if folder else None)


def load_rule(
    path: str | Path, *, grammar: str | Path | None = None, model: PerceptionSettings | None = None
) -> Rule | RuleSet:
    """What `solve` or `solve_classes` stored. See `Rule.load`."""
    file, stored = read_json(Path(path))
    if "classes" not in stored:
        return Rule.restored(rule_from(stored, file, grammar), model)
    classes, otherwise = stored["classes"], stored.get("otherwise")
    if not isinstance(classes, dict) or not isinstance(otherwise, str) or otherwise not in classes:
        raise RunError(f"{file}: 'classes' or 'otherwise' is not what solve wrote.")
    rules: dict[str, Rule] = {}
    for name, one in classes.items():
        rules[name] = Rule.restored(rule_from(one, file, grammar), model, [rule.eyes for rule in rules.values()])
    return RuleSet(rules, otherwise)


def _folder_name(name: str) -> str:
    """A class's name is any text, and must stay one step of a path."""
    safe = printable(name).replace("%", "%25").replace("/", "%2F").replace("\\", "%5C")
    return safe if safe.strip(".") and safe != RULE_FILE else f"%{safe}"
