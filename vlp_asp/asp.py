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


def read_asp(path: Path) -> str:
    """The text of a user's ASP file, checked for syntax and safety of variables."""
    text = read_text(path, LanguageError, most_bytes=2**30) + "\n"
    check_asp(text, str(path))
    return text


def check_asp(text: str, place: str) -> None:
    # Clingo aborts the process on a non-ASCII character outside a string, and stops reading at a NUL.
    pieces = r'%\*.*?\*%|%[^\n]*|"(?:\\.|[^"\\\n\0])*"|([^\x01-\x7f]|#script|#include|#program)'
    for match in re.finditer(pieces, text, re.DOTALL):
        if found := match[1]:
            cause = f"{found} is not allowed here" if found[0] == "#" else f"put {found!r} inside double quotes"
            raise LanguageError(f"{place}:{text.count(chr(10), 0, match.start()) + 1}: {cause}.")
    with reported(place) as logger:
        control = clingo.Control(logger=logger)
        control.add(text)
        control.ground([])
