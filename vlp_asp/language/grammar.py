"""A DSL: its primitives, their types and where their meaning comes from."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from vlp_asp.language.program import (
    BOOL,
    FLOAT,
    IMAGE,
    SCENE,
    SYMBOL_TYPES,
    THING,
    THINGS,
    Call,
    Constant,
    Program,
    parts,
    quote,
)
from vlp_asp.scenes import Detail, Spelling, SymbolCounts, Vocabulary

DEEPEST = 12
"""The limit on a grammar's depth. The search's tree doubles with each level."""

PLACEHOLDER = re.compile(r"\{([0-9]{1,3})\}")

DETAILS: dict[str, frozenset[Detail]] = {
    "exists_object_with_property": frozenset({"properties"}),
    "exists_object_with_properties": frozenset({"properties"}),
    "exists_properties": frozenset({"properties"}),
    "exists_action_with_object": frozenset({"properties"}),
    "count_object_in_img": frozenset({"counts"}),
    "count_objects_with_property": frozenset({"counts", "properties"}),
    "max_objects_of_same_type": frozenset({"counts"}),
    "count_all_objects": frozenset({"counts"}),
}
"""What a built-in primitive needs of a scene, beyond which words occur in it."""


class Primitive(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    result: str
    kind: Literal["builtin", "asp", "python", "ask", "formula", "fitted", "comparison"] = "builtin"
    """A quantifier or a condition is of the kind `formula`. A `fitted` test is offered, never enumerated.

    A `comparison` is that of a measure with a threshold.
    """
    weight: float = 1.0
    uncertain: float = 1.0
    """The factor on its weight where facts have confidences."""
    question: str | None = None
    """For `ask`. `{0}`, `{1}` and so on stand for the arguments other than the image."""
    says: str | None = None
    """Its English, with the same placeholders."""
    place: str = ""
    """The file and line that declare it."""
    function: Callable[..., object] | None = None
    code: str = ""
    """A hash of the Python files around `function`, for the cache."""
    in_python: bool = False
    """Whether a Python function gives its meaning, loaded or not. It may be a condition of formulas."""
    is_cached: bool = True
    """A function from a file is known by its `code`. A plain one may read variables that no hash covers."""
    repeats: bool = False
    """Whether its last argument may be given several times."""

    @property
    def is_formula(self) -> bool:
        return self.kind == "formula"

    @property
    def is_fitted(self) -> bool:
        return self.kind == "fitted"

    @property
    def is_operator(self) -> bool:
        return BOOL in self.arguments

    @property
    def reads_image(self) -> bool:
        """Whether its result depends on the image, and not on the values of its arguments alone."""
        return IMAGE in self.arguments or SCENE in self.arguments or self.result == FLOAT

    def types(self, given: int) -> tuple[str, ...]:
        """Of the arguments of a call that is given so many."""
        further = given - len(self.arguments) if self.repeats else 0
        return self.arguments + self.arguments[-1:] * further

    @property
    def signature(self) -> str:
        return f"{' -> '.join(self.arguments)}{'...' if self.repeats else ''} -> {self.result}"

    @property
    def atom(self) -> str:
        return asp_name(self.name)


def filled(template: str, words: Sequence[str]) -> str:
    """An `ask` or `says` text with its placeholders replaced."""
    return PLACEHOLDER.sub(lambda match: words[int(match[1])], template)


def asp_name(name: str) -> str:
    """How a primitive or a type is spelled in ASP, which has no `?` and reserves `not`."""
    name = name[0].lower() + name[1:].removesuffix("?")
    return "not_" if name == "not" else name


@dataclass(frozen=True)
class Grammar:
    name: str
    primitives: Mapping[str, Primitive] = field(default_factory=dict)
    enumerations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    numbers: range = range(7)
    counts: bool = True
    """Whether Int goes on past `numbers`, as far as a count in the support scenes can."""
    depth: int = 6
    symbols: SymbolCounts = field(default=SymbolCounts(10, 10, 3))
    asp: str = ""
    """The meaning of its ASP primitives."""
    asp_files: tuple[str, ...] = ()
    """Where that was read from, for messages."""
    kinds: tuple[tuple[str, str], ...] = ()
    """Background knowledge, transitively closed: ("dog", "animal") makes every dog count as an animal too."""
    vocabulary: Vocabulary = field(default=Vocabulary())
    """The task's words. ASP primitives can range over them, and must find the same ones wherever they are applied."""
    sees_only_vocabulary: bool = False
    """Whether scenes have only the task's words, because a model is asked about no others. The English then says so."""
    dsl: str | None = None
    """A user's edited copies of the encodings, which then give the built-in primitives their meaning."""
    then: str | None = None
    """The name or path of the grammar that `solve` goes on to when the rule is not convincing."""

    def __post_init__(self) -> None:
        if self.kinds:
            spelling = Spelling(*self.vocabulary)
            object.__setattr__(self, "kinds", tuple((spelling.of(word), spelling.of(of)) for word, of in self.kinds))

    @property
    def has_formulas(self) -> bool:
        return any(primitive.is_formula for primitive in self.primitives.values())

    @property
    def has_fitted(self) -> bool:
        return any(primitive.is_fitted for primitive in self.primitives.values())

    @property
    def has_measures(self) -> bool:
        """Whether it has a Float, or a condition in Python."""
        return any(one.result == FLOAT or (one.is_formula and one.in_python) for one in self.primitives.values())

    @cached_property
    def thing_measures(self) -> tuple[str, ...]:
        """The members of the type Measure."""
        return tuple(name for name, one in self.primitives.items() if (one.arguments, one.result) == ((THING,), FLOAT))

    @property
    def finder(self) -> Primitive | None:
        """The Python function that finds an image's objects, in place of a model."""
        finders = [one for one in self.primitives.values() if one.result == THINGS and THINGS not in self.enumerations]
        return finders[-1] if finders else None

    @property
    def encodings(self) -> list[str]:
        """The files that give its built-in primitives their meaning."""
        needed = {"spatial.lp": self.has_formulas, "looks.lp": self.has_fitted, "measures.lp": self.has_measures}
        return ["dsl.lp", *(name for name in needed if needed[name])]

    def for_uncertain_facts(self) -> "Grammar":
        weighed = {name: one._replace(weight=one.weight * one.uncertain) for name, one in self.primitives.items()}
        return replace(self, primitives=weighed)

    def without(self, names: Iterable[str]) -> "Grammar":
        dropped = set(names)
        return replace(self, primitives={name: kept for name, kept in self.primitives.items() if name not in dropped})

    def with_kinds(self, words: Set[str]) -> set[str]:
        """The words, and the kinds that they belong to."""
        return {*words, *(kind for word, kind in self.kinds if word in words)}

    def with_members(self, words: Set[str]) -> set[str]:
        """The words, and those that belong to a kind among them."""
        return {*words, *(word for word, kind in self.kinds if kind in words)}

    def declarations(self) -> list[str]:
        """Its enumerations and primitives, as lines of a grammar file."""
        lines = [f"{name} = {' | '.join(map(quote, members))}" for name, members in self.enumerations.items()]
        for name, primitive in self.primitives.items():
            texts = {"ask": primitive.question, "says": primitive.says}
            options = "".join(f" {option} {quote(text)}" for option, text in texts.items() if text is not None)
            lines.append(f"{name} : {primitive.signature}{options}")
        return lines

    def tests(self, rule: Program) -> Iterator[Program]:
        """The leaves under the rule's operators, in reading order."""
        if isinstance(rule, Call) and self.primitives[rule.name].is_operator:
            for argument in rule.arguments:
                yield from self.tests(argument)
        else:
            yield rule


def vocabulary_of(program: Program, grammar: Grammar) -> Vocabulary:
    """The words that a program needs seen. A kind is not seen, but follows from its members."""
    kinds = {kind for _, kind in grammar.kinds}
    used = {part for part in parts(program) if isinstance(part, Constant) and part.value not in kinds}
    return Vocabulary(*(tuple(sorted(str(word) for of, word in used if of == type_)) for type_ in SYMBOL_TYPES))
