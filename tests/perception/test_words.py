import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlp_asp.perception.probing.questions import Probe
from vlp_asp.perception.probing.trial import _one_thing
from vlp_asp.perception.probing.words import mentioned
from vlp_asp.perception.ranking import explanations, telling


@pytest.mark.parametrize(
    ("caption", "objects", "properties", "actions"),
    [
        ("I can see two men riding brown horses.", "horse, man", "brown", "riding"),
        ("People near a building. The knives are shiny.", "building, knife, person", "shiny", ""),
        ("A red and blue square and an orange.", "orange, square", "blue, red", ""),
        (
            "A girl wearing a hat and holding tennis rackets.",
            "girl, hat, racket, tennis, tennis racket",
            "",
            "holding, wearing",
        ),
        ("On the left of the image a dog sits on a t-shirt, with frisbees and a umb", "dog, frisbee, t-shirt", "", ""),
    ],
)
def test_a_caption_gives_its_words_by_role(caption, objects, properties, actions):
    assert [", ".join(words) for words in mentioned(caption)] == [objects, properties, actions]


@given(
    st.lists(st.sampled_from(["a", "red", "and", "dogs", "is", "running", "parked", ",", "."]) | st.text(max_size=4))
)
def test_any_caption_gives_words_that_start_with_a_letter(pieces):
    assert all(word[:1].isalpha() for words in mentioned(" ".join(pieces)) for word in words)


def test_a_word_without_contrast_of_its_own_is_found_beside_another():
    labels = [True] * 4 + [False] * 4
    said = {"sky": [1, 1, 0, 0, 1, 0, 0, 0], "car": [1, 1, 1, 1, 1, 1, 0, 0], "bus": [0, 0, 0, 0, 1, 1, 0, 0]}
    assert telling(said, labels, 2) == ["car", "bus"]


def test_both_words_of_an_xor_explain_the_labels_and_a_narrow_fit_does_not():
    first, second = np.array([[1, 1, 0, 0] * 3, [1, 0, 1, 0] * 3])
    chances = np.array([0.02 + 0.96 * first, 0.02 + 0.96 * second, 0.45 + 0.1 * (first ^ second)])
    regret = explanations(chances, (first ^ second).astype(bool).tolist(), np.zeros(len(chances))).regrets
    assert regret[0] == regret[1] == 0
    assert regret[2] > 2


def test_words_that_captions_name_together_are_not_synonyms():
    bike, bicycle, helmet, ski_pole, pole = (
        Probe("has_object", w) for w in ("bike", "bicycle", "helmet", "ski pole", "pole")
    )
    captions = [{bike, helmet}, {bicycle}, {ski_pole, pole}]
    mentions = {probe: [probe in caption for caption in captions] for probe in set().union(*captions)}
    assert _one_thing(bike, bicycle, mentions)
    assert _one_thing(pole, ski_pole, mentions)
    assert not _one_thing(bike, helmet, mentions)
