"""Linear models."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fitrank.models.stored.forms import Learner, Link, class_name, dense, log_odds_link


@dataclass(frozen=True, eq=False)
class Linear(Learner):
    """`weights` is [input, score]."""

    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, X: Any) -> np.ndarray:
        return np.asarray(X @ self.weights + self.intercepts)

    @property
    def exact_cost(self) -> float:
        return 0

    def effects(self, X: Any, reference: Any, shares: Any) -> np.ndarray:
        by_column = [shares.multiply(weights[:, None]).tocsr() for weights in self.weights.T]
        return np.array([dense(X @ w) - dense(reference @ w).mean(axis=0) for w in by_column])


def linear(model: Any) -> Linear:
    """From `coef_` and `intercept_`. A classifier's scores are taken for log odds."""
    weights, name = np.atleast_2d(model.coef_).T.astype(float), class_name(model)
    intercepts = np.zeros(weights.shape[1]) + model.intercept_
    if hasattr(model, "classes_"):
        return Linear(weights, intercepts, link=log_odds_link(len(intercepts)), margins=True)
    logged = name in ("PoissonRegressor", "GammaRegressor")
    if name == "TweedieRegressor":
        logged = model.link == "log" or (model.link == "auto" and model.power > 0)
    link: Link = "exp" if logged else "identity"
    return Linear(weights, intercepts, link=link)
