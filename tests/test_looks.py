"""The fitted tests, as a language: their text, meaning, prior and storage."""

import json
from math import inf, isclose, log
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vlp_asp.asp import grounded
from vlp_asp.errors import LanguageError, TaskError
from vlp_asp.language.english import english
from vlp_asp.language.grammar_file import load_grammar, stored_grammar
from vlp_asp.language.looks import answers_yes, looks_like, looks_more, phrases_read
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import Call, mentions
from vlp_asp.language.sexpression import parse_program
from vlp_asp.scenes import Scene, Vocabulary
from vlp_asp.synthesis.meaning.facts import meaning_files, scene_facts
from vlp_asp.synthesis.meaning.fitted import fitted_rule
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.tasks.task import Example
from vlp_asp.tasks.written import scene_in, write_scene

WORDS = ("fog", "winter", 'a "grey" sky', "IMG")
FOG = looks_more(["fog", "winter"], ["cloud", "sky"], 120)


def grammar_of(text='include "cocologic"\ninclude "looks"'):
    Path("own.vlp").write_text(text)
    return load_grammar("own.vlp")


scores = st.tuples(*[st.integers(-3, 3)] * len(WORDS)).map(lambda numbers: tuple(zip(WORDS, numbers, strict=True)))
scenes = st.builds(Scene, similarities=scores, answers=st.integers(0, 100).map(lambda sure: (("indoors", sure),)))
sides = st.lists(st.sampled_from(WORDS), min_size=1, unique=True)


@given(st.lists(scenes, min_size=1, max_size=4), sides, sides, st.integers(-3, 3), st.integers(1, 100))
def test_the_meaning_is_the_stated_arithmetic(seen, like, than, threshold, least):
    grammar = grammar_of()
    tests = [looks_more(like, than, threshold), looks_like(like[0], threshold), answers_yes("indoors", least)]
    values = Meaning(grammar, [Example("a", scene=scene) for scene in seen]).evaluate(
        [Call("not", (t,)) for t in tests]
    )
    for image, scene in enumerate(seen):
        of = dict(scene.similarities)
        gap = sum(map(of.get, like)) - sum(map(of.get, than))
        expected = [gap > threshold, of[like[0]] > threshold, scene.answers[0][1] >= least]
        assert [values[test][image] for test in tests] == expected
        lines = [*meaning_files(grammar).values(), "image(1).", *scene_facts(1, scene), *map(fitted_rule, tests)]
        assert len(list(grounded("\n".join(lines), "run").symbolic_atoms.by_signature("true_of", 2))) == sum(expected)
        assert scene_in(json.loads(json.dumps(write_scene(scene)))) == scene
    stored = stored_grammar("own", "\n".join(grammar.declarations()), "stored", "", ())
    assert stored.has_fitted
    assert [parse_program(str(test), stored) for test in tests] == tests


def test_a_missing_similarity_is_named():
    meaning = Meaning(grammar_of(), [Example("a.jpg", scene=Scene(similarities=(("fog", 1), ("cloud", 2))))])
    with pytest.raises(TaskError, match=r"a\.jpg: the rule reads 'sky', which the scene's 'similarities' lack"):
        meaning.evaluate([FOG])


def test_text_words_and_english():
    assert str(FOG) == "(looks_more IMG (like fog winter) (than cloud sky) 120)"
    assert english(FOG, grammar_of()) == "the image looks more like fog or winter than cloud or sky"
    assert {"looks_more", "fog", "sky"} <= mentions(FOG)
    rule = Call("and", (FOG, answers_yes("taken indoors", 65)))
    assert phrases_read(rule) == (("cloud", "fog", "sky", "winter"), ("taken indoors",))
    with pytest.raises(LanguageError, match="each of them once"):
        parse_program("(looks_more IMG (like fog fog) (than sky) 0)", grammar_of())


def test_only_offered_primitives_have_a_production():
    words = Vocabulary(("dog",))
    plain = Prior.estimate(load_grammar("cocologic"), words)
    assert Prior.estimate(grammar_of(), words).productions == plain.productions
    offered = Prior.estimate(grammar_of(), words, fitted=["looks_more"])
    assert isclose(offered.log_prob(FOG), -log(len(plain.productions["Bool", 0]) + 1))
    assert offered.log_prob(looks_like("fog", 0)) == -inf
    assert offered.primitives == plain.primitives


def test_the_names_stay_free_for_primitives_of_ones_own():
    grammar = grammar_of('include "looks"\nPhrase = a | b\nlooks_like : Image -> Phrase -> Bool ask "Like {0}?"')
    assert grammar.primitives["looks_like"].kind == "ask"


def test_uncertain_weights_count_only_with_thresholds():
    grammar = grammar_of('include "bongard-hoi"\nor weight 3\n  uncertain 0.5')
    for thresholds, ratio in (((), 3), ((20, 80), 1.5)):
        root = Prior.estimate(grammar, Vocabulary(("dog",)), thresholds=thresholds).productions["Bool", 0]
        assert isclose(root["or"] - root["and"], log(ratio))


def test_then_is_not_inherited():
    Path("first.vlp").write_text('include "bongard-hoi"\nthen "spatial"')
    assert load_grammar("first.vlp").then == "spatial"
    assert grammar_of('include "first.vlp"').then is None
    assert grammar_of('include "bongard-hoi"\nthen "first.vlp"').then == "first.vlp"
