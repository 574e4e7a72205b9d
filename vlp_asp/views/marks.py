"""Which objects of a scene make each test of a rule true."""

from collections.abc import Sequence

from vlp_asp.language.grammar import Grammar
from vlp_asp.language.program import CONFIDENCE, SCENE, Call, Constant, Program, parts, symbols
from vlp_asp.scenes import LIKELY, Scene, believed
from vlp_asp.tasks.task import Example

Marks = dict[int, str]
"""The positions of objects in a scene, each with the variable that stands for it, if one does."""


def marks(test: Program, grammar: Grammar, examples: Sequence[Example]) -> list[Marks]:
    """For each image, the objects that the test finds. A plug-in does not tell, so it marks none."""
    assert isinstance(test, Call)
    if grammar.primitives[test.name].is_formula:
        from vlp_asp.synthesis.meaning.formula_rules import witnesses

        return witnesses(test, grammar, examples)
    calls = [part for part in parts(test) if isinstance(part, Call) and _reads_objects(part, grammar)]
    return [{row: "" for call in calls for row in _named(call, grammar, one.scene or Scene())} for one in examples]


def _reads_objects(call: Call, grammar: Grammar) -> bool:
    primitive, scene = grammar.primitives[call.name], call.arguments[0]
    reads = primitive.kind == "builtin" and SCENE in primitive.arguments
    return reads and isinstance(scene, Call) and scene.name.startswith("get_objects")


def _named(call: Call, grammar: Grammar, scene: Scene) -> list[int]:
    """The objects that have all the call's words."""
    cuts = [int(part.value) for part in parts(call) if isinstance(part, Constant) and part.type == CONFIDENCE]
    least, words = max(cuts, default=LIKELY), symbols(call)
    rows = ((place, sure) for place, row in enumerate(scene.objects) for sure in believed([row], least))
    return [place for place, row in rows if words <= grammar.with_kinds(set(row))]
