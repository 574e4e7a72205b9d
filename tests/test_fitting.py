"""Choosing a look's words, and the lexicon that they come from."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vlp_asp.perception.looks import lexicon
from vlp_asp.perception.looks.embedder import Embedder, normalised
from vlp_asp.perception.looks.fitting import WORDS_A_SIDE, greedy_look, left_out_margins, word_ranks

LABELS = np.arange(20) < 10


def noise(seed):
    return np.random.default_rng(seed).normal(0, 200, (len(LABELS), 2000)).astype(np.int32)


def fitted(table):
    ranks = word_ranks(table)

    def fit(kept):
        return greedy_look(table[kept], LABELS[kept], ranks[kept])

    return fit(np.ones(len(LABELS), bool)), left_out_margins(fit, table, LABELS)


@given(st.integers(0, 1000))
def test_the_words_that_mark_each_class_come_first(seed):
    table = noise(seed)
    table[LABELS, 7] += 1500
    table[~LABELS, 11] += 1500
    look, left_out = fitted(table)
    assert (look.like[0], look.than[0]) == (7, 11)
    assert len({*look.like, *look.than}) == 2 * WORDS_A_SIDE
    assert ((left_out > 0) == LABELS).mean() >= 0.95


def test_noise_is_fitted_but_not_on_the_images_left_out():
    tables = [noise(seed) for seed in range(10)]
    looks, left_out = zip(*map(fitted, tables), strict=True)
    assert np.mean([(look.margins(table) > 0) == LABELS for look, table in zip(looks, tables, strict=True)]) > 0.95
    assert np.mean((np.array(left_out) > 0) == LABELS) < 0.6


def test_a_word_that_matches_no_image_is_not_used_however_well_it_separates():
    table = noise(0)
    table[:, 7] = np.where(LABELS, -2000, -6000)
    assert 7 not in fitted(table)[0].like


def test_the_shipped_vectors_are_the_models_own():
    known = lexicon.lexicon()
    words = list(known.roles)[::1000]
    embedded = normalised(Embedder().texts(words) - known.mean)
    assert (embedded * lexicon.directions(words, Embedder())).sum(axis=1).min() > 0.99
    assert lexicon.WORDS_FILE.stat().st_size + lexicon.VECTORS_FILE.stat().st_size < 12e6


def test_the_lexicon_has_breeds_foods_and_defects_and_no_words_for_kinds_of_people():
    words = lexicon.lexicon().roles.keys()
    assert {"beagle", "lasagna", "granite", "dent", "harbor", "swimming"} <= words
    assert not {"asian", "muslim", "jew", "gypsy", "cripple", "obese", "nude", "gay", "einstein"} & words
