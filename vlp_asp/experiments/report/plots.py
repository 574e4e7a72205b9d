"""A table of estimates as a picture."""

import warnings
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from vlp_asp.experiments.report.estimates import Estimate
from vlp_asp.experiments.report.table import Table
from vlp_asp.text import printable


def plot(table: Table, *, lines: bool) -> bytes:
    """A PNG with a line, or a bar in each group, for each row. A letter that the font lacks is drawn as a box."""
    with rc_context({"text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(9, 3.6), layout="constrained")
        axes = figure.subplots()
        places, width = np.arange(len(table.header) - 1), (0.2 if lines else 0.8) / len(table.rows)
        drawn: list[Any] = []
        for number, (_, *values) in enumerate(table.rows):
            mean, low, high = np.array(
                [value[:3] if isinstance(value, Estimate) else [np.nan] * 3 for value in values]
            ).T
            shifted = places + width * (number - (len(table.rows) - 1) / 2)
            spread = np.abs([mean - low, high - mean])
            drawn.append(
                axes.errorbar(shifted, mean, spread, marker="o", elinewidth=0.8)
                if lines
                else axes.bar(shifted, mean, width, yerr=spread, error_kw={"elinewidth": 0.8})
            )
        axes.set_xticks(places, [printable(name) for name in table.header[1:]])
        axes.set(title=table.title, ylabel="Percent, with its 95% interval", ylim=(None if lines else 0, 101))
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(drawn, [printable(str(row[0])) for row in table.rows], loc="outside right center", frameon=False)
        file = BytesIO()
        figure.savefig(file, format="png", dpi=100)
    return file.getvalue()
