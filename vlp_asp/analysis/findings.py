"""What the analysis of a rule reports."""

from typing import TYPE_CHECKING, NamedTuple

from vlp_asp.language.english import english

if TYPE_CHECKING:  # A stored rule has a verdict, and applying it should not load the search.
    from vlp_asp.synthesis.problem import Found
    from vlp_asp.synthesis.retrial import Retrial


class Alternative(NamedTuple):
    """Another rule for the same task."""

    program: str
    english: str
    tests: int
    errors: int
    """On the support images that the search saw."""
    log_prob: float

    @classmethod
    def of(cls, found: "Found", retrial: "Retrial") -> "Alternative":
        rule, prior = found.rule, retrial.prior
        return cls(str(rule), english(rule, prior.grammar), found.size, errors(found, retrial), prior.log_prob(rule))


def errors(found: "Found", retrial: "Retrial") -> int:
    return int((found.answers != retrial.labels).sum())


class Suspect(NamedTuple):
    """An image whose label, or whose facts, may be wrong."""

    image: str
    label: bool
    without_it: str
    """The best rule found when it is left out."""


class Expected(NamedTuple):
    """The balanced accuracy to expect on new images, and its interval."""

    accuracy: float
    low: float
    high: float


class Analysis(NamedTuple):
    expected: Expected | None = None
    """None if it is unknown."""
    may_be_chance: bool = False
    """Whether random labels would have been fitted as well."""
    tradeoff: tuple[Alternative, ...] = ()
    """The best rule found of each length, as long as more tests mean a better fit."""
    mdl_choice: Alternative | None = None
    top: tuple[Alternative, ...] = ()
    rivals: tuple[Alternative, ...] = ()
    """Rules about other things that fit as well."""
    label_next: tuple[str, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    in_both_classes: tuple[tuple[str, ...], ...] = ()
    look_alike: tuple[tuple[str, ...], ...] = ()
    """Groups of positive and negative images that no test tells apart."""
