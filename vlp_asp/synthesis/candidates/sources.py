"""All the sources of candidate tests, as one."""

from collections.abc import Iterator, Sequence

from vlp_asp.language.program import BOOL, Call, Program
from vlp_asp.synthesis.candidates.fitted import Fitted
from vlp_asp.synthesis.candidates.source import Offer, Source
from vlp_asp.synthesis.candidates.tabulate import Tabulation
from vlp_asp.synthesis.candidates.terms import UNBOUNDED, joined_terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.specification import Specification


class Sources:
    def __init__(self, specification: Specification, clock: Clock, tabulation: Tabulation | None = None) -> None:
        """An earlier `tabulation` of the same prior and images serves again, since labels have no part in it."""
        prior, meaning = specification.prior, specification.meaning
        self.tabulation = tabulation or Tabulation(prior, meaning, clock, specification.watched)
        self._sources: list[Source] = [self.tabulation]
        if specification.fitted:
            self._sources.append(Fitted(specification))
        if any(primitive.kind == "comparison" for primitive in prior.primitives):
            from vlp_asp.synthesis.candidates.measures.measures import Measures

            self._sources.append(Measures(specification, self.tabulation.operators, self.tests(UNBOUNDED, clock).tests))
        if prior.quantifiers:  # last, since the other tests bound what a formula must do
            from vlp_asp.synthesis.candidates.formulas.formulas import Formulas

            self._sources.append(Formulas(specification, self.tabulation, self.tests(UNBOUNDED, clock), clock))

    def tests(self, bound: int, clock: Clock, best: Sequence[Program] = ()) -> Offer:
        offers = [source.tests(bound, clock, best) for source in self._sources]
        if len(offers) == 1:
            return offers[0]
        lacking = next((offer.lacking for offer in offers if offer.lacking), None)
        return Offer(joined_terms([offer.tests for offer in offers], BOOL), lacking, any(o.grows for o in offers))

    def rules(self, tests: Sequence[Call]) -> Iterator[str]:
        for source in self._sources:
            yield from source.rules(tests)
