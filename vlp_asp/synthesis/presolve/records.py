"""The best rules found so far."""

from collections.abc import Callable
from functools import cache

from vlp_asp.language.program import Program
from vlp_asp.synthesis.candidates.tabulate import NEVER
from vlp_asp.synthesis.problem import Problem, Scored, Tree

UNBOUNDED = 2**61


class Records:
    def __init__(self, problem: Problem, allows: Callable[[Program], bool] | None = None) -> None:
        """Only rules that `allows` admits are recorded."""
        self.problem = problem
        self.by_size: dict[int, Scored] = {}
        self.best: Scored | None = None
        self._allows = cache(lambda tree: allows is None or allows(problem.program(tree)))

    def offer(self, tree: Tree, *, wins_ties: bool = False) -> Scored:
        scored = self.problem.scored(tree)
        score = scored.score - wins_ties
        rival = self.by_size.get(scored.size)
        if scored.cost < NEVER and (rival is None or score < rival.score) and self._allows(tree):
            self.by_size[scored.size] = scored
            if score < self.bound:
                self.best = scored
        return scored

    @property
    def bound(self) -> int:
        return self.best.score if self.best else UNBOUNDED
