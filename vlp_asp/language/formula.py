"""Formulas: tests that speak of objects through variables, and their part of the PCFG."""

from collections.abc import Mapping
from math import inf, log, perm
from typing import NamedTuple, TypeVar

from vlp_asp.language.grammar import Grammar, Primitive
from vlp_asp.language.measures import Comparison
from vlp_asp.language.program import CONDITION, INT, THRESHOLD, VARIABLE, Call, Constant, Program
from vlp_asp.language.thresholds import Gaps

EXISTS, FOR_ALL, EVERY, AT_LEAST, EXACTLY = "exists", "for_all", "every", "at_least", "exactly"

MOST_VARIABLES = 4
MOST_RELATED = 3
"""The variables of one condition."""

MOST_CONDITIONS = 8
"""Of a formula that the search can find, not counting the premise of `every`."""

_FURTHER_VARIABLE = 1 / 4
"""How much less probable a formula is for each further variable."""

_FURTHER_CONDITION = 1 / 2
"""The probability that a list of conditions goes on, and that it ends."""

_GEOMETRIC = frozenset({"in_part", "larger_than", "smaller_than", "left_of", "above", "larger", "near", "touching"})
_GEOMETRIC |= {"inside", "same_row", "same_column", "aligned"}

_Label = TypeVar("_Label")


class Formula(NamedTuple):
    quantifier: str
    scene: Program
    number: int | None
    """For `at_least` and `exactly`."""
    premise: Call | None
    """For `every`."""
    conditions: tuple[Call, ...]

    @classmethod
    def of(cls, call: Call) -> "Formula":
        scene, *rest = call.arguments
        conditions = [argument for argument in rest if isinstance(argument, Call)]
        number = int(rest[0].value) if isinstance(rest[0], Constant) else None
        premise = conditions.pop(0) if call.name == EVERY else None
        return cls(call.name, scene, number, premise, tuple(conditions))

    @property
    def call(self) -> Call:
        number = [] if self.number is None else [Constant(INT, self.number)]
        return Call(self.quantifier, (self.scene, *number, *self.stated))

    @property
    def stated(self) -> tuple[Call, ...]:
        return (self.premise, *self.conditions) if self.premise else self.conditions

    @property
    def variables(self) -> list[str]:
        """First the one that is counted, or that `every` ranges over: the premise's, or else the first by name."""
        named = sorted({variable for condition in self.conditions for variable in variables_of(condition)})
        return list(dict.fromkeys([*(variables_of(self.premise) if self.premise else ()), *named]))


def variables_of(condition: Call) -> list[str]:
    return [str(value) for type_, value in constants_of(condition) if type_ == VARIABLE]


def constants_of(condition: Call) -> list[Constant]:
    return [argument for argument in condition.arguments if isinstance(argument, Constant)]


def renamed(condition: Call, names: Mapping[str, str]) -> Call:
    constants = constants_of(condition)
    return Call(
        condition.name, tuple(Constant(VARIABLE, names[str(c.value)]) if c.type == VARIABLE else c for c in constants)
    )


def is_geometric(primitive: Primitive) -> bool:
    """Whether it is a built-in condition that reads boxes."""
    return primitive.is_formula and primitive.name in _GEOMETRIC


def arity(condition: Primitive) -> int:
    return condition.arguments.count(VARIABLE)


class FormulaPrior:
    """A formula first draws its number of variables. Each condition then draws a primitive that has no more than
    that, distinct variables for it, and its constants. None of this depends on the formula's level.
    """

    def __init__(self, grammar: Grammar, weights: Mapping[Constant, float]) -> None:
        self._by_size: dict[int, dict[str, float]] = {}
        self.constants: dict[str, dict[Constant, float]] = {}
        """The natural logarithm of each constant's probability within its type."""
        self.gaps: Mapping[Program, Gaps] = {}
        """Of each measure. They stand for the members of Threshold."""
        learnt = {THRESHOLD}.difference(grammar.enumerations)
        conditions = [p for _, p in sorted(grammar.primitives.items()) if p.is_formula and p.result == CONDITION]
        for type_ in {type_ for condition in conditions for type_ in condition.arguments}:
            self.constants[type_] = _shares({c: weight for c, weight in weights.items() if c.type == type_})
        self.variables = sorted(str(constant.value) for constant in self.constants.get(VARIABLE, ()))
        self.conditions = [
            condition
            for condition in conditions
            if all(map(self.constants.get, set(condition.arguments) - learnt))
            and arity(condition) <= len(self.variables)
        ]
        self.numbers = _shares({c: w for c, w in weights.items() if c.type == INT and int(c.value) > 0})

    def sizes(self, quantifier: str) -> dict[int, float]:
        """The numbers of variables that the quantifier can have, with their log-probabilities."""
        arities = set(map(arity, self.conditions))
        if not arities or (quantifier == EVERY and 1 not in arities):
            return {}
        if quantifier in (AT_LEAST, EXACTLY) and not self.numbers:
            return {}
        if quantifier == FOR_ALL:
            return dict.fromkeys(sorted(arities), 0.0)
        most = min(len(self.variables), MOST_VARIABLES if quantifier == EXISTS else 2)
        return _shares({size: _FURTHER_VARIABLE**size for size in range(min(arities), most + 1)})

    def condition(self, condition: Call, size: int) -> float:
        """The log-probability of one condition in a formula with `size` variables."""
        own = self._primitives(size).get(condition.name)
        return -inf if own is None else own - log(perm(size, len(variables_of(condition)))) + self._filling(condition)

    def share(self, name: str) -> float:
        """The log-probability of a primitive with one variable, where it is greatest."""
        return self._primitives(1).get(name, -inf)

    def listed(self, quantifier: str, condition: Call, size: int) -> float:
        """The log-probability of a condition after the quantifier. Under `for_all` its variables leave no choice."""
        if quantifier == FOR_ALL:
            return self._primitives(MOST_RELATED).get(condition.name, -inf) + self._filling(condition)
        return log(_FURTHER_CONDITION) + self.condition(condition, size)

    def head(self, formula: Formula, size: int) -> float:
        """Of all but the quantifier, the scene and the listed conditions."""
        number = 0.0 if formula.number is None else self.numbers.get(Constant(INT, formula.number), -inf)
        premise = self.condition(formula.premise, 1) if formula.premise else 0.0
        return self.sizes(formula.quantifier).get(size, -inf) + number + premise

    def log_prob(self, formula: Formula) -> float:
        """Without the quantifier and the scene, which depend on the level."""
        size = len(formula.variables)
        if len(formula.conditions) > MOST_CONDITIONS:
            return -inf
        return self.head(formula, size) + sum(self.listed(formula.quantifier, one, size) for one in formula.conditions)

    def _primitives(self, size: int) -> dict[str, float]:
        if size not in self._by_size:
            self._by_size[size] = _shares({p.name: p.weight for p in self.conditions if arity(p) <= size})
        return self._by_size[size]

    def _filling(self, condition: Call) -> float:
        constants, chosen = constants_of(condition), 0.0
        if (comparison := Comparison.of(condition)) and comparison.measure in self.gaps:
            constants.pop()
            chosen = self.gaps[comparison.measure].log_prob(comparison.threshold, above=comparison.above)
        return chosen + sum(self.constants.get(c.type, {}).get(c, -inf) for c in constants if c.type != VARIABLE)


def _shares(weights: Mapping[_Label, float]) -> dict[_Label, float]:
    total = sum(weights.values())
    return {label: log(weight / total) for label, weight in weights.items()}
