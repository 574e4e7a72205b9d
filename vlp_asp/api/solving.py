"""`solve` and `check`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import isfinite
from pathlib import Path
from time import perf_counter
from typing import Unpack

from vlp_asp import uncertainty
from vlp_asp.api.options import Choices, Options
from vlp_asp.api.prediction import Prediction, predictions
from vlp_asp.api.results import Proof, Solution
from vlp_asp.api.rule import Rule
from vlp_asp.api.run_folder import RunFolder, is_run, result_files
from vlp_asp.api.session import SCENES_FILE, Session
from vlp_asp.errors import LanguageError, suggestion
from vlp_asp.explain.analysis import analyse
from vlp_asp.language.grammar import vocabulary_of
from vlp_asp.language.program import BOOL, depth
from vlp_asp.language.sexpression import parse_program
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.compile import lp_files
from vlp_asp.synthesis.meaning import Meaning
from vlp_asp.synthesis.objective import PRICE, Objective
from vlp_asp.synthesis.synthesize import Synthesis, synthesize
from vlp_asp.tasks import Task, load_task


def solve(task: Task | str | Path, **choices: Unpack[Choices]) -> Solution:
    """The best rule for a task. Given a run folder, solves its `.lp` files as the user has edited them."""
    if not isinstance(task, Task) and is_run(Path(task)):
        from vlp_asp.api.edited_run import solve_edited

        return solve_edited(Path(task), Options.of(choices))
    return solve_tasks([task if isinstance(task, Task) else load_task(task)], [choices.get("out")], choices)[0]


def solve_tasks(tasks: Sequence[Task], outs: Sequence[str | Path | None], choices: Choices) -> list[Solution]:
    """With one model for all. No run folder is written unless every task is solved."""
    options = Options.of(choices)
    folders = [None if out is None else RunFolder(Path(out)) for out in outs]
    for writable in filter(None, folders):
        writable.check_writable()
    solved: list[tuple[Solution, dict[str, str]]] = []
    for task, folder in zip(tasks, folders, strict=True):
        solved.append(_solve(Session(task, options, solved[0][0].rule.eyes if solved else None), folder))
    for folder, (solution, files) in zip(folders, solved, strict=True):
        if folder:
            folder.write(files, task=solution.task.path)
    return [solution for solution, _ in solved]


def _solve(session: Session, folder: RunFolder | None) -> tuple[Solution, dict[str, str]]:
    """The solution, and the files of its run folder."""
    task, options = session.task, session.options
    session.discover()
    synthesis, seconds = _learn(session)

    rule = Rule(synthesis.rule, session.grammar, session.eyes)
    support, query = rule.apply(session.support), session.see(session.survey.query)
    _check_agreement(synthesis, support)
    solution = Solution(
        task=task,
        rule=rule,
        log_prob=synthesis.prior.log_prob(rule.term),
        support_predictions=support,
        query_predictions=rule.apply(query),
        seconds={"perception": session.eyes.seconds, "search": seconds, "analysis": 0.0},
        notes=session.notes + _idle_plugins(synthesis),
        objective=synthesis.objective.name,
        proof=_proof(synthesis),
        folder=folder.path if folder else None,
    )
    if options.analyse and not synthesis.search.solver.interrupted:
        start = perf_counter()
        with suppress(KeyboardInterrupt):  # the rule is found, and must not be lost
            analysis = analyse(
                synthesis, session.survey.identities, query, session.prior, options.top, options.time_limit
            )
            solution = replace(solution, analysis=analysis)
        solution = replace(solution, seconds=solution.seconds | {"analysis": perf_counter() - start})
    return solution, lp_files(synthesis) | result_files(solution, options.command) if folder else {}


def check(task: Task | str | Path, program: str, **choices: Unpack[Choices]) -> Solution:
    """How a typed program does on a task. A run folder stands for its scenes."""
    if not isinstance(task, Task):
        task = load_task(Path(task) / SCENES_FILE if is_run(Path(task)) else task)
    session = Session(task, Options.of(choices))
    term = parse_program(program, session.grammar)
    spoken = vocabulary_of(term, session.grammar)
    grammar = session.grammar
    session.discover()
    _, seconds = _widen(session)  # so that the words, and so the facts and the prior, are those of `solve`
    known = session.vocabulary
    if not all(example.scene for example in task.support):
        known = session.vocabulary = known.union(spoken)
        session.support = session.see(task.support)
    log_prob = session.prior().log_prob(term)
    for words, others, role in zip(spoken, known, ("an object", "a property", "an action"), strict=True):
        unseen = sorted(set(words) - set(others))
        session.notes += [f"'{word}' is not {role} in any support scene.{suggestion(word, others)}" for word in unseen]
    if not isfinite(log_prob):
        deep = depth(term) > grammar.depth
        why = (
            f"its depth is {depth(term)}, and the limit is {grammar.depth}" if deep else "it uses what this task lacks"
        )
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


def _learn(session: Session) -> tuple[Synthesis, float]:
    """The best rule, and the seconds of all the searches that it took."""
    synthesis, seconds = _widen(session)
    if synthesis and (synthesis.optimal or synthesis.search.solver.interrupted):
        return synthesis, seconds
    synthesis = _search(session, session.options.time_limit - seconds)
    return synthesis, seconds + synthesis.seconds


def _widen(session: Session) -> tuple[Synthesis | None, float]:
    """Describes the support images, and adds words while the rule fits badly.

    Returns the last search if it had the final vocabulary, and the seconds of all of them.
    """
    task, options = session.task, session.options
    session.support = session.see(task.support)
    seconds = 0.0
    if options.paper or not session.sees or any(example.scene for example in task.support):
        return None, seconds
    for _ in range(uncertainty.MOST_EXTENSIONS):
        synthesis = _search(session, (options.time_limit - seconds) / 2)
        seconds += synthesis.seconds
        answers = predictions(synthesis.rule, synthesis.meaning)
        wrong = [
            example for example, given in zip(task.support, answers, strict=True) if given.prediction != example.label
        ]
        tests = len(list(session.grammar.tests(synthesis.rule)))
        before = session.vocabulary
        if not synthesis.search.solver.interrupted and uncertainty.fits_badly(len(answers), len(wrong), tests):
            session.vocabulary = session.eyes.extend(task.support, before, wrong)
        if session.vocabulary == before:
            return synthesis, seconds
        session.support = session.see(task.support)
    return None, seconds


def _search(session: Session, limit: float) -> Synthesis:
    clock, start = Clock(limit), perf_counter()
    options, scenes = session.options, session.scenes
    prior = session.prior()
    name = options.objective
    if name == "auto":
        name = "mdl" if options.price else uncertainty.objective(scenes)
    price = options.price or (uncertainty.PRICE if uncertainty.thresholds(scenes) else PRICE)
    synthesis = synthesize(
        Meaning(session.grammar, session.support, session.eyes.ask),
        prior,
        clock,
        Objective(name, price, options.miss_cost),
        trust=uncertainty.trust(scenes),
        restriction=session.steering.restriction(prior),
        threads=options.threads,
    )
    session.eyes.seconds += perf_counter() - start - clock.elapsed  # the clock stops for plug-ins and questions
    return synthesis


def _check_agreement(synthesis: Synthesis, support: Sequence[Prediction]) -> None:
    """A proof says nothing about a rule whose plug-ins answer differently the second time."""
    search = synthesis.search
    assert search.records.best is not None
    for image, answer in zip(synthesis.images, search.problem.predictions(search.records.best.tree), strict=True):
        if support[image].prediction != answer:
            raise LanguageError(
                f"{synthesis.rule} gave two different answers on {support[image].image}. "
                "A primitive must depend on its arguments and the image alone."
            )


def _idle_plugins(synthesis: Synthesis) -> list[str]:
    tables = synthesis.tabulation.meaning.known.items()
    active = {request.primitive.name for request, table in tables if table.rows.any()}
    idle = (p for p in synthesis.prior.primitives if p.kind != "builtin" and p.result == BOOL and p.name not in active)
    return [f"{primitive.place}: '{primitive.name}' is never true on the support images." for primitive in idle]


def _proof(synthesis: Synthesis) -> Proof:
    search = synthesis.search
    assert search.records.best is not None
    if synthesis.cut:
        return Proof(stopped=synthesis.cut)
    fewest = not search.records.best.lost or (search.optimal and synthesis.objective.name == "accuracy")
    if search.optimal:
        return Proof(optimal=True, fewest_errors=fewest)
    stopped = "the search was interrupted" if search.solver.interrupted else "the time limit was reached"
    return Proof(False, fewest, search.proven_size, stopped)
