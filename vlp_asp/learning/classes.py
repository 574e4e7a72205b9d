"""More than two classes: one rule for each, against the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from vlp_asp.errors import TaskError
from vlp_asp.learning.options import Options, with_options
from vlp_asp.learning.options_file import options_for
from vlp_asp.learning.solving import solve_tasks
from vlp_asp.rules.rule_file import RULE_FILE
from vlp_asp.rules.rule_set import RuleSet, folder_name
from vlp_asp.runs.folder import OWN_FILES, TASK, RunFolder
from vlp_asp.runs.saving import replace_rule
from vlp_asp.runs.solution import Solution
from vlp_asp.tasks import has_classes, read_labelled, task_for
from vlp_asp.tasks.inputs import Inputs, examples_of
from vlp_asp.tasks.task import Labelled
from vlp_asp.text import printable, some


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


@with_options(Options)
def solve_classes(classes: str | Path | Mapping[str, Inputs], **keywords: Any) -> ClassSolutions:
    """One rule for each subfolder, each label of a manifest, or each entry of a mapping from names to images."""
    path = None if isinstance(classes, Mapping) else Path(classes)
    if isinstance(classes, Mapping):
        read = Labelled([(name, e) for name, images in classes.items() for e in examples_of(images, name)], [], [])
    elif has_classes(classes):
        read = read_labelled(Path(classes))
    else:
        raise TaskError(f"{classes}: expected a folder with one subfolder for each class, or a manifest of classes.")
    names = list(dict.fromkeys(str(name) for name, _ in read.support))

    options = options_for(path, keywords, Options)
    folder = RunFolder(Path(options.out)) if options.out is not None else None
    if folder:
        folder.check_writable()
    outs = [folder.path / folder_name(name) if folder else None for name in names]
    solved = solve_tasks([task_for(name, read, name, path) for name in names], outs, options)
    solutions = dict(zip(names, solved, strict=True))
    rules = RuleSet.of(solutions)
    notes = list(dict.fromkeys(note for solution in solved for note in solution.notes))
    if folder:
        details = {TASK: [str(path.resolve())]} if path else {}
        notes += replace_rule(folder, {RULE_FILE: rules.to_json_text()}, OWN_FILES, details)

    right: dict[str, list[bool]] = {}
    for answers in zip(*(solutions[name].query_predictions for name in rules.rules), strict=True):
        for name, answer in zip(rules.rules, answers, strict=True):
            if answer.example.label:
                right.setdefault(name, []).append(rules.decide(answers).prediction == name)
    if right and (untested := [name for name in names if name not in right]):
        notes.append(f"The accuracy over all classes leaves out {some(untested)}, for want of query images.")
    accuracy = fmean(map(fmean, right.values())) if right else None
    return ClassSolutions(solutions, rules, accuracy, notes, folder.path if folder else None)
