"""How a user narrows the search: --symbols, --forbid, --require and --constraints."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from vlp_asp.asp import encoding, quoted
from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import IMG, SYMBOL_TYPES, Call, Constant, mentions
from vlp_asp.scenes import LONGEST_WORD, Vocabulary, canonical, is_word
from vlp_asp.synthesis.asp.restriction import Restriction


def given_symbols(symbols: Iterable[str] | Vocabulary) -> Vocabulary:
    """From words such as `dog`, `property:red` and `action:ride`. A bare word is an object."""
    if isinstance(symbols, Vocabulary):
        symbols = [f"{type_.lower()}:{word}" for type_, own in zip(SYMBOL_TYPES, symbols, strict=True) for word in own]
    words: dict[str, list[str]] = {type_.lower(): [] for type_ in SYMBOL_TYPES}
    for symbol in symbols:
        type_, colon, word = map(canonical, symbol.partition(":"))
        if not colon:
            type_, word = "object", type_
        if type_ not in words or not is_word(word):
            raise LanguageError(
                f"--symbols: {symbol!r:.80} is not WORD, property:WORD or action:WORD, with a word of 1 to "
                f"{LONGEST_WORD} characters."
            )
        words[type_].append(word)
    return Vocabulary().union(Vocabulary(*map(tuple, words.values())))


class Steering:
    def __init__(self, grammar: Grammar, forbid: Iterable[str], require: Iterable[str], file: Path | None) -> None:
        self.forbid, self.require = frozenset(map(canonical, forbid)), frozenset(map(canonical, require))
        if both := self.forbid & self.require:
            raise LanguageError(f"'{min(both)}' is both required and forbidden, so the constraints admit no rule.")
        self.grammar, self.file = grammar, file
        self._constraints = None
        if file:
            from vlp_asp.language.constraints import read_constraints

            self._constraints = read_constraints(file, grammar.asp + encoding("spatial.lp") * grammar.has_formulas)
            self.grammar = replace(grammar, kinds=self._constraints.kinds)

    def check(self, vocabulary: Vocabulary, *, final: bool, phrases: Iterable[str] = ()) -> list[str]:
        """Notes on names that mean nothing here. With a `final` vocabulary, forbidding such a name is a mistake.

        `phrases` are the words and phrases from which fitted tests can be made.
        """
        grammar = self.grammar
        known = {
            *grammar.primitives,
            *phrases,
            *(word for words in (*vocabulary, *grammar.enumerations.values()) for word in words),
        }
        known = grammar.with_kinds(known)

        def unknown(option: str, name: str) -> str:
            return f"{option}: '{name}' is no symbol or primitive of this task.{suggestion(name, known)}"

        for name in sorted(self.require - known):
            raise LanguageError(unknown("--require", name) + " Add a word with --symbols.")
        notes = [unknown("--forbid", name) for name in sorted(self.forbid - known)]
        if notes and final:
            raise LanguageError(notes[0])
        empty = {kind for _, kind in grammar.kinds} - known
        named = self._constraints.names if self._constraints else frozenset()
        return notes + [unknown(str(self.file), name) for name in sorted(named - known | empty)]

    def restriction(self, prior: Prior, fitted: Iterable[Call] = ()) -> Restriction | None:
        """What a rule must satisfy, with these fitted tests on offer; None if any rule will do."""
        lines = [f":- not uses({quoted(name)})." for name in sorted(self.require)]
        constraints = self._constraints
        if not constraints or not constraints.text:
            return Restriction("\n".join(lines), self.require) if lines else None
        labels = prior.labels - {IMG}
        words = sorted(label for label in labels if isinstance(label, Constant) and isinstance(label.value, str))
        if "symbol(" in constraints.text:
            lines += [f"symbol({quoted(type_.lower())},{quoted(str(word))})." for type_, word in words]
        names = {label for label in labels if isinstance(label, str)} | {str(word.value) for word in words}
        names.update(*map(mentions, fitted))
        noticed = names if constraints.noticed is None else names & constraints.noticed
        return Restriction("\n".join((constraints.text, *lines)), self.require | noticed)
