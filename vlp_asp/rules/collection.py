"""Applying a rule to a large collection: progress, a file that can be resumed, and folders of links."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from vlp_asp.errors import TaskError
from vlp_asp.progress import track
from vlp_asp.rules.links import Links
from vlp_asp.rules.prediction import Prediction
from vlp_asp.rules.rule import Rule
from vlp_asp.rules.rule_set import RuleSet
from vlp_asp.rules.tally import OTHER_FILE, Tally
from vlp_asp.tasks.inputs import examples_of
from vlp_asp.tasks.listing import files_under, is_image
from vlp_asp.tasks.task import AnnotationFiles, Example


def predict_collection(
    rule: Rule | RuleSet,
    inputs: Sequence[str | Path],
    *,
    output: str | Path | None = None,
    link_into: str | Path | None = None,
    annotations: AnnotationFiles = None,
    tally: Tally | None = None,
    every_test: bool = True,
) -> Iterator[Prediction]:
    """Streams the new predictions. Each is in `output`, and has its link, by the time it is yielded.

    An image that `output` has as it is now is left out, so a run that was killed carries on where it stopped.
    `tally` counts the answers, and the files that were skipped. For `every_test`, see `Rule.classify`.
    """
    tally = tally or Tally()
    tally.answers.update(dict.fromkeys(rule.folders, 0))
    links = Links(Path(link_into), rule.identity, rule.folders) if link_into is not None else None
    examples = collection(inputs, annotations, tally, links)

    def note(answer: Prediction) -> None:
        tally.count(answer)
        if links:
            links.add(answer)

    with ExitStack() as stack:
        file = None
        if output is not None:
            from vlp_asp.rules.prediction_file import PredictionFile

            file = stack.enter_context(PredictionFile(Path(output), rule, bool(annotations), tally))
            examples = file.missing(examples, note)
        answers: Iterable[Prediction] = rule.classify(examples, every_test=every_test)
        # Rows on the terminal are their own progress.
        if sys.stderr.isatty() and (file or not sys.stdout.isatty()):
            total = sum(1 for _ in _examples(inputs, Tally(), links)) - (file.rows if file else 0)
            answers = track(answers, "Predicting", max(0, total))
        for answer in answers:
            note(answer)
            if file:
                file.add(answer)
            yield answer


def collection(
    inputs: Sequence[str | Path], annotations: AnnotationFiles, tally: Tally, links: Links | None = None
) -> Iterator[Example]:
    """The images of files, folders and manifests. A missing path or annotation is reported before any is given."""
    for path in map(Path, inputs):
        if not path.exists() and not path.is_symlink():
            raise TaskError(f"{path}: no such image, folder or manifest.")
    if not annotations:
        return _examples(inputs, tally, links)
    from vlp_asp.tasks.annotations.index import Annotations

    known = Annotations(annotations)
    tally.notes += known.check(_examples(inputs, Tally(), links))
    return map(known.describe, _examples(inputs, tally, links))


def _examples(inputs: Sequence[str | Path], tally: Tally, links: Links | None) -> Iterator[Example]:
    empty = True
    for path in map(Path, inputs):
        for example in _in_folder(path, tally, links) if path.is_dir() else examples_of(path):
            empty = False
            yield example
    if empty:
        raise TaskError(" ".join([f"{', '.join(map(str, inputs))}: found no images.", *tally.lines()]))


def _in_folder(folder: Path, tally: Tally, links: Links | None) -> Iterator[Example]:
    def hidden(path: Path) -> None:
        if path.is_dir() or is_image(path):
            tally.skip(path, "hidden folder" if path.is_dir() else "hidden image")

    for file in files_under(folder, on_hidden=hidden):
        if not is_image(file):
            tally.skip(file, OTHER_FILE)
        elif links and links.made(file):
            tally.skip(file, "sorted link")
        else:
            yield Example(str(file), file)
