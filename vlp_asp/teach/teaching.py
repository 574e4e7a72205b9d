"""`Teaching`: from an unsorted pile to a sorted one. The page does nothing that cannot be done here."""

from collections import deque
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Literal, Self

from vlp_asp.errors import TaskError, VlpError
from vlp_asp.learning.options import split_words
from vlp_asp.learning.steering import given_symbols
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.scenes import LONGEST_WORD, canonical, is_word
from vlp_asp.teach.background import Background
from vlp_asp.teach.board import Board
from vlp_asp.teach.export import Exported, write_csv, write_links
from vlp_asp.teach.pile import Embeddings, Pile
from vlp_asp.teach.ranking import Ranking
from vlp_asp.teach.state import State
from vlp_asp.teach.store import Entry, Store, Words

MOST_UNDONE = 1_000


class Teaching:
    """A pile of images, what the user has said of it, and the rule that follows.

        with Teaching("photos/", "dogs/") as teaching:
            teaching.describe("a dog on a beach")
            for image in teaching.wait().to_label():
                teaching.label(image, ask_the_user(teaching.pile.examples[image]))
            teaching.wait()
            teaching.export_csv()

    A change is on disk when its method returns. Embedding and solving go on in the background.
    """

    def __init__(
        self,
        pile: str | Path,
        task: str | Path | None = None,
        *,
        fast: bool = False,
        model: PerceptionSettings | None = None,
    ) -> None:
        """`task` is the folder for the labels, or an existing task. With `fast`, only embeddings are used."""
        self._store = store = Store(Path(pile), None if task is None else Path(task))
        self.pile, self.folder, self.manifest = Pile(store.pile), store.folder, store.manifest
        self._entries = {self.pile.include(entry.example): entry for entry in store.read_entries()}
        self._history: deque[tuple[int, Entry | None] | Words] = deque(maxlen=MOST_UNDONE)
        options = store.read_options()
        self._fast = fast or options.fast
        model = model or PerceptionSettings()
        embeddings = Embeddings(self.pile.examples, model.device)
        self._board = Board(State(self.pile, embeddings, Words.of(options), Ranking(embeddings.known.copy())))
        store.open()
        if self._entries and not store.manifest.exists():
            store.write_entries(self._entries)
        self._changed(self.state.words)
        self._background = Background(self._board, store, model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._background.stop()
        self._store.close()

    @property
    def state(self) -> State:
        """As it is now, without waiting."""
        return self._board.state

    def wait(self, until: Literal["ranked", "judged", "full"] = "judged", timeout: float | None = None) -> State:
        """The state once the pile is embedded and ranked, the fast rule judged too, or the full rule applied too."""

        def is_there(now: State) -> bool:
            stages = {"ranked": now.is_ranked, "judged": now.is_judged, "full": now.is_judged and not now.is_looking}
            return stages[until] and not now.is_embedding

        return self._board.wait(is_there, timeout)

    def next_state(self, version: int, timeout: float | None = None) -> State:
        """The state once it is newer than the one with that `version`."""
        return self._board.wait(lambda state: state.version > version, timeout)

    def label(self, image: int | str, label: bool | None) -> None:
        """Marks the image with this number, or this name in the pile. None takes its label away."""
        number = self.pile.numbers.get(image, -1) if isinstance(image, str) else image
        if not 0 <= number < len(self.pile.examples):
            raise TaskError(f"{image}: there is no such image in the pile.")
        with self._board.lock:
            before = self._entries.get(number)
            entry = before or Entry(self.pile.examples[number])
            # A query with a label is held back to try the rule on. One without is there to be labelled.
            is_query = entry.is_query and (label is None or entry.example.label is not None)
            marked = Entry(replace(entry.example, label=label), is_query, entry.columns)
            self._set_entry(number, None if label is None and not is_query else marked)
            self._history.append((number, before))
            self._changed(self.state.words)

    def describe(self, text: str) -> None:
        """Says what is wanted, in place of any earlier description. Semicolons divide several phrases."""
        phrases = tuple(dict.fromkeys(_word(phrase) for phrase in text.split(";") if phrase.strip()))
        with self._board.lock:
            words = self.state.words
            forbid = tuple(word for word in words.forbid if word not in phrases)
            self._change_words(words._replace(describe=phrases, forbid=forbid))

    def add(self, text: str) -> None:
        """Lets the rule use a word, or several with commas between them, as `--symbols` does."""
        added = list(dict.fromkeys(map(_word, split_words([text]))))
        given_symbols(added)  # to refuse now what solving would
        with self._board.lock:
            words = reduce(Words.without, added, self.state.words)
            self._change_words(words._replace(symbols=(*words.symbols, *added)))

    def strike(self, word: str) -> None:
        """Keeps a word out of the rule, as `--forbid` does."""
        with self._board.lock:
            words = self.state.words.without(_word(word))
            self._change_words(words._replace(forbid=(*words.forbid, _word(word))))

    def forget(self, word: str) -> None:
        """Takes back `add` or `strike`."""
        with self._board.lock:
            self._change_words(self.state.words.without(_word(word)))

    def undo(self) -> int | None:
        """Takes back the latest change. If that was a label, returns its image."""
        with self._board.lock:
            if not self._history:
                return None
            last = self._history[-1]
            if isinstance(last, Words):
                self._store.write_words(last)
                words, number = last, None
            else:
                self._set_entry(*last)
                words, number = self.state.words, last[0]
            self._history.pop()
            self._changed(words)
            return number

    def export_csv(self, path: str | Path | None = None) -> Exported:
        """A row for each image of the pile, by default in the task's `answers.csv`."""
        return write_csv(self._judged(), self._store.outside_the_pile(Path(path or self.folder / "answers.csv")))

    def export_links(self, folder: str | Path | None = None) -> Exported:
        """`positive/` and `negative/` with links to the pile, by default in the task's `sorted/`."""
        return write_links(self._judged(), self._store.outside_the_pile(Path(folder or self.folder / "sorted")))

    def _judged(self) -> State:
        return self._board.wait(lambda state: state.is_judged)

    def _set_entry(self, number: int, entry: Entry | None) -> None:
        entries = {other: kept for other, kept in self._entries.items() if other != number}
        if entry:
            entries[number] = entry
        self._store.write_entries(entries)
        self._entries = entries

    def _change_words(self, words: Words) -> None:
        if words != self.state.words:
            self._store.write_words(words)
            self._history.append(self.state.words)
            self._changed(words)

    def _changed(self, words: Words) -> None:
        self._board.post(
            labels={n: entry.example.label for n, entry in self._entries.items() if entry.example.label is not None},
            held_back={number for number, entry in self._entries.items() if entry.is_query},
            words=words,
            full=self.state.full if words == self.state.words else None,
            is_ranked=False,
            is_judged=False,
            is_looking=not self._fast,
            can_undo=bool(self._history),
        )


def _word(text: str) -> str:
    word = canonical(" ".join(text.split()))
    if not is_word(word):
        raise VlpError(f"{text!r:.80} is not a word or phrase of 1 to {LONGEST_WORD} characters.")
    return word
