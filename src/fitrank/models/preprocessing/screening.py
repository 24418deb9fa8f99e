"""How much columns say about the target, for the steps that choose among many."""

from typing import Any

import numpy as np

_MOST_CLASSES = 8


def sampled(
    X: np.ndarray, y: Any, classification: bool, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, and their target as centred columns: numbers, or marks of the main classes."""
    rows = np.random.default_rng(0).permutation(len(X))[:most]
    y = np.asarray(y)[rows]
    if classification:
        codes = np.unique(y, return_inverse=True)[1]
        Y = codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:_MOST_CLASSES]
    else:
        Y = y[:, None]
    return X[rows], Y - Y.mean(axis=0)


def explained_by_line(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """For each column, the sum of squares that a straight line in it explains. Gaps say nothing."""
    centred = np.nan_to_num(X - np.nanmean(X, axis=0))
    return np.asarray(((Y.T @ centred) ** 2).sum(axis=0) / (centred**2).sum(axis=0).clip(1e-300))


def in_bins(X: np.ndarray, n_bins: int) -> np.ndarray:
    """Each column's quantile bins, as [column, row]. Equal values share one, as do gaps."""
    columns = np.ascontiguousarray(X.T)
    cuts = np.sort(columns)[:, np.arange(1, n_bins) * len(X) // n_bins]
    bins = np.zeros(columns.shape, np.int8)
    for cut in cuts.T:
        bins += columns > cut[:, None]
    return np.where(np.isnan(columns), n_bins, bins)


def bin_means(bins: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """For each row, the mean of `Y` in its bin of one column."""
    counts = np.bincount(bins).clip(1)
    return np.column_stack([np.bincount(bins, each) / counts for each in Y.T])[bins]


def explained_by_bins(bins: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """For each column, the sum of squares that the means of its bins explain."""
    return np.array([np.sum(bin_means(each, Y) ** 2) for each in bins])
