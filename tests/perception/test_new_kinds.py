"""Objects of kinds that no support image had."""

from tests.perception.test_objects import drawing
from vlp_asp import Task, solve


def pair(one, other, colour="red"):
    return drawing((one, colour), (other, colour), label=one == other)


def test_two_new_kinds_are_still_told_apart():
    kinds = ("circle", "triangle", "square")
    support = [pair(one, other) for one in kinds for other in kinds]
    rule = solve(Task("pairs", tuple(support)), grammar="spatial", analyse=False).rule
    assert "_kind" in rule.program
    new = [pair("pentagon", "hexagon"), pair("pentagon", "pentagon"), pair("hexagon", "circle")]
    assert rule.predict([example.image for example in new]) == [False, True, False]
