"""The facts and the grammar of a task in ASP, written for people to read and for clingo to solve."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import exp
from pathlib import Path
from string import ascii_uppercase

import numpy as np

from vlp_asp.asp import encoding, quoted
from vlp_asp.language.english import english
from vlp_asp.language.grammar import Grammar, Primitive, asp_name
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import BOOL, INT, SCENE, Call, Constant, mentions
from vlp_asp.synthesis.asp.presolved import operator_facts, priority_facts, search_files
from vlp_asp.synthesis.candidates.sources import Sources
from vlp_asp.synthesis.candidates.tabulate import Tabulation, computed_types, is_tabulated
from vlp_asp.synthesis.candidates.terms import NEVER, Terms, cost
from vlp_asp.synthesis.meaning.comparisons import measured_facts
from vlp_asp.synthesis.meaning.facts import BOOLEANS, context_facts, meaning_files, scene_facts, spelled
from vlp_asp.synthesis.meaning.table import Array, Request, Table
from vlp_asp.synthesis.specification import Specification
from vlp_asp.tasks.listing import short_names
from vlp_asp.text import printable

MOST_LISTED = 2_000
UNROUNDED_SCALE = 10**6

_OTHERS_LISTED = 40


def folder_files(
    specification: Specification, sources: Sources, offered: Terms, needed: Sequence[Terms]
) -> dict[str, str]:
    """All but presolve.lp. Of tests that ASP cannot derive, it lists the `needed` ones and the cheapest `offered`."""
    grammar, tabulation = specification.prior.grammar, sources.tabulation
    asked = [request for request in tabulation.requests if request.primitive.kind in ("python", "ask")]
    plugins = dict(zip(asked, specification.meaning.tables(asked), strict=True))
    listed = listed_tests(specification, needed, MOST_LISTED)
    listed |= listed_tests(specification, [offered], len(specification.fitted) + _OTHERS_LISTED)
    lines = [
        *_grammar(specification, tabulation, plugins),
        *_listed(specification, listed),
        *sources.rules(list(listed)),
    ]
    files = {
        "facts.lp": "\n".join(_facts(specification, plugins)) + "\n",
        "grammar.lp": "\n".join((*lines, *_unrounded(specification.prior))) + "\n",
        **meaning_files(grammar),
        "search_input.lp": encoding("search_input.lp"),
        **search_files(specification),
    }
    return files | {"primitives.lp": grammar.asp.rstrip("\n") + "\n"} if grammar.asp else files


def listed_tests(specification: Specification, groups: Sequence[Terms], most: int) -> dict[Call, Array]:
    """Of each group, the fitted tests and the cheapest others that grammar.lp cannot derive, with their costs."""
    fitted = sorted({test.name for test in specification.fitted})
    names = [primitive.name for primitive in specification.prior.primitives if not is_tabulated(primitive)]
    listed: dict[Call, Array] = {}
    for terms in groups if names or fitted else ():
        is_fitted, is_other = (np.any([terms.naming(name) for name in own], axis=0) for own in (fitted, names))
        chosen = np.flatnonzero((is_fitted | is_other) & (terms.costs.min(axis=1) < NEVER))
        rank = np.where(is_fitted, 0, terms.costs.min(axis=1))[chosen]
        for index in chosen[np.argsort(rank, kind="stable")[:most]].tolist():
            test = terms.program(index)
            assert isinstance(test, Call)
            listed[test] = np.minimum(terms.costs[index], listed.get(test, NEVER))
    return listed


def _facts(specification: Specification, plugins: Mapping[Request, Table]) -> Iterator[str]:
    yield "% What was seen in each support image, one line a row, with the model's confidence in percent:"
    yield "%   object(Image, Row, Object, Confidence)   property(Image, Row, Property, Confidence)"
    yield "%   action(Image, Row, Action, Confidence)   participant(Image, Row, Object, Confidence)"
    yield "% stake(Image, Weight) is what a wrong answer on the image costs. Both classes weigh the same in all."
    looking = [
        (_calls(request, table), request, table) for request, table in plugins.items() if request.primitive.reads_image
    ]
    measures = specification.prior.measures
    specification.meaning.measure(measures)
    if measures:
        yield "% measured(Image, Measure, Number) and observed(Image, Condition) are explained in measures.lp."
    names = short_names(example.name for example in specification.meaning.examples)
    for index, (example, stake) in enumerate(zip(specification.meaning.examples, specification.stakes, strict=True)):
        image = index + 1
        yield f"\n% {printable(names[example.name])}"
        yield f"image({image}). label({image},{BOOLEANS[bool(example.label)].value}). stake({image},{stake})."
        yield from scene_facts(image, example.scene) if example.scene else ()
        yield from measured_facts(image, example, measures, specification.prior.grammar)
        for calls, request, table in looking:
            yield from _results(
                request.primitive, calls, table.rows[:, index], f",{image}", specification.prior.grammar
            )


def _calls(request: Request, table: Table) -> list[tuple[str, int]]:
    """Each call of a table, and its row."""
    return [
        (spelled(Call(request.primitive.name, tuple(map(tuple.__getitem__, request.domains, place)))), row)
        for place, row in np.ndenumerate(table.row_of)
    ]


def _results(
    primitive: Primitive, calls: Sequence[tuple[str, int]], results: np.ndarray, image: str, grammar: Grammar
) -> Iterator[str]:
    for call, row in calls:
        result = int(results[row])
        if members := grammar.enumerations.get(primitive.result):
            yield f"value({call}{image},{spelled(Constant(primitive.result, members[result]))})."
        elif result:
            yield f"holds({call}{image})." if primitive.result == BOOL else f"value({call}{image},{result})."


def _grammar(specification: Specification, tabulation: Tabulation, plugins: Mapping[Request, Table]) -> Iterator[str]:
    prior, grammar = specification.prior, specification.prior.grammar
    computed = computed_types(prior)
    name = printable(Path(grammar.name).name)
    yield f"% The grammar {name} and its PCFG, for this task. The root of a program is at level 0."
    yield "% A cost is minus the natural logarithm of a production's probability p, in thousandths."
    yield f"\n% The objective is {specification.objective.name}. The higher priority comes first; equal ones add up."
    yield from priority_facts(specification)

    yield "\n% Constants: constant(Type, Level, Constant, Cost)."
    for type_ in sorted({type_ for type_, _ in prior.productions}):
        for constant in prior.constants(type_):
            yield from _productions(prior, type_, constant, f"constant({asp_name(type_)},", spelled(constant))
    yield "term(Type, Level, Constant, Cost) :- constant(Type, Level, Constant, Cost)."
    yield "member(Type, Constant) :- constant(Type, _, Constant, _)."
    yield 'word(Word) :- constant(_, _, Word, _), Word >= "", Word < f(0).  % the strings among them'
    yield "member(scene, Scene) :- term(scene, _, Scene, _)."
    yield "primitive(Name) :- production(_, Name, _).\nprimitive(Name) :- operator(_, Name, _)."
    yield "#defined production/3. #defined operator/3. #defined result/3. #defined holds/2. #defined value/2."
    yield from context_facts(grammar)

    if types := sorted(computed - {BOOL} & {type_ for type_, _ in prior.productions}):
        yield "\n% Values. result(Term, Image, Value) evaluates a term whose value depends on the image."
        for type_ in map(asp_name, types):
            yield f"result(Constant, Image, Constant) :- constant({type_}, _, Constant, _), image(Image)."
        met = {value for request in tabulation.requests for domain in request.domains for value in domain}
        if numbers := sorted(value.value for value in met if isinstance(value, Constant) and value.type == INT):
            yield f"member(int, ({';'.join(map(str, numbers))}))."

    for primitive in prior.primitives:
        if not is_tabulated(primitive) or primitive.name in tabulation.too_slow:
            continue
        yield f"\n% {primitive.name} : {primitive.signature}"
        if primitive.is_operator:
            yield from _productions(prior, BOOL, primitive.name, "operator(", primitive.atom)
            yield from operator_facts(primitive)
        else:
            yield from _productions(prior, primitive.result, primitive.name, "production(", primitive.atom)
            yield from _rules(primitive, computed)
        for request, table in plugins.items():
            if request.primitive.name == primitive.name and not primitive.reads_image:
                yield from _results(primitive, _calls(request, table), table.rows[:, 0], "", grammar)


def _listed(specification: Specification, listed: Mapping[Call, Array]) -> Iterator[str]:
    if not listed:
        return
    yield "\n% Tests that the productions above do not derive: listed(Level, Test, Cost). They are the rule's own, all"
    yield "% fitted ones, and some others. After a change to the facts, one that is not here could be better: to search"
    yield "% them all, correct scenes.jsonl and solve that. charge(Test, Cost) is for the errors that a fitted test"
    yield "% made on images that were left out of its fitting, and is no part of its probability."
    yield "#defined charge/2."
    yield "term(bool, Level, Test, Cost) :- listed(Level, Test, Cost), not charge(Test, _)."
    yield "term(bool, Level, Test, Cost + Charge) :- listed(Level, Test, Cost), charge(Test, Charge)."
    for test, costs in listed.items():
        term, charge = spelled(test), cost(-specification.fitted.get(test, 0.0))
        yield f"\n% {printable(english(test, specification.prior.grammar))}"
        for amount, run in groupby(enumerate(costs.tolist()), lambda pair: pair[1]):
            if amount < NEVER:
                yield f"listed(({';'.join(str(level) for level, _ in run)}),{term},{amount - charge})."
        if charge:
            yield f"charge({term},{charge})."
        yield f"mentions({term},({';'.join(map(quoted, sorted(mentions(test))))})) :- constrained."


def _unrounded(prior: Prior) -> Iterator[str]:
    yield "\n% For a rule's reported probability: unrounded(Label, Cost, Millionths). An edited cost has no such fact."
    facts = {}
    for choices in prior.productions.values():
        for label, log_prob in choices.items():
            term = asp_name(label) if isinstance(label, str) else spelled(label)
            facts[term, cost(log_prob)] = round(-log_prob * UNROUNDED_SCALE)
    yield from (f"unrounded({term},{rounded},{exact})." for (term, rounded), exact in facts.items())


def _productions(prior: Prior, type_: str, label: Constant | str, opening: str, term: str) -> Iterator[str]:
    """One fact for each run of levels at which the probability is the same."""
    levels = range(prior.grammar.depth)
    for log_prob, run in groupby(levels, lambda level: prior.productions.get((type_, level), {}).get(label)):
        first, *more = run
        if log_prob is not None:
            fact = f"{opening}{f'{first}..{more[-1]}' if more else first},{term},{cost(log_prob)})."
            yield f"{fact:<60} % p = {exp(log_prob):.6g}"


def _rules(primitive: Primitive, computed: set[str]) -> Iterator[str]:
    """How the primitive makes terms, and how one is evaluated from the primitive's meaning."""
    typed = dict(zip(ascii_uppercase, primitive.arguments, strict=False))
    term = f"{primitive.atom}({', '.join(typed)})"
    costs = "".join(f" + Cost{name}" for name in typed)
    parts = ", ".join(f"term({asp_name(type_)}, Level + 1, {name}, Cost{name})" for name, type_ in typed.items())
    yield f"term({asp_name(primitive.result)}, Level, {term}, Cost{costs}) :-"
    yield f"    production(Level, {primitive.atom}, Cost), {parts}, not presolved."
    yield f'call({term}, "{primitive.name}", ({"; ".join(typed)})) :- needed({term}).'
    if primitive.result == SCENE:
        return
    varying = [name for name, type_ in typed.items() if type_ in computed]
    call = f"{primitive.atom}({', '.join(f'Value{name}' if name in varying else name for name in typed)})"
    given = ", ".join(
        [f"needed({term})", *([f"result({name}, Image, Value{name})" for name in varying] or ["image(Image)"])]
    )
    meaning = f"{call}, Image" if primitive.reads_image else call
    if primitive.result == BOOL:
        yield f"true_of({term}, Image) :-\n    {given}, holds({meaning})."
        return
    yield f"result({term}, Image, Value) :-\n    {given}, value({meaning}, Value)."
    if primitive.result == INT:
        yield f"result({term}, Image, 0) :-\n    {given}, not value({meaning}, _)."
        if not varying:
            yield f"member(int, Value) :- value({meaning}, Value)."
