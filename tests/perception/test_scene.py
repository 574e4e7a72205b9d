"""From answers to rows, for any answers at all."""

import random

from hypothesis import given
from hypothesis import strategies as st

from vlp_asp.perception.needs import Needs
from vlp_asp.perception.probing.scene import Inquiry
from vlp_asp.scenes import Vocabulary, believed

WORDS = Vocabulary(("car", "dog"), ("old", "red"), ("chasing",))
PROPERTIES, COUNTS = frozenset({"properties"}), frozenset({"counts"})


def seen(seed, least, words, details=frozenset()):
    inquiry = Inquiry(Needs(words, details))
    while probes := inquiry.open_questions():
        for probe in probes:
            answers = random.Random(f"{seed} {probe}").choices(range(1, 100), k=6 if probe.prompt == "count" else 1)
            inquiry.answers[probe] = tuple(sorted(answers, reverse=True))
    scene = inquiry.scene()
    return believed(scene.objects, least), believed(scene.actions, least)


@given(st.integers(), st.integers(1, 100))
def test_a_test_has_the_same_value_when_only_its_facts_are_asked(seed, least):
    whole = seen(seed, least, WORDS, PROPERTIES | COUNTS)
    for words, details in [
        (Vocabulary(("car",)), frozenset()),
        (Vocabulary((), ("red",)), frozenset()),
        (Vocabulary((), (), ("chasing",)), frozenset()),
        (Vocabulary(("car",), ("old", "red")), PROPERTIES),
        (Vocabulary(("dog",), (), ("chasing",)), PROPERTIES),
    ]:
        part, asked = seen(seed, least, words, details), sum(words, ())
        which = bool(words.actions)
        assert any(set(asked) <= set(row) for row in part[which]) == any(set(asked) <= set(row) for row in whole[which])
    for words, counted in [(Vocabulary(("dog",)), "dog"), (WORDS._replace(properties=("red",), actions=()), "red")]:
        objects, _ = seen(seed, least, words, COUNTS)
        assert sum(counted in row for row in objects) == sum(counted in row for row in whole[0])
