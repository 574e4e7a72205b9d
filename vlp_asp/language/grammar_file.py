"""Reading a grammar file."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from textwrap import dedent
from typing import TYPE_CHECKING, Any

from lark import Token, Tree

from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.language.declarations import Declaration, Resolver
from vlp_asp.language.grammar import DEEPEST, PLACEHOLDER, Grammar, Primitive
from vlp_asp.language.measures import as_condition
from vlp_asp.language.program import (
    BUILTIN_TYPES,
    FLOAT,
    IMAGE,
    INT,
    LARGEST_INT,
    MEASURE,
    SCENE,
    THING,
    THINGS,
    VARIABLE,
)
from vlp_asp.language.source import MOST_ASP_BYTES, Source, is_text, unquoted
from vlp_asp.resources import data_folder
from vlp_asp.scenes import MOST_SYMBOLS, SymbolCounts, is_word

if TYPE_CHECKING:
    from vlp_asp.language.python_file import PythonFile

Functions = Sequence[Callable[..., object]]

MOST_INCLUDES = 100
TEXT, FUNCTIONS = "<grammar text>", "primitives"

PLUG_IN_GRAMMARS = ("figures",)
"""The built-in grammars whose primitives are plug-ins, and are checked like a user's."""


class PythonRefused(LanguageError):
    """The grammar names a Python file, and it was loaded without leave to run one."""


def load_grammar(name: str | Path | None, functions: Functions = (), *, python: bool = True) -> Grammar:
    """A built-in grammar by its name, a `.vlp` file, or such a file's text. It runs the Python files named there.

    The `functions` become further primitives. If no grammar is named, they are the only tests.
    """
    if not isinstance(functions, Sequence):
        raise LanguageError("primitives: give a list of functions, as in primitives=[sharpness].")
    if name is None:
        name = "operators" if functions else "default"
    if isinstance(name, str) and name in _builtin_files():
        if not functions:
            return _builtin_grammar(name)
        reader = _Reader(name).read_file(_builtin_files()[name])
    elif is_text(name):
        reader = _Reader(TEXT, runs_python=python).read(Source(TEXT, dedent(str(name)) + "\n"))
    elif Path(name).exists():
        reader = _Reader(str(name), runs_python=python).read_file(Path(name))
    else:
        hint = suggestion(str(name), _builtin_files()) or f" The built-in ones are {', '.join(_builtin_files())}."
        raise LanguageError(f"{name}: no such grammar file or built-in grammar.{hint}")
    if functions:
        reader.add_functions(functions)
    grammar = reader.finish()
    if all(primitive.result != SCENE for primitive in grammar.primitives.values()):
        for declared in reader.declared.values():
            if SCENE in declared.primitive.arguments:
                raise declared.error("takes a Scene, but nothing gives one. Add 'get_objects : Image -> Scene'.")
    return grammar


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
    return _Reader(name).read_file(_builtin_files()[name]).finish()


class _Reader:
    """Applies statements in order; an include applies the other file's there and then. A method is a statement."""

    def __init__(self, name: str, asp: str = "", codeless: Collection[str] = (), runs_python: bool = True) -> None:
        self.runs_python = runs_python
        self.grammar = Grammar(name, asp=asp)
        self.codeless = codeless
        self.declared: dict[str, Declaration] = {}
        self.python_files: list[PythonFile] = []
        self.open_files: list[tuple[Path, Source]] = []
        self.asp_sources: list[Source] = []
        self.includes = 0
        self.implied: set[str] = set()

    def read_file(self, path: Path) -> "_Reader":
        return self.read(Source.of_file(path), path)

    def read(self, source: Source, path: Path = Path()) -> "_Reader":
        """Text that is in no file names other files from the current folder."""
        self.open_files.append((path, source))
        for statement in source.parse("grammar_file").children:
            assert isinstance(statement, Tree)
            getattr(self, statement.data)(*statement.children)
        self.open_files.pop()
        return self

    def add_functions(self, functions: Functions) -> None:
        """One that the grammar declares needs no annotations."""
        from vlp_asp.language.functions import as_file, declarations, name_of

        self.python_files += map(as_file, functions)
        own = {name.removesuffix("?") for name, declared in self.declared.items() if not declared.built_in}
        compares_ints = any(INT in one.primitive.arguments for one in self.declared.values())
        lines = list(declarations([function for function in functions if name_of(function) not in own], compares_ints))
        self.read(Source(FUNCTIONS, "\n".join((*lines, ""))))
        primitives = [declared.primitive for declared in self.declared.values()]
        if any(SCENE in one.arguments for one in primitives) and all(one.result != SCENE for one in primitives):
            self.read(Source(FUNCTIONS, "get_objects : Image -> Scene\n"))

    def finish(self) -> Grammar:
        resolver = Resolver(self.grammar, self.python_files, self.codeless, _builtin_grammar)
        declared = self.declared.values()
        measures_things = any(one.primitive.arguments == (THING,) and one.primitive.result == FLOAT for one in declared)
        if "measures" in self.implied and not measures_things:
            self.declared = {one.name: one for one in declared if not (one.built_in and MEASURE in one.types)}
        primitives = {str(name): resolver.resolve(one) for name, one in self.declared.items()}
        grammar = replace(self.grammar, primitives=primitives)
        if self.asp_sources:
            from vlp_asp.language.user_asp import with_plugins

            return with_plugins(grammar, self.asp_sources)
        return grammar

    def include(self, name: Token) -> None:
        path = _builtin_files().get(unquoted(name)) or self._file(name)
        if any(path.samefile(other) for other, _ in self.open_files):
            raise self._error(name, f"{name} includes itself.")
        self.includes += 1
        if self.includes > MOST_INCLUDES:
            raise self._error(name, f"more than the limit of {MOST_INCLUDES} includes.")
        self.read_file(path)

    def then(self, name: Token) -> None:
        following = unquoted(name) if unquoted(name) in _builtin_files() else str(self._file(name))
        if len(self.open_files) == 1:
            self._set(then=following)

    def without(self, *names: Token) -> None:
        for name in names:
            self._declared(name, "remove")
            del self.declared[name]

    def depth(self, number: Token) -> None:
        self._set(depth=self._whole(number, 2, DEEPEST))

    def symbols(self, *counts: Token) -> None:
        self._set(symbols=SymbolCounts(*(self._whole(count, 0, MOST_SYMBOLS) for count in counts)))

    def python(self, name: Token) -> None:
        from vlp_asp.language.python_file import run_python_file

        path = self._file(name)
        if not self.runs_python and self.open_files[-1][0] not in _builtin_files().values():
            raise PythonRefused(f"{path}: Python may not run here.")
        try:
            file = run_python_file(path)
        except LanguageError as error:
            raise self._error(name, str(error)) from error.__cause__
        if (declaring := self.open_files[-1][0]) in _builtin_files().values():
            texts = b"".join(neighbour.read_bytes() for neighbour in sorted(path.parent.glob("*.py")))
            file = file._replace(code=f"{declaring.stem}:{sha256(texts).hexdigest()}")
        self.python_files.append(file)

    def asp(self, name: Token) -> None:
        from vlp_asp.asp import check_asp

        source = Source.of_file(self._file(name), MOST_ASP_BYTES)
        check_asp(source.text, source.name)
        self.asp_sources.append(source)
        self._set(asp=self.grammar.asp + source.text, asp_files=(*self.grammar.asp_files, source.name))

    def numbers(self, name: Token, least: Token, most: Token, counts: Token | None = None) -> None:
        if name != INT:
            raise self._error(name, f"only {INT} has a range. Write the members of {name} as a | b | c.")
        first = self._whole(least, -LARGEST_INT, LARGEST_INT)
        self._set(numbers=range(first, self._whole(most, first, min(first + MOST_SYMBOLS, LARGEST_INT)) + 1))
        self._set(counts=counts is not None)

    def enumeration(self, name: Token, *tokens: Token) -> None:
        if name in BUILTIN_TYPES:
            raise self._error(name, f"'{name}' is a built-in type. Choose another name.")
        members = tuple(map(unquoted, tokens))
        for index, member in enumerate(members):
            if not is_word(member) or member in members[:index]:
                raise self._error(tokens[index], "a member must be a printable word, and stand once.")
        self._set(enumerations={**self.grammar.enumerations, str(name): members})

    def primitive(self, name: Token, signature: Tree[Token], *options: Tree[Token]) -> None:
        path, source = self.open_files[-1]
        types = [token for token in _tokens(signature) if token.type == "TYPE"]
        *arguments, result = map(str, types)
        repeats = len(types) < len(signature.children)
        primitive = Primitive(str(name), tuple(arguments), result, place=f"{source.name}:{name.line}", repeats=repeats)
        for other in self.declared.values():
            if other.primitive.atom == primitive.atom and other.name != name:
                raise self._error(name, f"'{name}' and '{other.name}' have the same name in ASP. Rename one.")
        built_in = path in _builtin_files().values() and path.stem not in PLUG_IN_GRAMMARS
        primitive = as_condition(self._with(primitive, options), self.grammar.enumerations)
        self.declared[str(name)] = Declaration(primitive, source, name, types, built_in)
        takes_objects = {THING, THINGS}.intersection(types).difference(self.grammar.enumerations)
        if takes_objects and VARIABLE not in self.grammar.enumerations:
            self._imply("things")
        if result == FLOAT:
            self._imply("measures")

    def _imply(self, name: str) -> None:
        """Includes a built-in file once. What has been declared stays as it is."""
        if name not in self.implied:
            self.implied.add(name)
            declared = dict(self.declared)
            self.read_file(_builtin_files()[name])
            self.declared |= declared

    def reweight(self, name: Token, *options: Tree[Token]) -> None:
        declared = self._declared(name, "reweight")
        self.declared[name] = declared._replace(primitive=self._with(declared.primitive, options))

    def _with(self, primitive: Primitive, options: Sequence[Tree[Token]]) -> Primitive:
        for option in options:
            (value,) = _tokens(option)
            if option.data == "weight":
                primitive = primitive._replace(weight=self._weight(value))
            elif option.data == "uncertain":
                primitive = primitive._replace(uncertain=self._weight(value))
            elif option.data == "ask":
                primitive = primitive._replace(kind="ask", question=self._template(value, primitive))
            else:
                primitive = primitive._replace(says=self._template(value, primitive))
        return primitive

    def _weight(self, number: Token) -> float:
        if float(number) <= 0:
            raise self._error(number, "a weight must be more than 0. Use 'without' to remove a primitive.")
        return float(number)

    def _template(self, text: Token, primitive: Primitive) -> str:
        words = sum(argument not in (IMAGE, SCENE, THINGS) for argument in primitive.arguments)
        for index in PLACEHOLDER.findall(text):
            if int(index) >= words:
                raise self._error(text, f"no argument for {{{index}}}: they count from 0, not counting the image.")
        return unquoted(text)

    def _declared(self, name: Token, verb: str) -> Declaration:
        if name not in self.declared:
            raise self._error(name, f"there is no primitive '{name}' to {verb}.{suggestion(name, self.declared)}")
        return self.declared[name]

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
