"""What programs mean on a set of images. The search, `check` and `predict` all ask here."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from vlp_asp.language.grammar import Grammar
from vlp_asp.language.looks import TESTS
from vlp_asp.language.measures import measures_in
from vlp_asp.language.program import BOOL, FLOAT, SCENE, Call, Program, depth, parts, respelt
from vlp_asp.scenes import Scene, Spelling
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning import comparisons, fitted
from vlp_asp.synthesis.meaning.facts import BOOLEANS
from vlp_asp.synthesis.meaning.grounded import ground_tables
from vlp_asp.synthesis.meaning.measuring import measured
from vlp_asp.synthesis.meaning.table import Array, Domain, Request, Table, as_argument
from vlp_asp.tasks.task import Example

if TYPE_CHECKING:
    from vlp_asp.synthesis.meaning.plugins import Ask


class Meaning:
    def __init__(self, grammar: Grammar, examples: Sequence[Example], ask: "Ask | None" = None) -> None:
        self.grammar = grammar
        self.spelling = Spelling(*grammar.vocabulary, *grammar.kinds)
        self.examples = _in_spelling(examples, self.spelling)
        self.ask = ask
        self.known: dict[Request, Table] = {}
        self.met: dict[Hashable, Array] = {}
        """Which objects meet the conditions of formulas, kept for further searches on these images."""

    @cached_property
    def labels(self) -> Array:
        return np.array([bool(example.label) for example in self.examples])

    @cached_property
    def weights(self) -> Array:
        return np.array([example.weight for example in self.examples], float)

    @cached_property
    def is_certain(self) -> bool:
        return all(example.scene is None or example.scene.certain for example in self.examples)

    def among(self, images: Array) -> "Meaning":
        return Meaning(self.grammar, [self.examples[image] for image in images], self.ask)

    def measure(self, measures: Iterable[Program]) -> None:
        """From now on the examples have these values."""
        if self.grammar.has_measures:
            self.examples = measured(self.examples, self.grammar, measures)

    def tables(self, requests: Sequence[Request], clock: Clock | None = None) -> list[Table]:
        """Asking for many at once grounds the scenes once.

        The clock stops for functions of an image, which are perception. If another function outlasts it, that is a
        `SlowPluginError`.
        """
        new = [request for request in dict.fromkeys(requests) if request not in self.known]
        in_asp = [request for request in new if request.primitive.kind in ("builtin", "asp")]
        if in_asp:
            self.known.update(zip(in_asp, ground_tables(in_asp, self.grammar, self.examples), strict=True))
        for request in new:
            if request not in self.known:
                from vlp_asp.synthesis.meaning.plugins import plugin_table

                self.known[request] = plugin_table(request, self.grammar, self.examples, self.ask, clock or Clock(inf))
        return [self.known[request] for request in requests]

    def evaluate(self, programs: Iterable[Program]) -> dict[Program, Array]:
        """The result on each image of these programs, and of their calls that give a Bool, an Int or a member."""
        given = list(programs)
        results = self._evaluate([respelt(program, self.spelling.of) for program in given])
        as_spelt = {part: respelt(part, self.spelling.of) for program in given for part in parts(program)}
        return {part: results[spelt] for part, spelt in as_spelt.items() if spelt in results}

    def joined(self, rule: Program, tests: Mapping[Program, Array]) -> Array:
        """The chance that the rule holds on each image, if each of its tests independently has the given chance."""
        assert isinstance(rule, Call)
        primitive = self.grammar.primitives[rule.name]
        if not primitive.is_operator:
            return tests[rule].astype(float)
        (table,) = self.tables([Request(primitive, (BOOLEANS,) * len(rule.arguments))])
        chances = [self.joined(argument, tests) for argument in rule.arguments]
        total = np.zeros(len(self.examples))
        for case in product((0, 1), repeat=len(chances)):
            if table.rows[table.row_of[case], 0]:
                total += np.prod([p if bit else 1 - p for p, bit in zip(chances, case, strict=True)], axis=0)
        return total

    def _evaluate(self, programs: Iterable[Program]) -> dict[Program, Array]:
        primitives = self.grammar.primitives
        programs = list(programs)
        self.measure(measure for program in programs for measure in measures_in(program, self.grammar))
        calls = [part for program in programs for part in parts(program) if isinstance(part, Call)]
        calls = [call for call in dict.fromkeys(calls) if primitives[call.name].result not in (SCENE, FLOAT)]
        results: dict[Program, Array] = {}
        if formulas := [call for call in calls if primitives[call.name].is_formula]:
            from vlp_asp.synthesis.meaning.formula_rules import answers

            tests = [call for call in formulas if primitives[call.name].result == BOOL]
            results.update(zip(tests, answers(tests, self.grammar, self.examples), strict=True))
        if tests := [call for call in calls if primitives[call.name].is_fitted and call.name in TESTS]:
            results.update(zip(tests, fitted.answers(tests, self.grammar, self.examples), strict=True))
        if tests := [call for call in calls if primitives[call.name].kind == "comparison"]:
            results.update(zip(tests, comparisons.answers(tests, self.grammar, self.examples), strict=True))
        calls = [call for call in calls if primitives[call.name].kind not in ("formula", "fitted", "comparison")]
        everywhere = np.zeros(len(self.examples), np.int32)

        def argument(program: Program, type_: str) -> tuple[Domain, Array]:
            return (
                as_argument(results[program], type_, self.grammar) if program in results else ((program,), everywhere)
            )

        for height in sorted(set(map(depth, calls))):
            layer = [call for call in calls if depth(call) == height]
            given = [list(map(argument, call.arguments, primitives[call.name].arguments)) for call in layer]
            requests = [
                Request(primitives[call.name], tuple(domain for domain, _ in arguments))
                for call, arguments in zip(layer, given, strict=True)
            ]
            for call, arguments, table in zip(layer, given, self.tables(requests), strict=True):
                results[call] = table.apply([positions for _, positions in arguments])
        return results


def _in_spelling(examples: Sequence[Example], spelling: Spelling) -> Sequence[Example]:
    written = [example.scene or Scene() for example in examples]
    scenes = spelling.scenes(written)
    if scenes is written:
        return examples
    return [replace(one, scene=scene) if one.scene else one for one, scene in zip(examples, scenes, strict=True)]
