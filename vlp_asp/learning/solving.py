"""`solve`: from a task to a solution and its run folder."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

from vlp_asp.errors import LanguageError
from vlp_asp.language.looks import phrases_read
from vlp_asp.learning.duplicates import find_duplicates
from vlp_asp.learning.evidence import Evidence
from vlp_asp.learning.flags import flags_of
from vlp_asp.learning.judging import judge
from vlp_asp.learning.loop import learn
from vlp_asp.learning.options import Options, with_options
from vlp_asp.learning.options_file import options_for
from vlp_asp.learning.starting import first_evidence, perceiver_for
from vlp_asp.rules.rule import Rule
from vlp_asp.runs.folder import RunFolder, is_run, result_files
from vlp_asp.runs.saving import save
from vlp_asp.runs.solution import Solution
from vlp_asp.tasks import Task, annotated, load_task


@with_options(Options)
def solve(task: Task | str | Path, **keywords: Any) -> Solution:
    """The best rule for a task. Given a run folder, solves its `.lp` files as the user has edited them."""
    if not isinstance(task, Task) and is_run(Path(task)):
        from vlp_asp.learning.edited_run import solve_edited

        return solve_edited(Path(task), options_for(None, keywords, Options))
    task = task if isinstance(task, Task) else load_task(task)
    options = options_for(task.path, keywords, Options)
    return solve_tasks([task], [options.out], options)[0]


def solve_tasks(tasks: Sequence[Task], outs: Sequence[str | Path | None], options: Options) -> list[Solution]:
    """With one model for all. No run folder is written unless every task is solved."""
    folders = [None if out is None else RunFolder(Path(out)) for out in outs]
    for writable in filter(None, folders):
        writable.check_writable()
    perceiver = perceiver_for(options)
    pairs = zip(annotated(tasks, options.annotations), folders, strict=True)
    solved = [_judged_rule(first_evidence(task, options, perceiver), folder) for task, folder in pairs]
    return [save(solution, files, flags_of(options)) if files else solution for solution, files in solved]


def _judged_rule(evidence: Evidence, folder: RunFolder | None) -> tuple[Solution, dict[str, str]]:
    """The solution, and the files of its run folder."""
    task, options, start = evidence.task, evidence.options, perf_counter()
    duplicates = find_duplicates(task)
    learnt = learn(evidence)
    (evidence, synthesis), searching, notes = learnt.best, learnt.seconds, learnt.notes
    rule = Rule(synthesis.rule, evidence.grammar, evidence.perceiver).remembering(task.support + task.query)
    query = evidence.see_queries(rule, duplicates.query)
    unlabelled = evidence.see([example for example in duplicates.query if example.label is None and options.analyse])
    perceiving = perf_counter() - start - searching

    rule, analysis, failures = judge(learnt, rule, duplicates, unlabelled)
    judging = perf_counter() - start - searching - perceiving
    support = rule.apply(evidence.support)
    for prediction, answer in zip(support, synthesis.answers, strict=False):
        if prediction.prediction != answer:  # A proof says nothing about such a rule.
            raise LanguageError(
                f"{rule} gave two different answers on {prediction.image}. "
                "A primitive must depend on its arguments and the image alone."
            )
    considered = {word for words in (*evidence.considered, *phrases_read(*evidence.offers)) for word in words}
    solution = Solution(
        task=task,
        rule=rule,
        log_prob=synthesis.log_prob,
        charge=synthesis.charge,
        considered=sorted(considered),
        support_predictions=support,
        query_predictions=rule.apply(query),
        seconds={"perception": perceiving, "search": searching, "analysis": judging},
        notes=list(
            dict.fromkeys([*task.notes, *duplicates.notes, *evidence.notes, *notes, *synthesis.notes, *failures])
        ),
        objective=evidence.objective.name,
        proof=synthesis.proof,
        analysis=analysis,
        interrupted=synthesis.interrupted,
        folder=folder.path if folder else None,
    )
    return solution, synthesis.files() | result_files(solution, options.command) if folder else {}
