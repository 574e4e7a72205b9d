"""The folder that a run writes. It remembers what it wrote, so that it overwrites nothing else."""

import json
import os
from collections.abc import Mapping, Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from vlp_asp.errors import RunError
from vlp_asp.files import encoded, reported_write, write_atomically
from vlp_asp.rules.needs import words_read
from vlp_asp.rules.result import Result
from vlp_asp.rules.rule_file import RULE_FILE
from vlp_asp.tasks.folder import LEDGER, RUNS
from vlp_asp.tasks.manifest import SCENES_FILE as SCENES_FILE
from vlp_asp.tasks.manifest import manifest_line

REPORT_FILE = "report.html"
TASK = "task"
LP_FILES = (
    "facts.lp",
    "grammar.lp",
    "dsl.lp",
    "spatial.lp",
    "looks.lp",
    "measures.lp",
    "search.lp",
    "search_input.lp",
    "search_operators.lp",
    "search_costs.lp",
    "search_bounds.lp",
    "search_names.lp",
    "presolve.lp",
    "primitives.lp",
    "constraints.lp",
)
OWN_FILES = (*LP_FILES, RULE_FILE, SCENES_FILE, REPORT_FILE)


def is_run(path: Path) -> bool:
    return (path / "facts.lp").is_file() and (path / RULE_FILE).is_file()


def default_folder(task: str | Path) -> Path:
    """`runs/<task name>`, or the first of `<task name>-2`, `-3` and so on in which nothing would be lost.

    A run that is solved again keeps its folder.
    """
    if is_run(Path(task)):
        return Path(task)
    task = Path(task).resolve()
    name = task.name if task.is_dir() else f"{task.parent.name}-corrected" if task.name == SCENES_FILE else task.stem
    paths = (Path(RUNS, f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(path for path in paths if not path.is_file() and RunFolder(path).is_free_for(task))


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def foreign(self, names: Sequence[str]) -> list[str]:
        """Those of the files that exist, and that no run wrote as they are."""
        ledger = self.ledger()
        present = [name for name in names if (self.path / name).exists()]
        return [name for name in present if self._hash(name) not in ledger.get(name, ())]

    def is_free_for(self, task: Path) -> bool:
        """Whether it holds nothing but this task's own, unedited result."""
        return not self.foreign(OWN_FILES) and self.ledger().get(TASK, [str(task)]) == [str(task)]

    def check_writable(self, names: Sequence[str] = OWN_FILES) -> None:
        if foreign := self.foreign(names):
            raise RunError(
                f"{self.path / foreign[0]}: you have edited this file, or no run wrote it, so it is not overwritten. "
                "Choose another --out, or move the file."
            )
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not nearest.is_dir():
            raise RunError(f"{nearest}: this is a file, so the run folder cannot go there. Choose another --out.")
        if not os.access(nearest, os.W_OK):
            raise RunError(
                f"{nearest}: you cannot write here, so the run folder cannot go there. Choose another --out."
            )

    def write(
        self,
        files: Mapping[str, str | bytes],
        replacing: Sequence[str] = OWN_FILES,
        details: Mapping[str, Sequence[Any]] = {},
    ) -> None:
        """Writes `files`, and deletes the others of `replacing`. If a write fails, the earlier files stay.

        The `details`, such as the task's path, go into the ledger.
        """
        self.check_writable(replacing)
        before = self.ledger()
        new = {name: [sha256(encoded(text)).hexdigest()] for name, text in files.items()}
        # Until every file is in place, the ledger accepts the old content and the new.
        during = before | {name: hashes + before.get(name, []) for name, hashes in new.items()}
        write_atomically({self.path / name: text for name, text in {LEDGER: json.dumps(during), **files}.items()})
        with reported_write(self.path):
            for name in set(replacing) - set(files):
                (self.path / name).unlink(missing_ok=True)
        kept = {name: hashes for name, hashes in before.items() if name not in replacing}
        write_atomically({self.path / LEDGER: json.dumps({**kept, **new, **details})})

    def _hash(self, name: str) -> str | None:
        try:
            return sha256((self.path / name).read_bytes()).hexdigest()
        except OSError:
            return None

    def ledger(self) -> dict[str, list[Any]]:
        """The hashes of the files that runs wrote, by name, and the details of the last run."""
        try:
            return {name: list(hashes) for name, hashes in json.loads((self.path / LEDGER).read_bytes()).items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}


def result_files(solution: Result, command: str | None) -> dict[str, str]:
    from vlp_asp.views.report import report_html

    rule = solution.rule
    support, query = (
        [one.example for one in part] for part in (solution.support_predictions, solution.query_predictions)
    )
    if any(rule.vocabulary) and not any(words_read(rule.term, rule.grammar)):
        query = list(solution.task.query)  # No words were asked of them, and an empty scene would deny every word.
    lines = [
        manifest_line(example, split, str(example.file.absolute()) if example.file else None)
        for split, examples in (("support", support), ("query", query))
        for example in examples
    ]
    return {
        RULE_FILE: solution.rule.to_json_text(),
        SCENES_FILE: "".join(lines),
        REPORT_FILE: report_html(solution, command),
    }
