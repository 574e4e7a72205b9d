"""Length against fit."""

from vlp_asp.analysis.findings import Alternative, alternative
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
    mdl = synthesis.objective._replace(name="mdl")
    is_mdl = synthesis.objective == mdl
    found = list(main.records.by_size.values())
    if not is_mdl and (priced := synthesis.variant(clock, mdl)):
        for record in found:
            priced.records.offer(record.tree)
        priced.run(_ROUNDS, prove=False)
        found += [main.problem.scored(record.tree) for record in priced.records.by_size.values()]
    if (best.size > 1 or best.lost) and (exact := synthesis.variant(clock, mdl._replace(name="accuracy"))):
        exact.beam.run(_WIDTH, largest=best.size + 1 if is_mdl else best.size - 1)
        found += [main.problem.scored(record.tree) for record in exact.records.by_size.values()]

    stakes = mdl.stakes(synthesis.labels)
    choice = min(
        [best] if is_mdl else [best, *found],
        key=lambda record: int(stakes @ (main.problem.predictions(record.tree) != synthesis.labels)) + record.cost,
    )
    steps: list[Scored] = []
    for record in sorted((best, *found), key=lambda record: (record.size, record.lost, record.cost)):
        if not steps or record.lost < steps[-1].lost:
            steps.append(record)
    return steps, choice


def described(synthesis: Synthesis, records: list[Scored]) -> tuple[Alternative, ...]:
    rules = {alternative(record, synthesis.search.problem, synthesis) for record in records}
    return tuple(sorted(rules, key=lambda rule: (rule.tests, -rule.errors, -rule.log_prob, rule.program)))
