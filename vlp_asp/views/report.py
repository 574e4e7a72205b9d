"""A solution as one page of HTML that needs nothing else."""

from base64 import b64encode
from collections import Counter
from collections.abc import Container, Sequence
from io import BytesIO
from math import sqrt
from pathlib import Path

from jinja2 import Environment

from vlp_asp.errors import TaskError
from vlp_asp.language.english import english
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.result import Result
from vlp_asp.tasks.listing import short_names
from vlp_asp.tasks.task import Example
from vlp_asp.views import cards, paths, verdict
from vlp_asp.views.cards import Card, Picture, is_mistake
from vlp_asp.views.pages import templates
from vlp_asp.views.remarks import remarks

REPORT_FILE = "report.html"
MOST_IMAGES = 2_000
_MOST_IN_A_NOTEBOOK = 12

_ALL_PIXELS = 20_000_000
_SIDES = (240, 640)
"""The pictures of a task share `_ALL_PIXELS`, with a longer side in this range."""


def report_html(solution: Result, command: str | None, most_images: int = MOST_IMAGES) -> str:
    rule, said = solution.rule, list(remarks(solution))
    support, query = solution.support_predictions, solution.query_predictions
    named = {name for remark in said for item in remark.items for name in item.images}
    names = short_names(answer.image for answer in (*support, *query))
    tests, total = cards.tests_of(rule), len(support) + len(query)
    if solution.task.among_classes:
        support, query = _of_one_class(support, named), _of_one_class(query, named)
    shown = _chosen(support, query, named, most_images)
    side = min(max(round(sqrt(_ALL_PIXELS / total)), _SIDES[0]), _SIDES[1])
    facts = cards.facts([answer for answer, _ in shown], tests, rule.grammar)
    listed = [
        Card(number, names[answer.image], answer, facts[number], _picture(answer.example, side), split)
        for number, (answer, split) in enumerate(shown)
    ]
    template = templates().get_template("report.html")
    return template.render(
        solution=solution,
        verdict=verdict,
        notes=[paths.short_note(note) for note in solution.notes],
        tree=cards.tree(rule),
        tests=[english(test, rule.grammar) for test in tests],
        remarks=said,
        names=names,
        numbers={card.answer.image: card.number for card in listed},
        command=command and paths.relative_command(command),
        way_down=solution.folder and paths.way_down(solution.folder / REPORT_FILE),
        cards=listed,
        has_boxes=any(fact.box for card in listed if card.picture.address for fact in card.facts),
        total=total,
    )


def notebook_html(solution: Result) -> str:
    """In a frame, so that its styles and the notebook's leave each other alone."""
    frame = '<iframe srcdoc="{{ page }}" sandbox="allow-scripts" style="width:100%;height:40em;border:0"></iframe>'
    return Environment(autoescape=True).from_string(frame).render(page=report_html(solution, None, _MOST_IN_A_NOTEBOOK))


def _of_one_class(answers: Sequence[Prediction], named: Container[str]) -> list[Prediction]:
    """The images that concern the class, and about as many others. Each of those is in its own class's report."""
    concerns = [bool(answer.example.label or answer.prediction) or answer.image in named for answer in answers]
    step = max(1, concerns.count(False) // max(1, concerns.count(True)))
    return [answer for place, answer in enumerate(answers) if concerns[place] or place % step == 0]


def _chosen(
    support: Sequence[Prediction], query: Sequence[Prediction], named: Container[str], room: int
) -> list[tuple[Prediction, str]]:
    """The images to show, mistakes first. Queries tell more, so the support is cut first, to a tenth of the room."""

    def most_telling(answers: Sequence[Prediction], count: int) -> list[Prediction]:
        turns: Counter[bool | None] = Counter()
        order = []
        for place, answer in enumerate(answers):
            turns[answer.example.label] += 1  # so that a cut keeps some of each label
            order.append((answer.image not in named, not is_mistake(answer), turns[answer.example.label], place))
        return [answers[place] for place in sorted(key[-1] for key in sorted(order)[:count])]

    queries = most_telling(query, room - min(len(support), room // 10))
    shown = [(answer, "support") for answer in most_telling(support, room - len(queries))]
    shown += [(answer, "query") for answer in queries]
    return sorted(shown, key=lambda pair: not is_mistake(pair[0]))


def _picture(example: Example, side: int) -> Picture:
    source = example.file if isinstance(example.image, Path) else example.image
    if source is None:
        return Picture(None)
    from PIL import Image

    from vlp_asp.tasks.images import thumbnail

    try:
        jpeg = thumbnail(source, side, example.crop)
    except TaskError:  # only under a written scene, whose image is optional
        return Picture(None)
    return Picture(f"data:image/jpeg;base64,{b64encode(jpeg).decode()}", *Image.open(BytesIO(jpeg)).size)
