import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlp_asp.perception.listing.replies import read_rows, read_words
from vlp_asp.perception.models.interface import Unreadable
from vlp_asp.scenes import Row

HEADS, TAGS = ("dog", "dining table", "bus"), ("red", "small")
DOG = Row("dog", ("small",))


@pytest.mark.parametrize(
    ("reply", "rows", "repaired"),
    [
        ('{"objects": [{"name": "dog", "properties": ["small"]}]}', [DOG], False),
        ('{"objects": [{"properties": ["small"], "name": "dog"}]}', [DOG], False),
        ('[["dog", "small"], ["dog", "small"]]', [DOG, DOG], False),
        ('{"objects": []}', [], False),
        ('{"name": "dog", "properties": []}', [Row("dog")], True),
        ("There are none: []", [], True),
        ('I see [2] things:\n```json\n[["dog", "small"]]\n```\nAnything else?', [DOG], True),
        ("objects = [['dog', 'small'], ['bus'],]", [DOG, Row("bus")], True),
        ("[dog, dining table]", [Row("dog"), Row("dining table")], True),
        ('In [img-0] and [img-1]: [["dog", "small"]], as in [1].', [DOG], True),
        ('[img-0] {"objects": [{"name": "dog", "properties": ["small", "]"]}]} [img-1]', [DOG], True),
        ('{"name": "dog"}\n{"name": "bus"}', [Row("dog"), Row("bus")], True),
        ('[["Dogs", "SMALL", "fluffy"], ["unicorn", "red"], ["dining_table"]]', [DOG, Row("dining table")], True),
        ('[["buses", "red", "red"]]', [Row("bus", ("red",))], True),
    ],
)
def test_rows_are_read_or_repaired(reply, rows, repaired):
    assert read_rows(reply, HEADS, TAGS) == (rows, repaired)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "A dog.",
        "null",
        '{"objects": [',
        '{"objects": [{"name": "do',
        '{"objects": [{"name": "dog"}, {"name": "bus", "properties": ["re',
        "[img-0] shows a dog.",
        "[[]]",
        "[1, 2]",
        "See figure [1].",
        "[" * 100_000,
    ],
    ids=lambda reply: reply[:30],
)
def test_an_unreadable_reply_is_never_an_empty_scene(reply):
    with pytest.raises(Unreadable):
        read_rows(reply, HEADS, TAGS)


def test_words_are_tidied():
    assert read_words('{"words": ["dog", "cat"]}') == (["dog", "cat"], False)
    assert read_words('Sure! ["Dog", "dog", "a\\u0000b", "", "' + "x" * 99 + '"]') == (["dog", "a b"], True)


@given(st.lists(st.sampled_from([*"[]{}:,'\"\\ \n", "```", "dog", "red", '"name"', "1"]) | st.text(max_size=3)))
def test_any_reply_gives_words_of_the_vocabulary_or_our_error(pieces):
    reply = "".join(pieces)
    try:
        rows, _ = read_rows(reply, HEADS, TAGS)
        assert all(row.head in HEADS and set(row.tags) <= set(TAGS) for row in rows)
        assert all(word and word.isprintable() for word in read_words(reply).items)
    except Unreadable as error:
        assert str(error)


@given(st.lists(st.builds(Row, st.sampled_from(HEADS), st.sampled_from([(), TAGS[:1], TAGS])), min_size=1), st.data())
def test_a_reply_that_stops_early_is_unreadable(rows, data):
    reply = json.dumps({"objects": [{"name": row.head, "properties": row.tags} for row in rows]})
    assert read_rows(reply, HEADS, TAGS).items == rows
    with pytest.raises(Unreadable):
        read_rows(reply[: data.draw(st.integers(0, len(reply) - 1))], HEADS, TAGS)
