"""Solving the `.lp` files of a run as they are, whatever a user has done to them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import clingo

from vlp_asp.asp import read_asp
from vlp_asp.errors import SearchError
from vlp_asp.language.grammar import Grammar, asp_name
from vlp_asp.language.program import Call, Program
from vlp_asp.scenes import CERTAIN, Box, Row, Scene
from vlp_asp.synthesis.asp.answer_sets import SHORTEST, deepening_answers, ground
from vlp_asp.synthesis.asp.compile import UNROUNDED_SCALE
from vlp_asp.synthesis.asp.decode import decode
from vlp_asp.synthesis.candidates.tabulate import is_tabulated
from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import BOOLEANS, BOX_SCALE, spelled
from vlp_asp.worker import streamed

_FIRST = clingo.Function("_first_try")


class Seen(NamedTuple):
    """An image as the files have it."""

    number: int
    label: bool
    scene: Scene
    answer: bool
    tests: dict[str, bool]


class Edited(NamedTuple):
    rule: Program
    optimal: bool
    log_prob: float
    objective: str
    images: list[Seen]


def solve_files(files: Sequence[Path], grammar: Grammar, earlier: Program, time_limit: float) -> Edited:
    """The result is no worse than the best rule that has only the tests of the `earlier` one."""
    best, texts = None, {str(file): read_asp(file) for file in files}
    with suppress(TimeoutError):
        try:
            for edited in streamed(
                _solutions, files[0].parent, texts, grammar, earlier, time_limit, seconds=time_limit
            ):
                best = edited
        except KeyboardInterrupt:
            if best is None:
                raise
    if best is None:
        raise SearchError(
            f"{files[0].parent}: no rule was found in time. Without the presolve, the files take longer to ground and "
            "solve. Raise --time-limit, or correct scenes.jsonl and solve that."
        )
    return best


def _solutions(
    folder: Path, texts: dict[str, str], grammar: Grammar, earlier: Program, seconds: float
) -> Iterator[Edited]:
    clock = Clock(seconds)
    own = "\n".join(text for name, text in texts.items() if not Path(name).name.startswith("search"))
    if bare := re.search(r"^[^%\"\n]*\b(uses\((?:\w+, *)?([a-z]\w*)\))", own, re.MULTILINE):
        raise SearchError(f'{folder}: in a run\'s files a word is a string. Write "{bare[2]}" in {bare[1]}.')
    added = [*_first_try(earlier, grammar)]
    if re.search(r"^[^%\"\n]*\b(uses|size|node)\(", own, re.MULTILINE):
        added.append("constrained. ordered.")
    control = ground(texts | {"": "\n".join(added)}, [SHORTEST])
    atoms = _Atoms(control, grammar)
    objective = "accuracy" if len({priority for _, priority in atoms.of("priority", 2)}) > 1 else "mdl"
    for answer in deepening_answers(control, clock, _FIRST):
        if answer.shown is not None:
            rule = decode(answer.shown, grammar)
            yield Edited(rule, answer.exhausted, atoms.log_prob(rule), objective, list(atoms.images(rule)))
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


class _Atoms:
    """Reads the ground facts back."""

    def __init__(self, control: clingo.Control, grammar: Grammar) -> None:
        self.atoms, self.grammar = control.symbolic_atoms, grammar

    def of(self, name: str, arity: int) -> Iterator[tuple[clingo.Symbol, ...]]:
        return (tuple(atom.symbol.arguments) for atom in self.atoms.by_signature(name, arity) if atom.is_fact)

    def images(self, rule: Program) -> Iterator[Seen]:
        objects, actions = self._rows("object", "property"), self._rows("action", "participant")
        for image, label in sorted(self.of("label", 2)):
            if image.type != clingo.SymbolType.Number or str(label) not in ("true", "false"):
                raise SearchError(f"label({image},{label}): a label is true or false, and an image is a number.")
            scene = Scene(tuple(objects.get(image, ())), tuple(actions.get(image, ())))
            tests = {str(test): self._answer(test, image) for test in self.grammar.tests(rule)}
            yield Seen(image.number, str(label) == "true", scene, self._answer(rule, image), tests)

    def log_prob(self, program: Program, level: int = 0) -> float:
        if isinstance(program, Call) and not is_tabulated(self.grammar.primitives[program.name]):
            term = spelled(program)
            whole = self._costs["term"].get(("bool", str(level), term), 0)
            return (self._costs["charge"].get((term,), 0) - whole) / SCALE
        if isinstance(program, Call):
            label, below = asp_name(program.name), sum(self.log_prob(part, level + 1) for part in program.arguments)
            kind = "operator" if self.grammar.primitives[program.name].is_operator else "production"
            cost = self._costs[kind].get((str(level), label), 0)
        else:
            label, below = spelled(program), 0.0
            cost = self._costs["constant"].get((asp_name(program.type), str(level), label), 0)
        exact = self._costs["unrounded"].get((label, str(cost)))
        return below - (cost / SCALE if exact is None else exact / UNROUNDED_SCALE)

    @cached_property
    def _costs(self) -> dict[str, dict[tuple[str, ...], int]]:
        """The last argument of each fact that gives a cost, by its predicate and its other arguments."""
        arities = {"production": 3, "operator": 3, "constant": 4, "charge": 2, "unrounded": 3}
        if not all(map(is_tabulated, self.grammar.primitives.values())):
            arities["term"] = 4
        return {
            name: {tuple(map(str, others)): cost.number for *others, cost in self.of(name, arity)}
            for name, arity in arities.items()
        }

    def _answer(self, rule: Program, image: clingo.Symbol) -> bool:
        if isinstance(rule, Call) and self.grammar.primitives[rule.name].is_operator:
            case = Call(rule.name, tuple(BOOLEANS[self._answer(argument, image)] for argument in rule.arguments))
            return clingo.parse_term(f"holds({spelled(case)})") in self.atoms
        return clingo.parse_term(f"true_of({spelled(rule)},{image})") in self.atoms

    def _rows(self, heads: str, tags: str) -> dict[clingo.Symbol, list[Row]]:
        def fact(word: clingo.Symbol, percent: clingo.Symbol) -> tuple[str, int]:
            if word.type != clingo.SymbolType.String or percent.type != clingo.SymbolType.Number:
                raise SearchError(f"{word},{percent}: in a fact, a word is in double quotes and a confidence a number.")
            return word.string, max(0, min(CERTAIN, percent.number))

        tagged: dict[tuple[clingo.Symbol, clingo.Symbol], list[tuple[str, int]]] = {}
        for image, row, word, percent in self.of(tags, 4):
            tagged.setdefault((image, row), []).append(fact(word, percent))
        boxes: dict[tuple[clingo.Symbol, clingo.Symbol], Box] = {}
        for image, row, *sides in self.of("box", 6) if heads == "object" else ():
            if any(side.type != clingo.SymbolType.Number for side in sides):
                raise SearchError(f"box({image},{row},...): the sides of a box are numbers, in thousandths.")
            left, top, right, bottom = (min(1, max(0, side.number / BOX_SCALE)) for side in sides)
            boxes[image, row] = left, top, max(left, right), max(top, bottom)
        rows: dict[clingo.Symbol, list[Row]] = {}
        for image, row, word, percent in sorted(self.of(heads, 4)):
            words, confidences = zip(fact(word, percent), *tagged.get((image, row), ()), strict=True)
            rows.setdefault(image, []).append(Row(words[0], words[1:], confidences, boxes.get((image, row))))
        return rows
