"""Which way an image's objects are found, and the cache in front of each way."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from vlp_asp.cache import Cache, key
from vlp_asp.perception.detection.found import Found, overlaps
from vlp_asp.perception.detection.naming import Namer
from vlp_asp.perception.detection.networks import Detector, Outliner, Proposer
from vlp_asp.perception.looks.embedder import Embedder
from vlp_asp.perception.looks.lexicon import KINDS
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.record import FULL_SIDE, Finders
from vlp_asp.scenes import MOST_OBJECTS

FINDER_VERSION = 6
"""Raise it with any change to what is found: results are cached."""

Ground = Literal["flat", "plain", "busy"]


class Finder:
    """The ways of finding are imported only for an answer that is not in the cache."""

    def __init__(self, models: Finders, side: int, device: str | None, embedder: Embedder) -> None:
        """The detector gets photos whose shorter side is `side`."""
        self._models, self._side, self._device, self._cache = models, side, device, Cache()
        self.namer = Namer(embedder)

    @cached_property
    def detector(self) -> Detector:
        return Detector(*self._models["detector"], self._device)

    @cached_property
    def proposer(self) -> Proposer:
        return Proposer(*self._models["proposer"], self._device)

    @cached_property
    def outliner(self) -> Outliner:
        return Outliner(*self._models["outliner"], self._device)

    def pinned(self) -> Finders:
        """The models, with the commit of each that has been used."""
        used: Mapping[str, Any] = vars(self) | {"namer": self.namer.embedder}
        return {
            role: (name, used[role].source.commit if role in used else revision)
            for role, (name, revision) in self._models.items()
        }

    def find(self, picture: Picture, words: Sequence[str] = ()) -> list[Found]:
        """In a photo, the words that the detector lacks are looked for as well.

        Of too many objects the surest are kept, and of those the largest.
        """
        ground, drawn = self.ground(picture)
        if ground == "flat":
            found = list(map(Found.from_json, drawn))
        else:
            found = self._solids(picture) if ground == "plain" else self._in_photo(picture, words)
        found.sort(key=lambda one: (-one.confidence, (one.box[0] - one.box[2]) * (one.box[3] - one.box[1])))
        return sorted(found[:MOST_OBJECTS], key=lambda one: one.box)

    def ground(self, picture: Picture) -> tuple[Ground, list[Any]]:
        """Its kind, and the stored objects if the image is a drawing."""
        ground, drawn = self._remembered(lambda: _survey(picture), "ground", picture.digest)
        return ground, drawn

    def kinds_in_photo(self, picture: Picture) -> dict[str, int] | None:
        """The confidence of the surest object of each kind that the detector finds. None on a plain ground."""
        if self._remembered(lambda: _is_plain(picture), "plain", picture.digest):
            return None
        found = sorted(self._in_photo(picture, ()), key=lambda one: one.confidence)
        return {one.names[0]: one.confidence for one in found}

    def unknown(self, words: Sequence[str]) -> list[str]:
        """The words that no finder gives, so they are the user's."""
        return [word for word in words if word not in KINDS and word not in self.kinds]

    @cached_property
    def kinds(self) -> list[str]:
        """Those that the detector knows."""
        return list(self._remembered(self.detector.labels, "labels", self.detector.source.version))

    def _solids(self, picture: Picture) -> list[Found]:
        def find() -> list[Found]:
            from vlp_asp.perception.detection.solids import solid_objects

            return solid_objects(picture.pixels(), self.proposer, self.outliner)

        return self._found(find, picture, self.proposer.source.version, self.outliner.source.version, KINDS)

    def _in_photo(self, picture: Picture, words: Sequence[str]) -> list[Found]:
        from vlp_asp.perception.detection.photos import detected_objects, sought_objects

        detector, side = self.detector, self._side
        identity = [detector.source.version] if side == FULL_SIDE else [detector.source.version, side]
        found = self._found(lambda: detected_objects(picture.pixels(), detector, side), picture, *identity)
        if not (others := [word for word in words if word not in self.kinds]):
            return found
        sought = self._found(
            lambda: sought_objects(picture.pixels(), self.proposer, others),
            picture,
            self.proposer.source.version,
            others,
        )
        repeats = overlaps(np.array([one.box for one in found + sought]).reshape(-1, 4))[len(found) :, : len(found)]
        return found + [one for one, shared in zip(sought, repeats, strict=True) if not (shared > 0.4).any()]

    def _found(self, find: Callable[[], list[Found]], picture: Picture, *models: object) -> list[Found]:
        return list(map(Found.from_json, self._remembered(find, "objects", picture.digest, *models)))

    def _remembered(self, compute: Callable[[], object], *identity: object) -> Any:
        name = key("finder", FINDER_VERSION, *identity)
        if not (known := self._cache.get([name])):
            self._cache.put({name: compute()})
            known = self._cache.get([name])
        return known[name]


def _survey(picture: Picture) -> tuple[Ground, list[Found]]:
    """The kind of ground, and the objects if it is a drawing, which takes no model."""
    from vlp_asp.perception.detection.drawings import drawn_objects
    from vlp_asp.perception.detection.regions import flat_regions

    if regions := flat_regions(np.asarray(picture.pixels())):
        return "flat", drawn_objects(regions)
    return "plain" if _is_plain(picture) else "busy", []


def _is_plain(picture: Picture) -> bool:
    from vlp_asp.perception.detection.solids import has_plain_ground

    return has_plain_ground(picture.pixels())
