"""`solve RUN`: the best rule of a run whose `.lp` files the user has edited."""

from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from vlp_asp.analysis.expectation import Score
from vlp_asp.asp import read_asp
from vlp_asp.errors import VlpError
from vlp_asp.language.grammar import Grammar, vocabulary_of
from vlp_asp.language.measures import python_used
from vlp_asp.language.program import Program, mentions
from vlp_asp.learning.judging import calibrated
from vlp_asp.learning.options import Options
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.rule import Rule
from vlp_asp.rules.rule_file import RULE_FILE, codeless, named_grammar, read_rule
from vlp_asp.runs.folder import OWN_FILES, REPORT_FILE, SCENES_FILE, RunFolder, result_files
from vlp_asp.runs.saving import save
from vlp_asp.runs.solution import Solution
from vlp_asp.synthesis.asp.edited import Edited, solve_files
from vlp_asp.synthesis.asp.presolved import PRESOLVE
from vlp_asp.synthesis.driver import INTERRUPTED, OUT_OF_TIME
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.proof import Proof
from vlp_asp.tasks import Example, Task
from vlp_asp.tasks.manifest import read_manifest
from vlp_asp.tasks.task import Labelled
from vlp_asp.worker import time_limit

_FIXED_BY_THE_FILES = (
    "describe",
    "fast",
    "symbols",
    "prior",
    "forbid",
    "require",
    "constraints",
    "objective",
    "price",
    "miss_cost",
    "top",
    "annotations",
)


def solve_edited(run: Path, options: Options) -> Solution:
    for name in _FIXED_BY_THE_FILES:
        if (getattr(options, name) or None) != (getattr(Options(), name) or None):
            raise VlpError(
                f"{run}: a run is solved as its .lp files say, so --{name.replace('_', '-')} cannot apply. "
                f"Edit the files, or solve {run / SCENES_FILE}."
            )
    folder = RunFolder(Path(options.out)) if options.out is not None else None
    in_place = folder is not None and folder.path.resolve() == run.resolve()
    replaced: tuple[str, ...] = (RULE_FILE, REPORT_FILE) if in_place else OWN_FILES
    files = sorted(file for file in run.glob("*.lp") if file.name != PRESOLVE and not file.name.startswith("."))
    replaced += () if in_place else tuple(file.name for file in files)
    if folder:
        folder.check_writable(replaced)

    notes = []
    if RunFolder(run).foreign((SCENES_FILE,)):
        notes = [f"Solving a run does not read your changes to {SCENES_FILE}. For those, solve {run / SCENES_FILE}."]
        if not RunFolder(run).foreign(tuple(file.name for file in files)):
            raise VlpError(notes[0])

    stored = read_rule(run, named_grammar(options.grammar, options.primitives), runnable=False)
    texts = {file.name: read_asp(file) for file in files}
    start = perf_counter()
    edited = solve_files({file: texts[file.name] for file in files}, stored.grammar, stored.program, options.time_limit)
    if edited is None:
        raise VlpError(f"{run}: no rule was found in time. Raise --time-limit, or correct scenes.jsonl and solve that.")
    seconds, grammar = perf_counter() - start, edited.grammar

    listed = read_manifest(run / SCENES_FILE) if (run / SCENES_FILE).exists() else Labelled([], [], [])
    known = dict(enumerate((example for _, example in listed.support), start=1))
    support = []
    for seen in edited.images:
        example = replace(known.get(seen.number) or Example(f"image {seen.number}"), label=seen.label, scene=seen.scene)
        support.append(Prediction(example, seen.answer, {str(test): value for test, value in seen.tests.items()}, None))
    query = [example for _, example in listed.query]
    if query and (missing := codeless(edited.rule, grammar)):
        query = []
        notes.append(f"The queries are not scored: '{missing}' runs only with --grammar {grammar.name}.")
    grammar = replace(grammar, vocabulary=grammar.vocabulary.union(vocabulary_of(edited.rule, grammar)))
    rule = Rule.restored(stored._replace(program=edited.rule, grammar=grammar), options.settings)
    rule = rule.remembering([*(prediction.example for prediction in support), *query])
    with time_limit(lambda: options.time_limit):
        _check_saved(edited.rule, grammar, support, run)
        if edited.rule != stored.program or rule.calibration is None:
            rule = _judged(rule, support, edited.charge - edited.log_prob)
    solution = Solution(
        task=Task(run.resolve().name, tuple(prediction.example for prediction in support), tuple(query), run),
        rule=rule,
        log_prob=edited.log_prob,
        charge=edited.charge,
        analysis=rule.verdict,
        support_predictions=support,
        query_predictions=rule.apply(query),
        seconds={"perception": perf_counter() - start - seconds, "search": seconds},
        notes=notes,
        objective=edited.objective,
        proof=_proof(edited, run),
        interrupted=edited.interrupted,
        folder=folder.path if folder else None,
    )
    if not folder:
        return solution
    results = result_files(solution, options.command)
    if not in_place:
        return save(solution, texts | results, None, replaced)
    stale = () if folder.foreign((PRESOLVE,)) or not folder.foreign(tuple(texts)) else (PRESOLVE,)
    return save(solution, {name: results[name] for name in replaced}, None, replaced + stale)


def _judged(rule: Rule, support: list[Prediction], nats: float) -> Rule:
    """Edited files cannot be learnt from again with fewer images, so the rule is judged by its fit and complexity."""
    answers, labels = np.array([(one.prediction, one.example.label) for one in support], bool).T
    if labels.all() or not labels.any() or not _reads_only_scenes(rule.term, rule.grammar):
        return replace(rule, calibration=None)
    return calibrated(rule, [one.example for one in support], Score.of(answers, labels).charged(nats), {})


def _reads_only_scenes(program: Program, grammar: Grammar) -> bool:
    asked = {name for name, primitive in grammar.primitives.items() if primitive.kind == "ask"}
    return not python_used(program, grammar) and asked.isdisjoint(mentions(program))


def _check_saved(rule: Program, grammar: Grammar, support: list[Prediction], run: Path) -> None:
    """The saved rule must answer as the files do. What Python or the model said is a fact there, so it may differ."""
    parts = [*grammar.tests(rule), rule]
    parts = [part for part in parts if _reads_only_scenes(part, grammar)]
    results = Meaning(grammar, [prediction.example for prediction in support]).evaluate(parts)
    for part in parts:
        for prediction, saved in zip(support, results[part], strict=True):
            if saved != prediction.tests.get(str(part), prediction.prediction):
                raise VlpError(
                    f"{run}: your edits change {part} on {prediction.image} in a way that a saved rule cannot repeat. "
                    "Derive facts only from other facts of the same image, and not from its label or number."
                )


def _proof(edited: Edited, run: Path) -> Proof:
    among = "meet the constraints in the run's files" if edited.constrained else None
    stopped = None
    if not edited.optimal:
        stopped = INTERRUPTED if edited.interrupted else OUT_OF_TIME
    elif edited.grammar.has_formulas or edited.grammar.has_measures:
        stopped = f"grammar.lp lists only some formulas and thresholds. To search them all, solve {run / SCENES_FILE}"
    return Proof(optimal=stopped is None, stopped=stopped, among=among)
