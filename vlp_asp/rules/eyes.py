"""Getting scenes for examples: from what is written, or else from a model, which is opened only then."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING, Any

from vlp_asp.errors import TaskError
from vlp_asp.language.grammar import DETAILS, Grammar, Primitive
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import ACTION, OBJECT, SCENE, SYMBOL_TYPES, Call, Program, parts, symbols
from vlp_asp.perception.settings import DEFAULT_MODEL, PerceptionSettings
from vlp_asp.scenes import MOST_SYMBOLS, UNNAMED, Detail, Vocabulary
from vlp_asp.tasks.task import Example

if TYPE_CHECKING:
    from vlp_asp.perception.interface import Perception

_EVERY_DETAIL = frozenset[Detail]({"counts", "properties", "boxes"})


def settings_of(model: str | PerceptionSettings | None, grammar: Grammar | None = None) -> PerceptionSettings:
    settings = model if isinstance(model, PerceptionSettings) else PerceptionSettings(model=model or DEFAULT_MODEL)
    return replace(settings, boxes=True) if grammar and grammar.has_formulas else settings


def usable(grammar: Grammar) -> list[Primitive]:
    """The primitives that a rule can use, whatever the words turn out to be."""
    return Prior.estimate(grammar, Vocabulary(*[("word",)] * len(SYMBOL_TYPES))).primitives


def reads_scenes(primitives: Iterable[Primitive]) -> bool:
    """Symbols count too: they are found in the scenes, and weighted by them."""
    return any(type_ in (SCENE, *SYMBOL_TYPES) for primitive in primitives for type_ in primitive.arguments)


def details(primitives: Iterable[Primitive]) -> frozenset[Detail]:
    wanted = [
        DETAILS.get(primitive.name, frozenset())
        if primitive.kind == "builtin" and len(primitive.arguments) > 1
        else _EVERY_DETAIL
        for primitive in primitives
        if SCENE in primitive.arguments or primitive.kind == "asp"
    ]
    return frozenset().union(*wanted)


def scene_calls(rule: Program, grammar: Grammar) -> list[tuple[Call, Primitive]]:
    calls = [(part, grammar.primitives[part.name]) for part in parts(rule) if isinstance(part, Call)]
    return [(call, primitive) for call, primitive in calls if SCENE in primitive.arguments or primitive.kind == "asp"]


def words_read(rule: Program, grammar: Grammar) -> Vocabulary:
    """The part of the vocabulary that the rule's answer can depend on."""
    vocabulary, read = grammar.vocabulary, Vocabulary()
    for call, primitive in scene_calls(rule, grammar):
        words = symbols(call)
        if primitive.kind != "builtin" or grammar.dsl or not words:
            return vocabulary
        read = read.union(vocabulary.only(grammar.with_members(words)))
        if {OBJECT, ACTION}.isdisjoint(primitive.arguments) and primitive.name in DETAILS:
            of_actions = "actions" in str(call.arguments[0])
            read = read.union(Vocabulary(actions=vocabulary.actions) if of_actions else Vocabulary(vocabulary.objects))
    return read


class Eyes:
    def __init__(self, settings: PerceptionSettings, record: dict[str, Any] | None = None) -> None:
        """With the `record` of an earlier run, images are seen as they were then."""
        self.settings = settings
        self.seconds = 0.0
        self._record = record
        self._perception: Perception | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle has the record, and not the loaded model."""
        return Eyes, (self.settings, self.record())

    @property
    def perception(self) -> "Perception":
        if self._perception is None:
            from vlp_asp.perception import open_perception, restore_perception

            record = self._record
            self._perception = restore_perception(record, self.settings) if record else open_perception(self.settings)
        return self._perception

    def record(self) -> dict[str, Any] | None:
        return self._perception.record() if self._perception else self._record

    def usage(self) -> dict[str, Any] | None:
        return self._perception.usage() if self._perception else None

    def supplied(self, grammar: Grammar, examples: Sequence[Example]) -> tuple[Grammar, list[str]]:
        """The grammar without the primitives that need more than the scenes will tell, and a note on those."""
        if not _unwritten(examples) and not self._record:
            return grammar, []
        supplies = self.perception.supplies
        names = [name for name in grammar.primitives if not DETAILS.get(name, supplies) <= supplies]
        missing = " or ".join(sorted({detail for name in names for detail in DETAILS[name]} - supplies))
        return grammar.without(names), [f"The model does not give {missing}; left out: {', '.join(names)}."] * bool(
            names
        )

    def discover(self, support: Sequence[Example], grammar: Grammar) -> Vocabulary:
        vocabulary = Vocabulary.of(example.scene for example in support if example.scene)
        if self._record:
            vocabulary = vocabulary._replace(objects=tuple(word for word in vocabulary.objects if word != UNNAMED))
        if unwritten := _unwritten(support):
            with self.timed():
                vocabulary = vocabulary.union(self.perception.discover(unwritten, grammar.symbols))
        for words, type_ in zip(vocabulary, SYMBOL_TYPES, strict=True):
            if len(words) > MOST_SYMBOLS:
                raise TaskError(f"The scenes have {len(words):,} {type_} symbols, and the limit is {MOST_SYMBOLS:,}.")
        return vocabulary

    def extend(self, support: Sequence[Example], vocabulary: Vocabulary, wrong: Sequence[Example]) -> Vocabulary:
        with self.timed():
            return vocabulary.union(self.perception.extend(support, vocabulary, wrong))

    def describe(
        self, examples: Sequence[Example], vocabulary: Vocabulary, words: Vocabulary, wanted: frozenset[Detail]
    ) -> list[Example]:
        """The examples, each with a scene that has at least the facts about `words`."""
        unwritten = _unwritten(examples)
        if not unwritten or not any(words):
            return list(examples)
        from vlp_asp.perception.interface import Needs

        with self.timed():
            needs = Needs(words, wanted & self.perception.supplies)
            scenes = iter(self.perception.describe(unwritten, vocabulary, needs))
        return [example if example.scene else replace(example, scene=next(scenes)) for example in examples]

    def ask(self, examples: Sequence[Example], questions: Sequence[str]) -> list[list[int]]:
        return self.perception.ask(examples, questions)

    @contextmanager
    def timed(self) -> Iterator[None]:
        start = perf_counter()
        yield
        self.seconds += perf_counter() - start


def _unwritten(examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if example.scene is None]
