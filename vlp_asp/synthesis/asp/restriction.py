"""Users' constraints and preferences, and what follows from them before any search."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import clingo
from clingo import ast

from vlp_asp.asp import quoted
from vlp_asp.errors import SearchError, SlowAspError
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import Call, Program, mentions
from vlp_asp.language.user_asp import atoms, parse
from vlp_asp.synthesis.asp.answer_sets import Answer, Files, answers
from vlp_asp.synthesis.candidates.terms import EVERY_TERM, SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.facts import spelled
from vlp_asp.synthesis.objective import Objective
from vlp_asp.worker import LEAST_SECONDS, streamed

NO_RULE = "The constraints admit no rule: every rule of this grammar breaks one of them."

_MOST_SLOTS = 16
_PRIORITY_STEP = 2**64


class Implied(NamedTuple):
    most_tests: int
    required: frozenset[str]
    banned: frozenset[str]
    least_penalty: int
    """No rule's is lower."""


@dataclass(frozen=True)
class Restriction:
    """ASP over `uses(Name)`, `uses(Test, Name)`, `size(Tests)` and `node(Slot, Label)`."""

    text: str
    names: frozenset[str]
    """All the names that it can notice in `uses`."""
    required: frozenset[str] = frozenset()
    """The names that the user asked for by `--require`."""
    file: str | None = None
    """The name of the user's file, if some of the text is from one. Such text can take any time to ground."""

    @property
    def demands(self) -> str:
        """What completes "the rules that"."""
        parts = []
        if self.required:
            parts.append(f"use {' and '.join(sorted(self.required))}")
        if self.file or not self.required:
            parts.append(f"meet {self.file or 'the constraints'}")
        return " and ".join(parts)

    @cached_property
    def lp(self) -> str:
        """The text of constraints.lp."""
        return f"constrained.{' ordered.' if self.reads_order else ''}\n{self.text.rstrip()}\n"

    @property
    def reads_order(self) -> bool:
        """Whether it can notice the order of an operator's arguments."""
        return any(str(slot) not in ("_", "root") for slot, _ in self._nodes)

    @cached_property
    def watched(self) -> frozenset[str]:
        """Tests that agree on every image, and in which of these names they mention, are interchangeable."""
        only_operators = all(_is_constant(label) or str(label) == "_" for _, label in self._nodes)
        return self.names if only_operators else self.names | {EVERY_TERM}

    @cached_property
    def priorities(self) -> list[int]:
        """Of its weak constraints, the lowest first."""
        return sorted({clingo.parse_term(str(preference.priority)).number for preference in self._preferences})

    def under(self, objective: Objective) -> "Restriction":
        """Under `mdl` each weight counts as so many nats. Under `accuracy` the priorities go up from 2, in order."""
        if not self._preferences:
            return self

        def placed(statement: ast.AST) -> str:
            if statement.ast_type != ast.ASTType.Minimize:
                return str(statement)
            weight, own = str(statement.weight), clingo.parse_term(str(statement.priority)).number
            priority = 2 + self.priorities.index(own)
            if objective.name == "mdl":
                weight, priority = f"{SCALE}*{weight}", 1
            terms = ",".join((f"preference({own})", *map(str, statement.terms)))
            return f":~ {'; '.join(map(str, statement.body))}. [{weight}@{priority},{terms}]"

        return replace(self, text="\n".join(map(placed, self._statements)))

    def run(self, files: Files, options: list[str], seconds: float, *more: object) -> Iterator[Answer]:
        """`answers` for files among which this text is. Raises `TimeoutError` if grounding outlasts the time."""
        if self.file:
            return streamed(answers, files, options, seconds, *more, seconds=seconds)
        return answers(files, options, seconds, *more)  # type: ignore[arg-type]

    def penalty(self, rule: Program, grammar: Grammar, clock: Clock) -> int | None:
        """What its weak constraints hold against the rule. None if the rule breaks a constraint."""
        facts = [f"size({len(list(grammar.tests(rule)))}).", *_tree_facts(rule, "root", grammar)]
        facts += (f"uses({quoted(name)})." for name in mentions(rule))
        answer = self._answer(["#show.", *facts], clock)
        return None if answer.shown is None else _as_one_number(answer.penalties)

    def implied(self, most_tests: int, clock: Clock) -> Implied:
        """What holds even if any names could be used together, in a rule of any size that the depth allows."""
        if most_tests > _MOST_SLOTS or self._nodes:
            only_charges = all(_is_positive(preference.weight) for preference in self._preferences)
            return Implied(
                most_tests,
                self.required,
                frozenset(),
                0 if only_charges else -(_PRIORITY_STEP ** (len(self.priorities) + 2)),
            )
        free = [f"{{ size(1..{most_tests}) }} = 1.", "uses(Name) :- uses(_,Name).", "#show size/1. #show uses/1."]
        free += [f"{{ uses({name}); uses(1..{most_tests},{name}) }}." for name in map(quoted, sorted(self.names))]
        possible, certain = (self._consequences(free, mode, clock) for mode in ("brave", "cautious"))
        longest = max(atom.arguments[0].number for atom in possible if atom.name == "size")
        may, must = (
            {atom.arguments[0].string for atom in found if atom.name == "uses"} for found in (possible, certain)
        )
        least = self._answer(free, clock, "--opt-strategy=usc").penalties if self._preferences else {}
        return Implied(longest, frozenset(must), self.names - may, _as_one_number(least))

    def _consequences(self, lines: Iterable[str], mode: str, clock: Clock) -> list[clingo.Symbol]:
        shown = self._answer(lines, clock, f"--enum-mode={mode}", "--opt-mode=ignore").shown
        if shown is None:
            raise NoRuleError(NO_RULE)
        return list(map(clingo.parse_term, shown))

    def _answer(self, lines: Iterable[str], clock: Clock, *options: str) -> Answer:
        files = {self.file or "constraints": "\n".join((self.text, *lines))}
        try:
            *_, answer = self.run(files, list(options), max(clock.left, LEAST_SECONDS))
            if answer.exhausted or (answer.shown is not None and not answer.penalties and not options):
                return answer
        except TimeoutError:
            pass
        raise SlowAspError(self.file or "The constraints")

    @cached_property
    def _statements(self) -> list[ast.AST]:
        return parse(self.text)

    @cached_property
    def _nodes(self) -> list[tuple[ast.AST, ast.AST]]:
        """The slot and the label of each `node` atom."""
        nodes = (atom for atom in atoms(self._statements) if atom.name == "node" and len(atom.arguments) == 2)
        return [(atom.arguments[0], atom.arguments[1]) for atom in nodes]

    @cached_property
    def _preferences(self) -> list[ast.AST]:
        return [statement for statement in self._statements if statement.ast_type == ast.ASTType.Minimize]


class NoRuleError(SearchError):
    """Every rule over the tests at hand breaks a constraint."""


def _as_one_number(penalties: Mapping[int, int]) -> int:
    """In the same order as clingo ranks them."""
    return sum(int(amount * _PRIORITY_STEP ** (priority - 1)) for priority, amount in penalties.items())


def _is_positive(weight: ast.AST) -> bool:
    """Whether it is a number, or a product of such, with no sign."""
    return all(factor.isdigit() for factor in str(weight).strip("()").split("*"))


def _is_constant(term: ast.AST) -> bool:
    return bool(term.ast_type == ast.ASTType.SymbolicTerm)


def _tree_facts(rule: Program, slot: str, grammar: Grammar) -> Iterator[str]:
    """What search.lp and search_names.lp derive of the rule's slots."""
    if isinstance(rule, Call) and grammar.primitives[rule.name].is_operator:
        yield f"node({slot},{grammar.primitives[rule.name].atom})."
        for position, argument in enumerate(rule.arguments, start=1):
            yield from _tree_facts(argument, f"arg({slot},{position})", grammar)
    else:
        yield f"node({slot},{spelled(rule)})."
        yield from (f"uses({slot},{quoted(name)})." for name in mentions(rule))
