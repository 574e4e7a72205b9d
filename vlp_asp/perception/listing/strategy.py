"""Perception by listing."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.listing.replies import BOX_SCALE, LONGEST_WORD, Item, Reading, Unreadable, read_rows, read_words
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.models.interface import Request, TooManyImages
from vlp_asp.perception.models.meter import OUTCOMES, note_reading
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.prompting import Prompts
from vlp_asp.scenes import COLOURS, UNNAMED, Row, Scene, SymbolCounts, Vocabulary

MOST_ROWS = 16
MOST_TAGS = 6
ROW_TOKENS = 512
TOKENS_A_WORD = 12
MOST_BOXES = 32
BOX_TOKENS = 2048

PLAIN_COLOURS = COLOURS[: COLOURS.index("brown") + 1]
"""Without the finer shades, which would split one colour in two."""

MORE_WORDS = SymbolCounts(5, 3, 2)
"""What one round of `extend` asks for."""


class Listing:
    def __init__(self, model: CachedModel, prompts: Prompts, boxes: bool = False) -> None:
        self.model, self.prompts, self.boxes = model, prompts, boxes
        self._outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._one_image_a_prompt = False

    def discover(self, pictures: Sequence[Picture], labels: Sequence[bool], counts: SymbolCounts) -> Vocabulary:
        return self._ground(pictures, labels, counts, Vocabulary())

    def extend(
        self, pictures: Sequence[Picture], labels: Sequence[bool], vocabulary: Vocabulary, wrong: Sequence[Picture]
    ) -> Vocabulary:
        """Ground again on the images that the rule gets wrong, against the other class."""
        sides = {label for picture, label in zip(pictures, labels, strict=True) if picture in wrong}
        shown = [pair for pair in zip(pictures, labels, strict=True) if pair[0] in wrong or pair[1] not in sides]
        counts = SymbolCounts(*(more if words else 0 for more, words in zip(MORE_WORDS, vocabulary, strict=True)))
        return self._ground([picture for picture, _ in shown], [label for _, label in shown], counts, vocabulary)

    def describe(self, pictures: Sequence[Picture], vocabulary: Vocabulary, needs: Needs) -> list[Scene]:
        """A list depends on all the words that the prompt allows, so only a whole list is ever left out."""
        objects, properties, actions = vocabulary
        listed = objects if needs.words.objects or needs.words.properties else ()
        rows = (
            self._boxes(pictures, vocabulary)
            if self.boxes
            else self._rows(pictures, vocabulary, "objects", listed, "properties", properties),
            self._rows(pictures, vocabulary, "actions", actions if needs.words.actions else (), "objects", objects),
        )
        return [Scene(*lists) for lists in zip(*rows, strict=True)]

    def parse_rates(self) -> dict[str, dict[str, float]]:
        """By prompt: the replies read at once, after repair, only when asked again, and not at all."""
        return {
            name: {outcome: counts[outcome] for outcome in OUTCOMES} | {"rate": 1 - counts["failed"] / counts.total()}
            for name, counts in self._outcomes.items()
        }

    def _ground(
        self, pictures: Sequence[Picture], labels: Sequence[bool], counts: SymbolCounts, known: Vocabulary
    ) -> Vocabulary:
        for role, count in zip(Vocabulary._fields, counts, strict=True):
            if count:
                words = self._words(pictures, labels, role, count, known)
                known = known.union(Vocabulary(**{role: tuple(words)}))
        return known

    def _words(
        self, pictures: Sequence[Picture], labels: Sequence[bool], role: str, count: int, known: Vocabulary
    ) -> list[str]:
        schema = _listed("words", {"type": "string", "minLength": 1, "maxLength": LONGEST_WORD}, count)

        def request(shown: Sequence[Picture], classes: Sequence[bool]) -> Request:
            blanks = {"positives": sum(classes), "negatives": len(classes) - sum(classes), "count": count}
            prompt = self.prompts.fill(f"ground_{role}", objects=_json(known.objects), **blanks)
            if taken := getattr(known, role):
                prompt = self.prompts.fill("ground_more", prompt=prompt, words=_json(taken))
            return Request(tuple(shown), prompt, TOKENS_A_WORD * (count + 2), schema)

        if not self._one_image_a_prompt:
            try:
                return self._read(f"ground_{role}", [request(pictures, labels)], read_words)[0][:count]
            except TooManyImages:
                self._one_image_a_prompt = True
        from vlp_asp.perception.ranking import telling

        singles = [request([picture], [label]) for picture, label in zip(pictures, labels, strict=True)]
        lists = self._read(f"ground_{role}", singles, read_words)
        said = {word: [word in words for words in lists] for word in sorted(set().union(*lists))}
        return telling(said, labels, count)

    def _rows(
        self,
        pictures: Sequence[Picture],
        vocabulary: Vocabulary,
        kind: str,
        heads: Sequence[str],
        tag_field: str,
        tags: Sequence[str],
    ) -> list[tuple[Row, ...]]:
        if not heads:
            return [()] * len(pictures)
        fields = {"name": _one_of(heads)} | ({tag_field: _array(_one_of(tags), MOST_TAGS)} if tags else {})
        prompt = self.prompts.fill(
            f"list_{kind}", **{role: _json(words) for role, words in vocabulary._asdict().items()}
        )
        schema = _listed(kind, _object(fields), MOST_ROWS)
        requests = [Request((picture,), prompt, ROW_TOKENS, schema) for picture in pictures]
        return list(map(tuple, self._read(f"list_{kind}", requests, partial(read_rows, heads=heads, tags=tags))))

    def _boxes(self, pictures: Sequence[Picture], vocabulary: Vocabulary) -> list[tuple[Row, ...]]:
        """Every object is listed with a colour, whatever the vocabulary, so that all can be counted and compared."""
        heads = list(dict.fromkeys([*vocabulary.objects, UNNAMED]))
        spelling = "grey" if "gray" in vocabulary.properties else "gray"
        tags = list(dict.fromkeys([*vocabulary.properties, *(word for word in PLAIN_COLOURS if word != spelling)]))
        box = _array({"type": "integer", "minimum": 0, "maximum": BOX_SCALE}, 4) | {"minItems": 4}
        fields = {"name": _one_of(heads), "properties": _array(_one_of(tags), MOST_TAGS), "bbox_2d": box}
        prompt = self.prompts.fill("list_boxes", objects=_json(heads), properties=_json(tags), other=UNNAMED)
        schema = _listed("objects", _object(fields), MOST_BOXES)
        requests = [Request((picture,), prompt, BOX_TOKENS, schema) for picture in pictures]
        read = partial(read_rows, heads=heads, tags=tags, boxes=True)
        return list(map(tuple, self._read("list_boxes", requests, read)))

    def _read(self, name: str, requests: Sequence[Request], read: Callable[[str], Reading[Item]]) -> list[list[Item]]:
        """Repair what can be repaired, ask again once, and otherwise report the failure."""
        doing = name.replace("ground_", "Finding ").replace("list_", "Listing ")
        lists = []
        for request, reply in zip(requests, self.model.write(requests, doing), strict=True):
            try:
                items, repaired = read(reply)
                self._count(name, "repaired" if repaired else "clean")
            except Unreadable:
                items = self._ask_again(name, request, read)
            lists.append(items)
        return lists

    def _ask_again(self, name: str, request: Request, read: Callable[[str], Reading[Item]]) -> list[Item]:
        again = request._replace(prompt=self.prompts.fill("retry", prompt=request.prompt), limit=2 * request.limit)
        try:
            items, _ = read(self.model.write([again], "Asking again", check=read)[0])
        except Unreadable as error:
            self._count(name, "failed")
            place = request.pictures[0].example.name if len(request.pictures) == 1 else "The support images"
            raise PerceptionError(
                f"{place}: {self.model.settings.model} was asked twice for {name}, and its reply cannot be read, as "
                f"{error}. Try a larger model, or --perception probing."
            ) from None
        self._count(name, "retried")
        return items

    def _count(self, name: str, outcome: str) -> None:
        self._outcomes[name][outcome] += 1
        note_reading(name, outcome)


def _json(words: Sequence[str]) -> str:
    return json.dumps(list(words), ensure_ascii=False)


def _one_of(words: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


def _array(item: dict[str, Any], most: int) -> dict[str, Any]:
    return {"type": "array", "items": item, "maxItems": most}


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _listed(field: str, item: dict[str, Any], most: int) -> dict[str, Any]:
    """Hosted servers want an object at the top, not a list."""
    return _object({field: _array(item, most)})
