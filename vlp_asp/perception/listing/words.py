"""Finding a task's words by asking for them: from all the images at once, as in the paper, or from each alone."""

import json
from collections.abc import Sequence

from vlp_asp.perception.listing.reader import Reader
from vlp_asp.perception.listing.replies import LONGEST_WORD, Reading, read_words
from vlp_asp.perception.models.interface import Request
from vlp_asp.perception.models.schemas import array, fields
from vlp_asp.perception.pictures import Picture
from vlp_asp.scenes import SymbolCounts, Vocabulary

TOKENS_A_WORD = 12

FROM_ONE_IMAGE = SymbolCounts(12, 10, 5)
"""The most words that are asked for."""

_WORD = {"type": "string", "minLength": 1, "maxLength": LONGEST_WORD}


def from_all(reader: Reader, pictures: Sequence[Picture], labels: Sequence[bool], counts: SymbolCounts) -> Vocabulary:
    """One prompt for each type of word. The positive images come first."""
    found = Vocabulary()
    sides = {"positives": sum(labels), "negatives": len(labels) - sum(labels)}
    for role, count in zip(Vocabulary._fields, counts, strict=True):
        if count:
            prompt = reader.prompts.fill(f"ground_{role}", objects=as_json(found.objects), count=count, **sides)
            request = Request(tuple(pictures), prompt, TOKENS_A_WORD * (count + 2), fields(words=array(_WORD, count)))
            [words] = reader.read(f"ground_{role}", [request], read_words)
            found = found.union(Vocabulary(**{role: tuple(words[:count])}))
    return found


def from_each(reader: Reader, pictures: Sequence[Picture], labels: Sequence[bool], counts: SymbolCounts) -> Vocabulary:
    """One prompt for each image. The model never hears of the labels: they only rank its words."""
    schema = fields(**{role: array(_WORD, most) for role, most in zip(Vocabulary._fields, FROM_ONE_IMAGE, strict=True)})
    prompt, limit = reader.prompts.fill("name_words"), TOKENS_A_WORD * sum(FROM_ONE_IMAGE)
    requests = [Request((picture,), prompt, limit, schema) for picture in pictures]
    named = reader.read("name_words", requests[:1], _read_roles)  # A model that writes no JSON fails after one image.
    named += reader.read("name_words", requests[1:], _read_roles)
    by_role = zip(zip(*named, strict=True), counts, strict=True)
    return Vocabulary(*(_best(lists, labels, count) for lists, count in by_role))


def as_json(words: Sequence[str]) -> str:
    return json.dumps(list(words), ensure_ascii=False)


def _read_roles(reply: str) -> Reading[list[str]]:
    readings = [read_words(reply, role) for role in Vocabulary._fields]
    return Reading([reading.items for reading in readings], any(reading.repaired for reading in readings))


def _best(lists: Sequence[list[str]], labels: Sequence[bool], count: int) -> tuple[str, ...]:
    """Those that differ most between the classes. Up to a third are common words, which may matter by number."""
    from vlp_asp.perception.ranking import telling

    said = {word: [word in words for words in lists] for word in sorted(set().union(*lists))}
    commonest = sorted(said, key=lambda word: -sum(said[word]))[: count // 3]
    common = [word for word in commonest if sum(said[word]) > len(lists) / 2]
    others = {word: evidence for word, evidence in said.items() if word not in common}
    return tuple(sorted(common + telling(others, labels, count - len(common))))
