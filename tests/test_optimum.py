"""The solver against brute force, on random scenes and random grammars."""

import random
from dataclasses import replace

import clingo
import numpy as np
import pytest

from tests.reference import Reference
from vlp_asp.errors import SearchError
from vlp_asp.language.grammar import Primitive
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import mentions
from vlp_asp.scenes import Row, Scene, Vocabulary
from vlp_asp.synthesis.asp.restriction import Restriction
from vlp_asp.synthesis.candidates import tabulate
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.presolve import sift
from vlp_asp.synthesis.synthesize import synthesize
from vlp_asp.tasks import Example

ROUNDING = 0.02


def random_operator(rng, name, arity):
    table = [rng.random() < 0.5 for _ in range(2**arity)]

    def function(*values):
        return table[sum(value << place for place, value in enumerate(values))]

    return Primitive(name, ("Bool",) * arity, "Bool", "python", function=function)


def random_grammar(rng, images):
    default = load_grammar("default")
    kept = [p for p in default.primitives.values() if p.name in ("get_objects", "exists_object") or rng.random() < 0.55]
    kept += [
        random_operator(rng, f"op{arity}", arity) for arity in (1, 2, 3)[: 2 + (images < 6)] if rng.random() < 0.25
    ]
    if rng.random() < 0.2:
        kept.append(Primitive("tags", ("Scene",), "Int", "python", function=lambda rows: sum(map(len, rows))))
    if rng.random() < 0.2:
        kept.append(Primitive("over", ("Scene", "Int"), "Bool", "python", function=lambda rows, n: len(rows) > 2 * n))
    if rng.random() < 0.1:
        kept.append(Primitive("half", ("Int",), "Int", "python", function=lambda n: n // 2))
    weights = (1,) if rng.random() < 0.3 else (0.05, 0.5, 1, 1, 3, 20)
    primitives = {primitive.name: primitive._replace(weight=rng.choice(weights), uncertain=1) for primitive in kept}
    depth, numbers = rng.choice((3, 4, 5, 5, 6)), range(rng.choice((2, 4)))
    return replace(default, primitives=primitives, depth=depth, numbers=numbers, counts=False)


def random_examples(rng, uncertain):
    def rows(heads, tags, most):
        made = [(rng.choice(heads), *rng.sample(tags, rng.randint(0, 2))) for _ in range(rng.randint(0, most))]
        percents = (30, 60, 90) if uncertain else (100,)
        return tuple(Row(words[0], words[1:], tuple(rng.choice(percents) for _ in words)) for words in made)

    labels = [True, False, *(rng.random() < 0.6 for _ in range(rng.randint(1, 5)))]
    scenes = [Scene(rows("abc", "pq", 3), rows("ar", "ab", 1)) for _ in labels]
    scenes[0] = Scene((Row("a"), *scenes[0].objects), scenes[0].actions)
    scenes[-1] = Scene((Row("b"), *scenes[-1].objects), scenes[-1].actions)
    if rng.random() < 0.2:
        scenes[1] = scenes[-1]
    return [Example(str(n), None, label, scene) for n, (label, scene) in enumerate(zip(labels, scenes, strict=True))]


class Case:
    def __init__(self, seed, constrained=False):
        rng = random.Random(seed)
        thresholds = (80,) if rng.random() < 0.2 else ()
        self.examples = random_examples(rng, thresholds)
        self.grammar = random_grammar(rng, len(self.examples))
        self.reference = Reference(self.grammar, self.examples, thresholds)
        scenes, labels = self.reference.scenes, self.reference.labels
        self.prior = Prior.estimate(self.grammar, Vocabulary.of(scenes), scenes, labels, thresholds=thresholds)
        self.objective = Objective(rng.choice(("accuracy", "mdl")), rng.choice((2, 5, 12)), rng.choice((1, 1, 0.5, 3)))
        self.needed = self.apart = frozenset()
        if constrained:
            names = sorted({*self.grammar.primitives, *"abcpq"})
            self.needed, self.apart = frozenset(rng.sample(names, rng.randint(0, 1))), frozenset(rng.sample(names, 2))

    def solve(self, **options):
        constraints = "".join(f':- not uses("{name}").' for name in self.needed)
        constraints += ':- uses("{}"), uses("{}").'.format(*sorted(self.apart)) if self.apart else ""
        meaning = Meaning(self.grammar, self.examples)
        options["restriction"] = Restriction(constraints, self.needed | self.apart) if constraints else None
        return synthesize(meaning, self.prior, Clock(300), self.objective, **options)

    def admits(self, used):
        return self.needed <= used and not (self.apart and self.apart <= used)

    def score(self, answers, cost):
        labels = np.array(self.reference.labels)
        stakes = np.where(labels, (~labels).sum() * self.objective.miss_cost, labels.sum())
        lost = stakes[np.array(answers, bool) != labels].sum()
        if self.objective.name == "accuracy":
            return round(lost, 6), cost
        return 0, cost + self.objective.price * lost * len(labels) / stakes.sum()

    def best(self):
        rules = self.reference.rules(self.needed | self.apart)
        return min((self.score(answers, cost) for answers, used, cost in rules if self.admits(used)), default=None)

    def check(self, synthesis):
        log_prob = self.reference.log_prob(synthesis.rule)
        assert synthesis.proof.optimal
        assert self.admits(mentions(synthesis.rule))
        assert self.prior.log_prob(synthesis.rule) == pytest.approx(log_prob)
        answers = self.reference.answers(synthesis.rule)
        assert tuple(synthesis.answers) == answers
        assert self.score(answers, -log_prob) == pytest.approx(self.best(), abs=ROUNDING)


def optimum_of_files(synthesis, presolve):
    messages = []
    control = clingo.Control(logger=lambda _, message: messages.append(message))
    control.add("\n".join(text for name, text in synthesis.files().items() if presolve or name != "presolve.lp"))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        *_, costs = (model.cost for model in models)
    assert not messages
    return costs


def check_files(synthesis):
    specification = synthesis.specification
    costs = [specification.stakes @ (synthesis.answers != specification.labels), synthesis.searched.best.cost]
    expected = costs if specification.objective.name == "accuracy" else [sum(costs)]
    assert optimum_of_files(synthesis, presolve=True) == expected
    assert optimum_of_files(synthesis, presolve=False) == expected


@pytest.mark.parametrize("seed", range(150))
def test_the_optimum_is_that_of_brute_force(seed):
    case = Case(seed)
    synthesis = case.solve()
    case.check(synthesis)
    assert case.solve(threads=2).rule == synthesis.rule


@pytest.mark.parametrize("seed", range(200, 260))
def test_plain_clingo_finds_it_in_the_files_with_and_without_the_presolve(seed):
    case = Case(seed)
    synthesis = case.solve()
    case.check(synthesis)
    check_files(synthesis)


@pytest.mark.parametrize("seed", range(300, 360))
def test_the_presolve_is_sound_under_constraints(seed):
    case = Case(seed, constrained=True)
    if case.best() is None:
        with pytest.raises(SearchError, match="admit no rule"):
            case.solve()
    else:
        synthesis = case.solve()
        case.check(synthesis)
        if seed % 3 == 0:
            check_files(synthesis)


@pytest.mark.parametrize("seed", range(400, 440))
def test_it_needs_neither_a_good_first_rule_nor_teams(seed, monkeypatch):
    monkeypatch.setattr("vlp_asp.synthesis.presolve.beam.Beam.run", lambda *_: None)
    monkeypatch.setattr("vlp_asp.synthesis.presolve.climb.Climb.run", lambda *_: None)
    monkeypatch.setattr(sift, "MOST_TEAMS", 0 if seed % 2 else sift.MOST_TEAMS)
    monkeypatch.setattr(sift, "FEW_TEAMS", 0 if seed % 3 else sift.FEW_TEAMS)
    case = Case(seed)
    case.check(case.solve())


@pytest.mark.parametrize("seed", range(510, 530))
def test_it_needs_few_of_the_calls_that_never_occur(seed, monkeypatch):
    case = Case(seed, constrained=seed % 2)
    if case.best() is not None:
        expected = case.solve().rule
        monkeypatch.setattr(tabulate, "_FEW_CALLS", 0)
        synthesis = case.solve()
        case.check(synthesis)
        assert synthesis.rule == expected
