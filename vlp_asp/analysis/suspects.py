"""Labels that may be wrong, and images that no rule can get right."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vlp_asp.analysis.findings import Suspect
from vlp_asp.language.prior import Prior
from vlp_asp.language.program import Program, mentions
from vlp_asp.synthesis.candidates.terms import SCALE, Terms
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.table import Array
from vlp_asp.synthesis.problem import Found
from vlp_asp.synthesis.retrial import Retrial
from vlp_asp.tasks.task import Example

MOST_SUSPECTS = 5
_MOST_TRIED = 8

_FEW = 0.15
"""The share of the images that a rule may get wrong and still cast doubt on them."""

_EXCEPTION = 16.0
"""In nats, the most that one image can add to a rule's complexity."""

_SIMPLER = 9.9
"""How much simpler the rule must become without an image. A rare true case adds a plain test, which costs less."""

_CUES, _A_STRANGE_NAT = 40, 0.25
"""The number of cheap tests by which an image is compared with each class, and how much that comparison counts."""

_A_PERCENT_WRONG = 1.0
"""Where a rule errs on other images too, it is the likelier culprit: by these nats for each percent of them."""

_SURE_FACTS = 0.97
"""Of less sure facts, a mistake of the model is likelier than one in the label."""

_UNLIKE = 5.0
"""The log-odds by which an image must look like the other class. About one label in a hundred is wrong."""


class Witnesses(NamedTuple):
    """What can speak against a label."""

    margins: Array | None
    """Of the best look, on each image when it is left out. None if there is no look."""
    even_prior: Callable[[], Prior]
    """With all words equally probable. The task's own would make a rare true case seem far-fetched."""
    sureness: Callable[[Program], Array]
    """On each image, the chance that the facts which a rule reads were seen rightly."""


def suspects(retrial: Retrial, rules: Sequence[Found], witnesses: Witnesses, clock: Clock) -> tuple[Suspect, ...]:
    """Images whose label is likelier wrong than the model, the likeliest first. `rules` are good ones of any length.

    A model misses small things with full confidence, so where there is a look, only the whole image can tell.
    """
    if witnesses.margins is None:
        doubts = _by_simpler_rules(retrial, rules, witnesses, clock)
    else:
        doubts = _by_looks(retrial, witnesses.margins[retrial.numbers])
    return tuple(
        Suspect(retrial.examples[image].name, bool(retrial.labels[image]), str(rule))
        for _, image, rule in sorted(doubts, key=lambda doubt: -doubt[0])[:MOST_SUSPECTS]
    )


def _by_looks(retrial: Retrial, margins: Array) -> Iterator[tuple[float, int, Program]]:
    """The other images' margins, towards their own class, are taken to follow Student's distribution."""
    best, labels = retrial.best, retrial.labels
    own, others = np.where(labels, margins, -margins), len(labels) - 1
    mean = (own.sum() - own) / others
    squares = np.maximum(1e-9, (own**2).sum() - own**2 - others * mean**2)
    nats = others / 2 * np.log((squares + (own - mean) ** 2) / (squares + (own + mean) ** 2))
    unvouched = (best.answers != labels) | any(test in retrial.fitted for test in best.tests)
    for image in np.flatnonzero((nats >= _UNLIKE) & (own < 0) & unvouched).tolist():
        yield nats[image], image, best.rule


def _by_simpler_rules(
    retrial: Retrial, rules: Sequence[Found], witnesses: Witnesses, clock: Clock
) -> Iterator[tuple[float, int, Program]]:
    """Images that a good rule gets wrong, and without which the best rule is much simpler."""
    labels = retrial.labels
    strange = _strangeness(retrial.cheapest_answers(_CUES), labels)
    wrong = sorted((np.flatnonzero(rule.answers != labels).tolist() for rule in rules), key=len)
    few = [images for images in wrong if len(images) <= max(1, _FEW * len(labels))]
    candidates = dict.fromkeys(image for images in few for image in sorted(images, key=lambda one: -strange[one]))
    tests = retrial.tests_under(witnesses.even_prior(), clock) if candidates else None
    if tests is None:
        return
    objective = retrial.objective._replace(name="mdl", price=_EXCEPTION)
    search = partial(retrial.search, clock, objective=objective, known=rules)
    whole = search(tests=tests, most_tests=retrial.best.size + 1)
    if whole is None:
        return

    def length(rule: Found) -> float:
        return rule.cost / SCALE + _EXCEPTION * int((rule.answers != labels).sum())

    for image in list(candidates)[:_MOST_TRIED]:
        keep = np.arange(len(labels)) != image
        if labels[keep].all() or not labels[keep].any():
            continue
        without = (search(tests=tests, keep=keep, most_tests=retrial.best.size) or whole).best
        if without.answers[image] == labels[image]:
            continue
        # A concept's tests tend to be of one kind, so a true case can mostly be taken in by one more of that kind.
        alike = search(tests=_of_its_kinds(tests, without.rule, retrial.prior), most_tests=without.size + 2) or whole
        with_it = (length(whole.best) + min(length(alike.best), length(without))) / 2
        others = float((without.answers != labels)[keep].mean())
        nats = with_it - (length(without) - _EXCEPTION)
        nats += _A_STRANGE_NAT * max(0, strange[image]) - _A_PERCENT_WRONG * 100 * others
        if nats >= _SIMPLER and witnesses.sureness(without.rule)[retrial.numbers[image]] >= _SURE_FACTS:
            yield nats, image, without.rule


def _of_its_kinds(tests: Terms, rule: Program, prior: Prior) -> Terms:
    """Those that have no primitive which the rule lacks."""
    foreign = np.zeros(len(tests.row), bool)
    for name in {primitive.name for primitive in prior.primitives if not primitive.is_operator} - mentions(rule):
        foreign |= tests.naming(name)
    return tests.select(np.flatnonzero(~foreign))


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
