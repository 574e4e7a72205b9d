"""`solve RUN`: the best rule of a run whose `.lp` files the user has edited."""

from dataclasses import replace
from pathlib import Path
from time import perf_counter

from vlp_asp.asp import read_asp
from vlp_asp.errors import VlpError
from vlp_asp.language.grammar import vocabulary_of
from vlp_asp.learning.options import Options
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.rule import Rule
from vlp_asp.rules.rule_file import RULE_FILE, codeless, named_grammar, read_rule
from vlp_asp.runs.folder import OWN_FILES, REPORT_FILE, SCENES_FILE, RunFolder, result_files
from vlp_asp.runs.saving import save
from vlp_asp.runs.solution import Solution
from vlp_asp.synthesis.asp.edited import solve_files
from vlp_asp.synthesis.asp.presolved import PRESOLVE
from vlp_asp.synthesis.meaning.facts import meaning_files
from vlp_asp.synthesis.proof import Proof
from vlp_asp.tasks import Example, Task
from vlp_asp.tasks.manifest import read_manifest
from vlp_asp.tasks.task import Labelled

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
    ours = meaning_files(stored.grammar)
    edited_meaning = any(texts.get(name, "").strip() != text.strip() for name, text in ours.items())
    grammar = replace(
        stored.grammar,
        dsl="".join(texts.get(name, "") for name in ours) if edited_meaning else None,
        asp=texts.get("primitives.lp", ""),
    )
    declared = {name: primitive._replace(function=None) for name, primitive in grammar.primitives.items()}
    start = perf_counter()
    edited = solve_files(files, replace(grammar, primitives=declared), stored.program, options.time_limit)
    seconds = perf_counter() - start

    listed = read_manifest(run / SCENES_FILE) if (run / SCENES_FILE).exists() else Labelled([], [], [])
    known = dict(enumerate((example for _, example in listed.support), start=1))
    support = []
    for seen in edited.images:
        example = replace(known.get(seen.number) or Example(f"image {seen.number}"), label=seen.label, scene=seen.scene)
        support.append(Prediction(example, seen.answer, seen.tests, None))
    query = [example for _, example in listed.query]
    if query and (missing := codeless(edited.rule, grammar)):
        query = []
        notes.append(f"The queries are not scored: '{missing}' runs only with --grammar {grammar.name}.")
    grammar = replace(grammar, vocabulary=grammar.vocabulary.union(vocabulary_of(edited.rule, grammar)))
    rule = Rule.restored(stored._replace(program=edited.rule, grammar=grammar), options.settings)
    proof = Proof(optimal=True) if edited.optimal else Proof(stopped="the search was stopped before its end")
    if grammar.has_formulas and edited.optimal:
        proof = Proof(stopped=f"grammar.lp lists only some formulas. To search them all, solve {run / SCENES_FILE}")
    solution = Solution(
        task=Task(run.resolve().name, tuple(prediction.example for prediction in support), tuple(query), run),
        rule=rule,
        log_prob=edited.log_prob,
        support_predictions=support,
        query_predictions=rule.apply(query),
        seconds={"perception": perf_counter() - start - seconds, "search": seconds},
        notes=notes,
        objective=edited.objective,
        proof=proof,
        folder=folder.path if folder else None,
    )
    if not folder:
        return solution
    results = result_files(solution, options.command)
    if not in_place:
        return save(solution, texts | results, None, replaced)
    stale = () if folder.foreign((PRESOLVE,)) or not folder.foreign(tuple(texts)) else (PRESOLVE,)
    return save(solution, {name: results[name] for name in replaced}, None, replaced + stale)
