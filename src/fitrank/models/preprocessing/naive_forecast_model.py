"""The estimator that follows a forecast."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Unchanged(RegressorMixin, BaseEstimator):
    """Answers with its one input. It is stored as the linear model that does so."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.coef_, self.intercept_, self.n_features_in_ = np.ones(1), 0.0, 1
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0]
