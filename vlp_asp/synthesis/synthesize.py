"""From labelled scenes and a prior to the best rule."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import inf
from types import MappingProxyType

import numpy as np
from threadpoolctl import ThreadpoolController

from vlp_asp.errors import SearchError
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import Call, Program, mentions
from vlp_asp.synthesis.asp.compile import folder_files
from vlp_asp.synthesis.asp.restriction import Restriction
from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.driver import Driver, Searched
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.proof import Proof
from vlp_asp.synthesis.sampling import in_turns, readable_in_time
from vlp_asp.synthesis.specification import Specification
from vlp_asp.worker import time_limit

# Formulas take long on many images, so there a sample is tried first.
_FIRST_SAMPLE, _MOST_IN_A_SAMPLE = 60, 300
_SAMPLE_SHARE = 0.6
_CHECKED = 500


@dataclass(frozen=True)
class Synthesis:
    """A finished search. `Retrial` searches again from it."""

    specification: Specification
    """What was asked, with all the support images."""
    searched: Searched
    """The search itself, which may have seen only some of them. It is for `synthesis` alone."""
    proof: Proof
    seconds: float

    @property
    def rule(self) -> Program:
        return self.searched.best.rule

    @cached_property
    def answers(self) -> Array:
        """The rule's, on each support image."""
        if self.saw_all:
            return self.searched.best.answers
        return self.specification.meaning.evaluate([self.rule])[self.rule].astype(bool)

    @property
    def log_prob(self) -> float:
        return self.specification.prior.log_prob(self.rule)

    @property
    def charge(self) -> float:
        """For its fitted tests, in nats."""
        return self.specification.charge(self.rule)

    @property
    def score(self) -> float:
        """What `mdl` minimises, in nats, whatever the objective was."""
        return self.specification.description_length(self.answers, (self.charge - self.log_prob) * SCALE)

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C stopped the search."""
        return self.searched.interrupted

    @property
    def notes(self) -> list[str]:
        return self.searched.sources.tabulation.notes

    @property
    def saw_all(self) -> bool:
        return len(self.searched.best.answers) == len(self.specification.labels)

    def files(self) -> dict[str, str]:
        """The `.lp` files of the run folder."""
        searched = self.searched
        files = folder_files(self.specification, searched.sources, searched.tests, searched.listed)
        return files | searched.presolve if self.saw_all or self.proof.optimal else files


def synthesize(
    meaning: Meaning,
    prior: Prior,
    clock: Clock,
    objective: Objective = Objective(),  # noqa: B008 - it is immutable
    *,
    restriction: Restriction | None = None,
    threads: int = 1,
    presolve: bool = True,
    fitted: Mapping[Call, float] = MappingProxyType({}),
    start: Program | None = None,
    yield_above: float = inf,
) -> Synthesis:
    """The best rule for the labelled images of `meaning`.

    `fitted` maps each fitted test on offer to its charge in nats. `start` is a known rule, which bounds the search if
    the grammar derives it. At half time the search stops if its best rule's `score` is still above `yield_above`.
    """
    if not prior.productions:
        raise SearchError(
            f"The grammar '{prior.grammar.name}' has no rule for this task: no test fits within depth "
            f"{prior.grammar.depth} with the symbols and primitives that are left."
        )
    labels, every = meaning.labels, np.arange(len(meaning.examples))
    whole = Specification(
        meaning, prior, objective, labels, objective.stakes(labels, meaning.weights), every, restriction, fitted
    )

    def search(images: Array, clock: Clock, yield_above: float = inf) -> Searched:
        part = whole.among(images)
        driver = Driver(part, clock, threads, yield_above)
        if not presolve:
            return driver.by_clingo_alone()
        usable = start and part.derives(start) and mentions(start).isdisjoint(driver.sources.tabulation.too_slow)
        return driver.presolved([part.found(start)] if start and usable else [])

    with limited_threads(threads), time_limit(lambda: clock.left):
        tries_a_sample = presolve and prior.quantifiers and len(every) > _MOST_IN_A_SAMPLE
        if tries_a_sample and (searched := _from_a_sample(search, meaning, clock.share(_SAMPLE_SHARE))):
            return Synthesis(whole, searched, searched.proof, clock.elapsed)
        images = readable_in_time(meaning, prior, clock)
        searched = search(images, clock, yield_above)
    proof = searched.proof
    if len(images) < len(every):
        stopped = f"time and memory allow grounding only {len(images):,} of the {len(every):,} images"
        proof = replace(proof, optimal=False, fewest_errors=False, up_to_tests=0, stopped=stopped, tests_left=None)
    return Synthesis(whole, searched, proof, clock.elapsed)


def _from_a_sample(search: Callable[[Array, Clock], Searched], meaning: Meaning, clock: Clock) -> Searched | None:
    """A rule that is the best on some images, and right on all the others, is the best on all: no rule gains by them.

    The sample grows by the images that its best rule gets wrong, as long as it is small enough for a proof.
    """
    order = in_turns(meaning.labels)
    images = np.sort(order[:_FIRST_SAMPLE])
    while len(images) <= _MOST_IN_A_SAMPLE and not clock.expired:
        try:
            searched = search(images, clock.share(1 / 2))
        except SearchError:  # which may be for want of time, or of images
            return None
        if searched.interrupted:
            return searched._replace(proof=replace(searched.proof, optimal=False, fewest_errors=False, up_to_tests=0))
        rule, others, wrong = searched.best.rule, order[~np.isin(order, images)], list[int]()
        for start in range(0, len(others), _CHECKED):
            if clock.expired:
                return None
            some = others[start : start + _CHECKED]
            if wrong := some[meaning.among(some).evaluate([rule])[rule] != meaning.labels[some]].tolist():
                break
        if not wrong:
            return searched
        if not searched.proof.optimal:
            return None
        images = np.union1d(images, wrong[: _FIRST_SAMPLE // 2])
    return None


def limited_threads(threads: int) -> AbstractContextManager[object]:
    return _thread_pools().limit(limits=threads, user_api="blas")  # type: ignore[no-any-return]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
