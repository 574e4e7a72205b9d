"""Scenes, answers and costs, read back from the facts of a ground program."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import clingo

from vlp_asp.errors import SearchError
from vlp_asp.language.grammar import Grammar, asp_name
from vlp_asp.language.program import Call, Program
from vlp_asp.scenes import CERTAIN, Box, Row, Scene
from vlp_asp.synthesis.asp.compile import UNROUNDED_SCALE
from vlp_asp.synthesis.candidates.tabulate import is_tabulated
from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.meaning.facts import BOOLEANS, BOX_SCALE, spelled


class Facts:
    def __init__(self, control: clingo.Control, grammar: Grammar) -> None:
        self._control = control  # Its atoms are freed with it.
        self.atoms, self.grammar = control.symbolic_atoms, grammar

    def of(self, name: str, arity: int) -> Iterator[tuple[clingo.Symbol, ...]]:
        return (tuple(atom.symbol.arguments) for atom in self.atoms.by_signature(name, arity) if atom.is_fact)

    @cached_property
    def labels(self) -> dict[int, bool]:
        for image, label in self.of("label", 2):
            if image.type != clingo.SymbolType.Number or str(label) not in ("true", "false"):
                raise SearchError(f"label({image},{label}): a label is true or false, and an image is a number.")
        return {image.number: str(label) == "true" for image, label in sorted(self.of("label", 2))}

    @property
    def kinds(self) -> tuple[tuple[str, str], ...]:
        pairs = (pair for pair in self.of("is_a", 2) if all(word.type == clingo.SymbolType.String for word in pair))
        return tuple(sorted((word.string, kind.string) for word, kind in pairs))

    def scenes(self, images: Iterable[int]) -> list[Scene]:
        objects, actions = self._rows("object", "property"), self._rows("action", "participant")
        parts = objects, actions, self._scores("similarity"), self._scores("answered")
        return [Scene(*(tuple(part.get(clingo.Number(image), ())) for part in parts)) for image in images]  # type: ignore[arg-type]

    def charge(self, rule: Program) -> float:
        """For its fitted tests, in nats."""
        return sum(self._costs["charge"].get((spelled(test),), 0) for test in self.grammar.tests(rule)) / SCALE

    def log_prob(self, program: Program, level: int = 0) -> float:
        if isinstance(program, Call) and not is_tabulated(self.grammar.primitives[program.name]):
            term = spelled(program)
            whole = self._costs["term"].get(("bool", str(level), term), 0)
            return self.charge(program) - whole / SCALE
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

    def answer(self, rule: Program, image: int) -> bool:
        if isinstance(rule, Call) and self.grammar.primitives[rule.name].is_operator:
            case = Call(rule.name, tuple(BOOLEANS[self.answer(argument, image)] for argument in rule.arguments))
            return clingo.parse_term(f"holds({spelled(case)})") in self.atoms
        return clingo.parse_term(f"true_of({spelled(rule)},{image})") in self.atoms

    def _scores(self, name: str) -> dict[clingo.Symbol, list[tuple[str, int]]]:
        scores: dict[clingo.Symbol, list[tuple[str, int]]] = {}
        for image, phrase, number in self.of(name, 3):
            scores.setdefault(image, []).append(_weighed(phrase, number))
        return scores

    def _rows(self, heads: str, tags: str) -> dict[clingo.Symbol, list[Row]]:
        def fact(word: clingo.Symbol, percent: clingo.Symbol) -> tuple[str, int]:
            text, number = _weighed(word, percent)
            return text, max(0, min(CERTAIN, number))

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


def _weighed(word: clingo.Symbol, number: clingo.Symbol) -> tuple[str, int]:
    if word.type != clingo.SymbolType.String or number.type != clingo.SymbolType.Number:
        raise SearchError(f"{word},{number}: in a fact, a word is in double quotes and a confidence a number.")
    return word.string, number.number
