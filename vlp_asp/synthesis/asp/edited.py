"""Solving `.lp` files as they are, whatever a user has done to them.

Their size is unknown and grounding cannot be interrupted, so it happens in a process that can be stopped.
"""

import pickle
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from math import exp, isclose, log
from pathlib import Path
from typing import NamedTuple

import clingo

from vlp_asp.asp import encoding, grounded, read_asp
from vlp_asp.errors import SearchError, VlpError
from vlp_asp.language.grammar import Grammar, asp_name
from vlp_asp.language.program import Call, Program
from vlp_asp.scenes import CERTAIN, Box, Row, Scene
from vlp_asp.synthesis.asp.decode import decode
from vlp_asp.synthesis.asp.solver import run_clingo
from vlp_asp.synthesis.candidates.tabulate import SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import BOOLEANS, BOX_SCALE, spelled

_GRACE = 0.2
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
    command = [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as child:
        try:
            try:
                output, _ = child.communicate(pickle.dumps((files, grammar, earlier, time_limit)), time_limit + _GRACE)
            except KeyboardInterrupt:
                child.send_signal(signal.SIGINT)
                output, _ = child.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            output = b""
        finally:
            child.kill()
    if not output:
        raise SearchError(
            f"{files[0].parent}: no rule was found in time. Without the presolve, the files take longer to ground and "
            "solve. Raise --time-limit, or correct scenes.jsonl and solve that."
        )
    result: Edited | VlpError = pickle.loads(output)
    if isinstance(result, VlpError):
        raise result
    return result


def serve() -> None:
    files, grammar, earlier, time_limit = pickle.load(sys.stdin.buffer)
    result: Edited | VlpError
    try:
        result = _solve(files, grammar, earlier, Clock(time_limit * 0.95 - _GRACE))
    except VlpError as error:
        result = error
    except KeyboardInterrupt:
        return
    pickle.dump(result, sys.stdout.buffer)


def _solve(files: Sequence[Path], grammar: Grammar, earlier: Program, clock: Clock) -> Edited:
    folder = files[0].parent
    text = "\n".join(map(read_asp, files))
    if bare := re.search(r"^[^%\"\n]*\b(uses\((?:\w+, *)?([a-z]\w*)\))", text, re.MULTILINE):
        raise SearchError(f'{folder}: in a run\'s files a word is a string. Write "{bare[2]}" in {bare[1]}.')
    ours = set(encoding("search.lp").splitlines())
    if any(re.match(r"[^%\"]*\b(uses|size)\(", line) for line in text.splitlines() if line not in ours):
        text += "\nconstrained."
    control = grounded("\n".join((text, *_first_try(earlier, grammar))), str(folder))
    found: list[str] = []
    try:
        control.assign_external(_FIRST, True)
        run_clingo(control, Clock(clock.left / 2), found)
        if found:
            costs = ",".join(str(int(cost)) for cost in control.statistics["summary"]["costs"])
            control.configuration.solve.opt_mode = f"opt,{costs}"  # type: ignore[union-attr]
        control.release_external(_FIRST)
        exhausted = run_clingo(control, clock, found)
    except KeyboardInterrupt:
        exhausted = False
    if not found and exhausted:
        raise SearchError(f"{folder}: the .lp files admit no rule.")
    if not found:
        raise SearchError(f"{folder}: no rule was found in time. Raise --time-limit.")
    rule = decode(found[-1], grammar)
    atoms = _Atoms(control, grammar)
    priorities = {priority for _, priority in atoms.of("priority", 2)}
    objective = "accuracy" if len(priorities) > 1 else "mdl"
    return Edited(rule, exhausted, atoms.log_prob(rule, text), objective, list(atoms.images(rule)))


def _first_try(earlier: Program, grammar: Grammar) -> Iterator[str]:
    """ASP that, while it is switched on, allows only rules of about the earlier one's tests and size."""
    tests = list(grammar.tests(earlier))
    yield f"#external {_FIRST}."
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

    def log_prob(self, rule: Program, text: str) -> float:
        """A cost that is as it was written stands for the probability in its comment; an edited one for itself."""
        written = re.findall(r",([^,]*|\".*\"),(\d+)\)\. *% p = ([\d.e-]+)$", text, re.MULTILINE)
        exact = {(label, int(cost)): float(p) for label, cost, p in written}
        costs = {(level.number, str(label)): cost.number for level, label, cost in self.of("production", 3)}
        costs |= {(level.number, str(label)): cost.number for level, label, cost in self.of("operator", 3)}
        constants = {
            (str(t), level.number, str(label)): cost.number for t, level, label, cost in self.of("constant", 4)
        }

        formulas = {(level.number, str(term)): cost.number for level, term, cost in self.of("formula", 3)}

        def total(program: Program, level: int) -> float:
            if isinstance(program, Call) and self.grammar.primitives[program.name].is_formula:
                return -formulas.get((level, spelled(program)), 0) / SCALE
            if isinstance(program, Call):
                label, below = asp_name(program.name), sum(total(part, level + 1) for part in program.arguments)
                cost = costs.get((level, label), 0)
            else:
                label, below = spelled(program), 0.0
                cost = constants.get((asp_name(program.type), level, label), 0)
            p = exact.get((label, cost), 0.0)
            return below + (log(p) if isclose(p, exp(-cost / SCALE), rel_tol=1 / SCALE) and p else -cost / SCALE)

        return total(rule, 0)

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
