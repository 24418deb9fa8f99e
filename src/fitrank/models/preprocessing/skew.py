"""Taming long tails, for the models that measure distances or fit smooth curves."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fitrank.models.preprocessing.screening import explained_by_line, sampled
from fitrank.models.preprocessing.step import Sources, Step

_MOST_ROWS = 5_000
_SKEWED = 1.0
# Where a column turns from linear to logarithmic, as multiples of its typical size.
_KNEES = (3.0, 1.0, 0.3, 0.1)


@dataclass(eq=False)
class Unskew(Step):
    """A skewed column becomes asinh((x - start) / knee), if that lies straighter with the target.

    The first `n_categories` columns are codes, and stay as they are.
    """

    n_categories: int = 0
    n_classes: int = 0

    def sources(self, before: Sources) -> Sources:
        return before

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        X, Y = sampled(X, y, self.n_classes > 0, _MOST_ROWS)
        bent, bends = [], []
        for at in range(self.n_categories, X.shape[1]):
            known = ~np.isnan(X[:, at])
            if bend := _best_bend(X[known, at], Y[known]):
                bent.append(at)
                bends.append(bend)
        self.bent_ = np.array(bent, np.int64)
        self.starts_, self.knees_ = np.array(bends, float).reshape(-1, 2).T.copy()
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        result = X.copy(order="K")
        result[:, self.bent_] = np.arcsinh((X[:, self.bent_] - self.starts_) / self.knees_)
        return result


def _best_bend(x: np.ndarray, Y: np.ndarray) -> tuple[float, float] | None:
    if len(x) < 20 or not (scale := x.std()):
        return None
    skew = np.mean(((x - x.mean()) / scale) ** 3)
    if abs(skew) < _SKEWED or len(np.unique(x)) < 5:
        return None
    # From the end that the values crowd against, unless there is a tail on that side too.
    low, middle, high = np.quantile(x, [0.01, 0.5, 0.99])
    near, far = (low, high) if skew > 0 else (high, low)
    start = near if abs(far - middle) > 2 * abs(middle - near) else middle
    knees = np.median(np.abs(x - start)[x != start]) * np.array(_KNEES)
    tried = np.column_stack([(x - x.mean()) / scale, np.arcsinh((x - start)[:, None] / knees)])
    best = int(explained_by_line(tried, Y).argmax())
    return (float(start), float(knees[best - 1])) if best else None
