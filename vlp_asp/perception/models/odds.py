"""Putting questions to a server, and reading the odds of their answers from its reply."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from vlp_asp.perception.models.completion import Completion, Token
from vlp_asp.perception.models.interface import Question, Request, Unreadable
from vlp_asp.perception.models.schemas import fields, one_of
from vlp_asp.perception.pictures import Picture

UNLIKELY = math.log(1e-4)
"""The log-probability of an answer that the server did not mention."""

LEAST_SHARE = 0.01
"""Where the answers together are less likely than this, the model was about to say something else."""

TOKENS_A_QUESTION = 16
"""Hosted servers accept no lower limit."""

_FORM = """Look at the image, and answer each of these questions on its own.
{questions}
Reply with JSON alone, in the form {{"q1": "...", "q2": "..."}}, with one word or number for each question."""

_FIELD = re.compile(r"""\bq(\d+)["']?\s*:\s*["']?(\w+)""")


def alone(picture: Picture, question: Question) -> Request:
    return Request((picture,), question.prompt, TOKENS_A_QUESTION)


def form(picture: Picture, questions: Sequence[Question]) -> Request:
    """All the questions in one request."""
    named = {f"q{number}": question for number, question in enumerate(questions, 1)}
    prompt = _FORM.format(questions="\n".join(f"{name}: {question.prompt}" for name, question in named.items()))
    schema = fields(**{name: one_of([answer[0] for answer in question.answers]) for name, question in named.items()})
    return Request((picture,), prompt, TOKENS_A_QUESTION * (len(questions) + 1), schema)


def read_alone(reply: Completion, question: Question) -> list[float]:
    """From the first token's rivals, or else from the first word, a number, or a word that ends a clause."""
    first = next((token for token in reply.odds if token.token.strip()), None)
    candidates = [_rivals(first), [(word, 0.0) for word in re.findall(r"\A\W*(\w+)", reply.text)]]
    if not reply.cut:
        candidates.append([(word, 0.0) for word in re.findall(r"\b(\d+|\w+\b(?![ -]\w))", reply.text)])
    return _weights(candidates, question, reply)


def read_form(reply: Completion, questions: Sequence[Question]) -> list[list[float]]:
    """From the rivals of the token with which each answer starts, or else from the answer's text."""
    if reply.cut:
        raise Unreadable("it was cut short", reply.text)
    said = dict(_FIELD.findall(reply.text))
    ends = list(accumulate(len(token.token) for token in reply.odds))
    starts = {
        field[1]: next(token for token, end in zip(reply.odds, ends, strict=True) if end > field.start(2))
        for field in _FIELD.finditer("".join(token.token for token in reply.odds))
    }
    return [
        _weights([_rivals(starts.get(str(number))), [(said.get(str(number), ""), 0.0)]], question, reply)
        for number, question in enumerate(questions, 1)
    ]


Rivals = list[tuple[str, float]]
"""Words, with their log-probabilities."""


def _rivals(token: Token | None) -> Rivals:
    rivals = (token.top_logprobs if token else None) or []
    return [(re.sub(r"\W", "", rival.token), min(0.0, rival.logprob)) for rival in rivals if rival.logprob is not None]


def _weights(candidates: Iterable[Rivals], question: Question, reply: Completion) -> list[float]:
    """By the first of the candidates that names an answer."""
    answers = [{word.lower() for word in answer} for answer in question.answers]
    for rivals in candidates:
        shares = [sum(math.exp(odds) for word, odds in rivals if word.lower() in answer) for answer in answers]
        if sum(shares) >= LEAST_SHARE:
            return [math.log(share) if share else UNLIKELY + math.log(max(shares)) for share in shares]
    raise Unreadable(f"it does not answer {question.prompt!r}", reply.text)
