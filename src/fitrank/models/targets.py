"""A regressor fitted on its target in standard units, so that the user's units change nothing."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from fitrank.errors import DataError
from fitrank.models.sample import Sample

type TargetForm = Literal["standard", "relative", "log"]


class ScaledTarget(RegressorMixin, BaseEstimator):
    """Predicts `shift_ + scale_ * p`, or with `log_` `scale_ * exp(p)`, from the estimator's p.

    `standard` centres the target and divides it by its deviation. `relative` divides it by its
    mean size, which keeps its sign for a log link. `log` takes the logarithm of that.
    """

    def __init__(self, estimator: Any, form: TargetForm = "standard") -> None:
        self.estimator = estimator
        self.form = form

    def scaled(self, y: np.ndarray) -> np.ndarray:
        """Learn the units from this target, and give it in them."""
        self.log_ = self.form == "log"
        if self.log_ and y.min() <= 0:
            raise DataError(f"target: log needs values above 0, and the least is {y.min():g}.")
        self.shift_ = float(y.mean()) if self.form == "standard" else 0.0
        self.scale_ = float(y.std() if self.form == "standard" else np.abs(y).mean()) or 1.0
        scaled = (y - self.shift_) / self.scale_
        # The last bits depend on the units, and would break a tree's ties in other ways.
        return np.asarray(np.log(scaled) if self.log_ else scaled, np.float32).astype(float)

    def restored(self, predicted: np.ndarray) -> np.ndarray:
        predicted = np.asarray(predicted, float)
        return self.shift_ + self.scale_ * (np.exp(predicted) if self.log_ else predicted)

    def fit(self, X: Any, y: Any, sample_weight: np.ndarray | None = None) -> Self:
        sample = Sample(X, self.scaled(np.asarray(y, float)), None, weight=sample_weight)
        self.estimator_ = sample.fit(self.estimator)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.restored(self.estimator_.predict(X))
