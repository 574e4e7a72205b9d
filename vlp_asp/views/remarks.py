"""What the analysis found, in words, for the terminal and the pages alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vlp_asp.analysis.findings import Alternative, Suspect
from vlp_asp.rules.result import Result
from vlp_asp.text import plural

_MOST_LISTED = 8


class Item(NamedTuple):
    text: str = ""
    program: str | None = None
    images: Sequence[str] = ()
    """Names that stand before the text. A page makes them links."""


class Remark(NamedTuple):
    title: str
    items: Sequence[Item] = ()


def remarks(result: Result) -> Iterator[Remark]:
    yield from remarks_on_labels(result)
    analysis = result.analysis
    if analysis.rivals:
        title = "Rules about other things fit about as well. This rule or one of them may be a shortcut (see --forbid):"
        yield Remark(title, [_rule(rule) for rule in analysis.rivals])
    if analysis.label_next:
        title = "Label these next. The rules that fit disagree on them most:"
        yield Remark(title, [Item(images=[name]) for name in analysis.label_next])
    if analysis.top:
        yield Remark(f"The best {plural(len(analysis.top), 'rule')}:", [_rule(rule) for rule in analysis.top])
    if len(analysis.tradeoff) > 1:
        marks = {analysis.mdl_choice: " (the best balance)"}
        yield Remark("Length against fit:", [_rule(rule, marks.get(rule, "")) for rule in analysis.tradeoff])


def remarks_on_labels(result: Result) -> Iterator[Remark]:
    analysis = result.analysis
    if result.mistakes:
        title = f"The rule is wrong on {plural(result.errors, 'image')} that it learnt from:"
        yield Remark(title, [_names(result.mistakes)])
    if analysis.in_both_classes:
        yield Remark("The same image is in both classes:", _groups(analysis.in_both_classes))
    if analysis.look_alike:
        title = "These images have opposite labels but look the same to the model, so no rule separates them:"
        yield Remark(title, _groups(analysis.look_alike))
    if analysis.suspects:
        items = [_suspect(suspect, result.program) for suspect in analysis.suspects]
        yield Remark("Doubtful labels. Check these images, and the facts seen in them:", items)


def _suspect(suspect: Suspect, program: str) -> Item:
    label = f", labelled {'positive' if suspect.label else 'negative'}."
    if suspect.without_it == program:
        return Item(f"{label} Learnt without it, the rule says the opposite.", images=[suspect.image])
    return Item(f"{label} The rule without it:", suspect.without_it, [suspect.image])


def _rule(rule: Alternative, mark: str = "") -> Item:
    facts = f"{plural(rule.tests, 'test')}, {plural(rule.errors, 'mistake')}, complexity {-rule.log_prob:.1f}"
    return Item(f"{facts}{mark}: {rule.english}", rule.program)


def _groups(groups: Sequence[Sequence[str]]) -> list[Item]:
    items = [_names(group) for group in groups[:_MOST_LISTED]]
    if len(groups) > _MOST_LISTED:
        items.append(Item(f"and {plural(len(groups) - _MOST_LISTED, 'more group')}"))
    return items


def _names(names: Sequence[str]) -> Item:
    more = len(names) - _MOST_LISTED
    return Item(f" and {more:,} more" if more > 0 else "", images=names[:_MOST_LISTED])
