"""Where `solve` and `check` start from: nothing, or what the run that wrote the scenes knew."""

from dataclasses import replace

from vlp_asp.learning.evidence import Evidence
from vlp_asp.learning.options import Options
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.settings import DEFAULT_MODEL
from vlp_asp.rules.rule_file import RULE_FILE, read_rule
from vlp_asp.runs.folder import SCENES_FILE
from vlp_asp.tasks.task import Task


def perceiver_for(options: Options) -> Perceiver:
    return Perceiver(replace(options.settings, strategy="listing") if options.paper else options.settings)


def first_evidence(task: Task, options: Options, perceiver: Perceiver) -> Evidence:
    """A rule from a run's corrected scenes keeps that run's model and words, so that it applies to new images."""
    evidence = Evidence.of(task, options, perceiver)
    if not task.path or task.path.name != SCENES_FILE or not task.path.with_name(RULE_FILE).exists():
        return evidence
    earlier = read_rule(task.path.with_name(RULE_FILE), runnable=False)
    if not earlier.model:
        return evidence
    if perceiver.settings.model == DEFAULT_MODEL:
        evidence = Evidence.of(task, options, Perceiver(perceiver.settings, earlier.model))
    return replace(evidence, grammar=replace(evidence.grammar, vocabulary=earlier.grammar.vocabulary))
