"""Reading a grammar file."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lark import Token, Tree

from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.language.formula import MOST_RELATED, MOST_VARIABLES, arity
from vlp_asp.language.grammar import DEEPEST, Grammar, Primitive
from vlp_asp.language.program import (
    BOOL,
    BUILTIN_TYPES,
    CONDITION,
    IMAGE,
    INT,
    LARGEST_INT,
    PERCENTAGE,
    SCENE,
    SYMBOL_TYPES,
    VARIABLE,
)
from vlp_asp.language.source import Source, unquoted
from vlp_asp.resources import data_folder
from vlp_asp.scenes import MOST_SYMBOLS, SymbolCounts, is_word
from vlp_asp.text import read_text

if TYPE_CHECKING:
    from vlp_asp.language.python_file import PythonFile

MOST_ARGUMENTS = 6
MOST_INCLUDES = 100
STEP_TYPES = frozenset({"Share", "Size", "Distance"})
_SIDE, _SIDES = "Side", ("left", "right", "top", "bottom", "middle")
PLACEHOLDER = re.compile(r"\{([0-9]{1,3})\}")


def filled(template: str, words: Sequence[str]) -> str:
    """An `ask` or `says` text with its placeholders replaced."""
    return PLACEHOLDER.sub(lambda match: words[int(match[1])], template)


def load_grammar(name: str | Path) -> Grammar:
    """A built-in grammar by its name, or a `.vlp` file. This runs the Python files that the grammar names."""
    if isinstance(name, str) and name in _builtin_files():
        return _builtin_grammar(name)
    if not Path(name).exists():
        hint = suggestion(str(name), _builtin_files()) or f" The built-in ones are {', '.join(_builtin_files())}."
        raise LanguageError(f"{name}: no such grammar file or built-in grammar.{hint}")
    return _Reader(str(name)).read(Path(name)).finish()


def stored_grammar(name: str, declarations: str, place: str, asp: str, python: Collection[str]) -> Grammar:
    """A grammar from `Grammar.declarations`. It opens no file, so the primitives named in `python` have no code."""
    source = Source(place, declarations + "\n")
    reader = _Reader(name, asp, python)
    reader.open_files.append((Path(), source))
    for statement in source.parse("grammar_file").children:
        assert isinstance(statement, Tree)
        if statement.data not in ("primitive", "enumeration"):
            raise LanguageError(f"{place}: a stored grammar only declares primitives and enumerations.")
        getattr(reader, statement.data)(*statement.children)
    return reader.finish()


@cache
def _builtin_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(data_folder("grammars").glob("*.vlp"))}


@cache
def _builtin_grammar(name: str) -> Grammar:
    return _Reader(name).read(_builtin_files()[name]).finish()


class _Reader:
    """Applies statements in order; an include applies the other file's there and then. A method is a statement."""

    def __init__(self, name: str, asp: str = "", codeless: Collection[str] = ()) -> None:
        self.grammar = Grammar(name, asp=asp)
        self.codeless = codeless
        self.primitives: dict[str, Primitive] = {}
        self.declarations: dict[str, tuple[Source, Token]] = {}
        self.types: list[tuple[Source, Token]] = []
        self.python_files: list[PythonFile] = []
        self.open_files: list[tuple[Path, Source]] = []
        self.includes = 0

    def read(self, path: Path) -> "_Reader":
        source = Source(str(path), read_text(path, LanguageError) + "\n")
        self.open_files.append((path, source))
        for statement in source.parse("grammar_file").children:
            assert isinstance(statement, Tree)
            getattr(self, statement.data)(*statement.children)
        self.open_files.pop()
        return self

    def finish(self) -> Grammar:
        known = (*BUILTIN_TYPES, *self.grammar.enumerations, *[CONDITION] * (VARIABLE in self.grammar.enumerations))
        for source, token in self.types:
            if token not in known:
                raise source.error(token, f"unknown type '{token}'.{suggestion(token.capitalize(), known)}")
        return replace(self.grammar, primitives={name: self._resolved(name) for name in self.primitives})

    def include(self, name: Token) -> None:
        path = _builtin_files().get(unquoted(name)) or self._file(name)
        if any(path.samefile(other) for other, _ in self.open_files):
            raise self._error(name, f"{name} includes itself.")
        self.includes += 1
        if self.includes > MOST_INCLUDES:
            raise self._error(name, f"more than the limit of {MOST_INCLUDES} includes.")
        self.read(path)

    def without(self, *names: Token) -> None:
        for name in names:
            if self.primitives.pop(name, None) is None:
                raise self._error(name, f"there is no primitive '{name}' to remove.{suggestion(name, self.primitives)}")

    def depth(self, number: Token) -> None:
        self._set(depth=self._whole(number, 2, DEEPEST))

    def symbols(self, *counts: Token) -> None:
        self._set(symbols=SymbolCounts(*(self._whole(count, 0, MOST_SYMBOLS) for count in counts)))

    def python(self, name: Token) -> None:
        from vlp_asp.language.python_file import run_python_file

        path = self._file(name)
        try:
            self.python_files.append(run_python_file(path))
        except LanguageError as error:
            raise self._error(name, str(error)) from error.__cause__

    def asp(self, name: Token) -> None:
        from vlp_asp.asp import encoding, read_asp
        from vlp_asp.language.user_asp import ABOUT_OBJECTS, MEANINGS, PLACES, SCENES, checked_rules, parse, signatures

        path = self._file(name)
        text = read_asp(path)
        given, open_, beside = SCENES, MEANINGS | signatures(parse(self.grammar.asp)), ""
        if any(map(self._is_formula, self.primitives.values())):
            given, open_, beside = given | PLACES, open_ | ABOUT_OBJECTS, encoding("spatial.lp")
        checked_rules(text, path, given, open_ - given, beside)
        self._set(asp=self.grammar.asp + text)

    def numbers(self, name: Token, least: Token, most: Token) -> None:
        if name != INT:
            raise self._error(name, f"only {INT} has a range. Write the members of {name} as a | b | c.")
        first = self._whole(least, -LARGEST_INT, LARGEST_INT)
        self._set(numbers=range(first, self._whole(most, first, min(first + MOST_SYMBOLS, LARGEST_INT)) + 1))

    def enumeration(self, name: Token, *tokens: Token) -> None:
        if name in BUILTIN_TYPES:
            raise self._error(name, f"'{name}' is a built-in type. Choose another name.")
        members = tuple(map(unquoted, tokens))
        for index, member in enumerate(members):
            if not is_word(member) or member in members[:index]:
                raise self._error(tokens[index], "a member must be a printable word, and stand once.")
        self._set(enumerations={**self.grammar.enumerations, str(name): members})

    def primitive(self, name: Token, signature: Tree[Token], *options: Tree[Token]) -> None:
        source = self.open_files[-1][1]
        types = [token for token in _tokens(signature) if token.type == "TYPE"]
        self.types += [(source, token) for token in types]
        *arguments, result = map(str, types)
        repeats = len(types) < len(signature.children)
        primitive = Primitive(str(name), tuple(arguments), result, place=f"{source.name}:{name.line}", repeats=repeats)
        for option in options:
            (value,) = _tokens(option)
            if option.data == "weight":
                if float(value) <= 0:
                    raise self._error(value, "a weight must be more than 0. Use 'without' to remove a primitive.")
                primitive = primitive._replace(weight=float(value))
                continue
            words = sum(argument not in (IMAGE, SCENE) for argument in arguments)
            for index in PLACEHOLDER.findall(value):
                if int(index) >= words:
                    raise self._error(value, f"no argument for {{{index}}}: they count from 0, not counting the image.")
            if option.data == "ask":
                primitive = primitive._replace(kind="ask", question=unquoted(value))
            else:
                primitive = primitive._replace(says=unquoted(value))
        for other in self.primitives.values():
            if other.atom == primitive.atom and other.name != name:
                raise self._error(name, f"'{name}' and '{other.name}' have the same name in ASP. Rename one.")
        self.primitives[primitive.name] = primitive
        self.declarations[primitive.name] = (source, name)

    def _resolved(self, name: str) -> Primitive:
        """The primitive, checked, with the source of its meaning."""
        primitive = self.primitives[name]
        source, token = self.declarations[name]
        if self._is_formula(primitive):
            if problem := self._formula_problem(primitive, built_in=Path(source.name) in _builtin_files().values()):
                raise source.error(token, f"'{name}' {problem}.")
            return primitive._replace(kind="formula")
        if Path(source.name) in _builtin_files().values():
            return primitive
        builtin = _builtin_grammar("default").primitives.get(name)
        functions = [(getattr(file.module, name.removesuffix("?"), None), file.code) for file in self.python_files]
        functions = [(function, code) for function, code in functions if callable(function)]
        if builtin and builtin.signature == primitive.signature and primitive.kind != "ask" and not functions:
            return primitive
        if any(other.atom == primitive.atom for other in _builtin_grammar("default").primitives.values()):
            meant = f", as '{name} : {builtin.signature}'" if builtin else ""
            meant += ", and a Python file has a function of that name" * bool(functions)
            raise source.error(token, f"'{name}' is built in{meant}. Choose another name for a primitive of your own.")
        if problem := self._problem(primitive):
            raise source.error(token, f"'{name}' {problem}.")
        if primitive.kind == "ask":
            return primitive
        if name in self.codeless:
            return primitive._replace(kind="python")
        if functions:
            return primitive._replace(kind="python", function=functions[-1][0], code=functions[-1][1])
        if re.search(rf"\b(holds|value)\s*\(\s*{primitive.atom}\s*\(", self.grammar.asp):
            return primitive._replace(kind="asp")
        names = [*_builtin_grammar("default").primitives, *(n for f in self.python_files for n in vars(f.module))]
        cause = f"'{name}' is missing: it is not built in, has no 'ask', and no 'python' or 'asp' file defines it."
        raise source.error(token, cause + suggestion(name, names))

    def _is_formula(self, primitive: Primitive) -> bool:
        return CONDITION in (*primitive.arguments, primitive.result) and CONDITION not in self.grammar.enumerations

    def _formula_problem(self, primitive: Primitive, built_in: bool) -> str | None:
        enumerations = self.grammar.enumerations
        if len(enumerations[VARIABLE]) > MOST_VARIABLES:
            return f"can have up to {MOST_VARIABLES} variables, but the type {VARIABLE} has more members"
        ours = primitive if built_in else _builtin_grammar("spatial").primitives.get(primitive.name)
        if ours and (ours.signature != primitive.signature or primitive.kind == "ask"):
            return f"is built in, as '{ours.name} : {ours.signature}'. Choose another name for a primitive of your own"
        if ours:
            for type_ in sorted(STEP_TYPES.intersection(primitive.arguments)):
                if not all(map(PERCENTAGE.fullmatch, enumerations[type_])):
                    return f"needs the members of {type_} to be percentages from 1% to 100%"
            if _SIDE in primitive.arguments and not set(enumerations[_SIDE]) <= set(_SIDES):
                return f"knows only these members of {_SIDE}: {', '.join(_SIDES)}"
            return None
        if primitive.result != CONDITION or primitive.repeats or primitive.kind == "ask":
            return f"takes a {CONDITION} or asks about one, but a grammar file can only add conditions written in ASP"
        if not 1 <= arity(primitive) <= MOST_RELATED or not {*primitive.arguments} <= {*SYMBOL_TYPES, *enumerations}:
            return f"must take 1 to {MOST_RELATED} variables, and besides those only symbols and enumerations"
        if not re.search(rf"\bmeets\s*\([^.]*\b{primitive.atom}\s*\(", self.grammar.asp):
            return f"is missing: no 'asp' file defines meets(Image, Scene, {primitive.atom}(...))"
        return None

    def _problem(self, primitive: Primitive) -> str | None:
        if primitive.repeats:
            return "repeats an argument, which only the built-in quantifiers do"
        if primitive.result not in (BOOL, INT, *self.grammar.enumerations):
            return f"returns {primitive.result}, but a primitive returns Bool, Int or an enumeration"
        if len(primitive.arguments) > MOST_ARGUMENTS:
            return f"has more than the limit of {MOST_ARGUMENTS} arguments"
        if primitive.is_operator and {*primitive.arguments, primitive.result} != {BOOL}:
            return "takes a Bool, so it is an operator, and must take and return only Bool"
        if primitive.kind == "ask" and (primitive.result != BOOL or IMAGE not in primitive.arguments):
            return "asks a yes or no question about an image, so it must take Image and return Bool"
        if primitive.kind == "ask" and SCENE in primitive.arguments:
            return "asks about an image, so it cannot take a Scene"
        return None

    def _file(self, name: Token) -> Path:
        path = self.open_files[-1][0].parent / unquoted(name).replace("\\", "/")
        if not is_word(unquoted(name)) or not path.is_file():
            raise self._error(name, f"there is no file {path}.{suggestion(unquoted(name), _builtin_files())}")
        return path

    def _whole(self, number: Token, least: int, most: int) -> int:
        if "." in number or not least <= int(number) <= most:
            raise self._error(number, f"expected a whole number from {least:,} to {most:,}.")
        return int(number)

    def _set(self, **fields: Any) -> None:
        self.grammar = replace(self.grammar, **fields)

    def _error(self, token: Token, cause: str) -> LanguageError:
        return self.open_files[-1][1].error(token, cause)


def _tokens(tree: Tree[Token]) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token)]
