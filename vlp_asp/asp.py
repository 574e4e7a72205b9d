"""Calling clingo: quoting, error messages, and users' own ASP files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path

import clingo

from vlp_asp.errors import LanguageError
from vlp_asp.resources import data_folder
from vlp_asp.text import read_text

LARGEST_NUMBER = 2**31 - 1
TOO_LARGE = f"does not fit in clingo's 32 bits, which end at {LARGEST_NUMBER:,}."

_BEFORE_PARSING = re.compile(
    r"""%\*.*?\*% | %[^\n]* | "(?:\\.|[^"\\\n\0])*"  # comments and strings may hold anything
    | (?P<character> [^\x01-\x7f] )
    | (?P<directive> \#script | \#include | \#program )
    | (?P<number> \b (?: [1-9][0-9]{9,99} | 0x[0-9A-Fa-f]+ | 0o[0-7]+ | 0b[01]+ ) )""",
    re.DOTALL | re.VERBOSE,
)
"""What clingo's parser must not meet: it aborts on such a character, acts on a directive, and wraps a large number."""


@cache
def encoding(name: str) -> str:
    return (data_folder("encodings") / name).read_text(encoding="utf-8")


@lru_cache(maxsize=2**16)
def quoted(word: str) -> str:
    return str(clingo.String(word))


@contextmanager
def reported(place: str) -> Iterator[clingo.Logger]:
    """A logger for clingo. If clingo fails, its first error becomes ours, with `place` as the file's name."""
    messages: list[str] = []

    def log(code: clingo.MessageCode, message: str) -> None:
        if code == clingo.MessageCode.RuntimeError:
            messages.append(message)

    try:
        yield log
    except RuntimeError as error:
        message = (messages[0] if messages else f"{place}: {error}").strip()
        raise LanguageError(re.sub(r"<(block|string)>", lambda _: place, message)) from None


def grounded(program: str, place: str, *options: str) -> clingo.Control:
    """A control that is ready to solve the program. An error in it is reported as one in `place`."""
    with reported(place) as logger:
        control = clingo.Control(["--warn=none", *options], logger)
        control.add(program)
        control.ground([("base", [])])
    return control


def shown_tuples(program: str, place: str) -> list[str]:
    """What its first two answer sets show, each as one tuple. That is several times quicker to read than each atom."""
    control = grounded(program, place, "--models=2")  # It must outlive the solve, which does not hold on to it.
    with control.solve(yield_=True) as models:
        return [str(clingo.Tuple_(model.symbols(shown=True))) for model in models]


def read_asp(path: Path) -> str:
    """The text of a user's ASP file, checked for syntax and safety of variables."""
    text = read_text(path, LanguageError, most_bytes=2**30) + "\n"
    check_asp(text, str(path))
    return text


def check_asp(text: str, place: str) -> None:
    for match in _BEFORE_PARSING.finditer(text):
        if match.lastgroup and (cause := _fault(match.lastgroup, match[0])):
            line = text.count("\n", 0, match.start()) + 1
            raise LanguageError(f"{place}:{line}: {cause}")
    with reported(place) as logger:
        control = clingo.Control(logger=logger)
        control.add(text)
        control.ground([])


def _fault(kind: str, found: str) -> str | None:
    if kind == "number":
        return f"{found} {TOO_LARGE}" if int(found, 0) > LARGEST_NUMBER else None
    return f"{found} is not allowed here." if kind == "directive" else f"put {found!r} inside double quotes."
