"""The objects of a photo: those that the detector knows, and those of other words that the proposer looks for."""

from collections.abc import Sequence

import numpy as np
from PIL.Image import Image

from vlp_asp.perception.detection.colours import commonest_colour
from vlp_asp.perception.detection.found import Found, distinct, inside, recalibrated, rounded
from vlp_asp.perception.detection.networks import Detector, Proposer
from vlp_asp.perception.probing.calibration import percent
from vlp_asp.perception.ranking import Array

DETECTED = (0.75, 0.9)
SOUGHT = (0.12, 2.0)
"""For each model, the score at which an object is as likely there as not, and the slope of the log-odds."""

NESTED = 0.6
"""The log-odds lost by a box that lies in a surer one of its kind, or around it: it may be the same object again."""

LEAST_CONFIDENCE = 25

SHADES = ("black", "grey", "white")
"""In a photo these are as often the light as the object."""


def detected_objects(image: Image, detector: Detector, side: int) -> list[Found]:
    boxes, scores, names = detector.detect(image, side)
    order = distinct(boxes, scores, 0.3, 0.7)
    shares = inside(boxes)
    found = []
    for place, index in enumerate(order):
        surer = [other for other in order[:place] if names[other] == names[index]]
        nested = np.maximum(shares[index, surer], shares[surer, index]).max(initial=0)
        confidence = recalibrated(scores[index], *DETECTED, NESTED * nested**2)
        if confidence >= LEAST_CONFIDENCE:
            found.append(_found(image, boxes[index], names[index], confidence))
    return found


def sought_objects(image: Image, proposer: Proposer, words: Sequence[str]) -> list[Found]:
    boxes, by_word = proposer.propose(image, words)
    scores = by_word.max(axis=1)
    return [
        _found(image, boxes[index], words[by_word[index].argmax()], recalibrated(scores[index], *SOUGHT))
        for index in distinct(boxes, scores, 0.7 * SOUGHT[0], 0.3)
    ]


def _found(image: Image, box: Array, name: str, confidence: int) -> Found:
    """Its colour is that of the middle of its box, and as sure as that is of one colour."""
    middle = np.array([[0.8, 0.2], [0.2, 0.8]]) @ box.reshape(2, 2) * image.size
    colour, share = commonest_colour(np.asarray(image.resize((16, 16), 0, tuple(middle.ravel()))))
    return Found(rounded(box), (name,), {colour: percent(share * (0.6 if colour in SHADES else 0.9))}, confidence)
