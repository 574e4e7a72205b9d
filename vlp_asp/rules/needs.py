"""Which facts a rule or a grammar reads, so that no others are asked for."""

from collections.abc import Iterable

from vlp_asp.language.grammar import DETAILS, Grammar, Primitive
from vlp_asp.language.looks import phrases_read
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import ACTION, OBJECT, SCENE, SYMBOL_TYPES, Call, Program, parts, symbols
from vlp_asp.perception.needs import Needs
from vlp_asp.scenes import Detail, Vocabulary

_EVERY_DETAIL = frozenset[Detail]({"counts", "properties", "boxes"})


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


def needs_of(rule: Program, grammar: Grammar) -> Needs:
    read = details(primitive for _, primitive in scene_calls(rule, grammar))
    return Needs(words_read(rule, grammar), read, *phrases_read(rule))
