"""What a page shows of each image: the objects in it, its facts, and which of them make a test true."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from vlp_asp.language.english import english
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import Call, Program
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.rule import Rule
from vlp_asp.scenes import CERTAIN, Box, Row, Scene, believed
from vlp_asp.views.marks import Marks, marks

_OPERATORS = {"and": "all of", "or": "any of", "not": "not", "xor": "exactly one of"}


class Branch(NamedTuple):
    """A test with its number, or an operator with the branches below it."""

    text: str
    test: int | None = None
    below: tuple["Branch", ...] = ()


class Fact(NamedTuple):
    text: str
    doubted: bool = False
    box: Box | None = None
    name: str = ""
    """Of the object in the box."""
    tests: Sequence[int] = ()
    """Those that the object makes true."""
    variables: str = ""
    """Those that stand for the object in the program."""


class Picture(NamedTuple):
    address: str | None
    width: int = 240
    height: int = 240


class Card(NamedTuple):
    number: int
    name: str
    answer: Prediction
    facts: Sequence[Fact]
    picture: Picture
    split: str = ""

    @property
    def is_mistake(self) -> bool:
        return is_mistake(self.answer)

    @property
    def summary(self) -> str:
        """What was seen, each kind of thing once."""
        counts = Counter(fact.name for fact in self.facts if fact.name and not fact.doubted)
        return ", ".join(f"{name} ({count})" if count > 1 else name for name, count in counts.items())


def is_mistake(answer: Prediction) -> bool:
    return None not in (answer.example.label, answer.prediction) and answer.example.label != answer.prediction


def tests_of(rule: Rule) -> list[Program]:
    return list(dict.fromkeys(rule.grammar.tests(rule.term)))


def tree(rule: Rule) -> Branch:
    tests = tests_of(rule)

    def branch(term: Program) -> Branch:
        if term in tests or not isinstance(term, Call):
            return Branch(english(term, rule.grammar), tests.index(term))
        text = _OPERATORS.get(term.name, term.name)
        below: list[Branch] = []
        for argument in term.arguments:
            joins = term.name in ("and", "or") and isinstance(argument, Call) and argument.name == term.name
            below += branch(argument).below if joins else [branch(argument)]
        return Branch(text, None, tuple(below))

    return branch(rule.term)


def facts(answers: Sequence[Prediction], tests: Sequence[Program], grammar: Grammar) -> list[list[Fact]]:
    """For each image, what makes a test true, then what else holds, and then what the model doubted."""
    scenes = [answer.example.scene or Scene() for answer in answers]
    found: list[dict[int, Marks]] = [{} for _ in answers]
    for number, test in enumerate(tests):
        name = str(test)
        boxed = (image for image, scene in enumerate(scenes) if any(row.box for row in scene.objects))
        if true := [image for image in boxed if answers[image].tests[name]]:
            for image, own in zip(true, marks(test, grammar, [answers[i].example for i in true]), strict=True):
                found[image][number] = own
    return [
        [*map(Fact, answer.readings), *_facts(scene, by_test)]
        for answer, scene, by_test in zip(answers, scenes, found, strict=True)
    ]


def _facts(scene: Scene, by_test: dict[int, Marks]) -> list[Fact]:
    listed = []
    for place, row in enumerate(scene.objects + scene.actions):
        variables = {test: own[place] for test, own in by_test.items() if place in own}
        letters = " or ".join(sorted({letter for own in variables.values() for letter in own.split()}))
        listed.append(Fact(_row_text(row), not believed([row]), row.box, row.head, list(variables), letters))
    listed += [Fact(f'"{phrase}": {sure}% sure of yes') for phrase, sure in scene.answers]
    by_likeness = sorted(scene.similarities, key=lambda pair: -pair[1])
    listed += [Fact(f'likeness to "{phrase}": {similarity}') for phrase, similarity in by_likeness]
    return sorted(listed, key=lambda fact: (not fact.tests, fact.doubted))


def _row_text(row: Row) -> str:
    head, *tags = (word if sure == CERTAIN else f"{word} {sure}%" for word, sure in row.weighed())
    return f"{head} ({', '.join(tags)})" if tags else head
