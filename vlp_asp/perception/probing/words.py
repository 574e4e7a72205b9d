"""The things, qualities and activities that an English caption names."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from vlp_asp.scenes import Vocabulary

PARSER_VERSION = 1
"""Raise it with any change here: results are cached."""

SINGULAR = frozenset("a an one another each every".split())  # noqa: SIM905
DETERMINERS = SINGULAR | frozenset(
    """the this these those his her its their my our your some any no few several many multiple various other all both
    more most two three four five six seven eight nine ten""".split()  # noqa: SIM905
)
COPULAS = frozenset("is are was were be been being appears appear seems seem looks look".split())  # noqa: SIM905
JOINTS = frozenset(["and", "also", "while"])
FUNCTION_WORDS = (
    DETERMINERS
    | COPULAS
    | frozenset(
        """about above across after against along alongside among and around as at atop before behind below beneath
        beside between but by can could do does down during for from has have having he her here him i if in including
        inside into it itself like may might near nearby next not of off on onto or out outside over possibly she so
        such than that them there they through throughout to together toward towards under underneath up upon us we
        what when where which while who with within without you also very clearly likely s t""".split()  # noqa: SIM905
    )
)
ABOUT_THE_PICTURE = frozenset(
    """image picture photo photograph scene view background foreground left right top bottom front back side center
    middle distance color colour colored shape size type kind variety group couple pair lot number set part piece
    see show depict feature contain include make place locate position visible different same similar first second
    third series mix specify object thing something item""".split()  # noqa: SIM905
)
"""Words with which a caption speaks of itself or of the layout, and not of what is there."""


def mentioned(caption: str) -> Vocabulary:
    """Nouns in the singular, alone and in compounds; adjectives; and verbs in their -ing form."""
    tokens = re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)*|[^\w\s]|\d+", caption.lower())
    if tokens and not _lemmas(tokens[-1]):  # a full stop, or a word that the length limit cut in two
        tokens.pop()
    found: tuple[set[str], ...] = (set(), set(), set())
    at = 0
    for content, group in groupby(tokens, _is_content):
        run = list(group)
        if content:
            for role, word in _roles(run, tokens[at - 1] if at else "", tokens[at + len(run) : at + len(run) + 2]):
                found[role].add(word)
        at += len(run)
    return Vocabulary(*(tuple(sorted(word for word in words if not _is_about_the_picture(word))) for words in found))


OBJECT, PROPERTY, ACTION = range(3)


def _roles(run: list[str], before: str, after: list[str]) -> Iterator[tuple[int, str]]:
    """Split a run of content words at its first verb: "a [young man riding brown horses] on"."""
    for at, word in enumerate(run):
        follows_noun = at > 0 and _lemma(run[at - 1], "NOUN") and not _lemma(run[at - 1], "ADJ")
        verb = _lemma(word, "VERB")
        joined = before in JOINTS and (len(run) > 1 or after[:1] not in ([], ["."], [","]))
        opens_clause = at == 0 and (before in COPULAS or joined or not (before in DETERMINERS or _lemma(word, "NOUN")))
        inflected = word.endswith("ing") or not _lemma(word, "NOUN") or (before in SINGULAR and word.endswith("s"))
        if verb and verb != word and inflected and (follows_noun or opens_clause):
            yield from _phrase(run[:at], before, [])
            if word.endswith("ing"):
                yield ACTION, word
            elif not word.endswith("s"):
                yield PROPERTY, word
            yield from _roles(run[at + 1 :], "the", after)
            return
    yield from _phrase(run, before, after)


def _phrase(words: list[str], before: str, after: list[str]) -> Iterator[tuple[int, str]]:
    """A noun after its modifiers, or adjectives alone, as in "is red" and "a red and blue ball"."""
    if not words:
        return
    *modifiers, last = words
    noun = _singular(last)
    listed = len(after) == 2 and after[0] in ("and", ",") and _is_content(after[1]) and _lemma(after[1], "ADJ")
    if _lemma(last, "ADJ") and (listed or not noun or (not modifiers and before not in DETERMINERS)):
        modifiers, noun = words, ""
    yield from ((PROPERTY, word) for word in modifiers if _is_quality(word))
    if noun:
        yield OBJECT, noun
        if modifiers and not _is_quality(modifiers[-1]) and _lemma(modifiers[-1], "NOUN"):
            yield OBJECT, f"{modifiers[-1]} {noun}"
            yield OBJECT, _singular(modifiers[-1])


def _singular(word: str) -> str:
    """Empty if the word is no noun. One that the dictionary lacks is taken for a noun."""
    if word == "people":
        return "person"
    return _lemma(word, "NOUN") if _lemmas(word) else re.sub("(?<=[^isu])s$", "", word)


def _is_content(token: str) -> bool:
    return token[0].isalpha() and len(token) > 1 and token not in FUNCTION_WORDS


def _is_quality(word: str) -> bool:
    return bool(_lemma(word, "ADJ")) or word.endswith("ed") or not _lemmas(word)


def _is_about_the_picture(symbol: str) -> bool:
    last = symbol.split()[-1]
    return last in ABOUT_THE_PICTURE or _lemma(last, "VERB") in ABOUT_THE_PICTURE


def _lemma(word: str, part_of_speech: str) -> str:
    """The word's dictionary form in this role; empty if it cannot have the role."""
    return _lemmas(word).get(part_of_speech, ("",))[0]


@cache
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas

    return dict(getAllLemmas(word))
