"""The fitted tests in ASP, and their answers by grounding encodings/looks.lp."""

from collections.abc import Iterator, Sequence

import numpy as np

from vlp_asp.asp import quoted
from vlp_asp.errors import TaskError
from vlp_asp.language.grammar import Grammar
from vlp_asp.language.looks import Phrases, phrases_in, phrases_read
from vlp_asp.language.program import Call
from vlp_asp.scenes import Scene
from vlp_asp.synthesis.meaning.facts import spelled
from vlp_asp.synthesis.meaning.grounded import shown_numbers
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.tasks.task import Example


def fitted_rule(test: Call) -> str:
    """Defines `true_of(Test, Image)`, beside looks.lp."""
    term = spelled(test)
    return "\n".join((*_offer(test), f"true_of({term}, Image) :- holds({term}, Image)."))


def answers(tests: Sequence[Call], grammar: Grammar, examples: Sequence[Example]) -> Array:
    """One row a test, and one column an image."""
    phrases = phrases_read(*tests)
    lines = ["#show.", *(line for test in tests for line in _offer(test))]
    lines += (f"#show ({number},0,Image) : holds({spelled(test)},Image)." for number, test in enumerate(tests))
    numbers, _, images = shown_numbers(lines, grammar, [_read(example, phrases) for example in examples], 3).T
    found = np.zeros((len(tests), len(examples)), np.uint8)
    found[numbers, images] = 1
    return found


def _offer(test: Call) -> Iterator[str]:
    yield f"fitted({spelled(test)})."
    for argument in test.arguments:
        if isinstance(argument, Call):
            yield f"in_list(({';'.join(map(quoted, phrases_in(argument)))}),{spelled(argument)})."


def _read(example: Example, phrases: Phrases) -> Scene:
    """Only what the tests read of the example's scene, which must have all of it."""
    scene = example.scene or Scene()

    def only(pairs: tuple[tuple[str, int], ...], wanted: tuple[str, ...], key: str) -> tuple[tuple[str, int], ...]:
        known = dict(pairs)
        try:
            return tuple([(phrase, known[phrase]) for phrase in wanted])
        except KeyError as error:
            raise TaskError(f"{example.name}: the rule reads {error}, which the scene's '{key}' lack.") from None

    return Scene(
        similarities=only(scene.similarities, phrases.similarities, "similarities"),
        answers=only(scene.answers, phrases.answers, "answers"),
    )
