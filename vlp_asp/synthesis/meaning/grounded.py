"""Tables of the primitives whose meaning is written in ASP, by grounding it on the scenes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from vlp_asp.asp import shown_tuples
from vlp_asp.errors import LanguageError, SearchError
from vlp_asp.language.grammar import Grammar, asp_name
from vlp_asp.language.program import BOOL, INT, LARGEST_INT, Constant
from vlp_asp.scenes import Scene
from vlp_asp.synthesis.meaning.facts import context_facts, meaning_files, scene_facts, spelled
from vlp_asp.synthesis.meaning.projection import essentials
from vlp_asp.synthesis.meaning.table import Array, Domain, Request, Table
from vlp_asp.tasks.task import Example
from vlp_asp.worker import with_many_terms, with_users_asp

BATCH = 100_000
"""About how many atoms are ground at a time. Memory does not grow with the number of images."""

MOST_ATOMS = 1_000_000
"""For one image."""

MANY_SCENES = 1_000
"""From so many, a rule's tests are ground one by one, since far fewer scenes differ in what one test notices."""

LONG_PROGRAM = 60_000
"""Characters. A shorter one is mostly the encodings, and leaves few terms in clingo's memory."""

_INVALID = LARGEST_INT + 1

MoreFacts = Callable[[int, int], list[str]]
"""Facts beside a scene's own, from the scene's position and the number that its image has in ASP."""


def ground_size(scene: Scene | None) -> int:
    """About how many atoms the built-in primitives derive from a scene."""
    if scene is None:
        return 1
    rows = sum(4 + 2 * (1 + len(row.tags)) ** 2 for row in scene.objects + scene.actions)
    return 1 + rows + len(scene.similarities) + len(scene.answers)


def ground_tables(requests: Sequence[Request], grammar: Grammar, examples: Sequence[Example]) -> list[Table]:
    reading = [request for request in requests if request.primitive.reads_image]
    are_tests = all(request.primitive.kind == "builtin" and max(request.shape) == 1 for request in reading)
    if are_tests and len(reading) > 1 and len(examples) >= MANY_SCENES and not (grammar.asp or grammar.dsl):
        return [table for request in requests for table in ground_tables([request], grammar, examples)]
    scenes, column = essentials([example.scene or Scene() for example in examples if reading], reading, grammar)
    for position, scene in enumerate(scenes):
        if ground_size(scene) > MOST_ATOMS:
            name = examples[column.index(position) if column else position].name
            raise SearchError(f"{name}: the scene has too many rows and tags to ground. Give it fewer tags.")
    cells = shown_numbers(_questions(requests, grammar), grammar, scenes, 4)
    tables = []
    for number, request in enumerate(requests):
        _, calls, images, results = cells[cells[:, 0] == number].T
        reads_image = request.primitive.reads_image
        columns = len(scenes) if reads_image else 1
        if not reads_image:  # every batch has the same answer
            calls, images, results = calls[images == 0], images[images == 0], results[images == 0]
        if request.primitive.kind == "asp" and request.primitive.result != BOOL:
            _check(request, examples, columns, calls * columns + images, results)
        table = Table.of(request, columns, calls, images, results)
        tables.append(replace(table, rows=table.rows.take(column, axis=1)) if reads_image and column else table)
    return tables


def shown_numbers(
    questions: Iterable[str], grammar: Grammar, scenes: Sequence[Scene], width: int, more: MoreFacts | None = None
) -> Array:
    """The tuples of `width` numbers that some ASP shows, beside the grammar's meaning. The third is the image."""
    meaning = grammar.dsl or "".join(meaning_files(grammar).values())
    program = "\n".join((meaning, grammar.asp, *context_facts(grammar), *questions, ""))
    batches = _batches(scenes, more, related=grammar.has_formulas)
    return np.concatenate([_cells(program + facts, grammar, first, width) for first, facts in batches])


def _batches(scenes: Sequence[Scene], more: MoreFacts | None, related: bool) -> Iterator[tuple[int, str]]:
    """The position of each batch's first scene, and its facts. Each numbers its images from 0."""
    lines: list[str] = []
    first = size = 0
    for number, scene in enumerate(scenes):
        lines += (f"image({number - first}).", *scene_facts(number - first, scene))
        lines += (added := more(number, number - first) if more else [])
        size += len(added) + ground_size(scene) + related * len(scene.objects) ** 2
        if size > BATCH:
            yield first, "\n".join(lines)
            lines, first, size = [], number + 1, 0
    if lines or not scenes:
        yield first, "\n".join(lines)


def _questions(requests: Sequence[Request], grammar: Grammar) -> Iterator[str]:
    """ASP that shows each cell of the tables as a tuple of numbers: request, call, image and result."""
    numbers: dict[tuple[str, Domain], int] = {}

    def position(type_: str, domain: Domain, value: str, index: str) -> str:
        return f"_at({numbers.setdefault((type_, domain), len(numbers))},{value},{index})"

    yield "#show."
    for number, (primitive, domains) in enumerate(requests):
        places = range(len(domains))
        call = f"{primitive.atom}({','.join(f'A{place}' for place in places)})"
        flat = "I0"
        for place in places[1:]:
            flat = f"({flat})*{len(domains[place])}+I{place}"
        known = ",".join(position(primitive.arguments[p], domains[p], f"A{p}", f"I{p}") for p in places)
        cell = f"{number},{flat},{'Image' if primitive.reads_image else 0}"
        if primitive.reads_image:
            call, known = f"{call},Image", f"{known},image(Image)"
        yield f"primitive({primitive.atom})."
        if primitive.result == BOOL:
            yield f"#show ({cell},1) : holds({call}),{known}."
            continue
        # A term that is no number is greater than any. Two comparisons in one body would be ground as a range.
        result, valid, invalid = "Value", f"|Value|<={LARGEST_INT}", [f"Value>{LARGEST_INT}", f"Value< -{LARGEST_INT}"]
        if primitive.result != INT:
            members = tuple(Constant(primitive.result, word) for word in grammar.enumerations[primitive.result])
            result, valid = "Index", position(primitive.result, members, "Value", "Index")
            invalid = ["not " + position(primitive.result, members, "Value", "_")]
        yield f"#show ({cell},{result}) : value({call},Value),{known},{valid}."
        if primitive.kind == "asp":
            yield from (f"#show ({cell},{_INVALID}) : value({call},Value),{known},{test}." for test in invalid)
    for (type_, domain), number in numbers.items():
        yield f"member({asp_name(type_)},Value) :- _at({number},Value,_)."
        yield from (f"_at({number},{spelled(value)},{index})." for index, value in enumerate(domain))


def _cells(program: str, grammar: Grammar, first_image: int, width: int) -> Array:
    if grammar.asp or grammar.dsl:
        shown = with_users_asp(", ".join(grammar.asp_files) or grammar.name, shown_tuples, program, grammar.name)
    elif len(program) > LONG_PROGRAM:
        shown = with_many_terms(shown_tuples, program, grammar.name)
    else:
        shown = shown_tuples(program, grammar.name)
    if len(shown) != 1:
        raise LanguageError(f"{grammar.name}: its ASP must have exactly one answer set: no choices or constraints.")
    numbers = shown[0].translate(str.maketrans("(),", "   ")).strip()
    cells = np.fromstring(numbers, np.int64, sep=" ").reshape(-1, width)
    cells[:, 2] += first_image
    return cells


def _check(request: Request, examples: Sequence[Example], columns: int, cells: Array, results: Array) -> None:
    """A user's function in ASP has one valid result for each call and image. An Int may have none, which is 0."""
    primitive = request.primitive
    counts = np.bincount(cells, minlength=int(np.prod(request.shape)) * columns)
    faults = {
        f"has a value that is no {primitive.result}": cells[results == _INVALID],
        "has more than one value": np.flatnonzero(counts > 1),
        "has no value": np.flatnonzero((counts == 0) & (primitive.result != INT)),
    }
    for fault, found in faults.items():
        if len(found):
            image = f" on {examples[found[0] % columns].name}" if primitive.reads_image else ""
            raise LanguageError(f"{primitive.place}: '{primitive.name}' {fault}{image}.")
