"""The loops that follow the user's changes: one ranks the pile, one judges that rule, and one seeks slow evidence."""

import shlex
from collections.abc import Sequence
from contextvars import copy_context
from dataclasses import replace
from threading import Thread
from time import monotonic
from typing import Any

from vlp_asp.language.looks import phrases_read
from vlp_asp.learning.solving import solve
from vlp_asp.perception.models.keeping import keeping_models
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.runs.solution import Solution
from vlp_asp.tasks.task import Task
from vlp_asp.teach.board import Board
from vlp_asp.teach.ranking import Ranking
from vlp_asp.teach.state import FullRule, State, Work
from vlp_asp.teach.store import Store
from vlp_asp.teach.worker import Worker
from vlp_asp.text import plural

AT_A_TIME = 4
"""Images. A change waits for these at most."""

_TURN = 0.4
"""Seconds of embedding between rankings."""

PAUSE_TO_JUDGE, PAUSE_TO_LOOK = 0.3, 3.0
"""Seconds without a change, after which the fast rule is judged, and after which slow evidence is sought."""

BEST_RULES = 3
"""The fast rule and its rivals. Looks have no rivals about other things, so the next best stand in."""

FEWEST_FOR_FULL = 2
"""Images of each label."""


class Background:
    def __init__(self, board: Board, store: Store, model: PerceptionSettings) -> None:
        self._board, self._store, self._model = board, store, model
        self._judge, self._looker = Worker(), Worker()
        loops = self._ranking_loop, self._judging_loop, self._looking_loop
        self._threads = [Thread(target=copy_context().run, args=[loop], daemon=True) for loop in loops]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._board.close()
        self._judge.stop()
        self._looker.stop()
        for thread in self._threads:
            thread.join()

    def _ranking_loop(self) -> None:
        board, embeddings = self._board, self._board.state.embeddings
        with keeping_models():
            with board.attempt("Embedding"):
                embeddings.recall()
                self._show_embedding(len(embeddings.missing))
                if not board.state.has_hint:
                    embeddings.embedder.prepare_texts()  # while the user reads the page
            while (state := board.wait(lambda now: now.is_embedding or not now.is_ranked)) and not board.is_closed:
                missing = embeddings.missing.tolist() if state.is_embedding else []
                if labelled := [number for number in missing if number in state.labels]:
                    self._embed(labelled)
                elif not state.is_ranked:
                    self._rank(state)
                else:
                    self._embed(missing)

    def _embed(self, numbers: Sequence[int]) -> None:
        board, state, end = self._board, self._board.state, monotonic() + _TURN
        embeddings, left = state.embeddings, 0
        with board.attempt("Embedding"):
            for start in range(0, len(numbers), AT_A_TIME):
                embeddings.add(numbers[start : start + AT_A_TIME])
                if monotonic() > end or not board.state.is_taught_as(state):
                    break
            if numbers and board.state.is_ranked:
                board.post(ranking=Ranking.of(embeddings, state.labels, state.words.describe, state.ranking.solution))
            left = len(embeddings.missing)
        if unreadable := list(embeddings.unreadable.values()):
            board.complain("Reading", f"{plural(len(unreadable), 'image')} cannot be read, such as {unreadable[0]}")
        self._show_embedding(left)

    def _show_embedding(self, left: int) -> None:
        total = len(self._board.state.pile.examples)
        self._board.show("Embedding", Work("Reading the pile", total - left, total) if left else None)
        self._board.post(is_embedding=left > 0)

    def _rank(self, state: State) -> None:
        """Solves with the embeddings alone. Judging the rule and writing its run folder can wait."""
        board, solution = self._board, None
        ranking = Ranking(state.embeddings.known.copy())
        with board.attempt("Solving"):
            if task := self._task(state, fewest=1):
                solution = solve(task, **self._options(state, fast=True) | {"out": None, "analyse": False})
        with board.attempt("Ranking"):
            ranking = Ranking.of(state.embeddings, state.labels, state.words.describe, solution)
        with board.lock:
            board.post(ranking=ranking, is_ranked=board.state.is_taught_as(state))

    def _judging_loop(self) -> None:
        board = self._board
        while (state := board.wait(lambda now: now.is_ranked and not now.is_judged)) and not board.is_closed:
            task, judged = state.ranking.solution and state.ranking.solution.task, None
            if task and self._is_outdated(state, within=PAUSE_TO_JUDGE):
                continue
            with board.attempt("Judging"):
                judged = task and self._judge.solve(task, self._options(state, fast=True))
                self._store.drop_drafts(self._store.run_folder(fast=True))
            with board.lock:
                board.post(judged=judged, is_judged=board.state.is_taught_as(state))

    def _looking_loop(self) -> None:
        board = self._board
        while (state := board.wait(_is_ready_to_look)) and not board.is_closed:
            if self._is_outdated(state, within=PAUSE_TO_LOOK):
                continue
            with board.attempt("Looking closer"):
                self._look_closer(state)
            board.show("Looking closer", None)
            with board.lock:
                board.post(is_looking=not board.state.is_taught_as(state))

    def _look_closer(self, state: State) -> None:
        """Solves with all the evidence, and applies that rule to the pile until the user changes something."""
        board, task = self._board, self._task(state, FEWEST_FOR_FULL)
        if not task:
            board.post(full=None)
            return
        board.show("Looking closer", Work("Looking closer at your labelled images, for a better rule"))
        # With its path, the task gets the other options of its vlp-asp.toml, which the fast rule could not follow.
        solution = self._looker.solve(replace(task, path=self._store.manifest), self._options(state, fast=False))
        self._store.drop_drafts(self._store.run_folder(fast=False))
        if _reads_only_embeddings(solution):
            board.post(full=None)
            return
        is_same = state.full is not None and state.full.solution.rule.identity == solution.rule.identity
        answers = dict(state.full.answers) if state.full and is_same else {}
        seen = (*solution.support_predictions, *solution.query_predictions)
        answers |= {state.pile.numbers[answer.image]: answer for answer in seen}
        waiting = [number for number in replace(state, full=None).best_matches() if number not in answers]
        while True:
            with board.lock:
                if board.state.words == state.words:
                    board.post(full=FullRule(solution, state.labels, answers))
            if not waiting or self._is_outdated(state):
                return
            size = state.pile.size
            board.show("Looking closer", Work("Applying the rule, to the likeliest first", size - len(waiting), size))
            numbers, waiting = waiting[:AT_A_TIME], waiting[AT_A_TIME:]
            given = self._looker.classify([state.pile.examples[number] for number in numbers])
            answers = answers | dict(zip(numbers, given, strict=True))

    def _is_outdated(self, state: State, within: float = 0) -> bool:
        now = self._board.wait(lambda now: not now.is_taught_as(state), within)
        return self._board.is_closed or not now.is_taught_as(state)

    def _task(self, state: State, fewest: int) -> Task | None:
        known = [number for number in state.labels if state.embeddings.known[number]]
        labelled = {number: replace(state.pile.examples[number], label=state.labels[number]) for number in known}
        support = tuple(example for number, example in labelled.items() if number not in state.held_back)
        query = tuple(example for number, example in labelled.items() if number in state.held_back)
        yes = sum(bool(example.label) for example in support)
        if min(yes, len(support) - yes) < fewest:
            return None
        return Task(self._store.folder.resolve().name, support, query)

    def _options(self, state: State, fast: bool) -> dict[str, Any]:
        out = self._store.run_folder(fast)
        flags = ["--fast", "--top", str(BEST_RULES)] if fast else []
        command = shlex.join(["vlp-asp", "solve", str(self._store.manifest), *flags, "--out", str(out)])
        model = PerceptionSettings(device=self._model.device) if fast else self._model
        own = {"fast": True, "top": BEST_RULES} if fast else {"fast": False}
        return state.words._asdict() | own | {"model": model, "out": out, "command": command}


def _is_ready_to_look(state: State) -> bool:
    return state.is_looking and state.is_judged and not state.is_embedding


def _reads_only_embeddings(solution: Solution) -> bool:
    """Then the fast rule is as good, and has answered already."""
    rule = solution.rule
    return all(phrases_read(test).similarities for test in rule.grammar.tests(rule.term))
