"""The PCFG: how probable each production is at each level of a program's tree."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Set
from copy import copy
from functools import cached_property
from itertools import chain, product
from math import inf, log
from typing import Literal

from vlp_asp.language.formula import Formula, FormulaPrior
from vlp_asp.language.grammar import Grammar, Primitive
from vlp_asp.language.measures import Comparison
from vlp_asp.language.program import (
    ACTION,
    BOOL,
    CONFIDENCE,
    FLOAT,
    IMAGE,
    IMG,
    INT,
    MEASURE,
    OBJECT,
    PROPERTY,
    SCENE,
    SYMBOL_TYPES,
    THINGS,
    VARIABLE,
    Call,
    Constant,
    Program,
)
from vlp_asp.language.thresholds import Gaps
from vlp_asp.scenes import LIKELY, Scene, Spelling, Vocabulary, believed

Weighting = Literal["occurrence", "uniform"]

UNSEEN = 0.01
"""The weight of a symbol that is in no positive image."""

_TEST_DEPTH = 3
"""Of a plain test, such as `(exists_object (get_objects IMG) dog)`. A fitted test stands only where that can."""


class Prior:
    """A nonterminal is a type at a level; the root is Bool at level 0.

    Its productions are those that can be completed within the grammar's depth, and they share its probability by
    weight. A production is a constant or the name of a primitive.
    """

    def __init__(self, grammar: Grammar, constants: Mapping[Constant, float], fitted: Collection[str] = ()) -> None:
        """`fitted` names the fitted primitives of which some test is on offer. The others have no production."""
        self.grammar = grammar
        self.productions: dict[tuple[str, int], dict[Constant | str, float]] = {}
        """The natural logarithm of each production's probability, for the nonterminals that the root can reach."""
        self.formulas = FormulaPrior(grammar, constants)
        self.gaps: Mapping[Program, Gaps] = {}
        """Of each measure, once `with_gaps` has given them."""
        weights: dict[tuple[str, int], dict[Constant | str, float]] = {}
        for level in reversed(range(grammar.depth)):
            for constant, weight in constants.items():
                weights.setdefault((constant.type, level), {})[constant] = weight
            for name, primitive in sorted(grammar.primitives.items()):
                if primitive.is_formula and (primitive.result != BOOL or not self.formulas.sizes(name)):
                    continue
                if primitive.is_fitted and (name not in fitted or level > max(0, grammar.depth - _TEST_DEPTH)):
                    continue
                if all((argument, level + 1) in weights for argument in _below(primitive)):
                    weights.setdefault((primitive.result, level), {})[name] = primitive.weight
        reached = {BOOL} if (BOOL, 0) in weights else set()
        for level in range(grammar.depth):
            names: set[str] = set()
            for type_ in sorted(reached):
                choices = weights[type_, level]
                total = sum(choices.values())
                self.productions[type_, level] = {label: log(weight / total) for label, weight in choices.items()}
                names.update(label for label in choices if isinstance(label, str))
            reached = {argument for name in names for argument in _below(grammar.primitives[name])}

    @classmethod
    def estimate(
        cls,
        grammar: Grammar,
        vocabulary: Vocabulary,
        scenes: Sequence[Scene] = (),
        labels: Sequence[bool] = (),
        *,
        weighting: Weighting = "occurrence",
        thresholds: Collection[int] = (),
        forbid: Collection[str] = (),
        fitted: Collection[str] = (),
    ) -> "Prior":
        """The prior of a task. Symbols are weighted by Eq. 3 of the paper, from the support scenes.

        `thresholds` are the members of Confidence. Only uncertain facts have any, so they bring in `uncertain` weights.
        """
        if thresholds:
            grammar = grammar.for_uncertain_facts()
        constants = {IMG: 1.0}
        scenes = Spelling(*vocabulary, *grammar.kinds).scenes(scenes)
        constants |= _numbers(grammar, scenes, min((LIKELY, *thresholds)))
        constants |= {Constant(CONFIDENCE, percent): 1.0 for percent in thresholds}
        constants |= {Constant(type_, word): 1.0 for type_, words in grammar.enumerations.items() for word in words}
        constants |= {Constant(MEASURE, name): grammar.primitives[name].weight for name in grammar.thing_measures}
        heads = {row.head for scene in scenes for row in scene.objects}
        positive, negative = (
            _occurrences([scene for scene, label in zip(scenes, labels, strict=True) if label == side], grammar, heads)
            for side in (True, False)
        )
        positives = sum(labels)
        for symbol in sorted(_symbols(vocabulary, grammar)):
            weight = _weight(positive[symbol], negative[symbol], positives)
            if fitted:  # A look speaks of both classes alike, and a word that marks the negatives must keep up with it.
                weight = max(weight, _weight(negative[symbol], positive[symbol], len(labels) - positives))
            constants[Constant(*symbol)] = 1.0 if weighting == "uniform" else weight
        banned = {*forbid, *chain(*vocabulary.only(forbid))}
        allowed = {c: weight for c, weight in constants.items() if c.type == IMAGE or c.value not in banned}
        return cls(grammar.without(forbid), allowed, fitted)

    def with_gaps(self, gaps: Mapping[Program, Gaps]) -> "Prior":
        """With the thresholds that the values of its `measures` allow."""
        prior = copy(self)
        prior.formulas = copy(self.formulas)
        prior.gaps = prior.formulas.gaps = gaps
        return prior

    @property
    def measures(self) -> list[Program]:
        """All that some rule needs measured, in the form that `measures_in` gives."""
        found: list[Program] = [*self.terms(FLOAT)]
        if self.quantifiers:
            found += self.formulas.constants.get(MEASURE, ()) if self.grammar.thing_measures else ()
            for condition in (one for one in self.formulas.conditions if one.in_python):
                choices = (self.formulas.constants[type_] for type_ in condition.arguments if type_ != VARIABLE)
                found += (Call(condition.name, given) for given in product(*choices))
        return found

    def terms(self, type_: str) -> list[Program]:
        """Of a type that does not contain itself, such as Scene or Float."""
        makers = [primitive for primitive in self.primitives if primitive.result == type_]
        calls = (Call(one.name, given) for one in makers for given in product(*map(self.terms, _below(one))))
        return [*self.constants(type_), *calls]

    @property
    def labels(self) -> set[Constant | str]:
        """The constants, and the names of the primitives, that some rule can use."""
        labels = {label for choices in self.productions.values() for label in choices}
        if self.quantifiers:
            labels.update(*self.formulas.constants.values(), (condition.name for condition in self.formulas.conditions))
        return labels

    @property
    def quantifiers(self) -> list[Primitive]:
        return [primitive for primitive in self.primitives if primitive.is_formula]

    @cached_property
    def primitives(self) -> list[Primitive]:
        """Those that some rule can use, without the conditions of formulas and the fitted tests."""
        names = {label for choices in self.productions.values() for label in choices if isinstance(label, str)}
        return [self.grammar.primitives[name] for name in sorted(names) if not self.grammar.primitives[name].is_fitted]

    def constants(self, type_: str) -> list[Constant]:
        choices = next((choices for (kind, _), choices in self.productions.items() if kind == type_), {})
        return [label for label in choices if isinstance(label, Constant)]

    def log_prob(self, program: Program, level: int = 0) -> float:
        """Minus infinity for a program that the grammar cannot derive."""
        if isinstance(program, Constant):
            return self.productions.get((program.type, level), {}).get(program, -inf)
        assert isinstance(program, Call)
        primitive = self.grammar.primitives.get(program.name)
        own = self.productions.get((primitive.result, level), {}).get(program.name, -inf) if primitive else -inf
        if primitive and primitive.is_fitted:
            return own
        if primitive and primitive.kind == "comparison" and (comparison := Comparison.of(program)):
            measure, threshold, above = comparison
            chosen = self.gaps[measure].log_prob(threshold, above=above) if measure in self.gaps else -inf
            return own + self.log_prob(measure, level + 1) + chosen
        if primitive and primitive.is_formula:
            formula = Formula.of(program)
            return own + self.log_prob(formula.scene, level + 1) + self.formulas.log_prob(formula)
        return own + sum(self.log_prob(argument, level + 1) for argument in program.arguments)


def _below(primitive: Primitive) -> tuple[str, ...]:
    """The types of its arguments that are nonterminals of the next level."""
    if primitive.is_fitted:
        return ()
    if primitive.kind == "comparison":
        return (FLOAT,)
    if primitive.result == FLOAT:  # the things of an image are written IMG
        return tuple(IMAGE if type_ == THINGS else type_ for type_ in primitive.arguments)
    return (SCENE,) if primitive.is_formula else primitive.arguments


def _numbers(grammar: Grammar, scenes: Sequence[Scene], least: int) -> dict[Constant, float]:
    """The grammar's own weigh 1. Those after them, up to the most rows in a scene, weigh 1/2, 1/3 and so on."""
    weights = {Constant(INT, number): 1.0 for number in grammar.numbers}
    if grammar.counts:
        last = grammar.numbers[-1]
        long = (rows for scene in scenes for rows in (scene.objects, scene.actions) if len(rows) > last)
        most = max((len(believed(rows, least)) for rows in long), default=0)
        weights |= {Constant(INT, number): 1 / (1 + number - last) for number in range(max(0, last + 1), most + 1)}
    return weights


def _weight(ours: int, theirs: int, images: int) -> float:
    """Eq. 3 of the paper, for a word in so many of one class's images, and in so many of the other's."""
    return ours / images * ours / (ours + theirs) if ours else UNSEEN


def _symbols(vocabulary: Vocabulary, grammar: Grammar) -> set[tuple[str, str]]:
    """Each word with its type, and the kinds that the words belong to."""
    typed = zip(SYMBOL_TYPES, vocabulary, strict=True)
    return {(type_, word) for type_, words in typed for word in grammar.with_kinds(set(words))}


def _occurrences(scenes: Sequence[Scene], grammar: Grammar, heads: Set[str]) -> Counter[tuple[str, str]]:
    """In how many of the scenes each symbol stands in its own role.

    `heads` are the objects of all the scenes. Another word counts as an object where it is a participant.
    """
    objects = [believed(scene.objects) for scene in scenes]
    actions = [believed(scene.actions) for scene in scenes if scene.actions]
    participants = [{tag for row in rows for tag in row.tags if tag not in heads} for rows in actions]
    seen = {
        OBJECT: [{row.head for row in rows} for rows in objects] + participants,
        PROPERTY: [{tag for row in rows for tag in row.tags} for rows in objects],
        ACTION: [{row.head for row in rows} for rows in actions],
    }
    counts = Counter[tuple[str, str]]()
    for type_, sets in seen.items():
        if grammar.kinds:
            sets = list(map(grammar.with_kinds, sets))
        counts.update({(type_, word): count for word, count in Counter(chain.from_iterable(sets)).items()})
    return counts
