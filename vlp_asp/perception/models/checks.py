"""The questions about test pictures that are put to a server's model, and their right answers."""

import re
from collections.abc import Sequence

from vlp_asp.perception.models.cards import Figure, card
from vlp_asp.perception.models.interface import YES_OR_NO, Question, Request
from vlp_asp.perception.models.schemas import fields, one_of

COLOURS = ("white", "black", "red", "green", "blue", "yellow", "purple")
_SCHEMA = fields(colour=one_of(COLOURS))
_BRIEFLY = "Answer with one word."
"""Asked for JSON, a small model runs on if its server ignores the schema."""
_LIMIT = 64

FORM_PICTURE = card([Figure("red", "circle", (0.05, 0.3, 0.45, 0.7)), Figure("blue", "square", (0.55, 0.3, 0.95, 0.7))])
FORM_ANSWERS = {
    Question(f"Answer yes or no. Does the image contain any {thing}?", YES_OR_NO): present
    for thing, present in {
        "dog": False,
        "circle": True,
        "red thing": True,
        "green thing": False,
        "blue circle": False,
        "person": False,
        "blue square": True,
        "red square": False,
        "red circle": True,
        "triangle": False,
    }.items()
}
"""Small models answer these one at a time, but lose their way when all are in one prompt."""


def plain(colour: str) -> Request:
    return Request((card(ground=colour),), f"What colour is this picture? {_BRIEFLY}", _LIMIT, _SCHEMA)


def with_plain_first(request: Request, colour: str) -> Request:
    """As long a prompt, whose first picture is plain. A server that cuts long prompts drops that one first."""
    first, *others = request.pictures
    pictures = (card(ground=colour, size=first.pixels().size), *others)
    prompt = f"{request.prompt}\n\nLeave that for now. What colour fills the very first picture? {_BRIEFLY}"
    return Request(pictures, prompt, _LIMIT, _SCHEMA)


def names(reply: str, colour: str) -> bool:
    """Whether this is the first colour in the reply."""
    return next((word for word in re.findall(r"[a-z]+", reply.lower()) if word in COLOURS), None) == colour


def form_is_right(weights: Sequence[Sequence[float]]) -> bool:
    return [yes > no for yes, no in weights] == list(FORM_ANSWERS.values())
