"""The key under which a cell is stored: a hash of all that its outcome depends on."""

from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path

from vlp_asp.cache import Cache, key
from vlp_asp.experiments.baselines import BASELINES
from vlp_asp.experiments.plan import Cell, uses_model
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.learning.options import settings_of
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.models.source import locate
from vlp_asp.perception.pictures import identify
from vlp_asp.perception.prompting import Prompts
from vlp_asp.resources import data_folder
from vlp_asp.tasks import Task

_PACKAGE = Path(__file__).parents[1]
_ONLY_SHOWS = {"cli", "views", "teach", "report"}


def content_of(task: Task) -> str:
    """Labels, pixels and written scenes. Names and paths have no part in it."""
    examples = task.support + task.query
    pictures = identify([example for example in examples if example.scene is None or example.file], Cache())
    written = [(example.label, repr(example.scene)) for example in examples]
    return key(len(task.support), written, [picture.digest for picture in pictures])


def method_of(cell: Cell, embedder: str) -> str:
    """The code, the model and the settings. It fails if the model or the prompts cannot be found."""
    options = cell.options
    if cell.method in BASELINES:
        return key(_code(), cell.method, locate(embedder).version)
    parts: list[object] = [_code(), cell.method]
    if cell.method != "direct":
        grammar = load_grammar(options.grammar)
        parts += [_meaning(grammar), options.prior, sorted(options.forbid), float(options.time_limit)]
    if uses_model(cell):
        model = settings_of(options.model)
        version = CachedModel(model).source.version
        parts += [version, model.strategy, model.seed, model.effort, Prompts.read(model.prompts).custom]
    return key(*parts)


def _meaning(grammar: Grammar) -> str:
    primitives = {name: one._replace(place="", function=None) for name, one in grammar.primitives.items()}
    return repr(replace(grammar, name="", primitives=primitives))


@cache
def _code() -> str:
    files = {*data_folder("encodings").glob("*.lp"), *data_folder("grammars").glob("*.*")} | {
        file
        for file in _PACKAGE.rglob("*.*")
        if file.suffix in (".py", ".txt", ".lark", ".tsv") and _ONLY_SHOWS.isdisjoint(file.relative_to(_PACKAGE).parts)
    }
    return key(sorted(sha256(file.read_bytes()).hexdigest() for file in files))
