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
from vlp_asp.language.program import Call, Program
from vlp_asp.synthesis.asp.compile import folder_files
from vlp_asp.synthesis.asp.restriction import Restriction
from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.driver import INTERRUPTED, Driver, Searched
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.objective import Objective
from vlp_asp.synthesis.proof import Proof
from vlp_asp.synthesis.sampling import in_turns, readable_in_time
from vlp_asp.synthesis.specification import Specification
from vlp_asp.worker import time_limit

_MANY_IMAGES, _MANY_FOR_FORMULAS = 3_000, 300
"""Of more, a sample is tried first."""

_FIRST_SAMPLE, _FIRST_CHECKED = 60, 300
_SAMPLE_SHARE, _SHARE_FOR_FORMULAS = 0.3, 0.6
_UNRELATED_SHARE = 1 / 3


@dataclass(frozen=True)
class Synthesis:
    """A finished search. `Retrial` searches again from it."""

    specification: Specification
    """What was asked, with all the support images."""
    searched: Searched
    """The search itself, which may have seen only some of them. It is for `synthesis` alone."""
    proof: Proof
    seconds: float = 0.0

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
        return self.score_of(self)

    def score_of(self, other: "Synthesis") -> float:
        """Of another search's rule for the same images, with its errors at the price that they have here."""
        return self.specification.description_length(other.answers, (other.charge - other.log_prob) * SCALE)

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C stopped the search."""
        return self.searched.interrupted

    @property
    def notes(self) -> list[str]:
        return self.searched.sources.tabulation.notes if self.saw_all else []

    @property
    def saw_all(self) -> bool:
        return len(self.searched.best.answers) == len(self.specification.labels)

    @property
    def is_from_a_sample(self) -> bool:
        """Whether the images that the search saw were picked, so that other rules that fit them say nothing."""
        return not self.saw_all and (self.proof.optimal or bool(self.specification.prior.quantifiers))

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
    sample_first: bool = True,
    yield_above: float = inf,
) -> Synthesis:
    """The best rule for the labelled images of `meaning`.

    `fitted` maps each fitted test on offer to its charge in nats. With `sample_first`, a rule for many images may be
    proven from a few of them. At half time the search stops if its best rule's `score` is still above `yield_above`.
    """
    if not prior.productions:
        raise SearchError(
            f"The grammar '{prior.grammar.name}' has no rule for this task: no test fits within depth "
            f"{prior.grammar.depth} with the symbols and primitives that are left."
        )
    labels, every = meaning.labels, np.arange(len(meaning.examples))
    stakes = objective.stakes(labels, meaning.weights)
    whole = Specification(meaning, prior, objective, labels, stakes, every, restriction, fitted)

    def search(specification: Specification, clock: Clock, yield_above: float = inf) -> Synthesis:
        driver = Driver(specification, clock, threads, yield_above)
        searched = driver.presolved() if presolve else driver.by_clingo_alone()
        return Synthesis(whole, searched, searched.proof)

    with limited_threads(threads), time_limit(lambda: clock.left):
        found = _from_a_sample(search, whole, clock) if presolve and sample_first else None
        found = found or _from_all_that_fit(search, whole, clock, yield_above)
    return replace(found, seconds=clock.elapsed)


def _from_a_sample(search: Callable[..., Synthesis], whole: Specification, clock: Clock) -> Synthesis | None:
    """A rule that is the best on some images, and right on all the others, is the best on all: no rule gains by them.

    The sample grows by the images that its best rule gets wrong, as long as it is small enough for a proof.
    """
    many, share = (
        (_MANY_FOR_FORMULAS, _SHARE_FOR_FORMULAS) if whole.prior.quantifiers else (_MANY_IMAGES, _SAMPLE_SHARE)
    )
    # A sample would misplace every threshold a little.
    if len(whole.labels) <= many or (whole.prior.gaps and not whole.prior.quantifiers):
        return None
    clock, order = clock.share(share), in_turns(whole.labels)
    images = np.sort(order[:_FIRST_SAMPLE])
    while len(images) <= many and not clock.expired:
        try:
            found = search(whole.among(images), clock.share(1 / 2))
        except SearchError:  # which may be for want of time, or of images
            return None
        if found.interrupted:
            return _unproven(found, INTERRUPTED)
        wrong = _first_mistakes(found.rule, whole.meaning, order[~np.isin(order, images)], clock)
        if wrong == []:
            return found
        if wrong is None or not found.proof.optimal:
            return None
        images = np.union1d(images, wrong[: _FIRST_SAMPLE // 2])
    return None


def _first_mistakes(rule: Program, meaning: Meaning, images: Array, clock: Clock) -> list[int] | None:
    """Some of the images that the rule gets wrong, if there are any. None if the time runs out."""
    start = 0
    while start < len(images):
        if clock.expired:
            return None
        some = images[start : start + max(_FIRST_CHECKED, start // 2)]
        if wrong := some[meaning.among(some).evaluate([rule])[rule] != meaning.labels[some]].tolist():
            return list(wrong)
        start += len(some)
    return []


def _from_all_that_fit(
    search: Callable[..., Synthesis], whole: Specification, clock: Clock, yield_above: float
) -> Synthesis:
    """Crowded scenes are searched twice: many of them without relations between objects, and a few with those."""
    images, found = readable_in_time(whole, clock), []
    if len(images) == len(whole.labels):
        return search(whole, clock, yield_above)
    if whole.prior.quantifiers:
        unrelated, share = replace(whole, most_related=1), clock.share(_UNRELATED_SHARE)
        if len(more := readable_in_time(unrelated, share)) > len(images):
            found.append(search(unrelated.among(more), share))
            if found[0].interrupted:
                return _unproven(found[0], INTERRUPTED)
            images = readable_in_time(whole, clock)
    found.append(search(whole.among(images), clock, yield_above))
    best = min(found, key=lambda one: whole.found(one.rule).score) if found[1:] else found[0]
    best = replace(best, searched=best.searched._replace(interrupted=found[-1].interrupted))
    return _unproven(
        best, f"time and memory allow a full search of only {len(images):,} of the {len(whole.labels):,} images"
    )


def _unproven(synthesis: Synthesis, stopped: str) -> Synthesis:
    return replace(synthesis, proof=Proof(stopped=stopped, among=synthesis.proof.among, tests=synthesis.proof.tests))


def limited_threads(threads: int) -> AbstractContextManager[object]:
    return _thread_pools().limit(limits=threads, user_api="blas")  # type: ignore[no-any-return]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
