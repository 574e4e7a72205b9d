"""The format of `rule.json`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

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


class StoredRule(NamedTuple):
    program: Program
    grammar: Grammar
    model: dict[str, Any] | None


def rule_text(program: Program, grammar: Grammar, model: dict[str, Any] | None) -> str:
    stored = {
        "format_version": FORMAT_VERSION,
        "program": str(program),
        "english": english(program, grammar),
        "vocabulary": grammar.vocabulary._asdict(),
        "model": model,
        "thresholds": {"default": LIKELY},
        "grammar": {
            "name": grammar.name,
            "declarations": grammar.declarations(),
            "python": [name for name, primitive in grammar.primitives.items() if primitive.kind == "python"],
            "asp": grammar.asp,
            "dsl": grammar.dsl,
            "is_a": grammar.kinds,
        },
    }
    return json.dumps(stored, indent=2, ensure_ascii=False) + "\n"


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
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if type(version) is not int:
        raise RunError(f"{path}: not a stored rule: it has no format_version.")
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


def rule_from(stored: Any, path: Path, grammar_name: str | Path | None, *, runnable: bool = True) -> StoredRule:

    def field(*keys: str, of: Any = str) -> Any:
        value: Any = stored
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if not isinstance(value, of):
            raise RunError(f"{path}: '{'.'.join(keys)}' is missing, or is not what solve wrote.")
        return value

    def words(values: Any, key: str, size: int | None = None) -> tuple[Any, ...]:
        fits = isinstance(values, list) and size in (None, len(values))
        if not fits or not all(isinstance(word, str) and (size is None or is_word(word)) for word in values):
            raise RunError(f"{path}: '{key}' is not what solve wrote.")
        return tuple(values)

    asp, dsl = field("grammar", "asp"), field("grammar", "dsl", of=str | None)
    check_asp(asp + (dsl or ""), f"{path} (its ASP)")
    declarations = "\n".join(words(field("grammar", "declarations", of=list), "grammar.declarations"))
    python = words(field("grammar", "python", of=list), "grammar.python")
    kinds = tuple(words(pair, "grammar.is_a", 2) for pair in field("grammar", "is_a", of=list))
    grammar = stored_grammar(field("grammar", "name"), declarations, f"{path} (its grammar)", asp, python)
    if grammar_name is not None:
        named = load_grammar(grammar_name)
        supplied = {name: primitive for name, primitive in named.primitives.items() if name in python}
        enumerations = {**grammar.enumerations, **named.enumerations}
        grammar = replace(grammar, primitives={**grammar.primitives, **supplied}, enumerations=enumerations)
    grammar = replace(grammar, kinds=kinds, dsl=dsl)
    program = parse_program(field("program"), grammar, f"{path} (its program)")
    if runnable and (name := codeless(program, grammar)):
        raise RunError(
            f"{path}: the rule uses the Python primitive '{name}', whose code runs only if you name its grammar. "
            f"It was learnt with --grammar {grammar.name}."
        )
    if field("thresholds", "default", of=int) != LIKELY:
        raise RunError(f"{path}: the default threshold is always {LIKELY}. Write another one in the program.")
    vocabulary = Vocabulary(*(words(field("vocabulary", key, of=list), key) for key in Vocabulary._fields))
    grammar = replace(grammar, vocabulary=vocabulary.union(vocabulary_of(program, grammar)))
    return StoredRule(program, grammar, field("model", of=dict | None))
