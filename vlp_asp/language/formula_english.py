"""A formula in plain English. Objects get letters only where a sentence could not keep them apart."""

import re
from collections.abc import Sequence

from vlp_asp.language.formula import AT_LEAST, EVERY, EXISTS, FOR_ALL, Formula, constants_of, variables_of
from vlp_asp.language.grammar import Grammar, filled
from vlp_asp.language.measures import constant_english
from vlp_asp.language.nouns import Noun, article, listed, set_off, with_article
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
_ARTICLE = re.compile(r"\ban?(?= \{([0-9]+)\})")


def said(template: str, words: Sequence[str]) -> str:
    """A `says` text, filled. An "a" before a placeholder agrees with the word that comes there."""
    return filled(_ARTICLE.sub(lambda match: article(words[int(match[1])]), template), words)


def formula_english(formula: Formula, grammar: Grammar, negated: bool) -> str:
    writer = _Writer(formula, grammar)
    if formula.quantifier == EXISTS:
        return writer.existence(negated)
    if formula.quantifier in (FOR_ALL, EVERY):
        sentence = writer.every() if formula.premise else writer.for_all()
        return f"not {sentence}" if negated else sentence
    if formula.quantifier == AT_LEAST and formula.number == 1:
        return writer.existence(negated)
    amounts = ("at least", "fewer than") if formula.quantifier == AT_LEAST else ("exactly", "not exactly")
    return writer.count(f"{'is' if formula.number == 1 else 'are'} {amounts[negated]} {formula.number}")


class _Writer:
    def __init__(self, formula: Formula, grammar: Grammar) -> None:
        self.formula, self.grammar = formula, grammar
        self.variables = formula.variables
        self.groups = self._groups()

    def existence(self, negated: bool) -> str:
        if (negated and len(self.groups) > 1) or not all(map(self._is_clear, self.groups)):
            sentence = f"there is {self._lettered(self.variables, self.formula.stated)}"
            return f"it is not so that {sentence}" if negated else sentence
        sentence, goes_on = "", False
        for group in self.groups:
            verb, phrase = self._group(group, negated)
            if sentence:
                sentence += ", and "
            sentence += phrase if goes_on else f"there {verb} {phrase}"
            # After "a dog above a cup", the dog could be above the next thing too.
            goes_on = len(group) == 1 or phrase.startswith("two ")
        return sentence

    def count(self, amount: str) -> str:
        subject, conditions = self.variables[0], self.formula.conditions
        noun, traits = self._noun(subject, conditions)
        is_one = self.formula.number == 1
        counted = noun.one if is_one else noun.many
        if not self._is_clear(self.variables):
            return f"there {amount} {counted} {subject} {self._beside(conditions)}"
        if len(self.variables) == 1:
            return _words("there", amount, counted, _after(noun, traits))
        claims = _after(noun, [*traits, self._relation(*self.variables)])
        return _words("there", amount, counted, "that are each" if noun.is_simple and not is_one else "", claims)

    def every(self) -> str:
        assert self.formula.premise
        subject, conditions = self.variables[0], self.formula.conditions
        noun, traits = self._noun(subject, [self.formula.premise])
        if not self._is_clear(self.variables):
            beside = self._beside(conditions)
            premise = self._said(self.formula.premise)
            if premise.startswith(f"{subject} is "):
                return _words(f"every {noun.one} {subject}", *traits, "is one", beside)
            return f"every thing {subject} such that {premise} is one {beside}"
        claims = [self._said(one).removeprefix(f"{subject} is ") for one in _about(subject, conditions)]
        if len(self.variables) == 2:
            claims.append(self._relation(*self.variables))
        return _words("every", noun.one, *traits, "is", listed(claims))

    def for_all(self) -> str:
        (condition,) = self.formula.conditions
        claim, size = self._said(condition), len(self.variables)
        if size == 1 and claim.startswith(f"{self.variables[0]} is "):
            return f"every thing {claim.partition(' ')[2]}"
        if size == 2 and (relation := self._preposition(condition, variables_of(condition)[0])):
            return f"every thing is {relation} every other"
        if claim.startswith(everyone := listed(variables_of(condition)) + " "):
            return f"all things {claim.removeprefix(everyone)}"
        return f"all choices of {listed(self.variables)} are such that {claim}"

    def _groups(self) -> list[list[str]]:
        """The variables that conditions join."""
        groups = [{variable} for variable in self.variables]
        for joined in map(set, map(variables_of, self.formula.conditions)):
            apart = [group for group in groups if not group & joined]
            groups = [*apart, set[str]().union(*(group for group in groups if group & joined))]
        return sorted(map(sorted, groups))

    def _is_clear(self, variables: Sequence[str]) -> bool:
        """Whether these objects can do without letters."""
        conditions = [one for one in self.formula.stated if variables_of(one)[0] in variables]
        return len(variables) <= 2 and all(
            self._said(one).startswith(f"{variables_of(one)[0]} is ")
            if len(variables_of(one)) == 1
            else one.name in _ALIKE or self._preposition(one, variables[0])
            for one in conditions
        )

    def _group(self, variables: list[str], negated: bool) -> tuple[str, str]:
        """The verb and the noun phrase for one object, or for two that are related."""
        conditions = [one for one in self.formula.conditions if variables_of(one)[0] in variables]
        if all(one.name in _ALIKE for one in conditions):
            two = "two things" if variables == self.groups[0] else "two other things"
            phrase = f"{two} of {listed([_ALIKE[one.name][1] for one in conditions])}"
            return "are", f"no {phrase}" if negated else phrase
        noun, traits = self._noun(variables[0], conditions)
        if len(variables) == 2:
            traits.append(self._relation(*variables))
        phrase = f"no {noun.bare}" if negated else self._introduced(variables[0], noun)
        is_plural = noun.is_plural and (negated or phrase == noun.bare)
        return "are" if is_plural else "is", _words(phrase, _after(noun, traits))

    def _introduced(self, variable: str, noun: Noun, is_related: bool = False) -> str:
        """Such as "a cup", or "another cup" where an object that was named before could be taken for it."""
        order = self.variables if len(self.variables) <= 2 else [one for group in self.groups for one in group]
        earlier = [self._noun(one, self.formula.stated)[0] for one in order[: order.index(variable)]]
        if noun in earlier or (earlier and noun == Noun()):
            return f"another {noun.one}"
        rivals = earlier[:-1] if is_related else earlier
        if any(None in (noun.word, other.word) or noun.word == other.word for other in rivals):
            return f"a separate {noun.one}"
        return noun.some

    def _relation(self, first: str, second: str) -> str:
        """How the first of two objects stands to the second, as in "left of a dog of another colour"."""
        relations = [one for one in self.formula.conditions if set(variables_of(one)) == {first, second}]
        prepositions = [str(self._preposition(one, first)) for one in relations if one.name not in _ALIKE]
        alike = listed([_ALIKE[one.name][0] for one in relations if one.name in _ALIKE])
        noun, traits = self._noun(second, self.formula.conditions)
        other = self._introduced(second, noun, is_related=bool(prepositions) or "another" in alike)
        if "another" in alike and len(self.variables) == 2:
            other = noun.some
        if alike:
            traits.insert(0, f"of {alike}")
        is_direct = not traits or not noun.is_simple or (alike and len(traits) == 1)
        that = "" if is_direct else "that are" if other == noun.bare and noun.is_plural else "that is"
        return _words(listed(prepositions) or "together with", other, that, _after(noun, traits))

    def _preposition(self, relation: Call, subject: str) -> str | None:
        one, other = variables_of(relation)
        match = re.fullmatch(rf"{re.escape(one)} is (.+) {re.escape(other)}", self._said(relation))
        if not match or (one != subject and relation.name not in _CONVERSES):
            return None
        return match[1] if one == subject else _CONVERSES[relation.name] or match[1]

    def _noun(self, variable: str, conditions: Sequence[Call]) -> tuple[Noun, list[str]]:
        """Such as "red, shiny cube", and what else is said of it alone."""
        own = _about(variable, conditions)
        kinds, properties = ([str(constants_of(one)[1].value) for one in own if one.name == n] for n in ("is", "has"))
        traits = [self._said(one).removeprefix(f"{variable} is ") for one in own if one.name not in _IN_THE_NOUN]
        properties += [trait for trait in traits if " " not in trait]
        traits = [f"counted as {Noun(kind).some}" for kind in kinds[1:]] + [trait for trait in traits if " " in trait]
        return Noun.among(self.grammar.vocabulary.objects, kinds[0] if kinds else None, tuple(properties)), traits

    def _lettered(self, variables: Sequence[str], conditions: Sequence[Call]) -> str:
        """The objects, each with its kind and its properties, and then all else that is said of them."""
        nouns, rest = [], list(conditions)
        for variable in variables:
            own = _about(variable, conditions)
            named = [one for one in own if one.name == "is"][:1] + [one for one in own if one.name in ("any", "has")]
            if not self._noun(variable, named)[0].is_simple:
                named = [one for one in named if one.name != "has"]
            nouns.append(f"{with_article(self._noun(variable, named)[0].one)} {variable}")
            rest = [one for one in rest if one not in named]
        return f"{listed(nouns)}, where {listed(list(map(self._said, rest)))}" if rest else listed(nouns)

    def _beside(self, conditions: Sequence[Call]) -> str:
        """What goes with the first variable's object, in letters."""
        if len(self.variables) == 1:
            return f"where {listed(list(map(self._said, conditions)))}"
        return f"for which there is {self._lettered(self.variables[1:], conditions)}"

    def _said(self, condition: Call) -> str:
        words = [constant_english(constant, self.grammar) for constant in constants_of(condition)]
        if condition.name == "is":
            return f"{words[0]} is {Noun(words[1]).some}"
        if condition.name == "has":
            words[1] = set_off(words[1])
        says = self.grammar.primitives[condition.name].says
        return said(says, words) if says else f"{condition.name.replace('_', ' ')} ({', '.join(words)})"


def _about(variable: str, conditions: Sequence[Call]) -> list[Call]:
    return [one for one in conditions if variables_of(one) == [variable]]


def _after(noun: Noun, traits: Sequence[str]) -> str:
    """The traits, to follow the noun. If that ends in a list of its own, they go on with the list."""
    return listed(traits) if noun.is_simple or not traits else f"and {' and '.join(traits)}"


def _words(*parts: str) -> str:
    return " ".join(filter(None, parts))
