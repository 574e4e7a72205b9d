"""The sorted pile, as a CSV file or as folders of links."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from vlp_asp.files import write_atomically
from vlp_asp.rules.links import Links
from vlp_asp.rules.prediction_file import csv_line
from vlp_asp.teach.state import Answer, State
from vlp_asp.text import plural


class Exported(NamedTuple):
    path: Path
    yes: int
    no: int
    unanswered: int
    """Images that are unreadable or not embedded yet, or all the unlabelled ones if there is no rule."""
    provisional: int
    """Answers of the fast rule, on images that the full rule has not looked at yet."""

    def __str__(self) -> str:
        text = f"Wrote {self.path}, with {self.yes:,} yes and {self.no:,} no."
        if self.provisional:
            text += f" The fast rule gave {plural(self.provisional, 'answer')}, where the rule has not looked yet."
        if self.unanswered:
            text += f" There is no answer for {plural(self.unanswered, 'image')}."
        return text


def write_csv(state: State, path: Path) -> Exported:
    answers = state.answers(range(state.pile.size))
    lines = [csv_line(["image", "prediction", "confidence", "decided_by", "error"])]
    for answer in answers:
        row, source = answer.prediction, _source(answer)
        lines.append(csv_line([row.image, answer.final, 1 if source == "user" else row.confidence, source, row.error]))
    write_atomically({path: b"".join(lines)})
    return _counted(answers, path)


def write_links(state: State, folder: Path) -> Exported:
    answers = state.answers(range(state.pile.size))
    links = Links(folder, f"taught on {state.pile.name}", {True: "positive", False: "negative"})
    for answer in answers:
        links.add(answer.prediction._replace(prediction=answer.final))
    return _counted(answers, folder)


def _source(answer: Answer) -> str | None:
    return answer.rule if answer.prediction.example.label is None else "user"


def _counted(answers: list[Answer], path: Path) -> Exported:
    counts = Counter(answer.final for answer in answers)
    return Exported(path, counts[True], counts[False], counts[None], list(map(_source, answers)).count("fast rule"))
