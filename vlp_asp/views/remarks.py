"""The analysis in words, for the terminal and the report alike."""

from collections.abc import Iterator, Sequence
from math import exp, isfinite
from typing import NamedTuple

from vlp_asp.analysis.findings import Alternative, Suspect
from vlp_asp.rules.result import Result
from vlp_asp.text import plural

_MOST_LISTED = 8

CONFUSION_COLUMNS = ("", "label", "rule: yes", "rule: no", "balanced accuracy")


class Item(NamedTuple):
    text: str
    program: str | None = None


class Remark(NamedTuple):
    title: str
    items: Sequence[Item] = ()


def probability(log_prob: float) -> str:
    return f"{exp(log_prob):.3g} (log {log_prob:.2f})" if isfinite(log_prob) else "none"


def confusion_rows(solution: Result) -> Iterator[tuple[str, ...]]:
    for name, table in (("support", solution.support), ("query", solution.query)):
        if table:
            accuracy = f"{table.balanced_accuracy:.1%}"
            yield name, "positive", f"{table.true_positives:,}", f"{table.false_negatives:,}", accuracy
            yield "", "negative", f"{table.false_positives:,}", f"{table.true_negatives:,}", ""


def remarks(solution: Result) -> Iterator[Remark]:
    analysis = solution.analysis
    if validation := analysis.cross_validation:
        accuracy, low, high, folds = validation
        yield Remark(
            f"With no labelled queries, the fit says little. Cross-validated in {folds} folds, the balanced "
            f"accuracy is {accuracy:.0%} (95% interval {low:.0%} to {high:.0%}).",
            [
                Item(
                    "This leaves out the choice of words, which saw all the images, and any shortcut that all of them "
                    "share. Each fold had a shorter search."
                )
            ],
        )
    if solution.mistakes:
        yield Remark(f"Wrong on {plural(solution.errors, 'support image')}:", [Item(_names(solution.mistakes))])
    if analysis.in_both_classes:
        yield Remark("The same image is in both classes:", _groups(analysis.in_both_classes))
    if analysis.look_alike:
        title = "These images have opposite labels but look the same to the model, so no rule separates them:"
        yield Remark(title, _groups(analysis.look_alike))
    if analysis.suspects:
        items = [_suspect(suspect, solution.program) for suspect in analysis.suspects]
        yield Remark("Doubtful labels. Check these images, and the facts seen in them:", items)
    if analysis.rivals:
        title = "Rules about other things fit about as well. This rule or one of them may be a shortcut (see --forbid):"
        yield Remark(title, [_item(rule) for rule in analysis.rivals])
    if analysis.label_next:
        title = "Label these next. The rules that fit disagree on them most:"
        yield Remark(title, [Item(name) for name in analysis.label_next])
    if analysis.top:
        yield Remark(f"The best {plural(len(analysis.top), 'rule')}:", [_item(rule) for rule in analysis.top])
    if len(analysis.tradeoff) > 1:
        marks = {analysis.mdl_choice: " [mdl would choose this]"}
        yield Remark("Length against fit:", [_item(rule, marks.get(rule, "")) for rule in analysis.tradeoff])


def _suspect(suspect: Suspect, program: str) -> Item:
    image = f"{suspect.image}, labelled {'positive' if suspect.label else 'negative'}"
    if suspect.without_it == program:
        return Item(f"{image}. The rule says the opposite.")
    return Item(f"{image}. The rule without it:", suspect.without_it)


def _item(rule: Alternative, mark: str = "") -> Item:
    facts = f"{plural(rule.tests, 'test')}, {plural(rule.errors, 'error')}, log p {rule.log_prob:.1f}"
    return Item(f"{facts}{mark}: {rule.english}", rule.program)


def _groups(groups: Sequence[Sequence[str]]) -> list[Item]:
    more = [Item(f"and {plural(len(groups) - _MOST_LISTED, 'more group')}")] * (len(groups) > _MOST_LISTED)
    return [Item(_names(group)) for group in groups[:_MOST_LISTED]] + more


def _names(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + f" and {len(names) - _MOST_LISTED:,} more" * (len(names) > _MOST_LISTED)
