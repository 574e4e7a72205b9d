"""Text that Lark parses, and errors that point into it."""

import os
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from vlp_asp.errors import LanguageError
from vlp_asp.text import read_text

MOST_ASP_BYTES = 2**30

_TERMINALS = {
    "NAME": "a name that starts in lower case",
    "TYPE": "a type",
    "MEMBER": "a word",
    "WORD": "a word",
    "PERCENTAGE": "a word",
    "NUMBER": "a number",
    "STRING": "text in double quotes",
    "_ARROW": "'->'",
    "_NEWLINE": "the end of the line",
    "$END": "the end",
}

_CODE = re.compile(r'[\n"→]|->|:-|:~|#m[a-z]+\s*\{|\)\s*\.\s*($|%)')
"""Signs that the name of a file does not have."""


@cache
def parser(name: str) -> Lark:
    """Lark keeps its tables beside Python's own compiled files, where it may write there."""
    here = Path(__file__).parent
    tables = str(here / "__pycache__" / f"{name}.lark.pickle")
    return Lark.open(str(here / f"{name}.lark"), parser="lalr", maybe_placeholders=False, cache=tables)


def is_text(given: str | Path) -> bool:
    """Whether a grammar or constraints are written out, and are not the name of a file."""
    return isinstance(given, str) and bool(_CODE.search(given)) and not os.access(given, os.F_OK)


def unquoted(token: Token) -> str:
    return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token.type == "STRING" else str(token)


class Source(NamedTuple):
    name: str
    text: str

    @classmethod
    def of_file(cls, path: Path, most_bytes: int = 2**20) -> "Source":
        return cls(str(path), read_text(path, LanguageError, most_bytes) + "\n")

    def parse(self, syntax: str) -> Tree[Token]:
        lark = parser(syntax)
        try:
            return lark.parse(self.text)
        except UnexpectedCharacters as error:
            cause = "this quote is never closed" if error.char == '"' else f"unexpected {error.char!r}"
            raise self._error(error.pos_in_stream or 0, f"{cause}.") from None
        except UnexpectedToken as error:
            token, accepts = error.token, error.accepts - {"REPEATED"}  # which only built-in quantifiers have
            wanted = {_TERMINALS.get(name) or f"'{lark.get_terminal(name).pattern.value}'" for name in accepts}
            found = _TERMINALS[token.type] if token.type in ("$END", "_NEWLINE") else f"'{token}'"
            position = len(self.text.rstrip()) if token.type == "$END" else token.start_pos
            raise self._error(position, f"expected {' or '.join(sorted(wanted))}, but found {found}.") from None

    def error(self, token: Token, cause: str) -> LanguageError:
        return self._error(token.start_pos or 0, cause)

    def _error(self, position: int, cause: str) -> LanguageError:
        before = self.text[:position].split("\n")
        column = len(before[-1])
        start = max(0, column - 100)
        line = self.text.split("\n")[len(before) - 1].replace("\t", " ")[start : column + 100]
        return LanguageError(f"{self.name}:{len(before)}:{column + 1}: {cause}\n  {line}\n  {' ' * (column - start)}^")
