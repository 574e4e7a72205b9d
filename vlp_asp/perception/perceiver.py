"""The one way from images to facts. It picks the strategy, and remembers how it saw."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from msgspec import structs

from vlp_asp.cache import Cache
from vlp_asp.errors import PerceptionError
from vlp_asp.perception.forecast import Workload, forecast
from vlp_asp.perception.listing.reader import Reader
from vlp_asp.perception.listing.strategy import Listing
from vlp_asp.perception.looks import lexicon
from vlp_asp.perception.looks.embedder import EMBEDDER, Embedder
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.needs import Needs, Pass
from vlp_asp.perception.pictures import Picture, has_pixels, identify
from vlp_asp.perception.probing.calibration import DETECTOR_OPINIONS, MEASURED, SECOND_OPINIONS, Calibrations
from vlp_asp.perception.probing.discovery import Words
from vlp_asp.perception.probing.known_answers import calibrate
from vlp_asp.perception.probing.opinions import Opinions
from vlp_asp.perception.probing.questions import Probe, Prober
from vlp_asp.perception.probing.strategy import Probing
from vlp_asp.perception.prompting import Prompts
from vlp_asp.perception.ranking import Array
from vlp_asp.perception.record import DETECTOR_SIDE, FINDERS, Record
from vlp_asp.perception.settings import Method, PerceptionSettings
from vlp_asp.scenes import Scene, SymbolCounts, Vocabulary
from vlp_asp.tasks.task import Example

if TYPE_CHECKING:
    from vlp_asp.perception.detection.finder import Finder
    from vlp_asp.perception.detection.strategy import Finding

LISTING_PARAMETERS = 6e9
"""Smaller models tend to repeat the allowed words, whatever the image shows."""

EMBEDDED_AT_ONCE = 512
"""So that the vectors stay in the processor's cache."""

GROUNDING_IMAGES = 24
"""Of each class. More would add time and few words."""


class Perceiver:
    def __init__(self, settings: PerceptionSettings, stored: object = None) -> None:
        """With the `stored` record of an earlier run, it sees as that did, and `settings` say only where it runs."""
        self.settings = settings
        self._stored = None if stored is None else Record.from_json(stored)
        self._record = self._stored or _new_record(settings)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle has the record, and not the loaded models."""
        return Perceiver, (self.settings, self.record())

    @property
    def is_restored(self) -> bool:
        return self._stored is not None

    @property
    def has_boxes(self) -> bool:
        return self._record.boxes is not None

    @property
    def detector_kinds(self) -> list[str]:
        """The words on which the detector gives its opinion too."""
        return self._finder.kinds if self._record.detector_opinion else []

    @cached_property
    def with_boxes(self) -> "Perceiver":
        """One that finds where each object is. It shares the loaded models."""
        if self.has_boxes:
            return self
        stored = self._stored and structs.replace(self._stored, boxes=FINDERS).to_json()
        other = Perceiver(replace(self.settings, boxes=True), stored)
        vars(other).update({name: part for name, part in vars(self).items() if name in _MODELS})
        return other

    def announce(self, work: Workload) -> None:
        """A server's user is told what the work will cost, just before its first request."""
        if self.settings.server and work.images:
            sampled = work._replace(support=min(work.support, 2 * GROUNDING_IMAGES))
            self._model.forecast = forecast(sampled, self._strategy_name, self.has_boxes)

    def discover(
        self,
        support: Sequence[Example],
        counts: SymbolCounts,
        suggested: Vocabulary = Vocabulary(),
        forbidden: Collection[str] = (),
    ) -> Words:
        """The words in which the support images differ. The `suggested` ones are tried too."""
        ordered = sorted(self._pictures(support), key=lambda picture: picture.digest)  # so that names have no part
        sides = [[picture for picture in ordered if picture.example.label is label] for label in (True, False)]
        pictures = [picture for side in sides for picture in side[:GROUNDING_IMAGES]]
        labels = [bool(picture.example.label) for picture in pictures]
        if isinstance(self._strategy, Probing):
            return self._strategy.discover(pictures, labels, counts, suggested, forbidden)
        found = self._strategy.discover(pictures, labels, counts).union(suggested)
        return Words(found, found)

    def describe(self, examples: Sequence[Example], vocabulary: Vocabulary, needs: Needs) -> list[Example]:
        """The examples, each with a scene that has what is needed. What is already written is kept.

        A scene never depends on the labels, the names or the other images.
        """
        unwritten = [example for example in examples if example.scene is None]
        if unwritten and any(needs.words):
            pictures = self._pictures(unwritten)  # first, so that a broken image is named before a model loads
            scenes = iter(self._strategy.describe(pictures, vocabulary, needs))
            examples = [one if one.scene else replace(one, scene=next(scenes)) for one in examples]
        examples = _with_values(examples, "similarities", needs.similarities, self.similarities)
        return _with_values(examples, "answers", needs.answers, self.answers)

    def sees_drawings(self, examples: Sequence[Example]) -> bool:
        """Whether all the images are flat shapes on a flat ground."""
        return all(self._finder.ground(picture)[0] == "flat" for picture in self._pictures(examples))

    def embed(self, examples: Sequence[Example]) -> Array:
        return self.embedder.examples(examples)

    def similarities(self, examples: Sequence[Example], phrases: Sequence[str]) -> list[list[int]]:
        """For each image, how like each phrase it looks."""
        blocks = (self.embed(examples[at : at + EMBEDDED_AT_ONCE]) for at in range(0, len(examples), EMBEDDED_AT_ONCE))
        return [row for block in blocks for row in lexicon.similarities(block, phrases, self.embedder).tolist()]

    def answers(self, examples: Sequence[Example], phrases: Sequence[str]) -> list[list[int]]:
        """For each image, the model's confidence that each phrase is true of it."""
        return self._survey(examples, [Probe("fits_phrase", phrase) for phrase in phrases])

    def ask(self, examples: Sequence[Example], questions: Sequence[str]) -> list[list[int]]:
        """For each image, the confidence that the answer to each question is yes."""
        return self._survey(examples, [Probe("ask", question) for question in questions])

    def passes(self, needs: Needs, asks: bool) -> list[Pass]:
        """Which models an image has to pass for these needs."""
        needed = {
            Pass.EMBEDDING: needs.similarities,
            Pass.FINDING: self.has_boxes and any(needs.words),
            Pass.ASKING: asks or needs.answers or needs.words.actions or (any(needs.words) and not self.has_boxes),
        }
        return [one for one in Pass if needed[one]]

    def record(self) -> dict[str, Any] | None:
        """JSON from which another perceiver sees new images in the same way. None if no model has had a part."""
        if self._stored:
            return self._stored.to_json()
        used, pinned = vars(self), dict[str, Any]()
        if "_model" in used:
            source = self._model.source
            pinned |= {"model": source.name, "revision": source.commit, "strategy": self._strategy_name}
        if "_calibration" in used:
            pinned["calibration"] = self._calibration
        if "embedder" in used:
            pinned["embedder"] = self.embedder.source.commit
            if opinion := self._record.second_opinion:
                pinned["second_opinion"] = opinion._replace(revision=self.embedder.source.commit)
        if "_finder" in used:
            finders = self._finder.pinned()
            pinned["boxes"] = finders if self.has_boxes else None
            if detector := self._record.detector_opinion:
                pinned["detector_opinion"] = detector._replace(revision=finders["detector"][1])
        return structs.replace(self._record, **pinned).to_json() if pinned else None

    def usage(self) -> dict[str, Any] | None:
        """The vision-language model's requests and tokens so far, and how well its replies could be read."""
        return asdict(self._model.usage) | {"parsing": self._reader.parse_rates()} if "_model" in vars(self) else None

    @cached_property
    def embedder(self) -> Embedder:
        opinion = self._record.second_opinion
        revision = self._record.embedder or (opinion.revision if opinion else None)
        return Embedder(EMBEDDER, revision, self.settings.device)

    @cached_property
    def _model(self) -> CachedModel:
        known = self._stored
        if known is None:
            return CachedModel(self.settings)
        if known.served and not self.settings.server:
            raise PerceptionError(
                f"This rule was learnt with {known.model} on a server. Name it again with --server URL."
            )
        same = {name: getattr(known, name) for name in ("model", "revision", "strategy", "seed", "effort")}
        return CachedModel(replace(self.settings, **same))

    @cached_property
    def _finder(self) -> "Finder":
        from vlp_asp.perception.detection.finder import Finder

        models, opinion = self._record.boxes or FINDERS, self._record.detector_opinion
        if opinion and not self.has_boxes:
            models = models | {"detector": (opinion.model, opinion.revision)}
        return Finder(models, self._record.detector_side, self.settings.device, self.embedder)

    @cached_property
    def _prober(self) -> Prober:
        known = self._record
        opinions = None
        if known.second_opinion:
            finder = self._finder if known.detector_opinion else None
            opinions = Opinions(self.embedder, known.second_opinion, finder, known.detector_opinion)
        return Prober(self._model, Prompts.stored(known.prompts), self._calibration, opinions)

    @cached_property
    def _calibration(self) -> Calibrations:
        """A rule keeps the one that it was learnt with, even if that was none."""
        known = self._record
        if self._stored or known.calibration:
            return known.calibration
        return calibrate(self._model, Prompts(known.prompts))

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._model, Prompts.stored(self._record.prompts))

    @cached_property
    def _strategy_name(self) -> Method:
        """A local model's size is known only once it is loaded."""
        settings = self._model.settings
        by_size = settings.strategy == "auto" and not settings.server and settings.model not in MEASURED
        return "listing" if by_size and self._model.parameters() >= LISTING_PARAMETERS else self._record.strategy

    @cached_property
    def _strategy(self) -> "Probing | Listing | Finding":
        if self._strategy_name != "probing":
            return Listing(self._reader, boxes=self.has_boxes, tagging=self._strategy_name == "tagging")
        if not self.has_boxes:
            return Probing(self._prober)
        from vlp_asp.perception.detection.strategy import Finding

        return Finding(self._finder, Probing(self._prober))

    def _survey(self, examples: Sequence[Example], probes: Sequence[Probe]) -> list[list[int]]:
        answers = self._prober.survey(self._pictures(examples), probes, "Asking about images")
        return [[answer[probe][0] for probe in probes] for answer in answers]

    def _pictures(self, examples: Sequence[Example]) -> list[Picture]:
        return identify(examples, self._cache)

    @cached_property
    def _cache(self) -> Cache:
        return Cache()


_MODELS = ("embedder", "_model", "_finder")


def _new_record(settings: PerceptionSettings) -> Record:
    usual: Method = "tagging" if settings.server else "probing"
    strategy = usual if settings.strategy == "auto" else settings.strategy
    probed = settings.model if strategy == "probing" else ""
    return Record(
        model=settings.model,
        revision=settings.revision,
        strategy=strategy,
        served=bool(settings.server),
        seed=settings.seed,
        effort=settings.effort,
        prompts=Prompts.read(settings.prompts).custom,
        calibration=MEASURED.get(settings.model, {}),
        second_opinion=SECOND_OPINIONS.get(probed),
        boxes=FINDERS if settings.boxes else None,
        detector_opinion=DETECTOR_OPINIONS.get(probed),
        detector_side=DETECTOR_SIDE,
    )


def _with_values(
    examples: Sequence[Example],
    field: Literal["similarities", "answers"],
    phrases: Sequence[str],
    measure: Callable[[Sequence[Example], Sequence[str]], list[list[int]]],
) -> list[Example]:
    """Fills in what the scenes lack. A written scene without an image stays as it is."""
    filled = list(examples)
    if not phrases:
        return filled
    known = [dict(getattr(example.scene, field, ())) for example in examples]
    wanted = set(phrases)
    lacking = [at for at, one in enumerate(examples) if not wanted <= known[at].keys() and has_pixels(one)]
    for at, values in zip(lacking, measure([examples[at] for at in lacking], phrases) if lacking else (), strict=True):
        pairs: dict[str, Any] = {field: tuple((dict(zip(phrases, values, strict=True)) | known[at]).items())}
        filled[at] = replace(examples[at], scene=replace(examples[at].scene or Scene(), **pairs))
    return filled
