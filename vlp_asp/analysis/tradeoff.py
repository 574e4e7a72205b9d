"""Length against fit."""

from vlp_asp.analysis.findings import Alternative
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.problem import Found
from vlp_asp.synthesis.retrial import Retrial


def tradeoff(retrial: Retrial, clock: Clock) -> tuple[list[Found], Found]:
    """The best rule of each size, as long as the fit improves, and the rule that `mdl` chooses."""
    best, found, tests = retrial.best, list(retrial.by_size), retrial.tests
    mdl, accuracy = retrial.objective._replace(name="mdl"), retrial.objective._replace(name="accuracy")
    is_mdl, stakes = retrial.objective == mdl, mdl.stakes(retrial.labels)

    def lost(rule: Found) -> int:
        return int(stakes @ (rule.answers != retrial.labels))

    if not is_mdl and (priced := retrial.search(clock, objective=mdl, tests=tests, known=found, effort="thorough")):
        found += priced.by_size
    if best.size > 1 or lost(best):
        most = best.size + 1 if is_mdl else best.size - 1
        if exact := retrial.search(clock, objective=accuracy, tests=tests, most_tests=most):
            found += exact.by_size

    choice = best if is_mdl else min([best, *found], key=lambda rule: lost(rule) + rule.cost)
    steps: list[Found] = []
    for rule in sorted((best, *found), key=lambda rule: (rule.size, lost(rule), rule.cost)):
        if not steps or lost(rule) < lost(steps[-1]):
            steps.append(rule)
    return steps, choice


def described(retrial: Retrial, found: list[Found]) -> tuple[Alternative, ...]:
    rules = {Alternative.of(rule, retrial) for rule in found}
    return tuple(sorted(rules, key=lambda rule: (rule.tests, -rule.errors, -rule.log_prob, rule.program)))
