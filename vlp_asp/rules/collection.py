"""Applying a rule to a large collection: progress, a file that can be resumed, and folders of links."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

from vlp_asp.errors import TaskError
from vlp_asp.files import encoded, reported_write
from vlp_asp.progress import track
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.prediction_file import PredictionFile
from vlp_asp.rules.rule import Rule
from vlp_asp.rules.rule_set import RuleSet
from vlp_asp.tasks.crop import mark
from vlp_asp.tasks.inputs import examples_of
from vlp_asp.tasks.task import AnnotationFiles, Example


def predict_collection(
    rule: Rule | RuleSet,
    inputs: Sequence[str | Path],
    *,
    output: str | Path | None = None,
    link_into: str | Path | None = None,
    annotations: AnnotationFiles = None,
) -> Iterator[Prediction]:
    """Streams the new predictions. Each is in `output`, and has its link, by the time it is yielded.

    Images that `output` already has are skipped, so a run that was killed carries on where it stopped.
    """
    links = _Links(Path(link_into), rule.folders) if link_into is not None else None

    def examples() -> Iterator[Example]:
        return collection(inputs, links.folders.values() if links else ())

    describe = describer(examples(), annotations)

    def link(answer: Prediction) -> None:
        if links:
            links.add(answer)

    with ExitStack() as stack:
        file = (
            stack.enter_context(PredictionFile(Path(output), rule, bool(annotations))) if output is not None else None
        )
        wanted = file.missing(examples(), link) if file else examples()
        answers: Iterable[Prediction] = rule.classify(map(describe, wanted))
        # Rows on the terminal are their own progress.
        if sys.stderr.isatty() and (file or not sys.stdout.isatty()):
            total = sum(1 for _ in examples()) - (file.rows if file else 0)
            answers = track(answers, "Predicting", max(0, total))
        for answer in answers:
            link(answer)
            if file:
                file.add(answer)
            yield answer


def collection(inputs: Sequence[str | Path], besides: Iterable[Path] = ()) -> Iterator[Example]:
    """The images of files, folders and manifests. A path that does not exist is a mistake, not an unreadable image."""
    for path in map(Path, inputs):
        if not path.exists() and not path.is_symlink():
            raise TaskError(f"{path}: no such image, folder or manifest.")
    empty = True
    for example in examples_of(inputs, besides=tuple(besides)):
        empty = False
        yield example
    if empty:
        raise TaskError(f"{', '.join(map(str, inputs))}: found no images.")


def describer(examples: Iterable[Example], files: AnnotationFiles) -> Callable[[Example], Example]:
    """What gives each of the examples its annotated scene. One that has none is reported before any is predicted."""
    if not files:
        return lambda example: example
    from vlp_asp.tasks.annotations.index import Annotations

    annotations = Annotations(files)
    annotations.check(examples)
    return annotations.describe


class _Links:
    """One folder of symbolic links for each answer. Nothing but a link to the same image is ever removed."""

    def __init__(self, root: Path, names: dict[bool | str, str]) -> None:
        self.folders = {answer: root / name for answer, name in names.items()}

    def add(self, answer: Prediction) -> None:
        file = answer.example.file
        if file is None or answer.prediction is None:
            return
        target, folder = file.resolve(), self.folders[answer.prediction]
        ending = mark(answer.example.crop) + file.suffix
        plain, unique = file.stem + ending, f"{file.stem[:60]}-{sha256(encoded(str(target))).hexdigest()[:12]}{ending}"
        with reported_write(folder):
            folder.mkdir(parents=True, exist_ok=True)
            ours = [
                link
                for link in (other / name for other in self.folders.values() for name in (plain, unique))
                if link.is_symlink() and link.readlink() == target
            ]
            if not any(link.parent == folder for link in ours):
                link = folder / plain
                (folder / unique if link.exists() or link.is_symlink() else link).symlink_to(target)
            for link in ours:
                if link.parent != folder:
                    link.unlink()
