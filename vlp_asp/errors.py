"""The errors that a user can mend. Each message names the place, the cause and, where there is one, the way out."""

from collections.abc import Iterable
from difflib import get_close_matches


class VlpError(Exception):
    """The root of all of them. The CLI prints the message and exits with 2."""


class TaskError(VlpError):
    """A folder, a manifest or an image cannot be used."""


class LanguageError(VlpError):
    """A grammar file or a program is wrong, or a plug-in primitive failed."""


class SlowAspError(LanguageError):
    """A user's ASP outlasted the time limit."""

    def __str__(self) -> str:
        place = self.args[0]
        return (
            f"{place}: clingo did not get through this ASP within the time limit. Simplify it, or raise --time-limit."
        )


class PerceptionError(VlpError):
    """A model cannot be loaded or reached, or its reply cannot be read."""


class SearchError(VlpError):
    """The problem has no rule, or is too large to search."""


class OutOfMemoryError(SearchError):
    """The process that runs clingo ended before its answer."""


class SlowPluginError(SearchError):
    """A Python primitive outlasted its share of the time limit."""


class RunError(VlpError):
    """A run folder or a stored rule cannot be read or written."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown word; empty when nothing is close."""
    close = get_close_matches(word, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
