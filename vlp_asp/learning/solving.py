"""`solve`: from a task to a solution and its run folder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Unpack

from vlp_asp.analysis.analyse import analyse
from vlp_asp.learning.loop import check_agreement, learn
from vlp_asp.learning.options import Choices, Options
from vlp_asp.learning.session import Session
from vlp_asp.rules.rule import Rule
from vlp_asp.runs.folder import RunFolder, is_run, result_files
from vlp_asp.runs.solution import Solution
from vlp_asp.tasks import Task, annotated, load_task


def solve(task: Task | str | Path, **choices: Unpack[Choices]) -> Solution:
    """The best rule for a task. Given a run folder, solves its `.lp` files as the user has edited them."""
    if not isinstance(task, Task) and is_run(Path(task)):
        from vlp_asp.learning.edited_run import solve_edited

        return solve_edited(Path(task), Options.of(choices))
    return solve_tasks([task if isinstance(task, Task) else load_task(task)], [choices.get("out")], choices)[0]


def solve_tasks(tasks: Sequence[Task], outs: Sequence[str | Path | None], choices: Choices) -> list[Solution]:
    """With one model for all. No run folder is written unless every task is solved."""
    options = Options.of(choices)
    folders = [None if out is None else RunFolder(Path(out)) for out in outs]
    for writable in filter(None, folders):
        writable.check_writable()
    solved: list[tuple[Solution, dict[str, str]]] = []
    for task, folder in zip(annotated(tasks, options.annotations), folders, strict=True):
        solved.append(_solve(Session(task, options, solved[0][0].rule.eyes if solved else None), folder))
    for folder, (solution, files) in zip(folders, solved, strict=True):
        if folder:
            folder.write(files, task=solution.task.path)
    return [solution for solution, _ in solved]


def _solve(session: Session, folder: RunFolder | None) -> tuple[Solution, dict[str, str]]:
    """The solution, and the files of its run folder."""
    task, options = session.task, session.options
    session.discover()
    synthesis, seconds = learn(session)

    rule = Rule(synthesis.rule, session.grammar, session.eyes)
    support, query = rule.apply(session.support), session.see(session.survey.query)
    check_agreement(synthesis, support)
    solution = Solution(
        task=task,
        rule=rule,
        log_prob=synthesis.log_prob,
        support_predictions=support,
        query_predictions=rule.apply(query),
        seconds={"perception": session.eyes.seconds, "search": seconds, "analysis": 0.0},
        notes=session.notes + synthesis.notes,
        objective=synthesis.specification.objective.name,
        proof=synthesis.proof,
        interrupted=synthesis.interrupted,
        folder=folder.path if folder else None,
    )
    if options.analyse and not solution.interrupted:
        start = perf_counter()
        with suppress(KeyboardInterrupt):  # the rule is found, and must not be lost
            analysis = analyse(
                synthesis, session.survey.identities, query, session.prior, options.top, options.time_limit
            )
            solution = replace(solution, analysis=analysis)
        solution = replace(solution, seconds=solution.seconds | {"analysis": perf_counter() - start})
    return solution, synthesis.files() | result_files(solution, options.command) if folder else {}
