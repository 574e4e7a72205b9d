"""A rule in plain English, with one reading. Brackets group clauses, and quotes set off words that could mislead."""

import re
from itertools import pairwise
from typing import NamedTuple

from vlp_asp.language.formula import Formula
from vlp_asp.language.formula_english import formula_english, said
from vlp_asp.language.grammar import DETAILS, Grammar, filled
from vlp_asp.language.looks import LOOKS_LIKE, LOOKS_MORE, phrases_in
from vlp_asp.language.measures import constant_english
from vlp_asp.language.nouns import Noun, listed, set_off
from vlp_asp.language.program import BOOL, CONFIDENCE, IMG, INT, OBJECT, PROPERTY, SCENE, Call, Constant, Program
from vlp_asp.scenes import LIKELY

_COMPARISONS = {"gt?": ("is more than", "is at most"), "eq?": ("is", "is not")}
_MIRRORED = {"gt?": ("is less than", "is at least"), "eq?": ("is", "is not")}
_CONNECTIVES = ("and", "or", "xor")

_SET_APART = re.compile(r'"[^"]*"|\([^()]*\)')
_JOINS = re.compile(r", |: |\b(?:and|or|if)\b|^it is not so")


class _Clause(NamedTuple):
    text: str
    is_short: bool = False
    """Whether it is "there is" and a plain noun phrase, so that the next such clause can go on from it."""
    is_compound: bool = False

    @classmethod
    def of(cls, text: str) -> "_Clause":
        """From any sentence. It is compound if it has a joining word of its own."""
        outside = text
        while _SET_APART.search(outside):
            outside = _SET_APART.sub("", outside)
        return cls(text, is_compound=bool(_JOINS.search(outside)))

    @property
    def bracketed(self) -> str:
        return f"({self.text})" if self.is_compound else self.text


def english(rule: Program, grammar: Grammar) -> str:
    return _Writer(grammar).clause(rule, negated=False).text


def measure_english(measure: Program, grammar: Grammar) -> str:
    """Such as "the sharpness"."""
    return _Writer(grammar).value(measure)


class _Writer:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar

    def clause(self, rule: Program, negated: bool) -> _Clause:
        call, negated = _without_negations(rule, negated)
        primitive = self.grammar.primitives[call.name]
        if call.name in _CONNECTIVES:
            return _Clause(self._compound(call, negated), is_compound=True)
        if primitive.is_formula:
            return _Clause.of(formula_english(Formula.of(call), self.grammar, negated) + self._source(call))
        if primitive.is_fitted:
            return _Clause.of(_fitted(call, negated))
        if primitive.kind == "comparison":
            measure, threshold = map(self.value, call.arguments)
            return _Clause.of(f"{measure} {'is not' if negated else 'is'} {call.name.replace('_', ' ')} {threshold}")
        if primitive.kind != "builtin":
            return _Clause.of(self._plugin_test(call, negated))
        if (constant := _constant(call)) is not None:
            return _Clause("always" if constant != negated else "never")
        if call.name in _COMPARISONS:
            return _Clause.of(self._comparison(call, negated))
        return self._existence(call, negated)

    def value(self, term: Program) -> str:
        if isinstance(term, Constant):
            return constant_english(term, self.grammar)
        if self.grammar.primitives[term.name].kind != "builtin":
            return self._plugin(term)
        if term.name == "max_objects_of_same_type":
            return f"the largest number of things of one kind{self._source(term)}"
        return f"the number of {self._noun(term).many}{self._source(term)}"

    def _compound(self, rule: Call, negated: bool) -> str:
        if rule.name == "xor":
            left, right = (self.clause(argument, negated=False).bracketed for argument in rule.arguments)
            return f"{left} if and only if {right}" if negated else f"either {left} or {right}, but not both"
        word = _connective(rule, negated)
        clauses = [self.clause(*operand) for operand in _operands(rule, negated, word)]
        texts = [clauses[0].bracketed]
        for before, clause in pairwise(clauses):
            goes_on = _can_go_on(before, word, clause)
            texts.append(clause.text.removeprefix("there is ") if goes_on else clause.bracketed)
        return f" {word} ".join(texts)

    def _comparison(self, call: Call, negated: bool) -> str:
        left, right = call.arguments
        if isinstance(left, Constant) and isinstance(right, Call):
            return f"{self.value(right)} {_MIRRORED[call.name][negated]} {self.value(left)}"
        return f"{self.value(left)} {_COMPARISONS[call.name][negated]} {self.value(right)}"

    def _existence(self, call: Call, negated: bool) -> _Clause:
        noun, source = self._noun(call), self._source(call)
        if call.name.startswith("exists_action"):
            involving = f" involving {noun.some}" if noun.word else ""
            action = f"{'no' if negated else 'an'} action '{self.value(call.arguments[1])}'"
            return _Clause(f"there is {action}{involving}{source}", is_short=not involving and not source)
        text = f"there {'are' if noun.is_plural else 'is'} {f'no {noun.bare}' if negated else noun.some}{source}"
        if noun.is_simple:
            return _Clause(text, is_short=not noun.is_plural and not source)
        return _Clause.of(text)

    def _noun(self, call: Call) -> Noun:
        words = [argument for argument in call.arguments if isinstance(argument, Constant)]
        kind = next((str(word.value) for word in words if word.type == OBJECT), None)
        properties = tuple(str(word.value) for word in words if word.type == PROPERTY)
        return Noun.among(self.grammar.vocabulary.objects, kind, properties)

    def _plugin_test(self, call: Call, negated: bool) -> str:
        sentence = self._plugin(call)
        if not negated:
            return sentence
        says_one_thing = not _Clause.of(sentence).is_compound and not re.search(r"\b(not|no)\b", sentence)
        if says_one_thing and sentence.startswith("the image is "):
            return sentence.replace(" is ", " is not ", 1)
        return f"it is not so that {_Clause.of(sentence).bracketed}"

    def _plugin(self, call: Call) -> str:
        primitive = self.grammar.primitives[call.name]
        if primitive.is_operator:
            words = [self.clause(argument, negated=False).bracketed for argument in call.arguments]
        else:
            pairs = zip(call.arguments, primitive.arguments, strict=True)
            words = [self.value(argument) for argument, type_ in pairs if type_ != SCENE and argument != IMG]
        if primitive.says:
            return said(primitive.says, words) + self._source(call)
        if primitive.question:
            return f'the answer to "{filled(primitive.question, words)}" is yes'
        if primitive.arguments.count(SCENE) > 1:
            return str(call)
        name = call.name.removesuffix("?").replace("_", " ")
        if not primitive.reads_image:
            return f"{name} of ({'; '.join(words)})"
        given = f" ({', '.join(words)})" if words else ""
        if name.split()[0] in ("is", "has"):
            return f"the image {name}{given}{self._source(call)}"
        subject = f"the image is '{name}'" if primitive.result == BOOL else f"the image's {name}"
        return f"{subject}{given}{self._source(call)}"

    def _source(self, call: Call) -> str:
        """What is unusual about the scene that a call reads: the other source, a threshold, or few kinds of thing."""
        remarks = []
        for scene, type_ in zip(call.arguments, self.grammar.primitives[call.name].arguments, strict=False):
            if type_ == SCENE and isinstance(scene, Call):
                of_actions = "action" in scene.name
                if of_actions != call.name.startswith("exists_action"):
                    remarks.append(" among the actions" if of_actions else " among the objects")
                remarks += (_threshold(least) for least in scene.arguments[1:])
                if self.grammar.sees_only_vocabulary and self._counts_any_kind(call):
                    remarks.append(self._kinds_counted(of_actions))
        return "".join(remarks)

    def _counts_any_kind(self, call: Call) -> bool:
        return self.grammar.primitives[call.name].result == INT and call.name in DETAILS and not self._noun(call).word

    def _kinds_counted(self, of_actions: bool) -> str:
        objects, _, actions = self.grammar.vocabulary
        kinds = [f"'{action}'" for action in actions] if of_actions else [Noun(word).many for word in objects]
        return f" (counting only {listed(kinds)})" if kinds else ""


def _can_go_on(before: _Clause, word: str, clause: _Clause) -> bool:
    """Whether a clause is clear without its own "there is". "No dog or a cup" is not, nor is "red sand and water"."""
    if not (before.is_short and clause.is_short):
        return False
    if clause.text.startswith("there is no "):
        return word == "and"
    return clause.text.startswith(("there is a ", "there is an ")) and not before.text.startswith("there is no ")


def _threshold(least: Program) -> str:
    return f" (with a score of at least {least})"


def _fitted(test: Call, negated: bool) -> str:
    """The threshold of a similarity is left out: it only places the cut between the two sides."""
    looks = "does not look" if negated else "looks"
    if test.name == LOOKS_MORE:
        like, than = (" or ".join(map(set_off, phrases_in(side))) for side in test.arguments[1:3])
        return f"the image {looks} more like {like} than {than}"
    _, phrase, least = test.arguments
    if test.name == LOOKS_LIKE:
        return f'the image {looks} like "{phrases_in(phrase)[0]}"'
    threshold = "" if least == Constant(CONFIDENCE, LIKELY) else _threshold(least)
    return f'the model {"does not answer" if negated else "answers"} yes to "{phrases_in(phrase)[0]}"{threshold}'


def _constant(test: Call) -> bool | None:
    """The value of a built-in test that is the same on any image, and would read oddly if spelled out."""
    if test.name in _COMPARISONS and all(isinstance(argument, Constant) for argument in test.arguments):
        left, right = (int(argument.value) for argument in test.arguments if isinstance(argument, Constant))
        return left > right if test.name == "gt?" else left == right
    if test.name.endswith("_properties") and test.arguments[-1] == test.arguments[-2]:
        return False
    return None


def _without_negations(rule: Program, negated: bool) -> tuple[Call, bool]:
    assert isinstance(rule, Call)
    return _without_negations(rule.arguments[0], not negated) if rule.name == "not" else (rule, negated)


def _connective(rule: Call, negated: bool) -> str:
    """`and` or `or`, once a negation is moved inside."""
    return "and" if (rule.name == "and") != negated else "or"


def _operands(rule: Program, negated: bool, word: str) -> list[tuple[Call, bool]]:
    call, negated = _without_negations(rule, negated)
    if call.name in ("and", "or") and _connective(call, negated) == word:
        return [operand for argument in call.arguments for operand in _operands(argument, negated, word)]
    return [(call, negated)]
