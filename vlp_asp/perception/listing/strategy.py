"""Perception by lists that the model writes: as in the paper, or, as tagging, with one image in each prompt."""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from vlp_asp.errors import PerceptionError
from vlp_asp.perception.listing import words
from vlp_asp.perception.listing.boxes import BOX_SCALE, SQUARE, TEST_BOX, Frame
from vlp_asp.perception.listing.reader import Reader
from vlp_asp.perception.listing.replies import Reading, read_entries, read_rows
from vlp_asp.perception.models.interface import NoAnswer, Request, TooManyImages
from vlp_asp.perception.models.schemas import Schema, array, fields, one_of
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.pictures import Picture
from vlp_asp.scenes import COLOURS, UNNAMED, Row, Scene, SymbolCounts, Vocabulary

MOST_ROWS = 16
MOST_TAGS = 6
ROW_TOKENS = 512
MOST_BOXES = 32
BOX_TOKENS = 2048

PLAIN_COLOURS = COLOURS[: COLOURS.index("brown") + 1]
"""Without the finer shades, which would split one colour in two."""


class _List(NamedTuple):
    """One of the two lists that make a scene."""

    field: str
    name: str
    """Of its prompt."""
    prompt: str
    limit: int
    schema: Schema
    read: Callable[..., Reading[Row]]


class Listing:
    def __init__(self, reader: Reader, boxes: bool = False, tagging: bool = False) -> None:
        self.reader, self.prompts, self.boxes, self.tagging = reader, reader.prompts, boxes, tagging
        self._word_sources: set[Picture] = set()

    def discover(self, pictures: Sequence[Picture], labels: Sequence[bool], counts: SymbolCounts) -> Vocabulary:
        if self.boxes:
            _ = self._frame  # A model that cannot place boxes fails before the long work.
        vocabulary = self._find_words(pictures, labels, counts)
        if any(counts) and not any(vocabulary):
            raise self._sees_nothing("named nothing in any of the support images")
        self._word_sources = set(pictures)
        return vocabulary

    def describe(self, pictures: Sequence[Picture], vocabulary: Vocabulary, needs: Needs) -> list[Scene]:
        """A list depends on all the words that its prompt allows, so only a whole prompt is ever left out."""
        wanted = vocabulary if self.tagging else needs.words
        lists = []
        if self.boxes:
            lists.append(self._box_list(vocabulary, self._frame))
        elif vocabulary.objects and (wanted.objects or wanted.properties):
            lists.append(self._word_list(vocabulary, "objects", "properties"))
        if vocabulary.actions and wanted.actions:
            lists.append(self._word_list(vocabulary, "actions", "objects"))

        frame = self._frame if self.boxes else Frame()
        shown = [frame.shown(picture) for picture in pictures]
        found = self._ask_both(shown, *lists) if self.tagging and len(lists) == 2 else self._ask_each(shown, lists)
        nothing: list[list[Row]] = [[] for _ in pictures]
        rows = zip(pictures, found.get("objects", nothing), found.get("actions", nothing), strict=True)
        scenes = [Scene(tuple(frame.restored(objects, picture)), tuple(actions)) for picture, objects, actions in rows]
        own_words = self._word_sources and self._word_sources <= set(pictures) and wanted == vocabulary
        if lists and own_words and not any(scene.objects or scene.actions for scene in scenes):
            raise self._sees_nothing("found none of its own words in any of the support images")
        return scenes

    def _find_words(self, pictures: Sequence[Picture], labels: Sequence[bool], counts: SymbolCounts) -> Vocabulary:
        if not self.tagging:
            try:
                return words.from_all(self.reader, pictures, labels, counts)
            except TooManyImages as error:
                print(f"{error} The words are found image by image instead.", file=sys.stderr)
        return words.from_each(self.reader, pictures, labels, counts)

    def _sees_nothing(self, sign: str) -> PerceptionError:
        model = self.reader.model.settings.model
        return PerceptionError(f"{model} {sign}. Check that it sees images, or try a larger model.")

    def _ask_each(self, pictures: Sequence[Picture], lists: Sequence[_List]) -> dict[str, list[list[Row]]]:
        return {
            one.field: self.reader.read(
                one.name, [_request(picture, one.prompt, one) for picture in pictures], one.read
            )
            for one in lists
        }

    def _ask_both(self, pictures: Sequence[Picture], objects: _List, actions: _List) -> dict[str, list[list[Row]]]:
        def read(reply: str) -> Reading[list[Row]]:
            first, second = objects.read(reply, field="objects"), actions.read(reply, field="actions")
            return Reading([first.items, second.items], first.repaired or second.repaired)

        prompt = self.prompts.fill("list_both", objects=objects.prompt, actions=actions.prompt)
        pairs = self.reader.read(
            "list_both", [_request(picture, prompt, objects, actions) for picture in pictures], read
        )
        return {"objects": [pair[0] for pair in pairs], "actions": [pair[1] for pair in pairs]}

    def _word_list(self, vocabulary: Vocabulary, field: str, tag_field: str) -> _List:
        heads, tags = getattr(vocabulary, field), getattr(vocabulary, tag_field)
        parts = {"name": one_of(heads)} | ({tag_field: array(one_of(tags), MOST_TAGS)} if tags else {})
        name = f"list_{field}"
        prompt = self.prompts.fill(name, **{role: words.as_json(own) for role, own in vocabulary._asdict().items()})
        read = partial(read_rows, heads=heads, tags=tags)
        return _List(field, name, prompt, ROW_TOKENS, array(fields(**parts), MOST_ROWS), read)

    def _box_list(self, vocabulary: Vocabulary, frame: Frame) -> _List:
        """Every object is listed with a colour, whatever the vocabulary, so that all can be counted and compared."""
        heads = list(dict.fromkeys([*vocabulary.objects, UNNAMED]))
        spelling = "grey" if "gray" in vocabulary.properties else "gray"
        tags = list(dict.fromkeys([*vocabulary.properties, *(word for word in PLAIN_COLOURS if word != spelling)]))
        box = array({"type": "integer", "minimum": 0, "maximum": BOX_SCALE}, 4) | {"minItems": 4}
        entry = fields(name=one_of(heads), properties=array(one_of(tags), MOST_TAGS), bbox_2d=box)
        prompt = self.prompts.fill(
            "list_boxes", objects=words.as_json(heads), properties=words.as_json(tags), other=UNNAMED
        )
        read = partial(read_rows, heads=heads, tags=tags, frame=frame)
        return _List("objects", "list_boxes", prompt, BOX_TOKENS, array(entry, MOST_BOXES), read)

    @cached_property
    def _frame(self) -> Frame:
        from vlp_asp.perception.models.cards import Figure, card

        def fit(reply: str) -> Frame:
            return Frame.fitted(read_entries(reply).items, reply)

        model, boxes = self.reader.model, self._box_list(Vocabulary(("rectangle",)), Frame())
        picture = card([Figure("red", "rectangle", TEST_BOX)], size=(SQUARE, SQUARE))
        [reply] = model.attempt([_request(picture, boxes.prompt, boxes)], "Testing the model's boxes", fit)
        if isinstance(reply, NoAnswer):
            raise PerceptionError(
                f"{model.settings.model} cannot place the rectangle of a test picture: {reply}. "
                "Choose a model that locates objects, or --perception probing, which uses a detector."
            )
        return fit(reply)


def _request(picture: Picture, prompt: str, *lists: _List) -> Request:
    schema = fields(**{one.field: one.schema for one in lists})
    return Request((picture,), prompt, sum(one.limit for one in lists), schema)
