"""The format of `rule.json`. A field that is added later has a default, and is written only where it is used."""

import json
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from vlp_asp.asp import check_asp
from vlp_asp.errors import RunError, TaskError
from vlp_asp.files import write_atomically
from vlp_asp.language.english import english
from vlp_asp.language.grammar import Grammar, Primitive, vocabulary_of
from vlp_asp.language.grammar_file import PLUG_IN_GRAMMARS, Functions, load_grammar, stored_grammar
from vlp_asp.language.measures import python_used
from vlp_asp.language.program import Program
from vlp_asp.language.python_file import FUNCTION
from vlp_asp.language.sexpression import parse_program
from vlp_asp.rules.confidence import Calibration
from vlp_asp.rules.corrections import Corrections
from vlp_asp.scenes import LIKELY, Scene, Vocabulary, is_word
from vlp_asp.tasks.written import scene_in, write_scene
from vlp_asp.text import read_text

RULE_FILE = "rule.json"
FORMAT_VERSION = 1

Shape = TypeVar("Shape")


class _Words(Struct):
    objects: tuple[str, ...]
    properties: tuple[str, ...]
    actions: tuple[str, ...]


class _Thresholds(Struct):
    default: int


class _Grammar(Struct, omit_defaults=True):
    name: str
    declarations: list[str]
    python: list[str]
    """The primitives whose code the file does not have."""
    asp: str
    dsl: str | None
    is_a: tuple[tuple[str, str], ...]
    code: dict[str, str] = {}
    """For each of `python`, a hash of the code that the rule was learnt with."""

    def __post_init__(self) -> None:
        if not all(is_word(word) for pair in self.is_a for word in pair):
            raise ValueError("is_a must have pairs of words")


class _Version(Struct):
    format_version: int


class _Rule(_Version, omit_defaults=True, kw_only=True):
    program: str
    english: str = ""
    vocabulary: _Words
    model: dict[str, Any] | None
    thresholds: _Thresholds
    grammar: _Grammar
    calibration: Calibration | None = None
    corrections: dict[str, dict[str, Any]] = {}


class StoredClasses(_Version):
    classes: dict[str, Any]
    """The stored rule of each."""
    otherwise: str

    def __post_init__(self) -> None:
        if self.otherwise not in self.classes:
            raise ValueError("'otherwise' must be one of the classes")


class StoredRule(NamedTuple):
    program: Program
    grammar: Grammar
    model: dict[str, Any] | None
    calibration: Calibration | None = None
    corrections: Corrections = MappingProxyType({})


def rule_text(rule: StoredRule) -> str:
    program, grammar, model, calibration, corrections = rule
    python = {name: _stored_code(primitive) for name, primitive in grammar.primitives.items() if primitive.in_python}
    code = {name: code for name, code in python.items() if code}
    stored = _Rule(
        FORMAT_VERSION,
        program=str(program),
        english=english(program, grammar),
        vocabulary=_Words(*grammar.vocabulary),
        model=model,
        thresholds=_Thresholds(LIKELY),
        grammar=_Grammar(
            grammar.name, grammar.declarations(), list(python), grammar.asp, grammar.dsl, grammar.kinds, code
        ),
        calibration=calibration,
        corrections={digest: write_scene(scene) for digest, scene in corrections.items()},
    )
    return json_text(stored)


def json_text(stored: Struct) -> str:
    return json.dumps(msgspec.to_builtins(stored), indent=2, ensure_ascii=False) + "\n"


def shaped(stored: object, shape: type[Shape], path: Path) -> Shape:
    try:
        return msgspec.convert(stored, shape)
    except msgspec.ValidationError as error:
        raise RunError(f"{path}: not a stored rule: {error}.") from None


def write_rule(path: Path, text: str) -> None:
    write_atomically({path / RULE_FILE if path.is_dir() else path: text})


def read_json(path: Path) -> tuple[Path, dict[str, Any]]:
    """The file's path and its content, in a format that this release knows."""
    if path.is_dir():
        path /= RULE_FILE
    if not path.exists():
        raise RunError(f"{path}: no such file. Give a run folder, or a rule.json that solve wrote.")
    try:
        stored = json.loads(read_text(path, RunError, most_bytes=2**26))
    except (ValueError, RecursionError) as error:
        raise RunError(f"{path}: not a stored rule: {error}.") from None
    version = shaped(stored, _Version, path).format_version
    if version != FORMAT_VERSION:
        raise RunError(f"{path}: it has format version {version}, and this release reads {FORMAT_VERSION}. Upgrade.")
    return path, stored


def named_grammar(name: str | Path | None, functions: Functions) -> Grammar | None:
    """The grammar that supplies a stored rule's Python code, if the user has named one or given functions."""
    return load_grammar(name, functions) if name or functions else None


def read_rule(path: Path, named: Grammar | None = None, *, runnable: bool = True) -> StoredRule:
    """Unless it is to be `runnable`, Python primitives may lack their code."""
    path, stored = read_json(path)
    if "classes" in stored:
        raise RunError(f"{path}: it has one rule for each of several classes. Use load_rule.")
    return rule_from(stored, path, named, runnable=runnable)


def codeless(program: Program, grammar: Grammar) -> str | None:
    """The name of a Python primitive in the program whose code is not loaded."""
    return next((primitive.name for primitive in python_used(program, grammar) if not primitive.function), None)


def rule_from(content: Any, path: Path, named: Grammar | None, *, runnable: bool = True) -> StoredRule:
    stored = shaped(content, _Rule, path)
    if stored.thresholds.default != LIKELY:
        raise RunError(f"{path}: the default threshold is always {LIKELY}. Write another one in the program.")
    grammar = _grammar_from(stored.grammar, path, named)
    program = parse_program(stored.program, grammar, f"{path} (its program)")
    if runnable:
        _check_code(program, grammar, stored.grammar, path)
    vocabulary = Vocabulary(*msgspec.structs.astuple(stored.vocabulary)).union(vocabulary_of(program, grammar))
    try:
        corrections = {digest: scene_in(row) or Scene() for digest, row in stored.corrections.items()}
    except TaskError as error:
        raise RunError(f"{path} (its corrections): {error}") from None
    return StoredRule(program, replace(grammar, vocabulary=vocabulary), stored.model, stored.calibration, corrections)


def _grammar_from(stored: _Grammar, path: Path, named: Grammar | None) -> Grammar:
    """Only two things give its Python primitives code: the grammar that the user named, and this package."""
    check_asp(stored.asp + (stored.dsl or ""), f"{path} (its ASP)")
    declarations = "\n".join(stored.declarations)
    grammar = stored_grammar(stored.name, declarations, f"{path} (its grammar)", stored.asp, stored.python)
    primitives = dict(grammar.primitives)
    for name in primitives.keys() & set(stored.python):
        code = stored.code.get(name, "")
        source = load_grammar(code) if code in PLUG_IN_GRAMMARS else named
        supplied = source.primitives.get(name) if source else None
        primitives[name] = supplied if supplied and supplied.in_python else primitives[name]._replace(code=code)
    enumerations = {**grammar.enumerations, **(named.enumerations if named else {})}
    return replace(grammar, primitives=primitives, enumerations=enumerations, kinds=stored.is_a, dsl=stored.dsl)


def _check_code(program: Program, grammar: Grammar, stored: _Grammar, path: Path) -> None:
    for primitive in python_used(program, grammar):
        learnt_with = stored.code.get(primitive.name)
        if not primitive.function:
            how = f"It was learnt with --grammar {grammar.name}."
            if primitive.code.startswith(FUNCTION):
                how = f"It was a plain function, so load the rule with primitives=[{primitive.name}]."
            cause = (
                f"the rule uses the Python primitive '{primitive.name}', whose code runs only if you name its grammar"
            )
            raise RunError(f"{path}: {cause}. {how}")
        if learnt_with not in (None, _stored_code(primitive)):
            raise RunError(
                f"{path}: the code of '{primitive.name}' is not what the rule was learnt with, so its answers may "
                "differ. Restore the code, solve again, or keep the rule with: vlp-asp check TASK PROGRAM --out DIR"
            )


def _stored_code(primitive: Primitive) -> str:
    """A built-in grammar's code goes by the grammar's name, so that its rules open in later releases too."""
    origin = primitive.code.partition(":")[0]
    return origin if origin in PLUG_IN_GRAMMARS else primitive.code
