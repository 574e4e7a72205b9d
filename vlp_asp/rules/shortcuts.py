"""Deciding a rule by its cheap tests, so that the dear ones are asked of fewer images."""

from collections.abc import Callable, Iterator

from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import Call, Program

Price = Callable[[Program], int]
"""Of a program's dearest test."""


def shortcuts(rule: Program, grammar: Grammar, price: Price) -> Iterator[tuple[Program, bool]]:
    """Parts of the rule without its dearest tests, cheapest first. Where one gives its answer, so does the rule."""
    if grammar.dsl:  # The user may have changed what the operators mean.
        return
    for most in sorted(set(map(price, grammar.tests(rule))))[:-1]:
        for answer in (True, False):
            if part := _deciding(rule, answer, price, most):
                yield part, answer


def _deciding(rule: Program, answer: bool, price: Price, most: int) -> Program | None:
    if price(rule) <= most:
        return rule
    if not isinstance(rule, Call) or rule.name not in ("and", "or", "not"):
        return None
    wanted = not answer if rule.name == "not" else answer
    parts = [part for argument in rule.arguments if (part := _deciding(argument, wanted, price, most))]
    if len(parts) == len(rule.arguments):
        return Call(rule.name, tuple(parts))
    one_is_enough = rule.name == ("or" if answer else "and")
    return parts[0] if one_is_enough and parts else None
