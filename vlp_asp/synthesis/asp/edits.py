"""What a user has written in the `.lp` files of a run, read from their syntax trees."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import clingo
from clingo.ast import AST, ASTType

from vlp_asp.errors import SearchError, suggestion
from vlp_asp.language.user_asp import atoms, defined, parse, signatures
from vlp_asp.synthesis.asp.restriction import Restriction
from vlp_asp.synthesis.candidates.terms import EVERY_TERM

_SCENE_FACTS = ("object", "property", "action", "participant", "box", "similarity", "answered")
_ABOUT_THE_RULE = {"uses", "size", "node"}

_OF_THE_TASK = {"member", "primitive", "is_a", "image", "label", "stake"}
"""The meaning may read these, but a saved rule does not take them from the files."""


class Edits(NamedTuple):
    constrain: bool
    """Whether some rules speak of the rule to be found."""
    switches: str
    """The facts that turn off those reductions which the user's constraints could notice."""
    meaning: str
    """Rules outside the meaning's own files that add to it, such as one that makes each couch a chair."""
    scenes: str
    """The facts of the scenes as they are written, without what such rules derive."""


class _Statement(NamedTuple):
    place: str
    tree: AST
    defines: set[str]
    reads: set[str]
    """Empty for a fact."""


def read_edits(files: Mapping[Path, str], meaning_files: Collection[str]) -> Edits:
    """Refuses what clingo would pass over in silence."""
    in_meaning: list[_Statement] = []
    others: list[_Statement] = []
    for path, text in files.items():
        (in_meaning if path.name in meaning_files else others).extend(_statement(path, tree) for tree in parse(text))
    rules = [statement for statement in (*in_meaning, *others) if statement.reads]
    _check_defined(rules, [*in_meaning, *others])
    constraints = [rule for rule in rules if rule.reads & _ABOUT_THE_RULE and not rule.defines & _ABOUT_THE_RULE]
    for constraint in constraints:
        _check_quotes(constraint)
    scenes = (str(one.tree) for one in others if not one.reads and one.defines.intersection(_SCENE_FACTS))
    return Edits(bool(constraints), _switches(constraints), _added_meaning(in_meaning, others), "\n".join(scenes))


def _statement(path: Path, tree: AST) -> _Statement:
    if tree.ast_type == ASTType.Defined:
        return _Statement("", tree, {tree.name}, set())
    if tree.ast_type == ASTType.Rule and not tree.body and (name := str(tree).partition("(")[0]).isidentifier():
        return _Statement("", tree, {name}, set())  # Facts are many, and walking their trees is slow.
    defines, named = ({name for name, _ in found} for found in (defined(tree), signatures([tree])))
    return _Statement(f"{path}:{tree.location.begin.line}", tree, defines, named)


def _check_defined(rules: Iterable[_Statement], statements: Iterable[_Statement]) -> None:
    known = set[str]().union(*(statement.defines for statement in statements))
    for rule in rules:
        for name in sorted(rule.reads - known):
            raise SearchError(f"{rule.place}: nothing in this run defines {name}.{suggestion(name, known)}")


def _check_quotes(constraint: _Statement) -> None:
    for atom in atoms([constraint.tree]):
        last = atom.arguments[-1] if atom.arguments else None
        if last is None or last.ast_type != ASTType.SymbolicTerm:
            continue
        if atom.name == "uses" and last.symbol.type == clingo.SymbolType.Function:
            raise SearchError(f'{constraint.place}: in a run\'s files a word is a string. Write "{last}" in {atom}.')
        if atom.name == "node" and last.symbol.type == clingo.SymbolType.String:
            raise SearchError(
                f"{constraint.place}: {atom} is never true. A node is an operator, such as xor, or a test."
            )


def _switches(constraints: Collection[_Statement]) -> str:
    restriction = Restriction("\n".join(str(constraint.tree) for constraint in constraints), frozenset())
    switches = []
    if EVERY_TERM in restriction.watched or any(one.reads & {"uses", "size"} for one in constraints):
        switches.append("constrained.")
    if restriction.reads_order:
        switches.append("ordered.")
    return " ".join(switches)


def _added_meaning(in_meaning: Collection[_Statement], others: list[_Statement]) -> str:
    """The rules that define a predicate of the meaning, and all that the user wrote for them to read."""
    theirs = set[str]().union(*(one.defines | one.reads for one in in_meaning))
    added = [one for one in others if one.reads and one.defines & (theirs - _OF_THE_TASK)]
    helpers: set[str] = set()
    while needed := set[str]().union(*(one.reads for one in added)) - theirs - _OF_THE_TASK - helpers:
        helpers |= needed
        added += [one for one in others if one.defines & needed]
    return "".join(f"{one.tree}\n" for one in added)
