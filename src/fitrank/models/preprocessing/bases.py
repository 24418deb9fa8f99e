"""Steps that make a linear model an additive one, or ready the columns for a kernel."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
lazy from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
lazy from sklearn.utils import check_array

from fitrank.models.preprocessing.step import Sources, Step

_PIECES = 8
_ROWS_TO_JUDGE_BY = 2_000
# Standardising a rare category's column would set its few rows far from all the others.
_LEAST_DEVIATION = 0.3


@dataclass(eq=False)
class Splines(Step):
    """The columns in standard units, then each as `n_pieces` ramps between its quantiles.

    A ramp's coefficient is the rise over its piece, so a ridge penalty pulls the curve towards a
    straight line. A column of two values has no ramps, and becomes 0 and 1. Every curve is flat
    outside the range that it was fitted on, since a log link would blow an extrapolation up.
    """

    n_pieces: int = _PIECES

    def fit(self, X: Any, y: Any = None) -> Self:
        if not isinstance(self.n_pieces, int | np.integer) or not 1 <= self.n_pieces <= 1000:
            raise ValueError("n_pieces must be a whole number from 1 to 1,000")
        X = check_array(X, dtype=float)
        knots = [self._knots(column) for column in X.T]
        self.centres_, self.scales_ = _units(X)
        self.lows_, self.highs_ = X.min(axis=0), X.max(axis=0)
        self.columns_ = np.repeat(np.arange(len(knots)), [len(each[1:]) for each in knots])
        self.starts_ = np.concatenate([each[:-1] for each in knots])
        self.widths_ = np.concatenate([np.diff(each) for each in knots])
        return self

    def _knots(self, column: np.ndarray) -> np.ndarray:
        knots = np.unique(column)
        if len(knots) > self.n_pieces + 1:
            shares = np.linspace(0, 1, self.n_pieces + 1)
            knots = np.unique(np.quantile(column, shares, method="nearest"))
        return knots if len(knots) > 2 else knots[:0]

    def transform(self, X: Any) -> np.ndarray:
        X = np.asarray(X, float).clip(self.lows_, self.highs_)
        ramps = ((X[:, self.columns_] - self.starts_) / self.widths_).clip(0, 1)
        # So that the penalty on a curve does not depend on the number of its pieces.
        ramps *= (_PIECES / self.n_pieces) ** 0.5
        return np.hstack([(X - self.centres_) / self.scales_, ramps])

    def sources(self, before: Sources) -> Sources:
        return [*before, *(before[at] for at in self.columns_)]


@dataclass(eq=False)
class Relevance(Step):
    """Columns whose variances are their importances in a small forest, and so add up to 1.

    Distances between rows then ignore the columns that say nothing about the target.
    """

    classes: bool = False
    random_state: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        X = check_array(X, dtype=float)
        self.centres_, scales = _units(X)
        X, some = (X - self.centres_) / scales, slice(None, None, 1 + len(X) // _ROWS_TO_JUDGE_BY)
        forest = (ExtraTreesClassifier if self.classes else ExtraTreesRegressor)(
            16, max_features=0.5, min_samples_leaf=5, random_state=self.random_state
        )
        y = np.asarray(y)[some]
        # By ranks, so that neither the target's units nor its outliers count.
        ranks = np.unique(y, return_inverse=True)[1]
        importances = forest.fit(X[some], ranks).feature_importances_
        importances = importances + 0.1 * (importances.mean() or 1)
        weights = np.sqrt(importances) / np.maximum(X.std(axis=0), _LEAST_DEVIATION)
        self.weights_ = weights / scales / (np.sqrt(X.var(axis=0) @ weights**2) or 1)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return np.asarray((np.asarray(X, float) - self.centres_) * self.weights_)

    def sources(self, before: Sources) -> Sources:
        return before


def _units(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation, or with two values the lower one and their distance."""
    low, high = X.min(axis=0), X.max(axis=0)
    flags = ((low == X) | (high == X)).all(axis=0)
    scales = np.where(flags, high - low, X.std(axis=0))
    return np.where(flags, low, X.mean(axis=0)), np.where(scales > 0, scales, 1)
