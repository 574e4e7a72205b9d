"""The sieve's two steps against brute force, on random tests, stakes and operators."""

from itertools import combinations, product

import numpy as np
import pytest

from vlp_asp.synthesis.candidates.tabulate import Operator
from vlp_asp.synthesis.candidates.terms import NEVER
from vlp_asp.synthesis.presolve import sets
from vlp_asp.synthesis.presolve.trees import Trees
from vlp_asp.synthesis.problem import Node, Problem, leaves


def random_problem(seed, tests, levels, arities):
    rng = np.random.default_rng(seed)
    examples = int(rng.choice((3, 12, 30, 150)))
    costs = rng.integers(1000, 5000, (tests, 1)) + rng.integers(0, 600, (tests, levels))
    costs[rng.random(tests) < 0.4, -1] = NEVER
    costs = costs[costs.min(axis=1).argsort()]
    values = (rng.random((tests, examples)) < rng.uniform(0.1, 0.6, (tests, 1))).astype(np.uint8)
    labels = (values[0] ^ values[-1] | values[2]).astype(bool) ^ (rng.random(examples) < 0.1)
    unit = (1, 2**30)[seed % 2]
    stakes = rng.integers(0, 4, examples) * (2000 if unit == 1 else 1)
    operators = tuple(
        Operator(None, rng.integers(500, 2500, levels), rng.integers(0, 2, (2,) * arity, np.uint8)) for arity in arities
    )
    weights = stakes * labels, stakes * ~labels
    return Problem(costs, values, np.arange(tests), None, operators, *weights, np.arange(examples), unit)


def floor(problem, tests):
    cells = {}
    for answers, gain in zip(problem.values[list(tests)].T.tolist(), problem.gain.tolist(), strict=True):
        cells.setdefault(tuple(answers), [0, 0])[gain > 0] += abs(gain)
    lost = sum(map(min, cells.values()))
    return lost * problem.error_unit + int(problem.least[list(tests)].sum()) + problem.joining_cost(len(tests))


def every_tree(problem, level=0):
    trees = list(range(len(problem.values)))
    if level + 1 < problem.costs.shape[1]:
        below = every_tree(problem, level + 1)
        for index, operator in enumerate(problem.operators):
            trees += [Node(index, arguments) for arguments in product(below, repeat=operator.table.ndim)]
    return [tree for tree in trees if problem.cost(tree, level) < NEVER]


@pytest.mark.parametrize("seed", range(24))
def test_branching_finds_each_good_set_once(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(sets, "_BATCH", 2000)
        monkeypatch.setattr(sets, "_BLOCK", 16)
    problem = random_problem(seed, tests=11, levels=4, arities=(2,))
    slots = np.where(problem.costs[:, -1] < NEVER, 1, 2)
    for size in range(1, 7):
        floors = {one: floor(problem, one) for one in combinations(range(11), size) if slots[list(one)].sum() <= 8}
        score = sorted(floors.values())[len(floors) // 8] if floors else 2**40
        found = [
            (tuple(sorted(one)), own)
            for batch in sets.Sets(problem, 11).of(size, score)
            for one, own in zip(batch.sets.tolist(), batch.floors.tolist(), strict=True)
        ]
        assert sorted(found) == [(one, own) for one, own in floors.items() if own <= score]


@pytest.mark.parametrize("seed", range(12))
def test_the_best_tree_over_each_set_is_that_of_brute_force(seed):
    levels, arities = ((3, (1, 2, 2)), (2, (1, 2, 3)), (5, (1, 1)))[seed % 3]
    problem, best = random_problem(seed, 4, levels, arities), {}
    for tree in every_tree(problem):
        used = tuple(sorted(set(leaves(tree))))
        best[used] = min(best.get(used, 2**60), problem.scored(tree).score)
    bound = sorted(best.values())[len(best) * 3 // 4]
    for size in range(1, 5):
        chosen = list(combinations(range(4), size))
        trees = Trees(problem, np.array(chosen), bound)
        list(trees.search())
        assert trees.scores.tolist() == [min(best.get(one, 2**60), bound + 1) for one in chosen]
