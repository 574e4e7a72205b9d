"""The templates, styles and scripts that the report and the teaching page share."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vlp_asp.text import plural, printable

TEMPLATES = Path(__file__).with_name("templates")


@cache
def templates(*folders: Path) -> Environment:
    """Those in the folders, and the shared ones. Whatever is filled in stays text."""

    def visible(value: Any) -> Any:
        return printable(value) if type(value) is str else value

    environment = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=visible,
        optimized=False,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["plural"] = plural
    return environment
