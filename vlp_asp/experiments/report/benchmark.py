"""What `benchmark` returns."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from vlp_asp.experiments.design import PARTS, Design
from vlp_asp.experiments.outcome import Result
from vlp_asp.experiments.plan import uses_model
from vlp_asp.experiments.report.table import Table, escaped
from vlp_asp.experiments.report.tables import Tables
from vlp_asp.text import plural

MARKDOWN_FILE, JSON_FILE = "results.md", "results.json"
PLOTS = {name: f"{name}.png" for name in ("accuracy", "symbols", "support", "edits")}
FILES = (MARKDOWN_FILE, JSON_FILE, *PLOTS.values())


@dataclass(frozen=True)
class Benchmark:
    design: Design
    results: Sequence[Result] = field(repr=False)
    planned: int
    """More than the results if the run was interrupted."""

    @cached_property
    def tables(self) -> dict[str, Table]:
        maker = Tables(self.design, self.results)
        makers = [*(getattr(maker, part) for part in PARTS if part in self.design.parts), maker.closing]
        return {table.name: table for make in makers for table in make() if table.rows}

    def markdown(self, *, plots: bool = False) -> str:
        sections = [
            table.markdown() + (f"\n![{table.title}]({PLOTS[name]})\n" if plots and name in self._plotted else "")
            for name, table in self.tables.items()
        ]
        return "\n".join([f"# Benchmark\n\n{self._summary()}\n", *sections])

    def to_json(self) -> dict[str, Any]:
        """It names no server, since a URL may hold a password."""
        model = self.design.model
        settings = {name: value for name, value in vars(self.design).items() if name != "concepts"} | {
            "model": {name: getattr(model, name) for name in ("model", "revision", "strategy", "effort")},
            "grammar": {name: str(grammar) for name, grammar in self.design.grammar.items()},
        }
        return {
            "settings": settings,
            "complete": len(self.results) == self.planned,
            "tables": {name: table.to_json() for name, table in self.tables.items()},
            "cells": [result.to_json() for result in self.results],
        }

    def files(self) -> dict[str, str | bytes]:
        files: dict[str, str | bytes] = {
            MARKDOWN_FILE: self.markdown(plots=True),
            JSON_FILE: json.dumps(self.to_json()) + "\n",
        }
        for name in self._plotted:
            from vlp_asp.experiments.report.plots import plot

            files[PLOTS[name]] = plot(self.tables[name], lines=name == "support")
        return files

    @property
    def _plotted(self) -> list[str]:
        return [name for name in self.tables if name in PLOTS]

    def _summary(self) -> str:
        design, results = self.design, self.results
        tasks = Counter(suite for suite, _ in {(r.cell.entry.suite, r.cell.entry.task.name): 0 for r in results})
        suites = ", ".join(f"{suite} ({plural(count, 'task')})" for suite, count in tasks.items())
        grammars = [f"{grammar} for {name}" for name, grammar in design.grammar.items() if name]
        grammars.append(f"{'otherwise ' if grammars else ''}{design.grammar.get('', 'default')}")
        outcomes = {result.key: result.outcome for result in results}.values()
        failed = sum(bool(outcome.failure) for outcome in outcomes)
        unread = sum(outcome.attempt.answers.count(None) for outcome in outcomes)
        model = f"Model: {design.model.model}. " if any(uses_model(result.cell) for result in results) else ""
        lines = [
            f"{model}Seeds: {design.seeds}. Grammar: {', '.join(grammars)}.",
            f"Suites: {suites}." + (f" One task in {design.every} was taken." if design.every > 1 else ""),
            f"Failed cells: {failed:,}. Unreadable answers, each counted as half right: {unread:,}.",
            "In brackets is the 95% interval, from resampling the tasks and their queries.",
        ]
        if len(results) < self.planned:
            lines.insert(0, f"Incomplete: {len(results):,} of {self.planned:,} cells.")
        return "\n".join(f"- {escaped(line)}" for line in lines)
