"""A rule with its answers on a task, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from pathlib import Path
from typing import Any

from vlp_asp.analysis.findings import Analysis, Expected
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.rule import Rule
from vlp_asp.synthesis.proof import Proof
from vlp_asp.tasks.task import Task


@dataclass(frozen=True)
class Confusion:
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    @classmethod
    def of(cls, predictions: Sequence[Prediction]) -> "Confusion":
        pairs = [(prediction.example.label, prediction.prediction) for prediction in predictions]
        return cls(*(pairs.count((label, answer)) for label in (True, False) for answer in (True, False)))

    @property
    def errors(self) -> int:
        return self.false_negatives + self.false_positives

    @property
    def images(self) -> int:
        return self.true_positives + self.true_negatives + self.errors

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / self.images

    @property
    def balanced_accuracy(self) -> float:
        """The mean accuracy of the classes that have images."""
        classes = (self.true_positives, self.false_negatives), (self.true_negatives, self.false_positives)
        rates = [right / (right + wrong) for right, wrong in classes if right + wrong]
        return sum(rates) / len(rates)

    def to_json(self) -> dict[str, Any]:
        return {"balanced_accuracy": self.balanced_accuracy, "accuracy": self.accuracy, "errors": self.errors} | vars(
            self
        )


@dataclass(frozen=True, kw_only=True)
class Result:
    task: Task
    rule: Rule
    log_prob: float
    """Under the task's prior; minus infinity if its grammar and vocabulary cannot derive the rule."""
    charge: float = 0.0
    """What the rule's looks pay for their errors on left-out images, in nats. It is no part of `log_prob`."""
    considered: Sequence[str] = ()
    """The words that were put to the model, or that looks were made from."""
    support_predictions: Sequence[Prediction]
    query_predictions: Sequence[Prediction]
    seconds: dict[str, float]
    notes: Sequence[str]
    objective: str = "none"
    proof: Proof = Proof(stopped="the program was given, not searched for")  # noqa: RUF009
    analysis: Analysis = Analysis()  # noqa: RUF009
    folder: Path | None = None
    interrupted: bool = False
    """Whether Ctrl-C stopped the search."""

    @cached_property
    def support(self) -> Confusion:
        return Confusion.of(self.support_predictions)

    @cached_property
    def query(self) -> Confusion | None:
        """None without labelled queries."""
        confusion = Confusion.of(self.query_predictions)
        return confusion if confusion.images else None

    @property
    def program(self) -> str:
        return self.rule.program

    @property
    def english(self) -> str:
        return self.rule.english

    @property
    def expected(self) -> Expected | None:
        """The balanced accuracy to expect on new images; None if it is unknown."""
        return self.analysis.expected

    @property
    def may_be_chance(self) -> bool:
        return self.analysis.may_be_chance

    @property
    def errors(self) -> int:
        return self.support.errors

    @property
    def accuracy(self) -> float:
        return self.support.accuracy

    @property
    def optimal(self) -> bool:
        return self.proof.optimal

    @property
    def mistakes(self) -> list[str]:
        """The support images that the rule gets wrong."""
        return [p.image for p in self.support_predictions if p.prediction != p.example.label]

    def to_json(self) -> dict[str, Any]:
        analysis = self.analysis
        return {
            "program": self.program,
            "english": self.english,
            "expected": self.expected and self.expected._asdict(),
            "may_be_chance": self.may_be_chance,
            "errors": self.errors,
            "accuracy": self.accuracy,
            "log_prob": self.log_prob if isfinite(self.log_prob) else None,
            "charge": self.charge,
            "objective": self.objective,
            "optimal": self.optimal,
            "proof": vars(self.proof) | {"text": str(self.proof)},
            "support": self.support.to_json(),
            "query": self.query and self.query.to_json(),
            "mistakes": self.mistakes,
            "query_predictions": [{"image": p.image, "prediction": p.prediction} for p in self.query_predictions],
            "tradeoff": [rule._asdict() | {"mdl": rule == analysis.mdl_choice} for rule in analysis.tradeoff],
            "top": [rule._asdict() for rule in analysis.top],
            "rivals": [rule._asdict() for rule in analysis.rivals],
            "label_next": analysis.label_next,
            "suspects": [suspect._asdict() for suspect in analysis.suspects],
            "in_both_classes": analysis.in_both_classes,
            "look_alike": analysis.look_alike,
            "vocabulary": self.rule.vocabulary._asdict(),
            "considered": self.considered,
            "cost": self.rule.cost,
            "usage": self.rule.perceiver.usage(),
            "seconds": self.seconds,
            "notes": self.notes,
            "run": self.folder and str(self.folder),
        }
