"""Arithmetic on pairs of columns, which trees can only approach by many splits."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fitrank.models.preprocessing.screening import bin_means, explained_by_bins, in_bins, sampled
from fitrank.models.preprocessing.step import Sources, Step

_MOST_ROWS, _MOST_SCREENED, _MOST_PAIRED = 3_000, 1_000, 16
N_PAIRS = 8
_BINS, _SHORTLIST = 8, 60
# As a multiple of the variance. A useless column gains about one for each bin.
_BEYOND_CHANCE = 2 * _BINS
_LARGEST = 1e30
# Applied to columns that are divided by their typical size, so that units change nothing.
_OPERATIONS = (np.divide, np.multiply, np.subtract, np.add)


@dataclass(eq=False)
class Ratios(Step):
    """The inputs, then the ratios, products, differences and sums that add most to them.

    A pair is judged by what it explains beyond a sum of curves in single columns. The first
    `n_categories` columns are codes, and are not paired. There are always `N_PAIRS` more outputs,
    of which those that are not worth having are 0.
    """

    n_categories: int = 0
    n_classes: int = 0

    def sources(self, before: Sources) -> Sources:
        pairs = zip(self.first_, self.second_, strict=True)
        added = [tuple(dict.fromkeys((*before[a], *before[b]))) for a, b in pairs]
        return [*before, *added, *before[:1] * (N_PAIRS - len(added))]

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        X, Y = sampled(X[:, :_MOST_SCREENED], y, self.n_classes > 0, _MOST_ROWS)
        bins = in_bins(X, _BINS)
        bins[: self.n_categories] = X[:, : self.n_categories].T.clip(max=_BINS * 3)
        order = np.argsort(-explained_by_bins(bins, Y), kind="stable")
        varied = [at for at in order if at >= self.n_categories and len(np.unique(X[:, at])) > 5]
        paired = np.array(varied[:_MOST_PAIRED], np.int64)
        for at in [*order[: 2 * _MOST_PAIRED]] * 3:
            Y = Y - 0.7 * bin_means(bins[at], Y)
        first, second = (
            np.tile(paired[each], len(_OPERATIONS)) for each in np.triu_indices(len(paired), 1)
        )
        operations = np.arange(len(_OPERATIONS)).repeat(len(first) // len(_OPERATIONS))
        sizes = np.ones(X.shape[1])
        sizes[paired] = np.nanstd(X[:, paired], axis=0)
        tried = _combined(X, first, second, operations, sizes[first] / sizes[second])
        best = _most_telling(in_bins(tried, _BINS), Y)
        self.first_, self.second_, self.operations_ = first[best], second[best], operations[best]
        self.factors_ = sizes[self.first_] / sizes[self.second_]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        added = _combined(X, self.first_, self.second_, self.operations_, self.factors_)
        return np.hstack([X, added, np.zeros((len(X), N_PAIRS - added.shape[1]))])


def _combined(
    X: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    operations: np.ndarray,
    factors: np.ndarray,
) -> np.ndarray:
    left, right = X[:, first], X[:, second] * factors
    with np.errstate(all="ignore"):
        for code, operation in enumerate(_OPERATIONS):
            operation(left, right, out=left, where=operations == code)
    return np.asarray(left.clip(-_LARGEST, _LARGEST))


def _most_telling(bins: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """One by one, each for what the earlier ones leave, until the gain could be chance."""
    shortlist = np.argsort(-explained_by_bins(bins, Y), kind="stable")[:_SHORTLIST]
    chosen = list[int]()
    while len(chosen) < min(N_PAIRS, len(shortlist)):
        gains = explained_by_bins(bins[shortlist], Y)
        if gains.max() <= _BEYOND_CHANCE * np.sum(Y**2) / len(Y):
            break
        chosen.append(int(shortlist[gains.argmax()]))
        Y = Y - bin_means(bins[chosen[-1]], Y)
    return np.array(chosen, np.int64)
