"""A rule in plain English."""

import re

from vlp_asp.language.formula import Formula
from vlp_asp.language.formula_english import formula_english, with_article
from vlp_asp.language.grammar import Grammar, filled
from vlp_asp.language.looks import LOOKS_LIKE, LOOKS_MORE, phrases_in
from vlp_asp.language.measures import constant_english
from vlp_asp.language.program import BOOL, IMG, SCENE, Call, Constant, Program

_THINGS = {
    "exists_object": "{0}",
    "exists_object_with_property": "{1} {0}",
    "exists_object_with_properties": "{1}, {2} {0}",
    "exists_property": "{0} thing",
    "exists_properties": "{0}, {1} thing",
    "exists_action": "action '{0}'",
    "exists_action_with_object": "action '{0}' involving the {1}",
}
_NUMBERS = {
    "count_object_in_img": "the number of {0} objects",
    "count_objects_with_property": "the number of {0} things",
    "max_objects_of_same_type": "the largest number of things of one kind",
    "count_all_objects": "the number of things",
}
_COMPARISONS = {"gt?": ("is more than", "is at most"), "eq?": ("is", "is not")}
_MIRRORED = {"gt?": ("is less than", "is at least"), "eq?": ("is", "is not")}
_CONNECTIVES = ("and", "or", "xor")


def english(rule: Program, grammar: Grammar) -> str:
    return _Writer(grammar).clause(rule, negated=False)


def measure_english(measure: Call, grammar: Grammar) -> str:
    """Such as "the sharpness"."""
    return _Writer(grammar)._value(measure)


class _Writer:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar

    def clause(self, rule: Program, negated: bool) -> str:
        rule, negated = _without_negations(rule, negated)
        if rule.name in _CONNECTIVES:
            return self._compound(rule, negated)
        if self.grammar.primitives[rule.name].is_formula:
            return formula_english(Formula.of(rule), self.grammar, negated) + self._source(rule)
        if self.grammar.primitives[rule.name].is_fitted:
            return _fitted(rule, negated)
        if self.grammar.primitives[rule.name].kind == "comparison":
            measure, threshold = map(self._value, rule.arguments)
            return f"{measure} {'is not' if negated else 'is'} {rule.name.replace('_', ' ')} {threshold}"
        if (constant := _constant(rule)) is not None:
            return "always" if constant != negated else "never"
        if rule.name in _THINGS:
            thing = self._filled(_THINGS[rule.name], rule)
            return f"there is {f'no {thing}' if negated else with_article(thing)}{self._source(rule)}"
        if rule.name in _COMPARISONS:
            left, right = rule.arguments
            if isinstance(left, Constant) and isinstance(right, Call):
                return f"{self._value(right)} {_MIRRORED[rule.name][negated]} {self._value(left)}"
            return f"{self._value(left)} {_COMPARISONS[rule.name][negated]} {self._value(right)}"
        sentence = self._plugin(rule)
        if negated and self._is_simple(rule):
            return sentence.replace(" is ", " is not ", 1)
        return f"it is not so that {sentence}" if negated else sentence

    def _is_simple(self, call: Call) -> bool:
        """Whether a plug-in's sentence says one thing about the image, so that "is not" negates it."""
        primitive = self.grammar.primitives[call.name]
        compound = primitive.is_operator or re.search(r"\b(and|or|not|no)\b", self._plugin(call))
        return not compound and self._plugin(call).startswith("the image is ")

    def _compound(self, rule: Call, negated: bool) -> str:
        if rule.name == "xor":
            left, right = (self._bracketed(argument, negated=False) for argument in rule.arguments)
            if negated:
                return f"{left} if and only if {right}"
            return f"either {left} or {right}, but not both"
        word = _connective(rule, negated)
        clauses: list[str] = []
        continues = False
        for operand, flipped in _operands(rule, negated, word):
            clause = self._bracketed(operand, flipped)
            plain = operand.name in _THINGS and not self._source(operand) and clause.startswith("there is ")
            clauses.append(clause.removeprefix("there is ") if continues and plain else clause)
            continues = plain
        return f" {word} ".join(clauses)

    def _bracketed(self, rule: Program, negated: bool) -> str:
        call, flipped = _without_negations(rule, negated)
        clause = self.clause(rule, negated)
        if self.grammar.primitives[call.name].is_formula:
            return f"({clause})" if re.search(r",|:| and ", clause) else clause
        if self.grammar.primitives[call.name].is_fitted:
            return f"({clause})" if " or " in clause else clause
        if self.grammar.primitives[call.name].kind == "comparison":
            return clause
        is_plain = call.name in _THINGS or call.name in _COMPARISONS or not flipped or self._is_simple(call)
        return clause if is_plain and not self.grammar.primitives[call.name].is_operator else f"({clause})"

    def _value(self, term: Program) -> str:
        if isinstance(term, Constant):
            return constant_english(term, self.grammar)
        if term.name in _NUMBERS:
            return self._filled(_NUMBERS[term.name], term) + self._source(term)
        return self._plugin(term)

    def _plugin(self, call: Call) -> str:
        primitive = self.grammar.primitives[call.name]
        if primitive.says:
            return self._filled(primitive.says, call) + self._source(call)
        if primitive.question:
            return f'the answer to "{self._filled(primitive.question, call)}" is yes'
        name, words = call.name.removesuffix("?").replace("_", " "), self._words(call)
        if primitive.arguments.count(SCENE) > 1:
            return str(call)
        if not primitive.reads_image:
            return f"{name} of ({'; '.join(words)})"
        if name.split()[0] not in ("is", "has"):
            name = f" is '{name}'" if primitive.result == BOOL else f"'s {name}"
        else:
            name = f" {name}"
        given = f" ({', '.join(words)})" if words else ""
        return f"the image{name}{given}{self._source(call)}"

    def _words(self, call: Call) -> list[str]:
        primitive = self.grammar.primitives[call.name]
        if primitive.is_operator:
            return [self._bracketed(argument, negated=False) for argument in call.arguments]
        pairs = zip(call.arguments, primitive.arguments, strict=True)
        return [self._value(argument) for argument, type_ in pairs if type_ != SCENE and argument != IMG]

    def _filled(self, template: str, call: Call) -> str:
        return filled(template, self._words(call))

    def _source(self, call: Call) -> str:
        """What is unusual about the scene that a call reads: the other source, or a threshold."""
        remarks = []
        for scene, type_ in zip(call.arguments, self.grammar.primitives[call.name].arguments, strict=False):
            if type_ == SCENE and isinstance(scene, Call):
                if ("action" in scene.name) != call.name.startswith("exists_action"):
                    remarks.append(" among the actions" if "action" in scene.name else " among the objects")
                remarks += [f" (at {threshold} confidence)" for threshold in scene.arguments[1:]]
        return "".join(remarks)


def _fitted(test: Call, negated: bool) -> str:
    if test.name == LOOKS_MORE:
        like, than = (" or ".join(phrases_in(side)) for side in test.arguments[1:3])
        return f"the image {'does not look' if negated else 'looks'} more like {like} than {than}"
    (phrase,) = phrases_in(test)
    if test.name == LOOKS_LIKE:
        return f'the image {"does not look" if negated else "looks"} like "{phrase}"'
    return f'the model {"does not answer" if negated else "answers"} yes to "{phrase}"'


def _constant(test: Call) -> bool | None:
    """The value of a test that is the same on any image, and would read oddly if spelled out."""
    if test.name in _COMPARISONS and all(isinstance(argument, Constant) for argument in test.arguments):
        left, right = (int(argument.value) for argument in test.arguments if isinstance(argument, Constant))
        return left > right if test.name == "gt?" else left == right
    if test.name in _THINGS and test.name.endswith("_properties") and test.arguments[-1] == test.arguments[-2]:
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
