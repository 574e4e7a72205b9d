"""How a user narrows the search: --symbols, --forbid, --require and --constraints."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

from vlp_asp.asp import quoted
from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import IMG, SYMBOL_TYPES, Call, Constant, mentions
from vlp_asp.scenes import LONGEST_WORD, Spelling, Vocabulary, canonical, folded, is_word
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
    def __init__(
        self, grammar: Grammar, forbid: Iterable[str], require: Iterable[str], constraints: str | Path | None
    ) -> None:
        """`constraints` is a file of ASP, or its text."""
        self.forbid, self.require = frozenset(map(canonical, forbid)), frozenset(map(canonical, require))
        if both := set(map(folded, self.forbid)) & set(map(folded, self.require)):
            raise LanguageError(f"'{min(both)}' is both required and forbidden, so the constraints admit no rule.")
        self.grammar = grammar
        self._constraints = None
        if constraints:
            from vlp_asp.language.constraints import read_constraints

            self._constraints = read_constraints(constraints, grammar)
            self.grammar = replace(grammar, kinds=self._constraints.kinds)

    def check(self, vocabulary: Vocabulary, *, final: bool, phrases: Iterable[str] = ()) -> list[str]:
        """Notes on names that mean nothing here. With a `final` vocabulary, forbidding such a name is a mistake.

        `phrases` are the words and phrases from which fitted tests can be made.
        """
        grammar = replace(self.grammar, vocabulary=vocabulary)
        known = grammar.with_kinds(set(chain(grammar.primitives, phrases, *vocabulary, *grammar.enumerations.values())))
        spelling = Spelling(*vocabulary)

        def unknown(option: str, names: Iterable[str]) -> list[str]:
            missing = sorted(set(map(spelling.of, set(names) - known)) - known)
            return [f"{option}: '{n}' is no symbol or primitive of this task.{suggestion(n, known)}" for n in missing]

        if mistakes := unknown("--require", self.require):
            raise LanguageError(f"{mistakes[0]} Add a word with --symbols.")
        notes = unknown("--forbid", self.forbid)
        if notes and final:
            raise LanguageError(notes[0])
        if self._constraints:
            notes += unknown(self._constraints.place, self._constraints.names | {kind for _, kind in grammar.kinds})
        return notes

    def restriction(self, prior: Prior, fitted: Iterable[Call] = ()) -> Restriction | None:
        """What a rule must satisfy, with these fitted tests on offer; None if any rule will do."""
        constraints = self._constraints
        if not self.require and not (constraints and constraints.restricts):
            return None
        labels = prior.labels - {IMG}
        words = sorted(label for label in labels if isinstance(label, Constant) and isinstance(label.value, str))
        names = {label for label in labels if isinstance(label, str)} | {str(word.value) for word in words}
        names.update(*map(mentions, fitted))
        spelling = Spelling(sorted(names))
        required = frozenset(map(spelling.of, self.require))
        lines = [f":- not uses({quoted(name)})." for name in sorted(required)]
        if not constraints or not constraints.restricts:
            return Restriction("\n".join(lines), required, required)
        if constraints.reads_symbols:
            lines += [f"symbol({quoted(type_.lower())},{quoted(str(word))})." for type_, word in words]
        noticed = names if constraints.noticed is None else names & set(map(spelling.of, constraints.noticed))
        text = "\n".join((constraints.spelt(spelling), *lines))
        return Restriction(text, required | noticed, required, Path(constraints.place).name)
