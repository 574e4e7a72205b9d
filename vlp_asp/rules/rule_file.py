"""The format of `rule.json`. A field that is added later has a default, and is written only where it is used."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from vlp_asp.asp import check_asp
from vlp_asp.errors import RunError
from vlp_asp.files import write_atomically
from vlp_asp.language.english import english
from vlp_asp.language.grammar import Grammar, vocabulary_of
from vlp_asp.language.grammar_file import load_grammar, stored_grammar
from vlp_asp.language.program import Call, Program, parts
from vlp_asp.language.sexpression import parse_program
from vlp_asp.scenes import LIKELY, Vocabulary, is_word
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


def rule_text(program: Program, grammar: Grammar, model: dict[str, Any] | None) -> str:
    python = [name for name, primitive in grammar.primitives.items() if primitive.kind == "python"]
    stored = _Rule(
        FORMAT_VERSION,
        program=str(program),
        english=english(program, grammar),
        vocabulary=_Words(*grammar.vocabulary),
        model=model,
        thresholds=_Thresholds(LIKELY),
        grammar=_Grammar(grammar.name, grammar.declarations(), python, grammar.asp, grammar.dsl, grammar.kinds),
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


def read_rule(path: Path, grammar_name: str | Path | None = None, *, runnable: bool = True) -> StoredRule:
    """Unless it is to be `runnable`, Python primitives may lack their code."""
    path, stored = read_json(path)
    if "classes" in stored:
        raise RunError(f"{path}: it has one rule for each of several classes. Use load_rule.")
    return rule_from(stored, path, grammar_name, runnable=runnable)


def codeless(program: Program, grammar: Grammar) -> str | None:
    """The name of a Python primitive in the program whose code is not loaded."""
    used = (grammar.primitives[part.name] for part in parts(program) if isinstance(part, Call))
    return next((primitive.name for primitive in used if primitive.kind == "python" and not primitive.function), None)


def rule_from(content: Any, path: Path, grammar_name: str | Path | None, *, runnable: bool = True) -> StoredRule:
    stored = shaped(content, _Rule, path)
    if stored.thresholds.default != LIKELY:
        raise RunError(f"{path}: the default threshold is always {LIKELY}. Write another one in the program.")
    grammar = _grammar_from(stored.grammar, path, grammar_name)
    program = parse_program(stored.program, grammar, f"{path} (its program)")
    if runnable and (name := codeless(program, grammar)):
        raise RunError(
            f"{path}: the rule uses the Python primitive '{name}', whose code runs only if you name its grammar. "
            f"It was learnt with --grammar {grammar.name}."
        )
    vocabulary = Vocabulary(*msgspec.structs.astuple(stored.vocabulary)).union(vocabulary_of(program, grammar))
    return StoredRule(program, replace(grammar, vocabulary=vocabulary), stored.model)


def _grammar_from(stored: _Grammar, path: Path, grammar_name: str | Path | None) -> Grammar:
    check_asp(stored.asp + (stored.dsl or ""), f"{path} (its ASP)")
    declarations = "\n".join(stored.declarations)
    grammar = stored_grammar(stored.name, declarations, f"{path} (its grammar)", stored.asp, stored.python)
    if grammar_name is not None:
        named = load_grammar(grammar_name)
        supplied = {name: primitive for name, primitive in named.primitives.items() if name in stored.python}
        enumerations = {**grammar.enumerations, **named.enumerations}
        grammar = replace(grammar, primitives={**grammar.primitives, **supplied}, enumerations=enumerations)
    return replace(grammar, kinds=stored.is_a, dsl=stored.dsl)
