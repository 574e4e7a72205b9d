"""Naming an object by its looks: SigLIP compares its crop with words. All scores are log-odds up to a constant."""

from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vlp_asp.cache import key
from vlp_asp.perception.detection.found import Found
from vlp_asp.perception.looks.embedder import Embedder
from vlp_asp.perception.looks.lexicon import KINDS
from vlp_asp.perception.pictures import Picture
from vlp_asp.perception.probing.calibration import logistic, percent
from vlp_asp.perception.ranking import Array
from vlp_asp.scenes import Box, unnamed

if TYPE_CHECKING:
    from PIL import Image

SCALE = 112
"""From SigLIP's cosines to its log-odds."""

SURROUNDINGS = 1.24
"""A crop is a square of this many times the box's longer side."""

MISFIT = 6.0
"""A word does not fit an object that the best word of the lexicon fits better by this much."""

SYNONYM = 1.5
"""A word that fits better by less than this says nothing new."""

FINISHES = (("shiny object", "glossy object", "reflective object"), ("matte object", "dull object", "plain object"))

FADED = 0.8
"""How far the objects that hide one are faded into the ground, lest it be named after them."""


@dataclass(frozen=True)
class Crop(Picture):
    box: Box = field(default=(0, 0, 1, 1), compare=False)
    others: str = field(default="", compare=False)

    @classmethod
    def of(cls, picture: Picture, found: Found) -> "Crop":
        digest = key(picture.digest, found.box, SURROUNDINGS, *([found.others, FADED] if found.others else []))
        return cls(digest, picture.example, picture.decoded, found.box, found.others)

    def pixels(self) -> "Image.Image":
        from PIL import Image

        image = super().pixels()
        pixels = np.array(image)
        if self.others:
            hidden = np.asarray(Image.open(BytesIO(b64decode(self.others))).resize(image.size))
            pixels[hidden] = (1 - FADED) * pixels[hidden] + FADED * np.median(pixels[::8, ::8], axis=(0, 1))
        corners = np.reshape(self.box, (2, 2)) * image.size
        reach = max(2, SURROUNDINGS * np.ptp(corners, axis=0).max() / 2)
        x, y = (np.arange(round(middle - reach), round(middle + reach)) for middle in corners.mean(axis=0))
        return Image.fromarray(pixels.take(y, axis=0, mode="clip").take(x, axis=1, mode="clip"))


class Namer(NamedTuple):
    embedder: Embedder

    def scores(self, crop: Crop, words: Sequence[str]) -> Array:
        if not words:
            return np.zeros(0)
        texts = self.embedder.texts([f"a {word}" for word in words])
        return np.asarray(SCALE * (texts @ self.embedder.images([crop])[0]))

    def choose(self, crop: Crop, words: Sequence[str]) -> tuple[str, int]:
        """The word that fits best, and the confidence in it against the others."""
        scores, others = self.scores(crop, words), self.scores(crop, KINDS)
        if not words or scores.max() < others.max() - MISFIT:
            return unnamed(KINDS[int(others.argmax())]), 99
        return words[int(scores.argmax())], percent(1 / np.exp(scores - scores.max()).sum())

    def shininess(self, crop: Crop, glints: float) -> int:
        shiny, matte = (self.scores(crop, words).mean() for words in FINISHES)
        return percent(logistic(glints + 0.7 * (shiny - matte)))

    def has(self, crop: Crop, kind: str, quality: str) -> int:
        """The confidence that the object has a property, from how much better its name fits with it."""
        with_it, without = self.scores(crop, [f"{quality} {kind}", kind])
        return percent(logistic(with_it - without))

    def fewest_words(self, crops: Sequence[Crop]) -> list[str]:
        """Words of the lexicon that fit all the objects, the most useful first."""
        scores = np.array([self.scores(crop, KINDS) for crop in crops])
        fit = scores.max(axis=1, keepdims=True) - 2 * MISFIT
        words: list[str] = []
        while (gains := (scores - fit - SYNONYM).clip(0).sum(axis=0)).max() > 1 + 0.04 * len(crops):
            words.append(KINDS[best := gains.argmax()])
            fit = np.maximum(fit, scores[:, [best]])
        return words
