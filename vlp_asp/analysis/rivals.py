"""Other rules that fit: those about other things, and the next best."""

from heapq import heappop, heappush
from itertools import count
from math import log

import numpy as np

from vlp_asp.analysis.findings import Alternative, alternative, errors
from vlp_asp.language.program import symbols
from vlp_asp.synthesis.candidates.tabulate import NEVER, SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.problem import Problem, Scored, leaves
from vlp_asp.synthesis.synthesize import Synthesis

MOST_RIVALS = 3
_MOST_SEARCHES = 6
_WIDTH = 32

_MARGIN = 8 * SCALE
"""About one more test. Some far dearer rule fits any few images, and says nothing."""


def rivals(synthesis: Synthesis, clock: Clock) -> tuple[Alternative, ...]:
    """Rules without one of the best rule's symbols that make no more errors, or under `mdl` can pay for one."""
    tests, main = synthesis.tests, synthesis.search
    best = main.records.best
    assert best is not None
    most_errors = errors(best, main.problem, synthesis)
    # A rule that costs little more than spelling out the labels is unlikely to fit by chance.
    dearest = _MARGIN + max(best.cost, (len(synthesis.labels) - 2 * most_errors - 3) * log(2) * SCALE)
    price = round(synthesis.objective.price * SCALE) if synthesis.objective.name == "mdl" else NEVER
    topics = [symbols(synthesis.rule)]
    waiting = [frozenset(topics[0]), *(frozenset({word}) for word in sorted(topics[0]) if len(topics[0]) > 1)]
    found = []
    for _ in range(_MOST_SEARCHES):
        if not waiting or not waiting[0] or clock.expired:
            break
        banned = waiting.pop(0)
        left = tests.select(np.flatnonzero(~np.any([tests.naming(word) for word in banned], axis=0)))
        search = synthesis.variant(clock, synthesis.objective._replace(name="accuracy"), tests=left)
        if search is None:
            continue
        search.beam.run(_WIDTH, largest=min(best.size + 2, search.problem.most_affordable(int(dearest))))
        extra = {r: errors(r, search.problem, synthesis) - most_errors for r in search.records.by_size.values()}
        charged = {record: record.cost + price * (more == 1) for record, more in extra.items() if more <= 1}
        record = min(charged, key=charged.__getitem__, default=None)
        if record and charged[record] <= dearest:
            words = symbols(search.problem.program(record.tree))
            if words not in topics and not words <= topics[0]:
                found.append(alternative(record, search.problem, synthesis))
                topics.append(words)
                waiting.append(banned | words - topics[0])
    return tuple(sorted(found, key=lambda rule: -rule.log_prob)[:MOST_RIVALS])


def top(synthesis: Synthesis, wanted: int, clock: Clock) -> tuple[Alternative, ...]:
    """The best rules of which none has all the tests of a better one, in any arrangement or rewording.

    Such a rule lacks one test of each better rule, so each is the best of a search without some tests.
    """
    tests, main = synthesis.tests, synthesis.search
    assert main.records.best is not None
    order = count()
    waiting: list[tuple[int, int, Scored, Problem, Array]] = []
    heappush(waiting, (0, next(order), main.records.best, main.problem, np.zeros(len(tests.row), bool)))
    tried: set[bytes] = set()
    listed: list[list[Array]] = []
    rules: list[Alternative] = []
    while waiting:
        _, _, record, problem, banned = heappop(waiting)
        own = [_rewordings(synthesis, problem, test) for test in sorted(set(leaves(record.tree)))]
        repeated = next((team for team in listed if all(any((a <= b).all() for a in own) for b in team)), None)
        if repeated is None:
            listed.append(own)
            rules.append(alternative(record, problem, synthesis))
            if len(rules) == wanted:
                break
        for more in repeated or own:
            if clock.expired or (key := (banned | more).tobytes()) in tried:
                continue
            tried.add(key)
            # A search that cannot finish must leave time for the others.
            share = Clock(max(0.05, clock.left / (2 * (wanted - len(rules)) + 2)))
            search = synthesis.variant(share, synthesis.objective, tests=tests.select(np.flatnonzero(~(banned | more))))
            if search:
                search.run()
                if search.solver.interrupted:
                    return tuple(rules)
                if best := search.records.best:
                    score = best.score + search.problem.unavoidable * search.problem.error_unit
                    heappush(waiting, (score, next(order), best, search.problem, banned | more))
    return tuple(rules)


def _rewordings(synthesis: Synthesis, problem: Problem, test: int) -> Array:
    """Which tests mention this one's symbols and give its answers, or the opposite ones, on every image."""
    tests = synthesis.tests
    answers = problem.predictions(test)
    rows = (tests.values == np.packbits(answers)).all(axis=1) | (tests.values == np.packbits(~answers)).all(axis=1)
    return np.asarray(np.all([rows[tests.row], *map(tests.naming, symbols(problem.program(test)))], axis=0))
