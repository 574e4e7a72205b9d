"""The best rules found so far."""

from collections.abc import Callable
from functools import cache

from vlp_asp.language.program import Program
from vlp_asp.synthesis.candidates.terms import NEVER, UNBOUNDED
from vlp_asp.synthesis.problem import Problem, Scored, Tree


class Records:
    def __init__(self, problem: Problem, dislike: Callable[[Program], int | None] | None = None) -> None:
        """`dislike` is the penalty that preferences give a rule, 0 at best. If it is None, the rule is not allowed."""
        self.problem = problem
        self.by_size: dict[int, Scored] = {}
        self.best: Scored | None = None
        self._dislike = cache(lambda tree: dislike(problem.program(tree)) if dislike else 0)

    def offer(self, tree: Tree, *, wins_ties: bool = False) -> Scored:
        scored = self.problem.scored(tree)
        rival = self.by_size.get(scored.size)

        def beats(one: Scored, other: Scored | None) -> bool:
            if other is None:
                return True
            return self._rank(one) <= self._rank(other) if wins_ties else self._rank(one) < self._rank(other)

        if scored.cost < NEVER and beats(scored, rival) and (dislike := self._dislike(tree)) is not None:
            record = scored._replace(dislike=dislike)
            if beats(record, rival):
                self.by_size[record.size] = record
            if beats(record, self.best):
                self.best = record
        return scored

    @property
    def bound(self) -> int:
        """No rule that is as good as the best one has a higher score."""
        best, unit = self.best, self.problem.error_unit
        if best is None:
            return UNBOUNDED
        if unit == 1:
            return min(best.score + best.dislike, UNBOUNDED)
        return (best.lost + 1) * unit - 1 if best.dislike else best.score

    def _rank(self, scored: Scored) -> tuple[int, ...]:
        if self.problem.error_unit == 1:
            return (scored.score + scored.dislike,)
        return scored.lost, scored.dislike, scored.cost
