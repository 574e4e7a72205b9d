"""How far to trust a rule and how it was chosen, in words, for the terminal and the pages alike."""

from collections.abc import Iterator
from math import isfinite, log
from typing import NamedTuple

from vlp_asp.language.looks import LOOKS_MORE
from vlp_asp.language.program import mentions
from vlp_asp.rules.result import Confusion, Result

POOR_ACCURACY = 0.8
"""Under this, the user's own words are the likeliest help."""

SCORE_COLUMNS = ("Images", "Positives right", "Negatives right", "Balanced accuracy")

_OBJECTIVES = {
    "accuracy": "The fewest mistakes, and then the simplest rule (--objective accuracy).",
    "mdl": "The best balance of few mistakes and a simple rule (--objective mdl).",
}


class Detail(NamedTuple):
    name: str
    text: str


def accuracy(result: Result) -> str | None:
    """The first thing to read after the rule."""
    if expected := result.expected:
        typed = "" if result.objective in _OBJECTIVES else " That holds if the rule was not fitted to these images."
        return (
            f"Expect about {min(expected.accuracy, 0.99):.0%} of new images to be right "
            f"({100 * expected.low:.0f} to {expected.high:.0%}).{typed}"
        )
    if query := result.query:
        return f"It got {query.images - query.errors:,} of {query.images:,} new images right."
    return None


def caution(result: Result, where: str = 'with --describe "..."') -> str | None:
    """Why not to rely on the rule yet, and what would help. `where` is for the user's own words."""
    advice = "Label more images."
    if result.rule.grammar.has_fitted:
        advice = f"Label more images, or say what you are looking for {where}."
    if result.may_be_chance:
        return f"This may be chance: random labels would have been fitted as well. {advice}"
    fit = result.expected.accuracy if result.expected else result.support.balanced_accuracy
    if fit < POOR_ACCURACY and result.objective in _OBJECTIVES:
        return f"The rule fits poorly, so the words that matter may be missing. {advice}"
    return None


def scores(result: Result) -> Iterator[tuple[str, str, str, str]]:
    """The rows under `SCORE_COLUMNS`."""
    yield "Learnt from (support)", *_score(result.support)
    if result.query:
        yield "Held back (query)", *_score(result.query)


def details(result: Result, most_words: int = 300) -> Iterator[Detail]:
    if result.objective in _OBJECTIVES:
        yield Detail("Chosen for", _OBJECTIVES[result.objective])
        yield Detail("Proof", str(result.proof))
    if isfinite(result.log_prob):
        yield Detail(
            "Complexity",
            f"{-result.log_prob:.1f}, where lower is simpler. Of rules drawn at random, {_one_in(result.log_prob)} "
            "is this one. That is its prior probability, and not the chance that it is right.",
        )
    if result.objective in _OBJECTIVES and LOOKS_MORE in mentions(result.rule.term):
        yield Detail(
            "Looks",
            "A look's words were chosen greedily, one at a time, so the proof does not cover other words. "
            f"For its mistakes on images left out of that choice, {result.charge:.1f} is added to the complexity.",
        )
    if result.considered:
        more = len(result.considered) - most_words
        words = ", ".join(result.considered[:most_words])
        yield Detail("Words tried", f"{words}, and {more:,} more (see --json)" if more > 0 else words)
    yield Detail("Cost", result.rule.cost)


def _one_in(log_prob: float) -> str:
    digits = -log_prob / log(10)
    return f"1 in {float(f'{10**digits:.2g}'):,.0f}" if digits < 9 else f"1 in 10^{digits:.0f}"


def _score(table: Confusion) -> tuple[str, str, str]:
    return (
        f"{table.true_positives:,} of {table.true_positives + table.false_negatives:,}",
        f"{table.true_negatives:,} of {table.true_negatives + table.false_positives:,}",
        f"{table.balanced_accuracy:.1%}",
    )
