"""The rows of one fit, and the rows that it then predicts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.utils import _safe_indexing
lazy from sklearn.utils.validation import has_fit_parameter

lazy from fitrank.data import inner_folds, inner_holdout

# The share of a fit's rows on which early stopping watches the loss.
WATCHED_SHARE = 0.125


@dataclass(frozen=True)
class Sample:
    """`y` holds numbers, or codes from 0 into `labels`, the classes that these rows contain."""

    X: Any
    y: np.ndarray
    X_new: Any
    labels: np.ndarray | None = None
    weight: np.ndarray | None = None
    group: np.ndarray | None = None
    time: np.ndarray | None = None
    gap: float = 0
    seed: int = 0

    @property
    def n_classes(self) -> int:
        return 0 if self.labels is None else len(self.labels)

    @property
    def structured(self) -> bool:
        """Whether a split of these rows at random would leak."""
        return self.group is not None or self.time is not None

    def folds(self, n_folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
        return inner_folds(
            self.y, self.n_classes > 0, self.group, self.time, n_folds, self.seed, self.gap
        )

    @cached_property
    def holdout(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows to fit on, with every class among them, and rows for early stopping to watch."""
        return inner_holdout(
            self.y, self.n_classes > 0, self.group, self.time, WATCHED_SHARE, self.seed
        )

    def take(self, rows: np.ndarray, y: np.ndarray) -> Sample:
        """Some of the rows, with the target in the form that an estimator is to be given."""
        weight = None if self.weight is None else self.weight[rows]
        return Sample(_safe_indexing(self.X, rows), y[rows], None, self.labels, weight)

    def fit(self, estimator: Any, y: np.ndarray | None = None) -> Any:
        """A copy of the estimator fitted on these rows, with their weights if it takes them."""
        estimator, y = clone(estimator), self.y if y is None else y
        if self.weight is not None and takes_weights(estimator):
            estimator.fit(self.X, y, sample_weight=self.weight)
        else:
            estimator.fit(self.X, y)
        return estimator


def takes_weights(estimator: Any) -> bool:
    return bool(has_fit_parameter(estimator, "sample_weight"))
