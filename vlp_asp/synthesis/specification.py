"""What a search is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from vlp_asp.language.formula import MOST_RELATED
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import Call, Program
from vlp_asp.synthesis.asp.restriction import Restriction
from vlp_asp.synthesis.candidates.terms import SCALE, cost
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.problem import Found


@dataclass(frozen=True)
class Specification:
    meaning: Meaning
    """Of the primitives, on the images."""
    prior: Prior
    objective: Objective
    labels: Array
    stakes: Array
    """What a wrong answer costs on each image. One with no stake gets answers, but has no say."""
    numbers: Array
    """Each image's position among all the support images."""
    restriction: Restriction | None
    fitted: Mapping[Call, float]
    """The fitted tests on offer, each with its charge in nats."""
    most_related: int = MOST_RELATED
    """Conditions on more objects than this are left out."""

    @cached_property
    def constraints(self) -> Restriction | None:
        """The restriction, with its preferences in the units and priorities of the objective."""
        return self.restriction and self.restriction.under(self.objective)

    @property
    def priorities(self) -> tuple[int, int]:
        """Of errors and of probability in clingo's optimisation. Under `accuracy`, preferences lie between them."""
        preferences = len(self.restriction.priorities) if self.restriction else 0
        return (1, 1) if self.objective.name == "mdl" else (2 + preferences, 1)

    @property
    def watched(self) -> frozenset[str]:
        """The names by which constraints can tell apart tests that agree on every image."""
        return self.restriction.watched if self.restriction else frozenset()

    def charge(self, rule: Program) -> float:
        return sum(self.fitted.get(test, 0.0) for test in self.prior.grammar.tests(rule) if isinstance(test, Call))

    def description_length(self, answers: Array, cost: float) -> float:
        """What `mdl` minimises, in nats, for a rule with these answers and this cost."""
        stakes = self.objective._replace(name="mdl").stakes(self.labels, self.meaning.weights)
        return float(stakes @ (answers != self.labels) + cost) / SCALE

    def found(self, rule: Program) -> Found:
        """A rule that no search here has scored."""
        results, tests = self.meaning.evaluate([rule]), list(self.prior.grammar.tests(rule))
        answers, own = results[rule].astype(bool), cost(self.prior.log_prob(rule) - self.charge(rule))
        score = int(self.stakes @ (answers != self.labels)) * self.objective.error_unit + own
        return Found(rule, answers, score, own, len(tests), {test: results[test].astype(bool) for test in tests})

    def among(self, images: Array) -> "Specification":
        if len(images) == len(self.labels):
            return self
        labels, stakes, numbers = self.labels[images], self.stakes[images], self.numbers[images]
        return replace(self, meaning=self.meaning.among(images), labels=labels, stakes=stakes, numbers=numbers)
