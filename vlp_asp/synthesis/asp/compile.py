"""The `.lp` files of a run, written for people to read and for plain clingo to solve."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from math import exp
from string import ascii_uppercase

import numpy as np

from vlp_asp.asp import encoding, quoted
from vlp_asp.language.english import english
from vlp_asp.language.grammar import Grammar, Primitive, asp_name
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import BOOL, INT, SCENE, Call, Constant, mentions
from vlp_asp.synthesis.asp.solver import Limits, limit_facts, operator_facts, priority_facts, team_facts
from vlp_asp.synthesis.candidates.tabulate import NEVER, computed_types, cost
from vlp_asp.synthesis.meaning.facts import BOOLEANS, context_facts, meaning_files, scene_facts, spelled, step_facts
from vlp_asp.synthesis.meaning.table import Request, Table
from vlp_asp.synthesis.problem import leaves
from vlp_asp.synthesis.synthesize import Synthesis
from vlp_asp.text import printable

PRESOLVE = "presolve.lp"

_MORE_TESTS, _MOST_FORMULAS = 40, 2_000


def lp_files(synthesis: Synthesis) -> dict[str, str]:
    grammar = synthesis.prior.grammar
    asked = [request for request in synthesis.tabulation.meaning.known if request.primitive.kind in ("python", "ask")]
    plugins = dict(zip(asked, synthesis.meaning.tables(asked), strict=True))
    files = {
        "facts.lp": "\n".join(_facts(synthesis, plugins)),
        "grammar.lp": "\n".join(_grammar(synthesis, plugins)),
        **meaning_files(grammar),
        "search.lp": encoding("search.lp"),
        PRESOLVE: "\n".join(_presolve(synthesis)),
        "primitives.lp": grammar.asp,
        "constraints.lp": f"constrained.\n{synthesis.restriction.text}" if synthesis.restriction else "",
    }
    return {name: text.rstrip("\n") + "\n" for name, text in files.items() if text}


def _facts(synthesis: Synthesis, plugins: Mapping[Request, Table]) -> Iterator[str]:
    yield "% What was seen in each support image, one line a row, with the model's confidence in percent:"
    yield "%   object(Image, Row, Object, Confidence)   property(Image, Row, Property, Confidence)"
    yield "%   action(Image, Row, Action, Confidence)   participant(Image, Row, Object, Confidence)"
    yield "% stake(Image, Weight) is what a wrong answer on the image costs. Both classes weigh the same in all."
    looking = [
        (_calls(request, table), request, table) for request, table in plugins.items() if request.primitive.reads_image
    ]
    for index, (example, stake) in enumerate(zip(synthesis.meaning.examples, synthesis.stakes, strict=True)):
        image = index + 1
        yield f"\n% {printable(example.name)}"
        yield f"image({image}). label({image},{BOOLEANS[bool(example.label)].value}). stake({image},{stake})."
        yield from scene_facts(image, example.scene) if example.scene else ()
        for calls, request, table in looking:
            yield from _results(request.primitive, calls, table.rows[:, index], f",{image}", synthesis.prior.grammar)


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


def _grammar(synthesis: Synthesis, plugins: Mapping[Request, Table]) -> Iterator[str]:
    prior, grammar = synthesis.prior, synthesis.prior.grammar
    computed = computed_types(prior)
    yield f"% The grammar {printable(grammar.name)} and its PCFG, for this task. The root of a program is at level 0."
    yield "% A cost is minus the natural logarithm of a production's probability p, in thousandths."
    yield f"\n% The objective is {synthesis.objective.name}. The higher priority comes first; equal ones add up."
    yield from priority_facts(synthesis.objective.error_unit)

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
        met = {
            value for request in synthesis.tabulation.meaning.known for domain in request.domains for value in domain
        }
        if numbers := sorted(value.value for value in met if isinstance(value, Constant) and value.type == INT):
            yield f"member(int, ({';'.join(map(str, numbers))}))."

    for primitive in prior.primitives:
        if primitive.is_formula:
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
    if prior.quantifiers:
        yield from _formulas(synthesis)


def _formulas(synthesis: Synthesis) -> Iterator[str]:
    from vlp_asp.synthesis.meaning.formula_rules import formula_rule

    prior, search = synthesis.prior, synthesis.search
    yield "\n% Formulas: formula(Level, Formula, Cost), and a rule over the conditions of spatial.lp for its meaning."
    yield "% They are too many to list. Here are all that the proof needed, and the most probable of the others."
    yield "% After a change to the facts another could be better: correct scenes.jsonl, and solve that."
    yield "#defined formula/3.\nterm(bool, Level, Formula, Cost) :- formula(Level, Formula, Cost)."
    yield f"primitive({'; '.join(condition.atom for condition in prior.formulas.conditions)})."
    yield from step_facts(label for label in prior.labels if isinstance(label, Constant))
    assert search.records.best is not None
    survivors = search.sifted.kept.tolist() if _is_presolved(synthesis) and search.sifted else []
    cheapest = range(min(len(search.problem.ids), _MORE_TESTS))
    for test in dict.fromkeys((*leaves(search.records.best.tree), *survivors, *cheapest)):
        formula = search.problem.program(test)
        if isinstance(formula, Call) and prior.grammar.primitives[formula.name].is_formula:
            term = spelled(formula)
            yield f"\n% {printable(english(formula, prior.grammar))}"
            for amount, run in groupby(enumerate(search.problem.costs[test].tolist()), lambda pair: pair[1]):
                if amount < NEVER:
                    yield f"formula(({';'.join(str(level) for level, _ in run)}),{term},{amount})."
            yield f"mentions({term},({';'.join(map(quoted, sorted(mentions(formula))))})) :- constrained."
            yield formula_rule(formula)


def _is_presolved(synthesis: Synthesis) -> bool:
    """Whether what the search learnt holds for the whole problem, and names few enough formulas to list."""
    sifted = synthesis.search.sifted
    few = not synthesis.prior.quantifiers or (sifted is not None and len(sifted.kept) <= _MOST_FORMULAS)
    return few and synthesis.saw_all and not synthesis.cut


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
    yield f"    production(Level, {primitive.atom}, Cost), {parts}."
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


def _presolve(synthesis: Synthesis) -> Iterator[str]:
    yield "% Bounds and reductions. Without this file the optimum is the same, and clingo takes longer to find it."
    yield "% It holds only for the other files as they were written: DELETE IT AFTER EDITING ANY OF THEM."
    if not _is_presolved(synthesis):
        yield "% The search saw only a part of the problem, so its reductions do not hold for the whole."
        return
    search = synthesis.search
    problem, sifted = search.problem, search.sifted
    if sifted:
        problem = problem.narrowed(sifted.kept)
    limits = Limits(search.records.bound, sifted.size if sifted else problem.most_tests, sifted and sifted.teams)
    tests = [problem.program(index) for index in range(len(problem.ids))]
    yield "presolved."
    yield "\n% bound(Priority, Penalty) is the best rule known. budget(Tests, Cost) limits any rule that is as good."
    yield from limit_facts(problem, limits)
    yield "\n% survivor(Level, Test): the cheapest test of each truth table, if a rule within the bound can use it."
    for test, costs in zip(tests, problem.costs, strict=True):
        if levels := np.flatnonzero(costs < NEVER).tolist():
            yield f"survivor(({';'.join(map(str, levels))}),{spelled(test)})."
    if limits.teams:
        yield "\n% team(Team, Test): the affordable sets of tests that tell the classes apart well enough."
        yield from team_facts(tests, limits)
    yield "\n% stands_for(Example, Image): images on which all the survivors agree are one example."
    groups: dict[int, list[int]] = {}
    for image, example in enumerate(problem.example_of.tolist(), start=1):
        groups.setdefault(example, []).append(image)
    yield from (f"stands_for({images[0]},({';'.join(map(str, images))}))." for images in groups.values())
