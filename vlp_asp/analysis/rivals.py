"""Other rules that fit: those about other things, and the next best."""

from heapq import heappop, heappush
from itertools import count
from math import log

import numpy as np

from vlp_asp.analysis.findings import Alternative, errors
from vlp_asp.language.looks import phrases_in
from vlp_asp.language.program import Program, symbols
from vlp_asp.synthesis.candidates.terms import NEVER, SCALE, Terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.problem import Found
from vlp_asp.synthesis.retrial import Retrial

MOST_RIVALS = 3
_MOST_SEARCHES = 6

_MARGIN = 8 * SCALE
"""About one more test. Some far dearer rule fits any few images, and says nothing."""


def rivals(retrial: Retrial, clock: Clock) -> tuple[Alternative, ...]:
    """Rules without one of the best rule's symbols that make no more errors, or under `mdl` can pay for one."""
    tests, best = retrial.tests, retrial.best
    most_errors = errors(best, retrial)
    # A rule that costs little more than spelling out the labels is unlikely to fit by chance.
    dearest = _MARGIN + max(best.cost, (len(retrial.labels) - 2 * most_errors - 3) * log(2) * SCALE)
    price = round(retrial.objective.price * SCALE) if retrial.objective.name == "mdl" else NEVER
    topics = [_words(best.rule)]
    waiting = [frozenset(topics[0]), *(frozenset({word}) for word in sorted(topics[0]) if len(topics[0]) > 1)]
    found = []
    for _ in range(_MOST_SEARCHES):
        if not waiting or not waiting[0] or clock.expired:
            break
        banned = waiting.pop(0)
        left = tests.select(np.flatnonzero(~np.any([tests.naming(word) for word in banned], axis=0)))
        findings = retrial.search(clock, tests=left, most_tests=best.size + 2)
        extra = [(rule, errors(rule, retrial) - most_errors) for rule in findings.by_size] if findings else []
        charged = [(rule.cost + (price if more == 1 else 0), rule) for rule, more in extra if more <= 1]
        charge, rule = min(charged, key=lambda pair: pair[0], default=(NEVER, None))
        if rule and charge <= dearest:
            words = _words(rule.rule)
            if words not in topics and not words <= topics[0]:
                found.append(Alternative.of(rule, retrial))
                topics.append(words)
                waiting.append(banned | words - topics[0])
    return tuple(sorted(found, key=lambda rule: -rule.log_prob)[:MOST_RIVALS])


def _words(rule: Program) -> set[str]:
    return symbols(rule).union(phrases_in(rule))


def top(retrial: Retrial, wanted: int, clock: Clock) -> tuple[Alternative, ...]:
    """The best rules of which none has all the tests of a better one, in any arrangement or rewording.

    Such a rule lacks one test of each better rule, so each is the best of a search without some tests.
    """
    tests, order = retrial.tests, count()
    waiting: list[tuple[int, int, Found, Array]] = [(0, next(order), retrial.best, np.zeros(len(tests.row), bool))]
    tried: set[bytes] = set()
    listed: list[list[Array]] = []
    rules: list[Alternative] = []
    while waiting:
        _, _, found, banned = heappop(waiting)
        own = [_rewordings(tests, test, answers) for test, answers in found.tests.items()]
        repeated = next((team for team in listed if all(any((a <= b).all() for a in own) for b in team)), None)
        if repeated is None:
            listed.append(own)
            rules.append(Alternative.of(found, retrial))
            if len(rules) == wanted:
                break
        for more in repeated or own:
            if clock.expired or (key := (banned | more).tobytes()) in tried:
                continue
            tried.add(key)
            # A search that cannot finish must leave time for the others.
            share = Clock(max(0.05, clock.left / (2 * (wanted - len(rules)) + 2)))
            left = tests.select(np.flatnonzero(~(banned | more)))
            if findings := retrial.search(share, tests=left, effort="proof"):
                heappush(waiting, (findings.best.score, next(order), findings.best, banned | more))
    return tuple(rules)


def _rewordings(tests: Terms, test: Program, answers: Array) -> Array:
    """Which tests mention this one's symbols and give its answers, or the opposite ones, on every image."""
    rows = (tests.values == np.packbits(answers)).all(axis=1) | (tests.values == np.packbits(~answers)).all(axis=1)
    return np.asarray(np.all([rows[tests.row], *map(tests.naming, symbols(test))], axis=0))
