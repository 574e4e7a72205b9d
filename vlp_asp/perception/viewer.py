"""Perception by a vision-language model: it picks the strategy, and hands it pictures in place of examples."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from vlp_asp.perception.interface import Needs
from vlp_asp.perception.listing.strategy import Listing
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.pictures import Picture, identify
from vlp_asp.perception.probing.calibration import MEASURED, Calibrations, SecondOpinion
from vlp_asp.perception.probing.questions import Probe, Prober
from vlp_asp.perception.probing.strategy import Probing
from vlp_asp.perception.prompting import Prompts
from vlp_asp.perception.record import Finders, Record
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.scenes import Detail, Scene, SymbolCounts, Vocabulary
from vlp_asp.tasks.task import Example

if TYPE_CHECKING:
    from vlp_asp.perception.detection.strategy import Finding

LISTING_PARAMETERS = 6e9
"""Smaller models tend to repeat the allowed words, whatever the image shows."""

GROUNDING_IMAGES = 24
"""Of each class. More would add time and few words."""


class Viewer:
    def __init__(
        self,
        settings: PerceptionSettings,
        prompts: Prompts,
        calibrations: Calibrations,
        opinion: SecondOpinion | None,
        finders: Finders | None = None,
    ) -> None:
        """With `finders` the scenes have boxes: from those models, or from the listing model itself."""
        self.supplies = frozenset[Detail]({"counts", "properties", "boxes"} if finders else {"counts", "properties"})
        self._finders = finders
        self._settings = settings
        self._model = CachedModel(settings)
        self._prober = Prober(self._model, prompts, calibrations, opinion)
        self._listing = Listing(self._model, prompts, boxes=bool(finders))

    def discover(self, support: Sequence[Example], counts: SymbolCounts) -> Vocabulary:
        pictures, labels = self._sample(support)
        return self._strategy.discover(pictures, labels, counts)

    def extend(self, support: Sequence[Example], vocabulary: Vocabulary, wrong: Sequence[Example]) -> Vocabulary:
        missed = self._identify(wrong)
        pictures, labels = self._sample(support, first=missed)
        return self._strategy.extend(pictures, labels, vocabulary, missed)

    def describe(self, examples: Sequence[Example], vocabulary: Vocabulary, needs: Needs) -> list[Scene]:
        pictures = self._identify(examples)
        if not pictures or not (self._finders or any(needs.words)):
            return [Scene()] * len(pictures)
        return self._strategy.describe(pictures, vocabulary, needs)

    def ask(self, examples: Sequence[Example], questions: Sequence[str]) -> list[list[int]]:
        probes = [Probe("ask", question) for question in questions]
        answers = self._prober.survey(self._identify(examples), probes, "Asking about images")
        return [[answer[probe][0] for probe in probes] for answer in answers]

    def record(self) -> dict[str, Any]:
        settings, source = self._settings, self._model.source
        opinion = self._prober.opinion if self._strategy_name == "probing" else None
        return Record(
            source.name,
            source.commit,
            self._strategy_name,
            bool(settings.server),
            settings.seed,
            settings.effort,
            self._prober.prompts.custom,
            self._prober.calibrations,
            opinion and opinion._replace(revision=self._prober.matcher.source.commit),
            self._finders and self._finding.finder.pinned(),
        ).to_json()

    def usage(self) -> dict[str, Any]:
        return asdict(self._model.usage) | {"parsing": self._listing.parse_rates()}

    @cached_property
    def _strategy_name(self) -> Literal["probing", "listing"]:
        if self._settings.strategy != "auto":
            return self._settings.strategy
        if self._settings.server:
            return "listing"
        small = self._settings.model in MEASURED or self._model.parameters() < LISTING_PARAMETERS
        return "probing" if small else "listing"

    @property
    def _strategy(self) -> "Probing | Listing | Finding":
        if self._strategy_name == "listing":
            return self._listing
        return self._finding if self._finders else Probing(self._prober)

    @cached_property
    def _finding(self) -> "Finding":
        from vlp_asp.perception.detection.finder import Finder
        from vlp_asp.perception.detection.strategy import Finding

        assert self._finders
        return Finding(Finder(self._finders, self._settings.device, self._model.cache), Probing(self._prober))

    def _identify(self, examples: Sequence[Example]) -> list[Picture]:
        return identify(examples, self._model.cache)

    def _sample(self, support: Sequence[Example], first: Sequence[Picture] = ()) -> tuple[list[Picture], list[bool]]:
        """The positive and then the negative images, in an order that owes nothing to their names."""
        ordered = sorted(self._identify(support), key=lambda picture: (picture not in first, picture.digest))
        sides = [[picture for picture in ordered if picture.example.label is label] for label in (True, False)]
        pictures = [picture for side in sides for picture in side[:GROUNDING_IMAGES]]
        return pictures, [bool(picture.example.label) for picture in pictures]
