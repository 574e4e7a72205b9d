"""Putting a result into its run folder. The rule that was there is kept, and notes say what has changed."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from itertools import count
from pathlib import Path
from typing import Any

from vlp_asp.errors import RunError
from vlp_asp.rules.result import Confusion
from vlp_asp.rules.rule_file import FORMAT_VERSION, RULE_FILE, StoredClasses, json_text, read_json, shaped
from vlp_asp.rules.rule_set import folder_name, ranked
from vlp_asp.runs.folder import OWN_FILES, SCENES_FILE, TASK, RunFolder
from vlp_asp.runs.solution import Solution
from vlp_asp.text import some

_OPTIONS, _SUPPORT = "options", "support"


def save(
    solution: Solution, files: Mapping[str, str], flags: Sequence[str] | None, replacing: Sequence[str] = OWN_FILES
) -> Solution:
    """The solution with notes on the changes. `flags` are its options, or None if the run's earlier ones stand."""
    assert solution.folder is not None
    folder, task = RunFolder(solution.folder), solution.task
    details: dict[str, Sequence[Any]] = {_SUPPORT: astuple(solution.support)}
    if task.path and task.path.resolve() != folder.path.resolve():
        details[TASK] = [str(task.path.resolve())]
    notes = []
    if flags is not None:
        details[_OPTIONS] = flags
        notes += _changed_options(folder.ledger().get(_OPTIONS), flags)
    notes += replace_rule(folder, files, replacing, details)
    if not task.among_classes:
        notes += _tell_the_classes(folder.path, task.path)
    return replace(solution, notes=[*solution.notes, *notes])


def replace_rule(
    folder: RunFolder, files: Mapping[str, str], replacing: Sequence[str], details: Mapping[str, Sequence[Any]]
) -> list[str]:
    """Writes the files, and a copy of the folder's rule if theirs is another."""
    folder.check_writable(replacing)
    before = _stored(folder.path)
    if not before or _essence(before) == _essence(json.loads(files[RULE_FILE])):
        folder.write(files, replacing, details)
        return []
    names = (f"earlier-rule-{number}.json" for number in count(1))
    copy = next(name for name in names if not (folder.path / name).exists())
    folder.write({copy: (folder.path / RULE_FILE).read_bytes(), **files}, replacing, details)
    was = f" It was: {before['english']}." if before.get("english") else ""
    return [f"The rule in {folder.path} has changed.{was} That one is kept as {copy}."]


def _changed_options(before: Sequence[str] | None, now: Sequence[str]) -> list[str]:
    if before is None or set(before) == set(now):
        return []
    changes = {"with": [flag for flag in now if flag not in before], "without": [f for f in before if f not in now]}
    told = (f"{word} {some(flags, 10)}" for word, flags in changes.items() if flags)
    return [f"Unlike the earlier run in this folder, this one is {', and '.join(told)}."]


def _tell_the_classes(run: Path, task: Path | None) -> list[str]:
    """A run of several classes has a copy of each one's rule, and ranks them by how they did on the support."""
    if not (found := _class_at(run)):
        if task and task.name == SCENES_FILE and _class_at(task.parent):
            return [f"{task.parent.parent} keeps its rule for this class. To replace it, use --out {task.parent}."]
        return []
    name, stored = found
    parent = RunFolder(run.resolve().parent)
    if parent.foreign([RULE_FILE]):
        return [f"You have edited the {RULE_FILE} of all the classes, so it keeps its earlier rule for {name}."]
    rules, order, otherwise = stored.classes | {name: _stored(run)}, list(stored.classes), stored.otherwise
    counts = {one: RunFolder(parent.path / folder_name(one)).ledger().get(_SUPPORT, []) for one in sorted(rules)}
    if all(counts.values()):
        order, otherwise = ranked({one: Confusion(*table) for one, table in counts.items()})
    text = json_text(StoredClasses(FORMAT_VERSION, {one: rules[one] for one in order}, otherwise))
    parent.write({RULE_FILE: text}, [RULE_FILE])
    return [f"The run of all the classes now has this rule for {name}."]


def _class_at(run: Path) -> tuple[str, StoredClasses] | None:
    """The class whose folder this is, and the rules of all the classes."""
    run = run.resolve()
    if "classes" not in (content := _stored(run.parent)):
        return None
    stored = shaped(content, StoredClasses, run.parent / RULE_FILE)
    return next(((name, stored) for name in stored.classes if folder_name(name) == run.name), None)


def _stored(folder: Path) -> dict[str, Any]:
    try:
        return read_json(folder / RULE_FILE)[1]
    except RunError:
        return {}


def _essence(rule: dict[str, Any]) -> object:
    """What makes it another rule."""
    if "classes" in rule:
        return {name: _essence(one) for name, one in rule["classes"].items()}
    return rule["program"], (rule["model"] or {}).get("model"), rule["grammar"]["is_a"], rule["grammar"]["dsl"]
