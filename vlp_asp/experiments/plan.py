"""The cells of a benchmark: each is one method on one task, under one condition, for one seed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from vlp_asp.cache import key
from vlp_asp.errors import VlpError, suggestion
from vlp_asp.experiments.baselines import BASELINES
from vlp_asp.experiments.deals import largest_size
from vlp_asp.experiments.design import METHODS, Design
from vlp_asp.experiments.heap_search import can_search
from vlp_asp.experiments.suites import Entry
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.program import quote
from vlp_asp.learning.options import Options
from vlp_asp.resources import data_folder
from vlp_asp.scenes import Vocabulary
from vlp_asp.tasks import Task

SEARCHES = ("ours", "paper")
"""The methods that are `solve`."""

PLAIN, UNIFORM, SAMPLED, SIZES_ADDED, SYMBOLS_REMOVED = "plain", "uniform", "sampled", "sizes added", "symbols removed"


class Cell(NamedTuple):
    entry: Entry
    method: str
    condition: str
    seed: int
    options: Options
    size: int | None = None


def size_condition(size: int) -> str:
    return f"{size} images"


def uses_model(cell: Cell) -> bool:
    """Whether the vision-language model has a part in it."""
    if cell.method in (*BASELINES, "heap"):
        return False
    asks = any(primitive.kind == "ask" for primitive in load_grammar(cell.options.grammar).primitives.values())
    return asks or cell.method not in SEARCHES or not _is_written(cell.entry.task)


def plan(entries: Sequence[Entry], design: Design, scratch: Path) -> list[Cell]:
    """Checks all that can be checked without a model. Edited grammars are written into `scratch`."""
    names = {"", *(name for entry in entries for name in (entry.suite, entry.task.name))}
    for name, grammar in design.grammar.items():
        load_grammar(grammar)
        if name not in names:
            raise VlpError(f"--grammar: there is no suite or task called '{name}'.{suggestion(name, names)}")
    cells = [
        cell
        for _, suite in groupby(entries, lambda entry: entry.suite)
        for entry in islice(suite, None, None, design.every)
        for method in METHODS
        if method in _methods(entry.task, design) and _applies(method, entry.task, _options(entry, method, design))
        for seed in range(design.seeds)
        for cell in _conditions(Cell(entry, method, PLAIN, seed, _options(entry, method, design)), design, scratch)
    ]
    if not cells:
        raise VlpError(
            "These methods and parts have nothing to run on these tasks. Written scenes without images take only ours, "
            "heap and structured, and the part 'support' needs as many images as the largest of --sizes."
        )
    return cells


def _conditions(plain: Cell, design: Design, scratch: Path) -> Iterator[Cell]:
    options, task, parts, searches = plain.options, plain.entry.task, set(design.parts), plain.method in SEARCHES
    variants = {}
    if "weights" in parts and searches:
        variants[UNIFORM] = replace(options, prior="uniform")
    if "decoding" in parts and uses_model(plain):
        variants[SAMPLED] = replace(options, model=replace(design.model, seed=plain.seed))
    if "edits" in parts and searches:
        if _has_images(task):
            variants[SIZES_ADDED] = replace(options, grammar=_with_sizes(options.grammar or "default", scratch))
        if design.forbid:
            variants[SYMBOLS_REMOVED] = replace(options, forbid=_removable(design.forbid, task, options))
    if variants or parts & {"accuracy", "time", "tokens", "parsing"} or ("symbols" in parts and searches):
        yield plain
    yield from (plain._replace(condition=name, options=variant) for name, variant in variants.items())
    if "support" in parts and largest_size(task) >= max(design.sizes):
        yield from (plain._replace(condition=size_condition(size), size=size) for size in sorted(set(design.sizes)))


def _options(entry: Entry, method: str, design: Design) -> Options:
    named = (design.grammar[name] for name in (entry.task.name, entry.suite, "") if name in design.grammar)
    grammar = next(named, "default")
    if method == "paper" and entry.suite in (file.stem for file in data_folder("grammars").glob("*.vlp")):
        grammar = entry.suite  # The paper has a DSL for each data set.
    return Options(
        grammar=grammar, model=design.model, paper=method == "paper", time_limit=design.time_limit, analyse=False
    )


def _methods(task: Task, design: Design) -> Sequence[str]:
    return design.methods or (("ours", "heap") if _is_written(task) else METHODS)


def _applies(method: str, task: Task, options: Options) -> bool:
    if method == "heap":
        return _is_written(task) and can_search(load_grammar(options.grammar))
    if method == "paper":
        return not _is_written(task)
    return method not in ("direct", *BASELINES) or _has_images(task)


def _is_written(task: Task) -> bool:
    return all(example.scene for example in task.support + task.query)


def _has_images(task: Task) -> bool:
    return all(example.scene is None or example.file for example in task.support + task.query)


def _removable(symbols: Sequence[str], task: Task, options: Options) -> Sequence[str]:
    """`solve` refuses to forbid a word that written scenes lack, and in a suite some task always lacks it."""
    if not all(example.scene for example in task.support):
        return symbols
    words = Vocabulary.of(example.scene for example in task.support if example.scene)
    known = {*load_grammar(options.grammar).primitives, *(word for own in words for word in own)}
    return [symbol for symbol in symbols if symbol in known]


def _with_sizes(grammar: str | Path, scratch: Path) -> Path:
    source = str(Path(grammar).absolute() if Path(grammar).is_file() else grammar)
    file = scratch / f"{key(source)}.vlp"
    file.write_text(f'include {quote(source)}\ninclude "sizes"\n', encoding="utf-8")
    return file
