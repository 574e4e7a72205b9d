"""Running one method on one task."""

from dataclasses import replace

from vlp_asp.experiments.baselines import baseline_answers
from vlp_asp.experiments.heap_search import heap_search
from vlp_asp.experiments.outcome import Attempt
from vlp_asp.experiments.prompting import Prompter
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.learning.checking import check
from vlp_asp.learning.options import Options, settings_of
from vlp_asp.learning.solving import solve
from vlp_asp.rules.rule import Rule
from vlp_asp.runs.solution import Solution
from vlp_asp.tasks import Task


def attempt(method: str, task: Task, options: Options, embedder: str) -> Attempt:
    """No method gets the labels of the queries."""
    task = replace(task, query=tuple(replace(example, label=None) for example in task.query))
    settings = settings_of(options.model)
    match method:
        case "centroid" | "probe":
            return Attempt([*baseline_answers(method, task, embedder, settings.device)])
        case "direct":
            return Prompter(settings).on_images(task)
        case "structured":
            return Prompter(settings).on_scenes(_with_scenes(task, options))
        case "heap":
            found = heap_search(task, load_grammar(options.grammar), options.time_limit)
            return _applied(check(task, str(found.program), grammar=options.grammar).rule, task, found.seconds)
    solution = _solved(replace(task, query=()), options)
    return _applied(solution.rule, task, solution.seconds["search"])


def _applied(rule: Rule, task: Task, seconds: float) -> Attempt:
    answers = [bool(answer.prediction) for answer in rule.apply(task.query)]
    symbols = tuple(word for words in rule.vocabulary for word in words)
    return Attempt([*answers], rule.english, rule.program, symbols, seconds)


def _with_scenes(task: Task, options: Options) -> Task:
    """The very scenes that our search gets."""
    if all(example.scene for example in task.support + task.query):
        return task
    solution = _solved(task, options)
    support, query = (
        tuple(prediction.example for prediction in part)
        for part in (solution.support_predictions, solution.query_predictions)
    )
    return replace(task, support=support, query=query)


def _solved(task: Task, options: Options) -> Solution:
    solution = solve(task, **vars(options))
    if solution.interrupted:  # `solve` returns its best rule so far, which is not the cell's result.
        raise KeyboardInterrupt
    return solution
