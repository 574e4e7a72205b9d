"""What became of each file of a collection."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from vlp_asp.rules.prediction import Prediction
from vlp_asp.text import plural

WORDS: dict[bool | str | None, str] = {True: "yes", False: "no", None: "error"}
OTHER_FILE = "file"


@dataclass
class Tally:
    answers: Counter[bool | str | None] = field(default_factory=Counter)
    """How many images have each, with those that the output file already had. None counts the unreadable ones."""
    kept: int = 0
    """The images that the output file already had."""
    renewed: int = 0
    """The rows that were dropped from it, because their image has changed."""
    first_error: str | None = None
    skipped: Counter[str] = field(default_factory=Counter)
    """By what they are, such as "hidden folder"."""
    first_skipped: dict[str, Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def count(self, answer: Prediction) -> None:
        self.answers[answer.prediction] += 1
        self.first_error = self.first_error or answer.error

    def skip(self, path: Path, kind: str) -> None:
        self.skipped[kind] += 1
        self.first_skipped.setdefault(kind, path)

    def lines(self) -> list[str]:
        """As the command ends."""
        images, failed = self.answers.total(), self.answers[None]
        counts = [
            f"{count:,} {WORDS.get(answer, answer)}" for answer, count in self.answers.items() if answer is not None
        ]
        lines = [f"Note: {note}" for note in self.notes]
        if images > failed:
            lines.append(f"Answered {plural(images - failed, 'image')}: {', '.join(counts)}.")
        if failed:
            lines.append(f"{failed:,} of {images:,} images could not be read; each one's row says why.")
        for kind, count in self.skipped.items():
            why = " without the extension of an image that can be read" if kind == OTHER_FILE else ""
            lines.append(f"Skipped {plural(count, kind)}{why}, such as {self.first_skipped[kind]}.")
        return lines
