"""A report is passed on, so it names files without telling where on the disk they are."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

_ROOT = re.compile(r"""(?<![^\s'"(])(?:[A-Za-z]:)?[/\\]""")
"""Where an absolute path may begin in a sentence."""


def short_note(note: str) -> str:
    """Absolute paths lose their folders. Those may have spaces, so the disk is asked where they end."""
    for root in reversed(list(_ROOT.finditer(note))):
        ends = [end for end in range(root.end(), len(note)) if note[end] in "/\\"]
        if folders := [end for end in ends if os.path.isdir(note[root.start() : end])]:  # noqa: PTH112 - never raises
            note = note[: root.start()] + note[folders[-1] + 1 :]
    return note


def relative_command(command: str) -> str:
    """The same command, with its paths starting from the working folder."""
    words = []
    for word in shlex.split(command):
        option, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
        if Path(value).is_absolute() and Path(value).parent.exists():
            value = _relative(Path(value))
        words.append(option + equals + value)
    return shlex.join(words)


def way_down(file: Path) -> str | None:
    """From the working folder to a file in it. With this a page that knows its own address can find that folder."""
    way = Path(_relative(file))
    return None if ".." in way.parts else way.as_posix()


def _relative(path: Path) -> str:
    with suppress(ValueError):  # on Windows there is no way from one drive to another
        way = os.path.relpath(path.parent.resolve() / path.name)
        return f"./{way}" if way.startswith("-") else way
    return str(path)
