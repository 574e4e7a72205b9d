"""The built-in grammar for line drawings, on drawings made here."""

import ast
import random
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageOps

from tests.written import ROOT, plain_clingo
from vlp_asp import Rule, VlpError, check, make_task, solve


def drawing(*shapes, side=200):
    """Each shape is its number of sides (0 for a circle), centre, radius and whether it is filled."""
    image = Image.new("RGB", (side, side), "white")
    pen, scale = ImageDraw.Draw(image), side / 200
    for sides, (x, y), radius, filled in shapes:
        style = {"outline": "black", "fill": "black" if filled else None, "width": round(3 * scale)}
        pen.regular_polygon((x * scale, y * scale, radius * scale), sides or 90, rotation=x + y, **style)
    return image


def values(image, *measures):
    task = make_task([image], [drawing()])
    rules = (check(task, f"(more_than ({measure}) 0)", grammar="figures").rule for measure in measures)
    return [next(iter(rule.explain(image).values.values())) for rule in rules]


@pytest.mark.parametrize("side", [100, 1200])
@pytest.mark.parametrize("inverted", [False, True])
def test_figures_are_found_and_named_at_any_size_and_on_any_ground(side, inverted):
    image = drawing((4, (70, 70), 65, False), (3, (70, 70), 24, True), (0, (160, 160), 25, False), side=side)
    ImageDraw.Draw(image).line([side * part for part in (0.1, 0.85, 0.5, 0.9)], "black", side // 60)
    ImageDraw.Draw(image).rectangle((0, 0, side - 1, side - 1), outline="black")
    image = ImageOps.invert(image) if inverted else image
    rule = "(exists (get_objects IMG) (is A triangle) (within A B))"
    (seen, _) = check(make_task([image], [drawing()]), rule, grammar="figures").support_predictions
    found = sorted(" ".join(row) for row in seen.example.scene.objects)
    assert found == ["circle outlined", "line outlined", "quadrangle outlined", "triangle filled"]
    assert seen.prediction


def test_measures_of_known_shapes():
    measures = "most IMG corners", "most IMG convexity", "most IMG holes", "most IMG fill", "most IMG slant"
    assert values(drawing((5, (100, 100), 70, False)), *measures) == [5, pytest.approx(1, abs=0.02), 1, 0, None]
    cross = drawing()
    ImageDraw.Draw(cross).line((100, 20, 100, 180), "black", 3)
    ImageDraw.Draw(cross).line((70, 100, 130, 100), "black", 3)
    assert values(cross, "most IMG ends", "most IMG junctions", "most IMG slant") == [4, 1, pytest.approx(90, abs=1)]


def test_a_dot_in_the_corner_of_a_circles_box_is_not_within_it():
    task = make_task(*([drawing((0, (100, 100), 80, False), (0, (at, at), 7, True))] for at in (100, 31)))
    assert check(task, "(exists (get_objects IMG) (within A B))", grammar="figures").errors == 0


def test_a_rule_is_learnt_proven_and_applied_without_naming_the_grammar(cli):
    chance = random.Random(0)

    def some(sides, count):
        places = [(chance.randint(70, 130), chance.randint(70, 130)) for _ in range(count)]
        return [
            drawing((chance.choice(sides), place, chance.randint(25, 60), chance.random() < 0.5)) for place in places
        ]

    solution = solve(make_task(some([3, 4, 5], 6), some([0], 6)), grammar="figures", out="run", time_limit=100)
    assert (solution.errors, solution.optimal, solution.to_json()["usage"]) == (0, True, None)
    assert plain_clingo("run")[0] == [pytest.approx(-1000 * solution.log_prob, abs=10)]
    assert Rule.load("run").predict(some([3, 4, 5], 3) + some([0], 3)) == [True] * 3 + [False] * 3
    some([4], 1)[0].save("new.png")
    assert cli("predict", "run", "new.png", "--json").json[0]["prediction"] is True


def test_a_stored_rule_cannot_pass_off_other_code_as_built_in():
    Path("mine.py").write_text("def size(thing): return thing.box[0]")
    Path("mine.vlp").write_text('include "figures"\npython "mine.py"')
    task = make_task([drawing((3, (150, 100), 30, True))], [drawing((3, (50, 100), 30, True))])
    check(task, "(more_than (most IMG size) 0.4)", grammar="mine.vlp").rule.save("rule.json")
    assert Rule.load("rule.json", grammar="mine.vlp").predict(task.support) == [True, False]
    with pytest.raises(VlpError, match="runs only if you name its grammar"):
        Rule.load("rule.json")


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (64, 64)])
def test_odd_images_get_an_answer(size):
    noise = Image.frombytes("L", size, random.Random(0).randbytes(size[0] * size[1]))
    assert solve(make_task([drawing((3, (99, 99), 9, True))], [noise]), grammar="figures", analyse=False).errors == 0


def test_it_uses_only_the_public_interface():
    for file in (ROOT / "grammars/figures").glob("*.py"):
        imports = [node for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)]
        assert {node.module for node in imports if node.module.startswith("vlp_asp")} <= {"vlp_asp"}
