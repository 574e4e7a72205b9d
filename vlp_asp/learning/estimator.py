"""A scikit-learn classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vlp_asp.errors import VlpError
from vlp_asp.language.prior import Weighting
from vlp_asp.learning.classes import solve_classes
from vlp_asp.learning.solving import solve
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.tasks.inputs import example_of, make_task
from vlp_asp.tasks.task import Example

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d
except ImportError as error:
    raise VlpError("RuleClassifier needs scikit-learn: pip install scikit-learn") from error


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Samples are paths, PIL images, arrays or written scenes. The parameters are those of `solve`.

    With two classes, `rule_` is a `Rule` for `classes_[1]`. With more, it is a `RuleSet` with one rule a class.
    """

    def __init__(
        self,
        *,
        grammar: str | Path = "default",
        model: str | PerceptionSettings | None = None,
        symbols: Sequence[str] = (),
        prior: Weighting = "occurrence",
        forbid: Sequence[str] = (),
        require: Sequence[str] = (),
        constraints: str | Path | None = None,
        objective: str = "auto",
        price: float | None = None,
        miss_cost: float = 1.0,
        time_limit: float = 10.0,
        threads: int = 1,
    ) -> None:
        self.grammar, self.model, self.symbols, self.prior = grammar, model, symbols, prior
        self.forbid, self.require, self.constraints = forbid, require, constraints
        self.objective, self.price, self.miss_cost = objective, price, miss_cost
        self.time_limit, self.threads = time_limit, threads

    def fit(self, X: Any, y: Any) -> Self:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        check_consistent_length(X, y)
        classes, index = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("A rule needs at least two classes, and y has one class.")
        examples = _examples(X)
        groups = [[examples[i] for i in np.flatnonzero(index == number)] for number in range(len(classes))]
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


def _examples(samples: Any) -> list[Example]:
    if getattr(samples, "ndim", 0) == 2 and samples.shape[1] == 1:  # one column of a table
        samples = np.asarray(samples)[:, 0]
    return [example_of(sample, f"sample {number}") for number, sample in enumerate(samples)]
