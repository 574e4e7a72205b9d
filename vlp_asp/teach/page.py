"""What the teaching page shows of a state, as HTML."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from vlp_asp.language.english import english
from vlp_asp.language.looks import phrases_in
from vlp_asp.language.program import symbols
from vlp_asp.teach.state import BATCH, State
from vlp_asp.teach.teaching import Teaching
from vlp_asp.text import plural
from vlp_asp.views import cards, verdict
from vlp_asp.views.cards import Card, Picture
from vlp_asp.views.pages import templates
from vlp_asp.views.remarks import Item, Remark, remarks_on_labels

VIEWS = {"teach": "Teach", "best": "Best matches", "unsure": "Least sure", "labelled": "Your labels"}

_PARTS = ("headline", "progress", "rule", "words", "doubts", "commands")
_TO_BROWSE = 3 * BATCH


class Listing(msgspec.Struct):
    """The images that the page asks for."""

    view: Literal["teach", "best", "unsure", "labelled", "similar", "test", "search", "these"]
    number: int = 0
    """Of the image for `similar`, or of the test."""
    text: str = ""
    numbers: list[int] = []
    skip: list[int] = []
    first: int | None = None
    """An image to show before the others."""


class Page:
    def __init__(self, teaching: Teaching, state: State) -> None:
        self.state, self.solution, self._teaching = state, state.solution, teaching
        self.judged = state.leading.solution if state.leading else state.solution and state.judged
        """What is said of the rule's accuracy lags a moment behind the rule, so that it does not flicker."""

    def whole(self, nonce: str) -> str:
        is_new = not self.state.labels and not self.description
        values = {"name": self.state.pile.name, "description": self.description, "is_new": is_new}
        return _template("teach.html").render(values, views=VIEWS, nonce=nonce)  # type: ignore[no-any-return]

    def parts(self) -> dict[str, str]:
        macros = _template("parts.html").module
        return {name: str(getattr(macros, name)(self)) for name in _PARTS}

    def listing(self, wanted: Listing, token: str) -> dict[str, Any]:
        numbers, caption = self._listed(wanted)
        skipped = {*wanted.skip, wanted.first}
        left = [number for number in numbers if number not in skipped]
        if wanted.first is not None:
            left.insert(0, wanted.first)
        shown = left[: BATCH if wanted.view in ("teach", "unsure") else _TO_BROWSE]
        html = "".join(map(str, self._cards(shown, token)))
        return {"cards": html, "caption": caption if shown else "No images here.", "has_more": len(left) > len(shown)}

    @property
    def description(self) -> str:
        return "; ".join(self.state.words.describe)

    @property
    def first_step(self) -> str:
        if not self.marked(True):
            return "Mark an image yes." if self.description else "Type what you are looking for, or mark an image yes."
        return "It is on its way." if self.marked(False) and not self.state.is_ranked else "Now mark an image no."

    @property
    def accuracy(self) -> str:
        return (self.judged and verdict.accuracy(self.judged)) or "Its accuracy is not known yet."

    @property
    def caution(self) -> str | None:
        if self.judged and self.description and verdict.caution(self.judged):
            return "The rule still fits your marks poorly. Mark more images, or try other words."
        return verdict.caution(self.judged, "in the box at the top") if self.judged else None

    @property
    def tree(self) -> cards.Branch | None:
        return cards.tree(self.solution.rule) if self.solution else None

    @property
    def details(self) -> list[verdict.Detail]:
        return list(verdict.details(self.solution)) if self.solution else []

    @property
    def rule_words(self) -> list[str]:
        if not self.solution:
            return []
        term = self.solution.rule.term
        return list(dict.fromkeys([*sorted(symbols(term)), *phrases_in(term)]))

    @property
    def remarks(self) -> list[Remark]:
        if not self.judged:
            return []
        analysis = self.judged.analysis
        rivals = analysis.rivals or [rule for rule in analysis.top if rule.program != self.judged.program]
        items = [Item(rule.english) for rule in rivals if rule.tests]
        said = [Remark("Its closest rivals", items)] if items else []
        return [*said, *remarks_on_labels(self.judged)]

    @property
    def commands(self) -> list[str]:
        commands = [["solve", str(self._teaching.manifest.absolute())]]
        if self.judged and self.judged.folder:
            commands.append(["predict", str(self.judged.folder.absolute()), str(self.state.pile.root)])
        return [shlex.join(["vlp-asp", *words]) for words in commands]

    def marked(self, label: bool) -> int:
        return list(self.state.labels.values()).count(label)

    def _listed(self, wanted: Listing) -> tuple[Sequence[int], str]:
        state = self.state
        match wanted.view:
            case "teach":
                # The last is not shown. It tells that there are more.
                offered = state.to_label(BATCH + 1, wanted.skip)
                if not state.has_hint:
                    return offered, "Mark an image that shows what you are looking for, and the pile is ranked by it."
                return offered, "Mark these yes or no. They teach the rule most. Pass over any that you cannot judge."
            case "best":
                return state.best_matches(), "The images that you have not marked, the likeliest first."
            case "unsure":
                return state.least_sure(), "The answers that the rule is least sure of. Mark them before you export."
            case "labelled":
                return list(reversed(state.labels)), f"{plural(len(state.labels), 'image')}, the latest first."
            case "similar":
                return state.similar(wanted.number), f"Like {state.pile.examples[wanted.number].name}."
            case "test":
                found = state.where(wanted.number)
                return found, f"The test is true of {plural(len(found), 'image')}."
            case "search":
                found = state.named(wanted.text)
                return found, f"{plural(len(found), 'image')} with “{wanted.text}” in the name."
        return wanted.numbers, plural(len(wanted.numbers), "image")

    def _cards(self, numbers: Sequence[int], token: str) -> list[str]:
        macros, html = _template("parts.html").module, []
        for number, answer in zip(numbers, self.state.answers(numbers), strict=True):
            solution = self.solution if answer.rule == "rule" else self.state.fast
            tests, facts = [], []
            if solution and answer.prediction.tests:
                rule = solution.rule
                tests = [english(test, rule.grammar) for test in cards.tests_of(rule)]
                (facts,) = cards.facts([answer.prediction], [], rule.grammar)
            picture = Picture(f"/image/{number}?token={token}")
            card = Card(
                number, answer.prediction.image, answer.prediction, [f._replace(box=None) for f in facts], picture
            )
            html.append(macros.card(card, "First guess:" if answer.rule == "fast rule" else "Rule says", tests))
        return html


def _template(name: str) -> Any:
    return templates(Path(__file__).with_name("templates")).get_template(name)
