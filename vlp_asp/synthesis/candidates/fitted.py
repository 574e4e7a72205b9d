"""The source of the tests that were fitted to the support images before the search, such as looks."""

from collections.abc import Iterator, Sequence

import numpy as np

from vlp_asp.language.program import Call, Program
from vlp_asp.synthesis.candidates.source import Offer
from vlp_asp.synthesis.candidates.terms import Terms, cost
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.fitted import fitted_rule
from vlp_asp.synthesis.specification import Specification


class Fitted:
    """Each costs its production and its charge."""

    def __init__(self, specification: Specification) -> None:
        prior, self._charges = specification.prior, specification.fitted
        tests, levels = list(self._charges), range(prior.grammar.depth)
        costs = np.array([[cost(prior.log_prob(test, level)) for level in levels] for test in tests])
        charges = np.array([[cost(-self._charges[test])] for test in tests])
        answers = specification.meaning.evaluate(tests)
        self._tests = Terms.listed(tests, costs + charges, np.array([answers[test] for test in tests]))

    def tests(self, bound: int, clock: Clock, best: Sequence[Program] = ()) -> Offer:
        return Offer(self._tests)

    def rules(self, tests: Sequence[Call]) -> Iterator[str]:
        yield "\n% The meaning of the fitted tests, by looks.lp."
        yield from (fitted_rule(test) for test in tests if test in self._charges)
