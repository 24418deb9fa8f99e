"""Encoded columns for the models that take no gaps, or no codes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fitrank.models.preprocessing.step import Sources, Step

ONE_HOT_CATEGORIES = 40


@dataclass(eq=False)
class Imputer(Step):
    """Gaps become the column's mean. A column that had gaps gains one that marks them.

    With `mark_all` every column does, so that the width is known before fitting.
    """

    mark_all: bool = False

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        known = ~np.isnan(X)
        counts = known.sum(axis=0)
        self.means_ = X.sum(axis=0, where=known) / np.maximum(counts, 1)
        self.marked_ = np.flatnonzero((counts < len(X)) | self.mark_all)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        result = np.empty((len(X), X.shape[1] + len(self.marked_)), order="F")
        self._fill(X, result)
        return result

    def _fill(self, X: np.ndarray, result: np.ndarray) -> None:
        gaps, values = np.isnan(X), result[:, : X.shape[1]]
        values[:] = X
        np.copyto(values, self.means_, where=gaps)
        result[:, X.shape[1] :] = gaps[:, self.marked_]

    def sources(self, before: Sources) -> Sources:
        return [*before, *(before[at] for at in self.marked_)]


@dataclass(eq=False)
class Scaler(Imputer):
    """The first `n_categories` columns one-hot encoded, then the others imputed and standardised.

    The rarer categories share a column, which the unseen ones join if there is one.
    """

    n_categories: int = 0

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        codes, values = X[:, : self.n_categories], X[:, self.n_categories :]
        self.widths_ = np.minimum(codes.max(axis=0), ONE_HOT_CATEGORIES).astype(np.int64) + 1
        super().fit(values)
        filled = super().transform(values)
        self.centres_, scales = filled.mean(axis=0), filled.std(axis=0)
        # A constant column shows a deviation as large as the rounding of its mean.
        varies = scales > len(X) * np.finfo(float).eps * np.abs(self.centres_)
        self.scales_ = np.where(varies, scales, 1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        ends = self.widths_.cumsum()
        n_hot = ends[-1] if len(ends) else 0
        result = np.zeros((len(X), n_hot + len(self.scales_)))
        if n_hot:
            codes = np.minimum(X[:, : self.n_categories], ONE_HOT_CATEGORIES).astype(np.intp)
            rows, columns = (codes < self.widths_).nonzero()
            result[rows, (codes + (ends - self.widths_))[rows, columns]] = 1
        values = result[:, n_hot:]
        self._fill(X[:, self.n_categories :], values)
        values -= self.centres_
        values /= self.scales_
        return result

    def sources(self, before: Sources) -> Sources:
        hot = [before[at] for at, width in enumerate(self.widths_) for _ in range(width)]
        return [*hot, *super().sources(before[self.n_categories :])]
