"""A solution as one page of HTML that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vlp_asp.errors import TaskError
from vlp_asp.language.english import english
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import Call, Program
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.result import Result
from vlp_asp.scenes import CERTAIN, Box, Row, believed
from vlp_asp.tasks.task import Example
from vlp_asp.text import printable
from vlp_asp.views.marks import Marks, marks
from vlp_asp.views.remarks import CONFUSION_COLUMNS, confusion_rows, probability, remarks

MOST_IMAGES = 2_000
_MOST_IN_A_NOTEBOOK = 12
_THUMBNAIL = 240


class Branch(NamedTuple):
    text: str
    test: int | None = None
    below: tuple["Branch", ...] = ()


class Picture(NamedTuple):
    jpeg: str | None
    width: int = _THUMBNAIL
    height: int = _THUMBNAIL


class Outline(NamedTuple):
    """An object's box."""

    box: Box
    name: str
    text: str
    doubted: bool
    tests: list[int]
    """Those that the object makes true."""
    variables: str


class Card(NamedTuple):
    answer: Prediction
    split: str
    wrong: bool
    picture: Picture
    outlines: list[Outline]
    facts: list[tuple[str, str]]
    """What holds, with how often, and then what the model doubted."""


def report_html(solution: Result, command: str | None, most_images: int = MOST_IMAGES) -> str:
    rule = solution.rule
    tests = list(dict.fromkeys(rule.grammar.tests(rule.term)))
    answers = [(answer, "support") for answer in solution.support_predictions]
    answers += [(answer, "query") for answer in solution.query_predictions]
    answers.sort(key=lambda pair: not _is_wrong(pair[0]))
    shown = answers[:most_images]
    outlines = _outlines([answer for answer, _ in shown], tests, rule.grammar)
    cards = [
        Card(answer, split, _is_wrong(answer), _picture(answer.example), own, _facts(answer.example))
        for (answer, split), own in zip(shown, outlines, strict=True)
    ]
    template = _environment().get_template("report.html")
    return template.render(
        solution=solution,
        probability=probability(solution.log_prob),
        tree=_branch(rule.term, rule.grammar, tests),
        tests=[english(test, rule.grammar) for test in tests],
        columns=CONFUSION_COLUMNS,
        rows=confusion_rows(solution),
        remarks=remarks(solution),
        command=command,
        cards=cards,
        total=len(answers),
    )


def notebook_html(solution: Result) -> str:
    """In a frame, so that its styles and the notebook's leave each other alone."""
    frame = '<iframe srcdoc="{{ page }}" sandbox="allow-scripts" style="width:100%;height:40em;border:0"></iframe>'
    return Environment(autoescape=True).from_string(frame).render(page=report_html(solution, None, _MOST_IN_A_NOTEBOOK))


@cache
def _environment() -> Environment:
    def visible(value: Any) -> Any:
        return printable(value) if type(value) is str else value

    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, finalize=visible, optimized=False)


def _is_wrong(answer: Prediction) -> bool:
    return answer.example.label not in (None, answer.prediction)


def _branch(rule: Program, grammar: Grammar, tests: list[Program]) -> Branch:
    if rule in tests or not isinstance(rule, Call):
        return Branch(english(rule, grammar), tests.index(rule))
    return Branch(rule.name, None, tuple(_branch(argument, grammar, tests) for argument in rule.arguments))


def _picture(example: Example) -> Picture:
    source = example.file if isinstance(example.image, Path) else example.image
    if source is None:
        return Picture(None)
    from PIL import Image

    from vlp_asp.tasks.images import thumbnail

    try:
        jpeg = thumbnail(source, _THUMBNAIL, example.crop)
    except TaskError:  # only under a written scene, whose image is optional
        return Picture(None)
    return Picture(b64encode(jpeg).decode(), *Image.open(BytesIO(jpeg)).size)


def _outlines(answers: Sequence[Prediction], tests: Sequence[Program], grammar: Grammar) -> list[list[Outline]]:
    rows = [answer.example.scene.objects if answer.example.scene else () for answer in answers]
    found: list[dict[int, Marks]] = [{} for _ in answers]
    for number, test in enumerate(tests):
        name = str(test)
        true = [i for i, answer in enumerate(answers) if answer.tests[name] and any(row.box for row in rows[i])]
        if true:
            for image, own in zip(true, marks(test, grammar, [answers[i].example for i in true]), strict=True):
                found[image][number] = own

    def outline(place: int, row: Row, box: Box, by_test: dict[int, Marks]) -> Outline:
        variables = {test: own[place] for test, own in by_test.items() if place in own}
        letters = " ".join(dict.fromkeys(filter(None, variables.values())))
        return Outline(box, row.head, _row_text(row), not believed([row]), list(variables), letters)

    return [
        sorted(
            (outline(place, row, row.box, by_test) for place, row in enumerate(objects) if row.box),
            key=lambda drawn: bool(drawn.tests),  # so that marked boxes lie on top
        )
        for objects, by_test in zip(rows, found, strict=True)
    ]


def _facts(example: Example) -> list[tuple[str, str]]:
    rows = example.scene.objects + example.scene.actions if example.scene else ()
    counts: dict[tuple[str, str], int] = {}
    for row in rows:
        fact = _row_text(row), "seen" if believed([row]) else "doubted"
        counts[fact] = counts.get(fact, 0) + 1
    facts = [(f"{count} x {text}" if count > 1 else text, kind) for (text, kind), count in counts.items()]
    return sorted(facts, key=lambda fact: fact[1] == "doubted")


def _row_text(row: Row) -> str:
    head, *tags = (word if sure == CERTAIN else f"{word} {sure}%" for word, sure in row.weighed())
    return f"{head} ({', '.join(tags)})" if tags else head
