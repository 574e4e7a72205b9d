"""A table of the report, as Markdown and as JSON."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from vlp_asp.experiments.report.estimates import Estimate
from vlp_asp.text import printable

Value = str | int | float | Estimate | None


class Table(NamedTuple):
    name: str
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]

    def markdown(self) -> str:
        rows = [list(map(_shown, row)) for row in (self.header, *self.rows)]
        rows.insert(1, ["---"] * len(self.header))
        lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return f"## {self.title}\n\n{self.note}\n\n{lines}\n"

    def to_json(self) -> dict[str, Any]:
        rows = [[value._asdict() if isinstance(value, Estimate) else value for value in row] for row in self.rows]
        return {"header": self.header, "rows": rows}


def escaped(text: str) -> str:
    """Nothing in it acts as Markdown, HTML or a terminal's control code."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", printable(text))


def _shown(value: Value) -> str:
    match value:
        case Estimate(mean, low, high):
            return f"{mean:z.1f} ({low:z.1f} to {high:z.1f})"
        case float():
            return f"{value:.1f}"
        case int():
            return f"{value:,}"
    return "" if value is None else escaped(value)
