"""A scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vlp_asp.errors import VlpError, suggestion
from vlp_asp.learning.classes import solve_classes
from vlp_asp.learning.options import Options, declared, with_options
from vlp_asp.learning.solving import solve
from vlp_asp.tasks.inputs import example_of, make_task
from vlp_asp.tasks.task import Example

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d
except ImportError as error:
    raise VlpError("RuleClassifier needs scikit-learn: pip install scikit-learn") from error

_OF_THE_OUTPUT = ("out", "command", "top", "analyse")


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Samples are paths, PIL images, arrays or written scenes. The parameters are those of `solve`.

    With two classes, `rule_` is a `Rule` for `classes_[1]`. With more, it is a `RuleSet` with one rule a class.
    """

    @with_options(Options, without=_OF_THE_OUTPUT)
    def __init__(self, **keywords: Any) -> None:
        names = [name for name in declared(Options) if name not in _OF_THE_OUTPUT]
        if unknown := sorted(keywords.keys() - names):
            raise TypeError(f"RuleClassifier has no parameter '{unknown[0]}'.{suggestion(unknown[0], names)}")
        for name in names:
            setattr(self, name, keywords.get(name, getattr(Options, name)))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A sample counts by its weight within its class, and not at all at 0. `miss_cost` weighs the classes."""
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        check_consistent_length(X, y)
        weights = _weights(sample_weight, len(y))
        classes = np.unique(y[weights > 0])
        if len(classes) < 2:
            raise ValueError("A rule needs at least two classes, and y has one class whose samples have any weight.")
        examples = [replace(one, weight=weight) for one, weight in zip(_examples(X), weights.tolist(), strict=True)]
        groups = [[examples[at] for at in np.flatnonzero((y == name) & (weights > 0))] for name in classes]
        choices = self.get_params(deep=False) | {"analyse": False}
        self.rule_: Any
        if len(classes) == 2:
            self.rule_ = solve(make_task(groups[1], groups[0]), **choices).rule
        else:
            self.rule_ = solve_classes(dict(zip(map(str, classes), groups, strict=True)), **choices).rules
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        answers = [False, True] if len(self.classes_) == 2 else list(map(str, self.classes_))
        return np.asarray(self.classes_[[answers.index(answer) for answer in self.rule_.predict(_examples(X))]])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """From the model's confidence in the facts. Written scenes give 0 or 1."""
        check_is_fitted(self)
        if len(self.classes_) == 2:
            chances = np.array([answer.chance for answer in self.rule_.apply(_examples(X))])
            return np.column_stack((1 - chances, chances))
        answers = self.rule_.apply(_examples(X))
        chosen = np.array([[answer.prediction == str(name) for name in self.classes_] for answer in answers])
        sure = np.array([[max(answer.confidence, 1e-6)] for answer in answers])
        return np.asarray(chosen * sure + (1 - sure) / len(self.classes_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string, tags.input_tags.dict = False, True, True
        return tags


def _weights(sample_weight: Any, count: int) -> NDArray[np.float64]:
    weights = np.ones(count) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (count,) or not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError(f"sample_weight must have a finite number of 0 or more for each of the {count} samples.")
    return weights


def _examples(samples: Any) -> list[Example]:
    if getattr(samples, "ndim", 0) == 2 and samples.shape[1] == 1:  # one column of a table
        samples = np.asarray(samples)[:, 0]
    return [example_of(sample, f"sample {number}") for number, sample in enumerate(samples)]
