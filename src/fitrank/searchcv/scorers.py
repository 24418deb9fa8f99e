"""scikit-learn's `scoring`, applied to stored outputs instead of fitted estimators."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.metaestimators import available_if

from fitrank.errors import ConfigError
from fitrank.metrics import Output, Truth, get_metric, refusal

type Scorer = Callable[[Truth, Output], float]

_OWN_SCORES = {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}
# What make_scorer returns. Any other callable may look inside the estimator.
_MADE = type(get_scorer("accuracy"))


def by_name(scoring: Any) -> dict[str, Any]:
    """Each scorer under its name in `cv_results_`."""
    if isinstance(scoring, Mapping):
        return dict(scoring)
    if isinstance(scoring, list | tuple | set):
        return {name: name for name in scoring}
    return {"score": scoring}


def stored_scorer(scoring: Any, models: set[type], truth: Truth) -> Scorer | None:
    """None where only a fitted estimator will do. `models` are the classes of the last steps."""
    if scoring is None:
        names = {_OWN_SCORES.get(getattr(model, "score", None)) for model in models}
        scoring = names.pop() if len(names) == 1 else None
    if isinstance(scoring, str) and scoring in get_scorer_names():
        return _ours(scoring, truth) or _replayed(get_scorer(scoring))
    return _replayed(scoring) if type(scoring) is _MADE else None


def _ours(name: str, truth: Truth) -> Scorer | None:
    try:
        metric = get_metric(name)
    except ConfigError:
        return None
    if refusal(metric, truth, () if truth.labels is None else truth.labels.tolist(), "y"):
        return None
    sign = -1 if name.startswith("neg_") else 1
    return lambda truth, output: sign * metric.score(truth, output)


def _replayed(scorer: Any) -> Scorer:
    def score(truth: Truth, output: Output) -> float:
        if truth.labels is None:
            return float(scorer(_Numbers(output), None, truth.values))
        return float(scorer(_Classes(output, truth.labels), None, truth.labels[truth.values]))

    return score


class _Numbers(RegressorMixin, BaseEstimator):
    def __init__(self, output: Output) -> None:
        self.output = output

    def predict(self, X: None) -> np.ndarray:
        return self.output.predicted


class _Classes(ClassifierMixin, BaseEstimator):
    def __init__(self, output: Output, labels: np.ndarray) -> None:
        self.output, self.labels, self.classes_ = output, labels, labels

    def predict(self, X: None) -> Any:
        return self.labels[self.output.predicted]

    @available_if(lambda self: self.output.probabilities is not None)
    def predict_proba(self, X: None) -> Any:
        return self.output.probabilities

    @available_if(lambda self: self.output.margins is not None)
    def decision_function(self, X: None) -> Any:
        return self.output.margins
