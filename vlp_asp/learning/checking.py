"""`check`: scoring a program that the user typed."""

from collections.abc import Iterator
from dataclasses import replace
from math import isfinite
from pathlib import Path
from time import perf_counter
from typing import Any

from vlp_asp.errors import suggestion
from vlp_asp.language.chain import grammar_chain, parse_in_first
from vlp_asp.language.grammar import Grammar, vocabulary_of
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.measures import Comparison
from vlp_asp.language.program import Call, Program, depth, parts
from vlp_asp.learning.duplicates import find_duplicates
from vlp_asp.learning.flags import flags_of
from vlp_asp.learning.judging import judge_typed
from vlp_asp.learning.options import CheckOptions, Options, with_options
from vlp_asp.learning.options_file import options_for
from vlp_asp.learning.sources import sources
from vlp_asp.learning.starting import first_evidence, perceiver_for
from vlp_asp.rules.rule import Rule
from vlp_asp.runs.folder import RunFolder, result_files
from vlp_asp.runs.saving import save
from vlp_asp.runs.solution import Solution
from vlp_asp.scenes import Vocabulary
from vlp_asp.tasks import Task, annotated, load_task


@with_options(CheckOptions)
def check(task: Task | str | Path, program: str, **keywords: Any) -> Solution:
    """How a typed program does on a task. A run folder stands for its scenes."""
    if not isinstance(task, Task):
        task = load_task(task)
    options = Options(**vars(options_for(task.path, keywords, CheckOptions)))
    folder = None if options.out is None else RunFolder(Path(options.out))
    if folder:
        folder.check_writable()
    grammars = grammar_chain(load_grammar(options.grammar, options.primitives), options.primitives)
    term, grammar = parse_in_first(program, grammars)
    if grammar is not grammars[0]:
        options = replace(options, grammar=grammar.name, fast=False)
    (task,) = annotated([task], options.annotations)

    start = perf_counter()
    duplicates = find_duplicates(task)
    evidence = first_evidence(task, options, perceiver_for(options))
    evidence = sources(evidence)[0](evidence)  # so that the words, the facts and the prior are those of `solve`
    spoken = vocabulary_of(term, grammar)
    if not all(example.scene for example in task.support):
        evidence = evidence.with_words(spoken)
    known, log_prob = evidence.grammar.vocabulary, evidence.prior().log_prob(term)
    notes = [*task.notes, *duplicates.notes, *evidence.notes, *_unseen(spoken, known)]
    if not isfinite(log_prob):
        notes.append(f"The search could not find this program, so it has no probability: {_why(term, grammar)}.")
    rule = Rule(term, replace(evidence.steering.grammar, vocabulary=known.union(spoken)), evidence.perceiver)
    rule = rule.remembering(task.support + task.query)
    support = [answer.example for answer in rule.apply(task.support if options.fast else evidence.support)]
    rule = judge_typed(rule, evidence, support)
    saves_words = folder and not options.fast
    solution = Solution(
        task=task,
        rule=rule,
        log_prob=log_prob,
        support_predictions=rule.apply(support),
        query_predictions=rule.apply(evidence.see_queries(rule, duplicates.query) if saves_words else duplicates.query),
        seconds={"perception": perf_counter() - start, "search": 0.0},
        notes=notes,
        analysis=rule.verdict,
        folder=folder.path if folder else None,
    )
    return save(solution, result_files(solution, options.command), flags_of(options)) if folder else solution


def _unseen(spoken: Vocabulary, known: Vocabulary) -> Iterator[str]:
    for words, others, role in zip(spoken, known, ("an object", "a property", "an action"), strict=True):
        for word in sorted(set(words) - set(others)):
            yield f"'{word}' is not {role} in any support scene.{suggestion(word, others)}"


def _why(term: Program, grammar: Grammar) -> str:
    if depth(term) > grammar.depth:
        return f"its depth is {depth(term)}, and the limit is {grammar.depth}"
    if any(isinstance(part, Call) and Comparison.of(part) for part in parts(term)):
        return "a threshold lies outside the values of the support images, or it uses what this task lacks"
    if grammar.has_formulas:
        return "it uses what this task lacks, or passes the grammar's steps or limits"
    return "it uses what this task lacks"
