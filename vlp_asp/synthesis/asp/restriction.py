"""Users' constraints on the rule, and what follows from them before any search."""

from collections.abc import Iterable
from typing import NamedTuple

import clingo

from vlp_asp.asp import grounded, quoted
from vlp_asp.errors import SearchError
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import Program, mentions

NO_RULE = "The constraints admit no rule: every rule of this grammar breaks one of them."

_MOST_SLOTS = 16


class Implied(NamedTuple):
    most_tests: int
    required: frozenset[str]
    banned: frozenset[str]


class Restriction(NamedTuple):
    """ASP over `uses(Name)`, `uses(Test, Name)` and `size(Tests)`."""

    text: str
    names: frozenset[str]
    """All the names that it can notice. Tests that agree on every image, and in these, are interchangeable."""

    def allows(self, rule: Program, grammar: Grammar) -> bool:
        tests = list(grammar.tests(rule))
        facts = [f"size({len(tests)}).", *(f"uses({quoted(name)})." for name in mentions(rule))]
        facts += [f"uses({slot},{quoted(name)})." for slot, test in enumerate(tests) for name in mentions(test)]
        return bool(self._ground(facts).solve().satisfiable)

    def implied(self, most_tests: int) -> Implied:
        """What holds even if any names could be used together, in a rule of any size that the depth allows."""
        if most_tests > _MOST_SLOTS:
            return Implied(most_tests, frozenset(), frozenset())
        free = [f"{{ size(1..{most_tests}) }} = 1.", "uses(Name) :- uses(_,Name).", "#show size/1. #show uses/1."]
        free += [f"{{ uses({name}); uses(1..{most_tests},{name}) }}." for name in map(quoted, sorted(self.names))]
        control = self._ground(free)
        possible, certain = (_consequences(control, mode) for mode in ("brave", "cautious"))
        longest = max(atom.arguments[0].number for atom in possible if atom.name == "size")
        may, must = (
            {atom.arguments[0].string for atom in atoms if atom.name == "uses"} for atoms in (possible, certain)
        )
        return Implied(longest, frozenset(must), self.names - may)

    def _ground(self, lines: Iterable[str]) -> clingo.Control:
        return grounded("\n".join((self.text, *lines)), "constraints")


def _consequences(control: clingo.Control, mode: str) -> list[clingo.Symbol]:
    control.configuration.solve.enum_mode, control.configuration.solve.models = mode, 0  # type: ignore[union-attr]
    with control.solve(yield_=True) as models:
        found = [list(model.symbols(shown=True)) for model in models]
    if not found:
        raise SearchError(NO_RULE)
    return found[-1]
