"""A description's parts, and which images teaching offers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlp_asp.learning.description import clauses
from vlp_asp.teach.choosing import log_odds, most_telling


@pytest.mark.parametrize(
    ("text", "wanted", "denied"),
    [
        ("an android on the north shore", [("android on the north shore",)], []),
        ("A dog, an owl, or the cat.", [("dog", "owl", "cat")], []),
        ("a big, red car but no bus or van", [("big, red car",)], [("bus", "van")]),
        ("either tea or coffee, and cake without cream", [("tea", "coffee"), ("cake",)], [("cream",)]),
        ("neither snow nor ice", [], [("snow", "ice")]),
        ("一只狗", [("一只狗",)], []),
    ],
)
def test_clauses(text, wanted, denied):
    assert [clause.alternatives for clause in clauses(text) if clause.is_wanted] == wanted
    assert [clause.alternatives for clause in clauses(text) if not clause.is_wanted] == denied


@given(st.lists(st.sampled_from(["a", "or", "no", "but", "and", ",", ".", "dog", "é"])).map(" ".join))
def test_each_part_is_a_piece_of_the_description(text):
    assert all(part and part == part.strip() and part in text for one in clauses(text) for part in one.alternatives)


@given(st.integers(0, 2**16), st.integers(0, 300), st.integers(1, 12), st.booleans())
def test_the_offered_images_are_free_and_distinct_and_as_many_as_were_asked_for(seed, size, count, has_rule):
    random = np.random.default_rng(seed)
    free, odds, margins = random.permutation(300)[:size], random.normal(-3, 3, 300), random.normal(size=300)
    offered = most_telling(free, count, odds, margins if has_rule else None)
    assert len(offered) == len(set(offered) & set(free)) == min(count, size)


def test_labels_lift_their_like_above_what_the_description_favours():
    random = np.random.default_rng(0)
    kinds = np.arange(300) % 3
    vectors = np.eye(20)[kinds] + random.normal(0, 0.05, (300, 20))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for labels, best in [({}, 0), ({number: number % 3 == 1 for number in range(12)}, 1)]:
        odds = log_odds(vectors, vectors[:, 0], np.zeros((300, 0)), labels)
        assert set(kinds[np.argsort(-odds)[:100]]) == {best}
