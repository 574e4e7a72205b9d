"""Labels that may be wrong, and images that no rule can get right."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from vlp_asp.analysis.findings import Suspect
from vlp_asp.synthesis.candidates.terms import SCALE
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.problem import Found
from vlp_asp.synthesis.retrial import Retrial
from vlp_asp.tasks.task import Example

MOST_SUSPECTS = 5
_MOST_TRIED = 8

_SIMPLER = 2 * SCALE
"""How much more probable the best rule must become without an image."""

_CUES = 20
"""The cheapest tests, by which an image is compared with each class."""

_FEW = 0.15
"""The share of the images that a rule may get wrong and still cast doubt on them."""


def suspects(retrial: Retrial, rules: Sequence[Found], choice: Found, clock: Clock) -> tuple[Suspect, ...]:
    """Images that a good rule gets wrong, and without which the best rule is simpler.

    `rules` are the best of each length, and `choice` is the one that `mdl` takes. Suspects are ranked by the rule
    that is left, and by how much they look like the other class.
    """
    labels, best = retrial.labels, retrial.best
    wrong = [np.flatnonzero(rule.answers != labels).tolist() for rule in (choice, *rules[::-1])]
    few = [images for images in wrong if len(images) <= max(1, _FEW * len(labels))]
    doubted = wrong[0] if wrong[0] in few else []
    candidates = list(dict.fromkeys(image for images in sorted(few, key=len) for image in images))
    strange = _strangeness(retrial.cheapest_answers(_CUES), labels)
    ranked = []
    for image in candidates[:_MOST_TRIED]:
        keep = np.arange(len(labels)) != image
        if labels[keep].all() or not labels[keep].any():
            continue
        known = [best, choice, *rules]
        findings = retrial.search(clock, keep=keep, tests=retrial.tests, known=known, most_tests=best.size)
        found = findings.best if findings else choice
        mistaken = found.answers != labels
        if mistaken[image] and (image in doubted or best.cost - found.cost >= _SIMPLER):
            suspect = Suspect(retrial.examples[image].name, bool(labels[image]), str(found.rule))
            score = int(mistaken.sum()) * retrial.objective.price * SCALE + found.cost
            ranked.append((score - SCALE * strange[image], suspect))
    return tuple(suspect for _, suspect in sorted(ranked, key=lambda pair: pair[0])[:MOST_SUSPECTS])


def _strangeness(cues: Array, labels: Array) -> Array:
    """How much more each image looks like the other class than like the rest of its own: naive Bayes, in nats."""
    same = labels[:, None] == np.array([False, True])
    counts, sizes = cues @ same.astype(float), same.sum(axis=0)
    own, other = labels.astype(int), (~labels).astype(int)
    rates = (counts[:, other] + 1) / (sizes[other] + 2), (counts[:, own] - cues + 1) / (sizes[own] + 1)
    there, here = (np.log(np.where(cues, rate, 1 - rate)).sum(axis=0) for rate in rates)
    return np.asarray(there - here)


def contradictions(examples: Sequence[Example], keys: Iterable[Hashable]) -> tuple[tuple[str, ...], ...]:
    """The names in each group of examples that have the same key and both labels."""
    groups: dict[Hashable, list[Example]] = {}
    for example, key in zip(examples, keys, strict=True):
        groups.setdefault(key, []).append(example)
    mixed = (group for group in groups.values() if len({example.label for example in group}) == 2)
    return tuple(tuple(example.name for example in group) for group in mixed)
