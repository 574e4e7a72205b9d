"""What every source of candidate tests can do."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from vlp_asp.language.program import Call, Program
from vlp_asp.synthesis.candidates.terms import Terms
from vlp_asp.synthesis.clock import Clock


class Offer(NamedTuple):
    tests: Terms
    lacking: str | None = None
    """Why a rule within the bound may need a test that is not here. None if none can, which a proof requires."""
    grows: bool = False
    """Whether it is worth asking again, once a better rule has lowered the bound."""


class Source(Protocol):
    def tests(self, bound: int, clock: Clock, best: Sequence[Program] = ()) -> Offer:
        """The tests that a rule with this score, or a better one, can afford. The bound never rises.

        `best` are the tests of the best rule so far.
        """

    def rules(self, tests: Sequence[Call]) -> Iterator[str]:
        """Lines of grammar.lp that define `true_of(Test, Image)` for those of the tests that are this source's."""
