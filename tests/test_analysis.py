import pytest

from tests.written import CAKE_NO_DOG, cake_no_dog, draw, manifest
from vlp_asp import solve
from vlp_asp.language.program import symbols
from vlp_asp.language.sexpression import parse_program


def confounded():
    """A zebra stands in every positive image."""
    return [row | {"objects": row["objects"] + [["zebra"]] * row["label"]} for row in draw(cake_no_dog, 24)]


def test_a_shortcut_and_the_true_rule_are_both_named():
    solution = solve(manifest(confounded()))
    assert solution.english == "there is a zebra"
    assert solution.analysis.rivals[0].program == CAKE_NO_DOG


def test_an_unambiguous_task_has_no_rivals_and_no_suspects():
    analysis = solve(manifest(draw(cake_no_dog, 60))).analysis
    assert (analysis.rivals, analysis.suspects, analysis.look_alike) == ((), (), ())


def test_the_image_that_splits_the_rivals_is_the_one_to_label():
    scenes = {"both": [["zebra"], ["cake", "red"]], "neither": [["dog", "red"]], "splits": [["cake", "red"]]}
    unlabelled = [{"image": name, "split": "query", "objects": objects} for name, objects in scenes.items()]
    assert solve(manifest(confounded() + unlabelled)).analysis.label_next[0] == "splits"


def test_top_rules_really_differ():
    solution = solve(manifest(confounded()), top=5)
    rules = solution.analysis.top
    assert rules[0].program == solution.program
    assert len(rules) == 5
    assert [(r.errors, -r.log_prob) for r in rules] == sorted((r.errors, -r.log_prob) for r in rules)
    assert CAKE_NO_DOG in [rule.program for rule in rules]
    about_zebras = [r for r in rules if symbols(parse_program(r.program, solution.rule.grammar)) == {"zebra"}]
    assert len(about_zebras) == 1


def test_a_flipped_label_is_the_first_suspect():
    rows = draw(cake_no_dog, 40, seed=3)
    rows[7]["label"] = True
    (suspect, *_) = solve(manifest(rows)).analysis.suspects
    assert (suspect.image, suspect.without_it) == ("support-7.jpg", CAKE_NO_DOG)


def test_images_that_no_rule_separates_are_named():
    rows = draw(cake_no_dog, 30)
    solution = solve(manifest([*rows, rows[0] | {"label": False}, rows[1] | {"image": "double.jpg", "label": True}]))
    assert (solution.program, solution.errors, solution.optimal) == (CAKE_NO_DOG, 2, True)
    assert solution.analysis.in_both_classes == (("support-0.jpg", "support-0.jpg"),)
    assert solution.analysis.look_alike == (("support-1.jpg", "double.jpg"),)


def test_a_query_that_is_in_the_support_is_not_scored():
    rows = draw(cake_no_dog)
    solution = solve(manifest([*rows, rows[0] | {"split": "query"}]))
    assert solution.query is None
    assert "Not scored: 1 query image also in the support set (support-0.jpg)." in solution.notes


def test_under_mdl_a_rival_may_make_an_error():
    rows = confounded()
    rows += [{"image": n, "label": False, "objects": [["kite", "red"]] * n} for n in range(4)]
    rows[0]["objects"] = [["zebra"]]
    assert CAKE_NO_DOG not in [rule.program for rule in solve(manifest(rows)).analysis.rivals]
    rivals = solve(manifest(rows), objective="mdl", price=3).analysis.rivals
    assert (rivals[0].program, rivals[0].errors) == (CAKE_NO_DOG, 1)


def test_a_rare_true_case_is_no_suspect():
    rows = draw(lambda seen: "cake" in seen, 40)
    rows[1] |= {"label": True, "objects": [*rows[1]["objects"], ["muffin", "red"]]}
    solution = solve(manifest(rows))
    assert (solution.english, solution.analysis.suspects) == ("there is a cake or a muffin", ())


@pytest.mark.parametrize(("sure", "named"), [(0.99, ["7"]), (0.7, [])])
def test_a_label_is_doubted_only_if_the_model_is_sure(sure, named):
    cakes = [sure if n == 7 else 0.9 if n % 2 == 0 else 0.1 for n in range(40)]
    rows = [
        {"image": str(n), "label": n % 2 == 0, "objects": [{"name": "cake", "confidence": cake}]}
        for n, cake in enumerate(cakes)
    ]
    solution = solve(manifest(rows), forbid=["get_objects_at"])
    assert solution.mistakes == ["7"]
    assert [suspect.image for suspect in solution.analysis.suspects] == named
