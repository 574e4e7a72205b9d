"""A formula in plain English. Objects get letters only where a sentence could not keep them apart."""

import re
from collections.abc import Sequence

from vlp_asp.language.formula import AT_LEAST, EVERY, EXISTS, FOR_ALL, Formula, constants_of, variables_of
from vlp_asp.language.grammar import Grammar, filled
from vlp_asp.language.measures import constant_english
from vlp_asp.language.program import Call

_ALIKE = {
    "same_kind": ("the same kind", "the same kind"),
    "different_kind": ("another kind", "different kinds"),
    "same_colour": ("the same colour", "the same colour"),
    "different_colour": ("another colour", "different colours"),
}
"""Said of the second of two things, and of both."""

_CONVERSES = {
    "left_of": "right of",
    "above": "below",
    "inside": "around",
    "larger": "smaller than",
    **dict.fromkeys(("near", "touching", "same_row", "same_column")),
}
"""A relation as the second object has it to the first; None if it reads the same."""

_IN_THE_NOUN = ("any", "is", "has")


def with_article(phrase: str) -> str:
    return f"{'an' if phrase[0].lower() in 'aeiou' else 'a'} {phrase}"


def formula_english(formula: Formula, grammar: Grammar, negated: bool) -> str:
    writer = _Writer(formula, grammar)
    if formula.quantifier == EXISTS:
        return writer.existence(negated)
    if formula.quantifier in (FOR_ALL, EVERY):
        return "not " * negated + (writer.every() if formula.premise else writer.for_all())
    if formula.quantifier == AT_LEAST and formula.number == 1:
        return writer.existence(negated)
    amounts = ("at least", "fewer than") if formula.quantifier == AT_LEAST else ("exactly", "not exactly")
    return writer.count(f"{'is' if formula.number == 1 else 'are'} {amounts[negated]} {formula.number}")


class _Writer:
    def __init__(self, formula: Formula, grammar: Grammar) -> None:
        self.formula, self.grammar = formula, grammar
        self.variables = formula.variables

    def existence(self, negated: bool) -> str:
        groups = self._groups()
        phrases = [self._group(group, later=bool(place)) for place, group in enumerate(groups)]
        if None in phrases or (negated and len(groups) > 1):
            return "it is not so that " * negated + f"there is {self._lettered(self.variables, self.formula.stated)}"
        text = ", and ".join(map(str, phrases))
        verb = "there are" if text.startswith("two ") else "there is"
        return f"{verb} no {re.sub('^an? ', '', text)}" if negated else f"{verb} {text}"

    def count(self, amount: str) -> str:
        subject, conditions = self.variables[0], self.formula.conditions
        noun, traits = self._noun(subject, conditions)
        if self.formula.number != 1:
            noun = f"{noun}s" if noun.endswith("thing") else f"{noun} objects"
        rest = self._predicate(conditions)
        if rest is None:
            return f"there {amount} {noun} {subject} {self._beside(conditions)}"
        return _words("there", amount, noun, _listed([*traits, *filter(None, [rest])]))

    def every(self) -> str:
        assert self.formula.premise
        subject, conditions = self.variables[0], self.formula.conditions
        noun, traits = self._noun(subject, [self.formula.premise])
        rest = self._predicate(conditions)
        own = [self._said(one) for one in conditions if variables_of(one) == [subject]]
        if rest is None or any(not text.startswith(f"{subject} is ") for text in own):
            return _words(f"every {noun} {subject}", *traits, "is one", self._beside(conditions))
        claims = [text.removeprefix(f"{subject} is ") for text in own] + [rest] * bool(rest)
        return _words("every", noun, *traits, "is", _listed(claims))

    def for_all(self) -> str:
        (condition,) = self.formula.conditions
        said, size = self._said(condition), len(self.variables)
        if size == 1 and said.startswith(f"{self.variables[0]} is "):
            return f"every thing {said.partition(' ')[2]}"
        if size == 2 and (relation := self._preposition(condition, variables_of(condition)[0])):
            return f"every thing is {relation} every other"
        if said.startswith(everyone := _listed(variables_of(condition)) + " "):
            return f"all things {said.removeprefix(everyone)}"
        return f"all choices of {_listed(self.variables)} are such that {said}"

    def _groups(self) -> list[list[str]]:
        """The variables that conditions join."""
        groups = [{variable} for variable in self.variables]
        for joined in map(set, map(variables_of, self.formula.conditions)):
            apart = [group for group in groups if not group & joined]
            groups = [*apart, set[str]().union(*(group for group in groups if group & joined))]
        return sorted(map(sorted, groups))

    def _group(self, variables: list[str], later: bool) -> str | None:
        """A noun phrase for one or two objects, or None if they need letters."""
        conditions = [one for one in self.formula.conditions if variables_of(one)[0] in variables]
        if len(variables) > 2:
            return None
        if all(one.name in _ALIKE for one in conditions):
            return f"two {'other ' * later}things of {_listed([_ALIKE[one.name][1] for one in conditions])}"
        noun, traits = self._noun(variables[0], conditions)
        rest = self._predicate(conditions, variables)
        first = with_article("separate " * (later and self._could_be_meant(variables[0])) + noun)
        return None if rest is None else _words(first, _listed([*traits, *filter(None, [rest])]))

    def _could_be_meant(self, variable: str) -> bool:
        """Whether an earlier object could be taken for this one: it could, unless they are of different kinds."""
        kinds = {variables_of(one)[0]: one.arguments[1] for one in self.formula.stated if one.name == "is"}
        earlier = (kinds.get(other) for other in self.variables[: self.variables.index(variable)])
        return variable not in kinds or any(kind in (None, kinds[variable]) for kind in earlier)

    def _predicate(self, conditions: Sequence[Call], variables: Sequence[str] = ()) -> str | None:
        """How the first of two objects stands to the second, as in "left of a dog of another colour"."""
        first, *others = variables or self.variables
        sentences = (self._said(one) for one in conditions if len(variables_of(one)) == 1)
        if len(others) > 1 or not all(re.match(r"\S+ is ", sentence) for sentence in sentences):
            return None
        if not others:
            return ""
        relations = [one for one in conditions if len(variables_of(one)) == 2]
        prepositions = [self._preposition(one, first) for one in relations if one.name not in _ALIKE]
        if None in prepositions:
            return None
        noun, traits = self._noun(others[0], conditions)
        alike = _listed([_ALIKE[one.name][0] for one in relations if one.name in _ALIKE])
        apart = not relations and self._could_be_meant(others[0])
        other = "another thing" if noun == "thing" and not alike else with_article("separate " * apart + noun)
        place = _listed(list(map(str, prepositions))) or "together with"
        return _words(place, other, alike and f"of {alike}", f"that is {_listed(traits)}" * bool(traits))

    def _preposition(self, relation: Call, subject: str) -> str | None:
        one, other = variables_of(relation)
        match = re.fullmatch(rf"{re.escape(one)} is (.+) {re.escape(other)}", self._said(relation))
        if not match or (one != subject and relation.name not in _CONVERSES):
            return None
        return match[1] if one == subject else _CONVERSES[relation.name] or match[1]

    def _noun(self, variable: str, conditions: Sequence[Call]) -> tuple[str, list[str]]:
        """Such as "red, shiny cube", and what else is said of it alone."""
        own = [one for one in conditions if variables_of(one) == [variable]]
        kinds, properties = ([str(constants_of(one)[1].value) for one in own if one.name == n] for n in ("is", "has"))
        traits = [self._said(one).removeprefix(f"{variable} is ") for one in own if one.name not in _IN_THE_NOUN]
        properties += [trait for trait in traits if " " not in trait]
        traits = [trait for trait in traits if " " in trait]
        traits = [f"that is {with_article(kind)}" for kind in kinds[1:]] + traits
        return _words(", ".join(properties), kinds[0] if kinds else "thing"), traits

    def _lettered(self, variables: Sequence[str], conditions: Sequence[Call]) -> str:
        nouns = [f"{with_article(self._noun(variable, conditions)[0])} {variable}" for variable in variables]
        own = [one for one in conditions if one.name in _IN_THE_NOUN and variables_of(one)[0] in variables]
        kinds = {variables_of(one)[0]: one for one in reversed(own) if one.name == "is"}
        silent = [*(one for one in own if one.name != "is"), *kinds.values()]
        rest = [self._said(one) for one in conditions if one not in silent]
        return _listed(nouns) + f", where {_listed(rest)}" * bool(rest)

    def _beside(self, conditions: Sequence[Call]) -> str:
        """What goes with the first variable's object, in letters."""
        if len(self.variables) == 1:
            return f"where {_listed(list(map(self._said, conditions)))}"
        return f"for which there is {self._lettered(self.variables[1:], conditions)}"

    def _said(self, condition: Call) -> str:
        words = [constant_english(constant, self.grammar) for constant in constants_of(condition)]
        if condition.name == "is":
            return f"{words[0]} is {with_article(words[1])}"
        says = self.grammar.primitives[condition.name].says
        return filled(says, words) if says else f"{condition.name.replace('_', ' ')} ({', '.join(words)})"


def _words(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
