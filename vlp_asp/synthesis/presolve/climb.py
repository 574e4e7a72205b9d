"""Better long rules than the beam finds: a local search that swaps one part of a rule at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vlp_asp.synthesis.candidates.terms import NEVER
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.presolve.beam import Beam, Join, Pool, joined
from vlp_asp.synthesis.problem import Node, Tree

_PATIENCE = 150
"""Steps without progress before a climb starts again from another rule."""

_EMPHASIS, _FORGETTING = 0.5, 0.05
_CELLS = 300_000


class _Place(NamedTuple):
    path: tuple[int, ...]
    tree: Tree
    values: Array
    care: Array
    """What the whole rule gains on each example if this part is true there, and not false."""
    below: tuple["_Place", ...]


class Climb:
    """Each step makes the best swap. When none helps, the examples that the rule gets wrong gain weight."""

    def __init__(self, beam: Beam) -> None:
        self.beam, self.problem, self.records = beam, beam.problem, beam.records
        self.starts = 0

    def run(self, steps: int) -> None:
        beam = self.beam
        count = max(50, _CELLS // len(beam.gain))
        pools = [beam.tests(count // 2), beam.pools[1], *([beam.pools[2]] if 2 in beam.pools else [])]
        pool = joined([pool.select(np.arange(min(len(pool.trees), count // 2))) for pool in pools])
        values = np.ascontiguousarray(pool.values.T, np.float32)
        costs = np.ascontiguousarray(pool.costs.T)
        while steps > 0 and self.records.by_size and not beam.clock.expired:
            starts = sorted(self.records.by_size.values(), key=lambda record: record.score)
            tree = starts[self.starts % len(starts)].tree
            self.starts += 1
            emphasis = np.ones_like(beam.gain)
            best, idle = self.problem.scored(tree).score, 0
            price = min(self.problem.error_unit, beam.promise * (2, 4, 1)[self.starts % 3])
            while steps > 0 and idle < _PATIENCE and not beam.clock.expired:
                steps, idle = steps - 1, idle + 1
                better = self._step(tree, beam.gain * emphasis * price, pool, values, costs)
                if better is None:
                    wrong = self.problem.answers(tree) != (beam.gain > 0)
                    emphasis += wrong * _EMPHASIS - _FORGETTING * (emphasis - 1)
                    continue
                tree = better
                if (score := self.records.offer(tree).score) < best:
                    best, idle = score, 0

    def _step(self, tree: Tree, gain: Array, pool: Pool, values: Array, costs: Array) -> Tree | None:
        """The best rule that puts a part from the pool in place of a subtree, alone or joined to a piece of that."""
        moves: list[tuple[_Place, _Place | None, Join | None]] = []
        cares, offsets, levels = [], [], []
        best, best_change = None, -1.0
        for place in _walk(self._place(tree, (), gain)):
            level = len(place.path)
            now = float(place.care @ place.values) - self.problem.cost(place.tree, level)
            moves.append((place, None, None))
            cares.append(place.care)
            offsets.append(now)
            levels.append(level)
            for kept in (place, *place.below):
                change = now - float(place.care @ kept.values) + self.problem.cost(kept.tree, level)
                if change < best_change:
                    best, best_change = _replaced(tree, place.path, kept.tree), change
                if (cost := self.problem.cost(kept.tree, level + 1)) >= NEVER:
                    continue
                when_true = place.care * kept.values
                when_false = place.care - when_true
                won_true, won_false = float(when_true.sum()), float(when_false.sum())
                for join in self.beam.joins:
                    (neither, second), (first, both) = join.table.tolist()
                    moves.append((place, kept, join))
                    cares.append((both - first) * when_true + (second - neither) * when_false)
                    own = int(self.problem.operators[join.operator].costs[level])
                    offsets.append(now - first * won_true - neither * won_false + cost + own)
                    levels.append(level + 1)
        changes = costs[levels] - np.array(cares) @ values
        parts = changes.argmin(axis=1)
        totals = changes[np.arange(len(parts)), parts] + offsets
        move = int(totals.argmin())
        if totals[move] >= best_change:
            return best
        place, piece, how = moves[move]
        part = pool.trees[parts[move]]
        return _replaced(tree, place.path, how.node(piece.tree, part) if how and piece else part)

    def _place(self, tree: Tree, path: tuple[int, ...], care: Array) -> _Place:
        if not isinstance(tree, Node):
            return _Place(path, tree, self.problem.values[tree], care, ())
        table = self.problem.operators[tree.operator].table
        given = list(map(self.problem.answers, tree.arguments))
        below = []
        for position, argument in enumerate(tree.arguments):
            low, high = (table[(*given[:position], value, *given[position + 1 :])] for value in (0, 1))
            below.append(self._place(argument, (*path, position), care * high - care * low))
        return _Place(path, tree, table[tuple(given)], care, tuple(below))


def _walk(place: _Place) -> Iterator[_Place]:
    yield place
    for inner in place.below:
        yield from _walk(inner)


def _replaced(tree: Tree, path: tuple[int, ...], part: Tree) -> Tree:
    if not path:
        return part
    assert isinstance(tree, Node)
    arguments = list(tree.arguments)
    arguments[path[0]] = _replaced(arguments[path[0]], path[1:], part)
    return Node(tree.operator, tuple(arguments))
