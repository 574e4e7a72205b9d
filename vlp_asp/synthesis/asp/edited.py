"""Solving the `.lp` files of a run as they are, whatever a user has done to them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import clingo

from vlp_asp.errors import SearchError
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import Program
from vlp_asp.scenes import Scene
from vlp_asp.synthesis.asp.answer_sets import SHORTEST, deepening_answers, ground
from vlp_asp.synthesis.asp.decode import decode
from vlp_asp.synthesis.asp.edits import read_edits
from vlp_asp.synthesis.asp.read_back import Facts
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import meaning_files, spelled
from vlp_asp.worker import streamed

PRIMITIVES = "primitives.lp"

_FIRST = clingo.Function("_first_try")


class Seen(NamedTuple):
    """An image as the files have it."""

    number: int
    label: bool
    scene: Scene
    answer: bool
    tests: dict[Program, bool]


class Edited(NamedTuple):
    rule: Program
    grammar: Grammar
    """With the meaning that the files give it."""
    log_prob: float
    charge: float
    objective: str
    images: list[Seen]
    constrained: bool
    optimal: bool
    interrupted: bool = False


def solve_files(files: Mapping[Path, str], grammar: Grammar, earlier: Program, seconds: float) -> Edited | None:
    """The result is no worse than the best rule that has only the tests of the `earlier` one. None if time ran out."""
    codeless = {name: primitive._replace(function=None) for name, primitive in grammar.primitives.items()}
    best = None
    try:
        for better in streamed(
            _better, files, replace(grammar, primitives=codeless), earlier, seconds, seconds=seconds
        ):
            best = better._replace(grammar=replace(better.grammar, primitives=grammar.primitives))
    except TimeoutError:
        pass
    except KeyboardInterrupt:
        if best is None:
            raise
        return best._replace(interrupted=True)
    return best


def _better(files: Mapping[Path, str], grammar: Grammar, earlier: Program, seconds: float) -> Iterator[Edited]:
    clock, folder, ours = Clock(seconds), next(iter(files)).parent, meaning_files(grammar)
    texts = {path.name: text for path, text in files.items()}
    edits = read_edits(files, {*ours, PRIMITIVES})
    added = "\n".join((edits.switches, *_first_try(earlier, grammar)))
    control = ground(texts | {"": added}, [SHORTEST], str(folder))
    facts = Facts(control, grammar)
    scenes = Facts(ground({"": edits.scenes}, [], str(folder)), grammar).scenes(facts.labels)
    objective = "accuracy" if len({priority for _, priority in facts.of("priority", 2)}) > 1 else "mdl"

    is_edited = edits.meaning or any(texts.get(name, "").strip() != text.strip() for name, text in ours.items())
    dsl = "".join(texts.get(name, "") for name in ours) + edits.meaning if is_edited else None
    meant = replace(grammar, dsl=dsl, asp=texts.get(PRIMITIVES, ""), kinds=facts.kinds)
    commutative = [] if list(facts.of("ordered", 0)) else [str(name) for (name,) in facts.of("commutative", 1)]
    for answer in deepening_answers(control, clock, _FIRST):
        if answer.shown is not None:
            rule = decode(answer.shown, grammar, commutative)
            images = [
                Seen(n, label, scene, facts.answer(rule, n), {t: facts.answer(t, n) for t in grammar.tests(rule)})
                for (n, label), scene in zip(facts.labels.items(), scenes, strict=True)
            ]
            costs = facts.log_prob(rule), facts.charge(rule)
            yield Edited(rule, meant, *costs, objective, images, edits.constrain, answer.exhausted)
        elif answer.exhausted:
            raise SearchError(f"{folder}: the .lp files admit no rule.")


def _first_try(earlier: Program, grammar: Grammar) -> Iterator[str]:
    """ASP that, while it is switched on, allows only rules of about the earlier one's tests and size."""
    tests = list(grammar.tests(earlier))
    yield f"{{ {_FIRST} }}."
    yield from (f"_earlier({spelled(test)})." for test in tests)
    yield "_same(Test) :- _earlier(Earlier), answers(Earlier, Last, Answers), last(Last), answers(Test, Last, Answers)."
    yield f":- {_FIRST}, test(_, Test), not _earlier(Test), not _same(Test)."
    yield f":- {_FIRST}, #count {{ Slot : leaf(Slot) }} > {len(tests)}."
