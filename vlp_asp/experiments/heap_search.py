"""The paper's search, as a baseline: programs in order of probability, until one fits or the time is up.

Each nonterminal has a heap of its next programs, as in Fijalkow et al.'s heap search. Every subprogram is evaluated
once, and truth values are bit masks over the images, so an operator costs one machine operation.
"""

import gc
from heapq import heappop, heappush
from itertools import count
from time import perf_counter
from typing import Any, NamedTuple

from vlp_asp.experiments.plain_meaning import MEANING
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import BOOL, IMAGE, Call, Constant, Program
from vlp_asp.scenes import Vocabulary
from vlp_asp.tasks import Task


class Found(NamedTuple):
    program: Program
    errors: int
    log_prob: float
    found_after: float
    seconds: float
    tried: int


class _Programs:
    """The programs of one nonterminal, as (cost, value, label, arguments), listed on demand."""

    def __init__(self, search: "_Search", type_: str, level: int) -> None:
        self.listed: list[tuple[float, Any, Any, tuple[Any, ...]]] = []
        self.heap: list[Any] = []
        self.last: Any = None
        self.order = count()
        for label, log_prob in search.prior.productions[type_, level].items():
            types = search.prior.grammar.primitives[label].arguments if isinstance(label, str) else ()
            below = [search.programs(given, level + 1) for given in types]
            arguments = tuple(programs.get(0) for programs in below)
            cost = sum(argument[0] for argument in arguments) - log_prob
            production = label, below, search.evaluator(label, type_)
            heappush(self.heap, (cost, next(self.order), production, (0,) * len(below), arguments))

    def get(self, index: int) -> Any:
        if index < len(self.listed):
            return self.listed[index]
        if self.last:
            cost, _, production, places, arguments = self.last
            for position, place in enumerate(places):
                if successor := production[1][position].get(place + 1):
                    step = (*places[:position], place + 1, *places[position + 1 :])
                    given = (*arguments[:position], successor, *arguments[position + 1 :])
                    dearer = cost - arguments[position][0] + successor[0]
                    heappush(self.heap, (dearer, next(self.order), production, step, given))
                if place:  # so that each combination has one predecessor
                    break
        self.last = heappop(self.heap) if self.heap else None
        if self.last is None:
            return None
        cost, _, (label, _, evaluate), _, arguments = self.last
        self.listed.append((cost, evaluate(*[argument[1] for argument in arguments]), label, arguments))
        return self.listed[index]


class _Search:
    def __init__(self, task: Task, grammar: Grammar) -> None:
        self.scenes = [example.scene for example in task.support if example.scene]
        self.prior = Prior.estimate(grammar, Vocabulary.of(self.scenes), self.scenes, task.labels)
        self.everywhere = 2 ** len(self.scenes) - 1
        self._programs: dict[tuple[str, int], _Programs] = {}

    def programs(self, type_: str, level: int) -> _Programs:
        if (type_, level) not in self._programs:
            self._programs[type_, level] = _Programs(self, type_, level)
        return self._programs[type_, level]

    def evaluator(self, label: Constant | str, type_: str) -> Any:
        if isinstance(label, Constant):
            return lambda: self.scenes if type_ == IMAGE else [label.value] * len(self.scenes)
        operators = {"and": int.__and__, "or": int.__or__, "xor": int.__xor__, "not": self.everywhere.__xor__}
        if label in operators:
            return operators[label]
        if type_ == BOOL:
            return lambda *arguments: _mask(map(MEANING[label], *arguments))
        return lambda *arguments: list(map(MEANING[label], *arguments))


def can_search(grammar: Grammar) -> bool:
    """Whether it has only the paper's primitives, besides looks, which written scenes do without."""
    return grammar.primitives.keys() <= MEANING.keys() | load_grammar("looks").primitives.keys()


def heap_search(task: Task, grammar: Grammar, budget: float = 10) -> Found:
    """The first program with the fewest errors."""
    start = perf_counter()
    gc.disable()  # nothing here is garbage, and collecting would halve the speed
    try:
        search = _Search(task, grammar)
        root, labels = search.programs(BOOL, 0), _mask(task.labels)
        best, fewest, found_after = None, len(task.labels) + 1, 0.0
        for tried in count():
            if fewest == 0 or (tried % 256 == 0 and perf_counter() - start > budget) or not (entry := root.get(tried)):
                break
            if (errors := (entry[1] ^ labels).bit_count()) < fewest:
                best, fewest, found_after = entry, errors, perf_counter() - start
        assert best is not None
        return Found(_program(best), fewest, -best[0], found_after, perf_counter() - start, tried)
    finally:
        gc.enable()


def _mask(values: Any) -> int:
    return sum(1 << image for image, value in enumerate(values) if value)


def _program(entry: Any) -> Program:
    _, _, label, arguments = entry
    return label if isinstance(label, Constant) else Call(label, tuple(map(_program, arguments)))
