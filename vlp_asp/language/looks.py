"""The fitted tests, which speak of how the whole image looks. Their meaning is in encodings/looks.lp."""

from collections.abc import Iterable
from typing import NamedTuple

from vlp_asp.language.program import CONFIDENCE, IMG, PHRASE, SIMILARITY, Call, Constant, Program, parts

LOOKS_MORE, LOOKS_LIKE, ANSWERS_YES = TESTS = "looks_more", "looks_like", "answers_yes"

MOST_PHRASES = 100
"""On one side of `looks_more`."""


def looks_more(like: Iterable[str], than: Iterable[str], threshold: int) -> Call:
    """The similarities to `like`, less those to `than`, sum to more than the threshold."""
    return Call(LOOKS_MORE, (IMG, _listed("like", like), _listed("than", than), Constant(SIMILARITY, threshold)))


def looks_like(phrase: str, threshold: int) -> Call:
    """The similarity to the phrase is more than the threshold."""
    return Call(LOOKS_LIKE, (IMG, Constant(PHRASE, phrase), Constant(SIMILARITY, threshold)))


def answers_yes(phrase: str, least: int) -> Call:
    """The model's confidence in the phrase is at least `least` percent."""
    return Call(ANSWERS_YES, (IMG, Constant(PHRASE, phrase), Constant(CONFIDENCE, least)))


class Phrases(NamedTuple):
    """What a scene needs in its fields of the same names."""

    similarities: tuple[str, ...]
    answers: tuple[str, ...]


def phrases_read(*programs: Program) -> Phrases:
    """The words and phrases that the programs' fitted tests read, sorted."""
    similarities: set[str] = set()
    answers: set[str] = set()
    for program in programs:
        for part in parts(program):
            if isinstance(part, Call) and part.name in TESTS:
                (answers if part.name == ANSWERS_YES else similarities).update(phrases_in(part))
    return Phrases(tuple(sorted(similarities)), tuple(sorted(answers)))


def phrases_in(program: Program) -> list[str]:
    return [str(part.value) for part in parts(program) if isinstance(part, Constant) and part.type == PHRASE]


def _listed(name: str, phrases: Iterable[str]) -> Call:
    return Call(name, tuple(Constant(PHRASE, phrase) for phrase in phrases))
