"""A rule, with all that applying it takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from pathlib import Path

from vlp_asp.analysis.findings import Analysis
from vlp_asp.language.chain import grammar_chain, parse_in_first
from vlp_asp.language.english import english
from vlp_asp.language.grammar import Grammar, vocabulary_of
from vlp_asp.language.grammar_file import Functions, load_grammar
from vlp_asp.language.measures import measures_in
from vlp_asp.language.program import Program, mentions
from vlp_asp.perception.needs import Pass
from vlp_asp.perception.perceiver import Perceiver
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.rules.confidence import Calibration
from vlp_asp.rules.corrections import Corrections, corrected, corrections_in
from vlp_asp.rules.needs import needs_of
from vlp_asp.rules.prediction import Prediction, predictions
from vlp_asp.rules.rule_file import StoredRule, named_grammar, read_rule, rule_text, write_rule
from vlp_asp.rules.shortcuts import shortcuts
from vlp_asp.rules.streaming import classified, readable
from vlp_asp.scenes import Vocabulary
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.meaning.measuring import found
from vlp_asp.tasks.inputs import Inputs, Picture, example_of
from vlp_asp.tasks.task import Example

_PASSES = {
    Pass.EMBEDDING: "one pass of the embedding model, which is the quickest",
    Pass.FINDING: "finding its objects",
    Pass.ASKING: "a look by the vision-language model, which takes several times as long as an embedding",
}


@dataclass(frozen=True, eq=False)
class Rule:
    term: Program
    grammar: Grammar
    perceiver: Perceiver
    calibration: Calibration | None = None
    """None if it was never tried on labelled images."""
    corrections: Corrections = field(default_factory=dict)

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        grammar: str | Path | None = None,
        primitives: Functions = (),
        model: PerceptionSettings | None = None,
    ) -> "Rule":
        """From a `rule.json`, or the run folder that has it. Nothing in it runs code or contacts a server.

        A rule with Python code needs its `grammar` or `primitives` again. One learnt on a server needs `model.server`.
        """
        return cls.restored(read_rule(Path(path), named_grammar(grammar, primitives)), model)

    @classmethod
    def parse(
        cls,
        program: str,
        *,
        grammar: str | Path | None = None,
        primitives: Functions = (),
        model: PerceptionSettings | None = None,
    ) -> "Rule":
        """From a program's text, with no task. A model is asked only about the words in the program."""
        term, language = parse_in_first(program, grammar_chain(load_grammar(grammar, primitives), primitives))
        return cls.restored(StoredRule(term, replace(language, vocabulary=vocabulary_of(term, language)), None), model)

    @classmethod
    def restored(cls, stored: StoredRule, model: PerceptionSettings | None, others: Sequence[Perceiver] = ()) -> "Rule":
        """Shares one of the `others` that has the same record, so that its models are loaded once."""
        settings = model or PerceptionSettings()
        if stored.grammar.has_formulas:
            settings = replace(settings, boxes=True)
        shared = (other for other in others if stored.model and other.record() == stored.model)
        perceiver = next(shared, None) or Perceiver(settings, stored.model)
        grammar = replace(stored.grammar, sees_only_vocabulary=perceiver.is_restored and not perceiver.has_boxes)
        return cls(stored.program, grammar, perceiver, stored.calibration, dict(stored.corrections))

    def remembering(self, examples: Sequence[Example]) -> "Rule":
        """With these scenes in place of what the model sees in their images, if they come from that model's run."""
        if not self.perceiver.is_restored:
            return self
        return replace(self, corrections=corrections_in(examples, needs_of(self.term, self.grammar)))

    def save(self, path: str | Path) -> None:
        write_rule(Path(path), self.to_json_text())

    def to_json_text(self) -> str:
        return rule_text(
            StoredRule(self.term, self.grammar, self.perceiver.record(), self.calibration, self.corrections)
        )

    @property
    def program(self) -> str:
        return str(self.term)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.grammar.vocabulary

    @property
    def english(self) -> str:
        return english(self.term, self.grammar)

    @property
    def verdict(self) -> Analysis:
        """The accuracy to expect, as it was stored with the rule."""
        return self.calibration.verdict if self.calibration else Analysis()

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.grammar.tests(self.term))))

    @property
    def has_values(self) -> bool:
        return any(measures_in(self.term, self.grammar))

    @property
    def cost(self) -> str:
        """What applying it to a new image takes, as a sentence."""
        passes = ", and ".join(_PASSES[one] for one in self._passes(self.term))
        return f"A new image costs {passes}." if passes else "A new image needs no model."

    @property
    def is_quick(self) -> bool:
        return self._price(self.term) <= Pass.EMBEDDING

    @cached_property
    def identity(self) -> str:
        """The same for rules that give the same answers: what is stored, and the code of its Python primitives."""
        return self.to_json_text() + "".join(primitive.code for primitive in self.grammar.primitives.values())

    @property
    def folders(self) -> dict[bool | str, str]:
        """Where the images with each answer are linked."""
        return {True: "positive", False: "negative"}

    def __str__(self) -> str:
        return self.program

    def __repr__(self) -> str:
        return f"Rule({self.program!r})"

    def _repr_html_(self) -> str:
        return f"<p><b>{escape(self.english)}</b><br><code>{escape(self.program)}</code></p>"

    def predict(self, inputs: Inputs) -> list[bool]:
        """The answer for each image. An unreadable one raises `TaskError`."""
        return [bool(readable(prediction).prediction) for prediction in self.classify(inputs, every_test=False)]

    def explain(self, image: Picture) -> Prediction:
        """The answer for one image, with each test's value and the facts behind them."""
        (prediction,) = self.classify([example_of(image, "image")])
        return readable(prediction)

    def classify(self, inputs: Inputs, *, every_test: bool = True) -> Iterator[Prediction]:
        """Streams the answers in order, in bounded memory. An unreadable image gets a prediction with an `error`.

        Without `every_test`, an image that the cheap tests decide gets no others. Its confidence rests on those alone.
        """
        return classified(self.apply if every_test else self._decide, inputs, self.is_quick)

    def apply(self, examples: Sequence[Example]) -> list[Prediction]:
        """The model is asked only for the facts that the rule reads."""
        examples = found(corrected(examples, self.corrections), self.grammar, self.term)
        seen = self.perceiver.describe(examples, self.vocabulary, needs_of(self.term, self.grammar))
        return predictions(self.term, Meaning(self.grammar, seen, self.perceiver.ask), self.calibration)

    def _decide(self, examples: Sequence[Example]) -> list[Prediction]:
        decided: dict[int, Prediction] = {}
        for part, answer in shortcuts(self.term, self.grammar, self._price):
            undecided = [at for at, example in enumerate(examples) if at not in decided and not example.scene]
            given = replace(self, term=part).apply([examples[at] for at in undecided])
            decided |= {at: one for at, one in zip(undecided, given, strict=True) if one.prediction == answer}
        others = iter(self.apply([example for at, example in enumerate(examples) if at not in decided]))
        return [decided.get(at) or next(others) for at in range(len(examples))]

    def _passes(self, program: Program) -> list[Pass]:
        primitives = self.grammar.primitives
        asks = any(primitives[name].kind == "ask" for name in mentions(program) & primitives.keys())
        return self.perceiver.passes(needs_of(program, self.grammar), asks)

    def _price(self, program: Program) -> int:
        return max(self._passes(program), default=0)
