"""The fitted tests in ASP, and their answers by grounding encodings/looks.lp."""

from collections.abc import Iterator, Sequence
from functools import partial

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

_PACKED = 8


def fitted_rule(test: Call) -> str:
    """Defines `true_of(Test, Image)`, beside looks.lp."""
    term = spelled(test)
    return "\n".join((*_offer(test), f"true_of({term}, Image) :- holds({term}, Image)."))


def answers(tests: Sequence[Call], grammar: Grammar, examples: Sequence[Example]) -> Array:
    """One row a test, and one column an image."""
    phrases = phrases_read(*tests)
    lines = ["#show.", *(line for test in tests for line in _offer(test))]
    lines += (f"#show ({number},0,Image) : holds({spelled(test)},Image)." for number, test in enumerate(tests))
    lines += _unpacking(phrases)
    facts = partial(_packed, [_read(example, phrases) for example in examples])
    numbers, _, images = shown_numbers(lines, grammar, [Scene()] * len(examples), 3, facts).T
    found = np.zeros((len(tests), len(examples)), np.uint8)
    found[numbers, images] = 1
    return found


def _offer(test: Call) -> Iterator[str]:
    yield f"fitted({spelled(test)})."
    for argument in test.arguments:
        if isinstance(argument, Call):
            yield f"in_list(({';'.join(map(quoted, phrases_in(argument)))}),{spelled(argument)})."


def _read(example: Example, phrases: Phrases) -> list[int]:
    """The similarities and then the answers. The example's scene must have all of them."""
    numbers = []
    for field, wanted in zip(Phrases._fields, phrases, strict=True):
        if wanted:
            known = dict(getattr(example.scene, field, ()))
            try:
                numbers += [known[phrase] for phrase in wanted]
            except KeyError as error:
                raise TaskError(f"{example.name}: the rule reads {error}, which the scene's '{field}' lack.") from None
    return numbers


def _unpacking(phrases: Phrases) -> Iterator[str]:
    """An image's numbers reach clingo several to a fact, since parsing a fact takes longer than grounding it."""
    facts = [f"similarity(Image,{quoted(phrase)}" for phrase in phrases.similarities]
    facts += [f"answered(Image,{quoted(phrase)}" for phrase in phrases.answers]
    for start in range(0, len(facts), _PACKED):
        own = facts[start : start + _PACKED]
        packed = f"_packed{start}(Image,{','.join(f'N{place}' for place in range(len(own)))})"
        yield from (f"{fact},N{place}) :- {packed}." for place, fact in enumerate(own))


def _packed(numbers: Sequence[list[int]], position: int, image: int) -> list[str]:
    own = list(map(str, numbers[position]))
    return [
        f"_packed{start}({image},{','.join(own[start : start + _PACKED])})." for start in range(0, len(own), _PACKED)
    ]
