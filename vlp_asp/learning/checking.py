"""`check`: scoring a program that the user typed."""

from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Unpack

from vlp_asp.errors import suggestion
from vlp_asp.language.grammar import vocabulary_of
from vlp_asp.language.program import depth
from vlp_asp.language.sexpression import parse_program
from vlp_asp.learning.loop import widen
from vlp_asp.learning.options import Choices, Options
from vlp_asp.learning.session import Session
from vlp_asp.rules.rule import Rule
from vlp_asp.runs.folder import SCENES_FILE, is_run
from vlp_asp.runs.solution import Solution
from vlp_asp.tasks import Task, annotated, load_task


def check(task: Task | str | Path, program: str, **choices: Unpack[Choices]) -> Solution:
    """How a typed program does on a task. A run folder stands for its scenes."""
    if not isinstance(task, Task):
        task = load_task(Path(task) / SCENES_FILE if is_run(Path(task)) else task)
    options = Options.of(choices)
    (task,) = annotated([task], options.annotations)
    session = Session(task, options)
    term = parse_program(program, session.grammar)
    spoken = vocabulary_of(term, session.grammar)
    grammar = session.grammar
    session.discover()
    _, seconds = widen(session)  # so that the words, and so the facts and the prior, are those of `solve`
    known = session.vocabulary
    if not all(example.scene for example in task.support):
        known = session.vocabulary = known.union(spoken)
        session.support = session.see(task.support)
    log_prob = session.prior().log_prob(term)
    for words, others, role in zip(spoken, known, ("an object", "a property", "an action"), strict=True):
        unseen = sorted(set(words) - set(others))
        session.notes += [f"'{word}' is not {role} in any support scene.{suggestion(word, others)}" for word in unseen]
    if not isfinite(log_prob):
        why = "it uses what this task lacks" + ", or passes the grammar's steps or limits" * grammar.has_formulas
        if depth(term) > grammar.depth:
            why = f"its depth is {depth(term)}, and the limit is {grammar.depth}"
        session.notes.append(f"The search could not find this program, so it has no probability: {why}.")
    rule = Rule(term, replace(grammar, vocabulary=known.union(spoken)), session.eyes)
    support, query = rule.apply(session.support), rule.apply(session.survey.query)
    return Solution(
        task=task,
        rule=rule,
        log_prob=log_prob,
        support_predictions=support,
        query_predictions=query,
        seconds={"perception": session.eyes.seconds, "search": seconds},
        notes=session.notes,
    )
