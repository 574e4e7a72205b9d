"""Length against fit."""

from vlp_asp.explain.findings import Alternative, alternative
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.problem import Scored
from vlp_asp.synthesis.synthesize import Synthesis

_WIDTH = 100
_ROUNDS = 2


def tradeoff(synthesis: Synthesis, clock: Clock) -> tuple[list[Scored], Scored]:
    """The best rule of each size, as long as the fit improves, and the rule that `mdl` chooses.

    Trees are the same in every search over the same tests, so all are scored by the synthesis's own problem.
    """
    main = synthesis.search
    best = main.records.best
    assert best is not None
    is_mdl = synthesis.objective.name == "mdl"
    found = list(main.records.by_size.values())
    choice = best
    if best.size > 1 or best.lost:
        exact = synthesis.variant(clock, synthesis.objective._replace(name="accuracy"))
        assert exact is not None
        exact.beam.run(_WIDTH, largest=best.size + 1 if is_mdl else best.size - 1)
        found += [main.problem.scored(record.tree) for record in exact.records.by_size.values()]
    if not is_mdl:
        priced = synthesis.variant(clock, synthesis.objective._replace(name="mdl"))
        assert priced is not None
        for record in (best, *found):
            priced.records.offer(record.tree)
        priced.run(_ROUNDS, prove=False)
        assert priced.records.best is not None
        choice = main.problem.scored(priced.records.best.tree)

    steps: list[Scored] = []
    for record in sorted((best, *found), key=lambda record: (record.size, record.lost, record.cost)):
        if not steps or record.lost < steps[-1].lost:
            steps.append(record)
    return steps, choice


def described(synthesis: Synthesis, records: list[Scored]) -> tuple[Alternative, ...]:
    rules = {alternative(record, synthesis.search.problem, synthesis) for record in records}
    return tuple(sorted(rules, key=lambda rule: (rule.tests, -rule.errors, -rule.log_prob, rule.program)))
