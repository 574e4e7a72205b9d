import random
from collections import defaultdict
from dataclasses import replace

import pytest

from vlp_asp import Row, Scene, Vocabulary
from vlp_asp.language.english import english
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.nouns import Noun
from vlp_asp.language.sexpression import parse_program
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.tasks.task import Example

GRAMMAR = replace(
    load_grammar('include "default"\ninclude "spatial"\ninclude "looks"\ninclude "sizes"'),
    vocabulary=Vocabulary(("dog", "hot dog", "water")),
)


def parsed(text):
    text = text.replace(" S", " (get_objects IMG)").replace(" ACTS", " (get_actions IMG)")
    return parse_program(text.replace("[", "(exists_object (get_objects IMG) ").replace("]", ")"), GRAMMAR)


@pytest.mark.parametrize(
    ("word", "some", "many"),
    [
        ("person", "a person", "people"),
        ("Owl", "an Owl", "Owls"),
        ("unicorn", "a unicorn", "unicorns"),
        ("hourglass", "an hourglass", "hourglasses"),
        ("SUV", "an SUV", "SUVs"),
        ("bus", "a bus", "buses"),
        ("lens", "a lens", "lenses"),
        ("sheep", "a sheep", "sheep"),
        ("bread knife", "a bread knife", "bread knives"),
        ("slice of bread", "a slice of bread", "slices of bread"),
        ("water", "water", "instances of water"),
        ("fried rice", "fried rice", "instances of fried rice"),
        ("skis", "skis", "skis"),
        ("children", "children", "children"),
        ("3", 'a "3"', 'instances of "3"'),
    ],
)
def test_nouns(word, some, many):
    assert (Noun(word).some, Noun(word).many) == (some, many)


@pytest.mark.parametrize(
    ("program", "sentence"),
    [
        ('(and [cake] (not ["dining table"]))', "there is a cake and no dining table"),
        ("(not (or [cat] [owl]))", "there is no cat and no owl"),
        ("(or [cat] [owl])", "there is a cat or an owl"),
        ("(or (not [dog]) [cup])", "there is no dog or there is a cup"),
        ("(and (not [skis]) [water])", "there are no skis and there is water"),
        ("(exists_object_with_property S cat orange)", "there is an orange cat"),
        ("(exists_object_with_property S dog hot)", "there is a dog that is hot"),
        ('(exists_object_with_property S cat "black or white")', 'there is a "black or white" cat'),
        ("(exists_properties S red indoors)", "there is a red thing that is indoors"),
        ("(not (gt? (count_object_in_img S person) 2))", "the number of people is at most 2"),
        ("(gt? 2 (count_all_objects S))", "the number of things is less than 2"),
        ("(xor [a] (exists_property S red))", 'either there is an "a" or there is a red thing, but not both'),
        (
            "(and [man] (or [cup] (exists_action ACTS eat)))",
            "there is a man and (there is a cup or an action 'eat')",
        ),
        ("(exists_action_with_object ACTS ride horse)", "there is an action 'ride' involving a horse"),
        ("(not (exists_object (get_objects_at IMG 20%) dog))", "there is no dog (with a score of at least 20%)"),
        ("(or (gt? 1 0) (not (exists_properties S red red)))", "always or always"),
        ("(and [cat] (exists_object ACTS dog))", "there is a cat and there is a dog among the actions"),
        ("(exists_small_object_with_property IMG cat orange)", "there is a small orange cat"),
        (
            "(exists S (is A dog) (is B cup) (is C cup) (above A C))",
            "there is a dog above a cup, and there is another cup",
        ),
        ("(exists S (is A cat) (is B cat) (left_of A B))", "there is a cat left of another cat"),
        ("(exists S (is A skis) (is B snow) (above A B))", "there are skis above snow"),
        ("(at_least S 2 (is A dog) (is B cup) (above A B))", "there are at least 2 dogs that are each above a cup"),
        (
            '(and (looks_more IMG (like fog) (than sky sea) 0) (not (answers_yes IMG "taken indoors" 65%)))',
            "(the image looks more like fog than sky or sea) and "
            'the model does not answer yes to "taken indoors" (with a score of at least 65%)',
        ),
    ],
)
def test_english(program, sentence):
    assert english(parsed(program), GRAMMAR) == sentence


def test_a_count_of_what_a_model_was_asked_about_says_so():
    grammar = replace(GRAMMAR, sees_only_vocabulary=True)
    assert english(parsed("(gt? (count_all_objects S) (count_object_in_img S dog))"), grammar) == (
        "the number of things (counting only dogs, hot dogs and instances of water) is more than the number of dogs"
    )


KINDS, PROPERTIES = ("dog", "hot dog", "water", "thing"), ("hot", "indoors")


def random_test(rng):
    kind, first, second = f'"{rng.choice(KINDS)}"', rng.choice(PROPERTIES), rng.choice(PROPERTIES)
    plain = [f"[{kind}]", f"(exists_property S {first})", f"(exists_object_with_property S {kind} {first})"]
    return rng.choice([*plain, f"(exists_properties S {first} {second})", f"(gt? (count_object_in_img S {kind}) 1)"])


def random_rule(rng, levels=2):
    if not levels or rng.random() < 0.2:
        rule = random_test(rng) if rng.random() < 0.3 else rng.choice(("[dog]", "[water]"))
    else:
        rule = f"({rng.choice(('and', 'or', 'xor'))} {random_rule(rng, levels - 1)} {random_rule(rng, levels - 1)})"
    return f"(not {rule})" if rng.random() < 0.3 else rule


def random_formula(rng):
    def condition():
        one, other = rng.sample("AABC" if rng.random() < 0.5 else "ABC", 1) + rng.sample("ABC", 1)
        own = [f"(is {one} dog)", f"(is {one} water)", f"(has {one} {rng.choice(PROPERTIES)})", f"(any {one})"]
        own.append(f"(in_part {one} top 50%)")
        related = [f"({name} {one} {other})" for name in ("above", "same_kind", "different_kind")]
        return rng.choice(own if one == other else own + related * 2)

    head = rng.choice(("exists S", "exists S", "at_least S 1", "at_least S 2", "exactly S 1", "every S (is A dog)"))
    formula = f"({head} {' '.join(condition() for _ in range(rng.randint(1, 4)))})"
    return f"(not {formula})" if rng.random() < 0.2 else formula


@pytest.mark.parametrize("draw", [random_rule, random_formula])
def test_rules_that_read_the_same_mean_the_same(draw):
    rng = random.Random(0)

    def row():
        top = rng.random() * 0.9
        return Row(rng.choice(KINDS), tuple(rng.sample(PROPERTIES, rng.randint(0, 2))), box=(0, top, 0.1, top + 0.1))

    examples = [Example("", scene=Scene(tuple(row() for _ in range(rng.randint(0, 4))))) for _ in range(60)]
    readings = defaultdict(set)
    for rule in map(parsed, {draw(rng) for _ in range(1500)}):
        readings[english(rule, GRAMMAR)].add(rule)
    shared = {sentence: rules for sentence, rules in readings.items() if len(rules) > 1}
    values = Meaning(GRAMMAR, examples).evaluate(rule for rules in shared.values() for rule in rules)
    assert len(shared) > 10
    for sentence, rules in shared.items():
        assert len({values[rule].tobytes() for rule in rules}) == 1, (sentence, list(map(str, rules)))
