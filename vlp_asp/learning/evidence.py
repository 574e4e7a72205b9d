"""All that is known of a task's support images at one point of the loop, and the search over that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf, log

from vlp_asp.language.grammar import Grammar
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.looks import phrases_read
from vlp_asp.language.measures import reads_pixels
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import FLOAT, Call, Program
from vlp_asp.learning.fitted_tests import Offer
from vlp_asp.learning.options import Options
from vlp_asp.learning.steering import Steering
from vlp_asp.perception.needs import Needs
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.probing.trial import Trial
from vlp_asp.rules.needs import details, needs_of, reads_scenes, usable
from vlp_asp.rules.rule import Rule
from vlp_asp.scenes import CERTAIN, Scene, Vocabulary
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.measuring import found, measured, with_gaps
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.objective import PRICE, Objective
from vlp_asp.synthesis.synthesize import Synthesis, synthesize
from vlp_asp.tasks.task import Example, Task
from vlp_asp.worker import time_limit

THRESHOLDS = (20, 80)
"""The members of the type Confidence: the cuts, besides the default one, that a rule may choose for a test."""

UNCERTAIN_PRICE = 7.0
"""Of one error under the objective `mdl`, in nats, where facts are uncertain."""

LEAST_PRICE = 3.0
"""With formulas, and objects that are as likely there as not."""


@dataclass(frozen=True)
class Evidence:
    task: Task
    options: Options
    steering: Steering
    grammar: Grammar
    """With the vocabulary so far."""
    perceiver: Perceiver
    support: Sequence[Example]
    """With the scenes so far."""
    offers: Mapping[Call, Offer] = field(default_factory=dict)
    """The tests that were fitted to the labels."""
    considered: Vocabulary = field(default=Vocabulary())
    """The words that were put to the model."""
    trial: Trial | None = None
    """How some of those were chosen for the vocabulary, beside the `given` words of the user and of written scenes."""
    given: Vocabulary = field(default=Vocabulary())
    unsearched: frozenset[str] = frozenset()
    """Primitives that the rule may not use, although their facts are gathered."""
    notes: tuple[str, ...] = ()
    spent: float = 0.0
    """The seconds of the time limit that measuring scenes has taken."""

    @classmethod
    def of(cls, task: Task, options: Options, perceiver: Perceiver) -> "Evidence":
        """Nothing has been seen yet. This checks all that can be checked without a model."""
        grammar = load_grammar(options.grammar, options.primitives)
        with time_limit(lambda: options.time_limit):
            steering = Steering(grammar, options.forbid, options.require, options.constraints)
        if steering.grammar.has_formulas:
            perceiver = perceiver.with_boxes
        return cls(task, options, steering, steering.grammar, perceiver, task.support)

    @cached_property
    def needs(self) -> Needs:
        """All that any rule over this evidence can read."""
        primitives = usable(self.grammar.without(self.steering.forbid))
        words = self.grammar.vocabulary if reads_scenes(primitives) else Vocabulary()
        return Needs(words, details(primitives), *phrases_read(*self.offers))

    def see(self, examples: Sequence[Example]) -> list[Example]:
        return self.perceiver.describe(found(examples, self.grammar), self.grammar.vocabulary, self.needs)

    def see_queries(self, rule: Rule, examples: Sequence[Example]) -> list[Example]:
        """With all the words, if the rule reads any: once an image is encoded, more words are cheap."""
        needs = needs_of(rule.term, rule.grammar)
        return self.perceiver.describe(examples, self.grammar.vocabulary, self.needs if any(needs.words) else needs)

    def with_words(self, words: Vocabulary) -> "Evidence":
        """The support images are seen with these words too."""
        more = replace(self, grammar=replace(self.grammar, vocabulary=self.grammar.vocabulary.union(words)))
        seen = replace(more, support=more.see(self.task.support))
        if not seen.grammar.has_measures:
            return seen
        grammar, measures = seen.grammar, seen._estimate(range(len(seen.support))).measures
        support = measured(seen.support, grammar, [one for one in measures if reads_pixels(one, grammar)])
        clock = Clock(self.options.time_limit, spent=self.spent)
        with time_limit(lambda: clock.left):
            support = measured(support, grammar, measures)
        return replace(seen, support=support, spent=clock.elapsed)

    @cached_property
    def scenes(self) -> list[Scene]:
        return [example.scene or Scene() for example in self.support]

    @cached_property
    def is_uncertain(self) -> bool:
        return not all(scene.certain for scene in self.scenes)

    @property
    def left_out_answers(self) -> dict[Program, Array]:
        """Of each fitted test, on each support image when it has no part in the fitting."""
        return {test: offer.left_out > 0 for test, offer in self.offers.items()}

    def prior(self, images: Array | None = None) -> Prior:
        """From all the support images, or from those at some positions."""
        chosen = range(len(self.support)) if images is None else images.tolist()
        prior = self._estimate(chosen)
        return with_gaps(prior, [self.support[image] for image in chosen]) if self.grammar.has_measures else prior

    def _estimate(self, chosen: Sequence[int]) -> Prior:
        """The prior without the thresholds of its measures."""
        scenes, labels = self.scenes, self.task.labels
        return Prior.estimate(
            self.grammar,
            self.grammar.vocabulary,
            [scenes[image] for image in chosen],
            [labels[image] for image in chosen],
            weighting=self.options.prior,
            thresholds=THRESHOLDS if self.is_uncertain else (),
            forbid=self.steering.forbid | self.unsearched,
            fitted={test.name for test in self.offers},
        )

    @property
    def _can_fit_noise(self) -> bool:
        """Uncertain facts have the model's mistakes, and enough looks or thresholds can fit any labels."""
        has_thresholds = any(primitive.result == FLOAT for primitive in self.grammar.primitives.values())
        return self.is_uncertain or bool(self.offers) or has_thresholds

    @property
    def objective(self) -> Objective:
        """Where an exact fit may only explain noise, an error has a price."""
        options, name = self.options, self.options.objective
        if name == "auto":
            name = "mdl" if options.price or self._can_fit_noise else "accuracy"
        return Objective(name, options.price or self._price(), options.miss_cost)

    @property
    def has_doubtful_objects(self) -> bool:
        """As in photos, and not in renders or drawings."""
        return self.is_uncertain and self._price() < PRICE

    def _price(self) -> float:
        """Some formula nearly always explains a few errors away, so these cost less among doubtful objects."""
        if not self._can_fit_noise:
            return PRICE
        if not self.grammar.has_formulas:
            return UNCERTAIN_PRICE
        confidences = [next(row.weighed())[1] for scene in self.scenes for row in scene.objects]
        doubt = sum(min(sure, CERTAIN - sure) for sure in confidences) / max(1, len(confidences)) or 1
        return min(UNCERTAIN_PRICE, LEAST_PRICE + log((CERTAIN - doubt) / doubt))

    def search(self, seconds: float, yield_above: float = inf) -> Synthesis:
        """A search whose best rule scores above `yield_above` stops at half of its time."""
        clock = Clock(seconds, spent=self.spent)
        prior = self.prior()
        return synthesize(
            Meaning(self.grammar, self.support, self.perceiver.ask),
            prior,
            clock,
            self.objective,
            restriction=self.steering.restriction(prior, self.offers),
            threads=self.options.threads,
            presolve=self.options.presolve,
            fitted={test: offer.charge for test, offer in self.offers.items()},
            sample_first=self.options.top == 1 or bool(prior.quantifiers),
            yield_above=yield_above,
        )
