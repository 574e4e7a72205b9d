"""What `solve` and `check` share: a task seen through a grammar and a model."""

from dataclasses import replace
from unicodedata import normalize

from vlp_asp import uncertainty
from vlp_asp.errors import TaskError
from vlp_asp.language.formula import is_geometric
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.prior import Prior
from vlp_asp.learning.duplicates import survey
from vlp_asp.learning.options import Options
from vlp_asp.learning.steering import Steering, given_symbols
from vlp_asp.perception.settings import DEFAULT_MODEL
from vlp_asp.rules.eyes import Eyes, details, reads_scenes, settings_of, usable
from vlp_asp.rules.rule_file import RULE_FILE, read_rule
from vlp_asp.runs.folder import SCENES_FILE
from vlp_asp.scenes import Scene, Vocabulary
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.tasks.task import Example, Task
from vlp_asp.text import some


class Session:
    def __init__(self, task: Task, options: Options, eyes: Eyes | None = None) -> None:
        """Checks all that can be checked without a model. The `eyes` of an earlier session keep their model loaded."""
        self.task, self.options = task, options
        self.steering = Steering(load_grammar(options.grammar), options.forbid, options.require, options.constraints)
        self.grammar = self.steering.grammar
        self.vocabulary = given_symbols(options.symbols)
        self.support: list[Example] = list(task.support)
        self.notes = list(task.notes)

        settings, record = settings_of(options.model, self.grammar), None
        if options.paper:
            settings = replace(settings, strategy="listing")
        if task.path and task.path.name == SCENES_FILE and (earlier := task.path.with_name(RULE_FILE)).exists():
            stored = read_rule(earlier, runnable=False)
            if stored.model:
                self.vocabulary = self.vocabulary.union(stored.grammar.vocabulary)
                record = stored.model if settings.model == DEFAULT_MODEL else None
        self.eyes = eyes or Eyes(settings, record)
        self.eyes.seconds = 0.0
        with self.eyes.timed():
            self.survey = survey(task)
        self.notes += self.survey.notes
        self.sees = reads_scenes(usable(self.grammar.without(options.forbid)))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.grammar.vocabulary

    @vocabulary.setter
    def vocabulary(self, words: Vocabulary) -> None:
        self.grammar = replace(self.grammar, vocabulary=words)

    def discover(self) -> None:
        self._check_boxes()
        if self.sees:
            self.grammar, notes = self.eyes.supplied(self.grammar, self.task.support)
            self.notes += notes
            self.vocabulary = self.vocabulary.union(self.eyes.discover(self.task.support, self.grammar))
            if not any(self.vocabulary) and not all(example.scene for example in self.task.support):
                raise TaskError(
                    f"{self.task.path or self.task.name}: the model found no words. Give some with --symbols."
                )
        self.notes += _near_duplicates(self.vocabulary)
        self.notes += self.steering.check(self.vocabulary, final=all(example.scene for example in self.task.support))

    def _check_boxes(self) -> None:
        """A scene without boxes would fail every condition on geometry, so either all have them or none is asked."""
        geometric = [name for name, primitive in self.grammar.primitives.items() if is_geometric(primitive)]
        if not set(geometric) - self.steering.forbid:
            return
        scenes = [example.scene for example in self.task.support]
        if all(scene and not any(row.box for row in scene.objects) for scene in scenes):
            self.grammar = self.grammar.without(geometric)
            self.notes.append("The written scenes have no boxes, so the conditions on place and size are left out.")
        elif bare := [
            one.name for one in (*self.task.support, *self.task.query) if one.scene and one.scene.lacks_boxes
        ]:
            raise TaskError(f"Some scenes have boxes, but not {some(bare)}. Give their objects boxes, or remove them.")

    def see(self, examples: list[Example] | tuple[Example, ...]) -> list[Example]:
        """With all the facts that any rule of the grammar can read."""
        if not self.sees:
            return list(examples)
        return self.eyes.describe(examples, self.vocabulary, self.vocabulary, details(usable(self.grammar)))

    @property
    def scenes(self) -> list[Scene]:
        return [example.scene or Scene() for example in self.support]

    def prior(self, images: Array | None = None) -> Prior:
        """From all the support images, or from those at some positions."""
        scenes, labels = self.scenes, self.task.labels
        chosen = range(len(scenes)) if images is None else images.tolist()
        return Prior.estimate(
            self.grammar,
            self.vocabulary,
            [scenes[image] for image in chosen],
            [labels[image] for image in chosen],
            weighting=self.options.prior,
            thresholds=uncertainty.thresholds(scenes),
            forbid=self.steering.forbid,
        )


def _near_duplicates(vocabulary: Vocabulary) -> list[str]:
    notes = []
    for words in vocabulary:
        first: dict[str, str] = {}
        for word in words:
            if (other := first.setdefault(normalize("NFKC", word).casefold().rstrip(".,"), word)) != word:
                notes.append(f"'{other}' and '{word}' are two different symbols. If they are one, spell them alike.")
    return notes
