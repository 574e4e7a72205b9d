"""Full and partial proofs against brute force, on enough images for all the methods of the presolve."""

import random
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np
import pytest

from tests.reference import Reference
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.prior import Prior
from vlp_asp.scenes import Row, Scene, Vocabulary
from vlp_asp.synthesis import synthesize as synthesizing
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.presolve import search, sift
from vlp_asp.tasks import Example

ROUNDING = 0.02
OPERATORS = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
KEPT = {"get_objects", "exists_object", "exists_property", "not", *OPERATORS}
CONCEPTS = (
    lambda seen: ("a" in seen) != ("b" in seen),
    lambda seen: {"a", "p"} <= seen or "c" not in seen,
    lambda seen: bool(seen & {"a", "b"} and seen & {"c", "d"}),
)


class Case:
    """20 to 40 images, half of them positive, with a few wrong labels."""

    def __init__(self, seed):
        rng, self.examples = random.Random(seed), []
        images, noise = rng.choice((20, 28, 40)), rng.choice((0, 0.05, 0.15))
        while len(self.examples) < images:
            rows = [Row(head, tuple(rng.sample("pq", rng.random() < 0.3))) for head in "abcdef" if rng.random() < 0.45]
            label = len(self.examples) % 2 == 0
            seen = {word for row in rows for word in (row.head, *row.tags)}
            if (CONCEPTS[seed % 3](seen) == label) != (rng.random() < noise):
                self.examples.append(Example(str(len(self.examples)), None, label, Scene(tuple(rows))))
        whole = load_grammar("cocologic")
        self.grammar = replace(whole.without(whole.primitives.keys() - KEPT), depth=5)
        self.reference = Reference(self.grammar, self.examples, ())
        self.objective = Objective(("accuracy", "mdl")[seed % 2])
        answers, self.costs, self.sizes = self.rules(self.grammar.depth)
        self.errors = np.bitwise_count(answers ^ bits(self.reference.labels)).astype(int)

    def rules(self, depth):
        """Every rule: its answers as bits, its cost and its number of tests."""
        tests = self.reference._cheapest("Bool", depth, operators=False)
        found = [([bits(answers) for answers, _ in tests], list(tests.values()), [1] * len(tests))]
        if "not" in (log_probs := self.reference.choices("Bool", depth)[1]):
            answers, costs, sizes = self.rules(depth - 1)
            found.append((answers ^ bits([True] * len(self.examples)), costs - log_probs["not"], sizes))
            for name, operator in OPERATORS.items():
                joined = np.add.outer(costs, costs) - log_probs[name]
                found.append((operator.outer(answers, answers), joined, np.add.outer(sizes, sizes)))
        return [np.concatenate([np.ravel(part) for part in parts]) for parts in zip(*found, strict=True)]

    def score(self, errors, costs):
        return errors * (1000 if self.objective.name == "accuracy" else self.objective.price) + costs

    def check(self, clock):
        """Solves, and checks all that the proof claims."""
        scenes, labels = self.reference.scenes, self.reference.labels
        prior = Prior.estimate(self.grammar, Vocabulary.of(scenes), scenes, labels)
        found = synthesizing.synthesize(Meaning(self.grammar, self.examples), prior, clock, self.objective)
        errors = (bits(self.reference.answers(found.rule)) ^ bits(labels)).bit_count()
        better = self.score(self.errors, self.costs) < self.score(errors, -found.log_prob) - ROUNDING
        assert not (found.proof.optimal and better.any())
        assert not (found.proof.fewest_errors and errors > self.errors.min())
        assert not better[self.sizes <= found.proof.up_to_tests].any()
        return found


def bits(answers):
    return sum(1 << place for place, answer in enumerate(answers) if answer)


case = cache(Case)


@pytest.mark.parametrize("seed", range(24))
def test_the_optimum_is_that_of_brute_force(seed):
    assert case(seed).check(Clock(300)).proof.optimal


def test_what_a_stopped_search_has_proven_is_true(monkeypatch):
    """The clock ends after so many looks at it, and the sieve does little at a time."""
    monkeypatch.setattr(search, "_WORK", 3000)
    monkeypatch.setattr(sift, "_TRIFLE", 0)
    monkeypatch.setattr(search, "_RULES", 0)
    partial = []
    for seed in range(12):
        for looks in (10, 30, 60, 120):
            so_far = count()
            proof = case(seed).check(Clock(300, stop=lambda: next(so_far) > looks)).proof  # noqa: B023
            partial += [] if proof.optimal else [proof]
    assert any(proof.fewest_errors for proof in partial)
    assert any(proof.up_to_tests > 1 for proof in partial)


def test_a_proof_from_a_sample_holds_for_all_images(monkeypatch):
    monkeypatch.setattr(synthesizing, "_MANY_IMAGES", 19)
    monkeypatch.setattr(synthesizing, "_FIRST_SAMPLE", 6)
    found = [case(seed).check(Clock(300)) for seed in range(12)]
    assert all(one.proof.optimal for one in found)
    assert any(one.is_from_a_sample for one in found)
