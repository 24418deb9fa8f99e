"""Fitting the linear model that turns the terms of a text into scores."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

# The penalty is a power of this, and the search for it starts at 1.
_STEP, _POWERS = 3.0, range(-3, 6)
_ROWS_TO_TUNE = 1_500
# Standardised columns are brought near the size of TF-IDF, where the solvers converge quickly.
_BESIDE = 0.2


def fit_weights(
    matrices: Sequence[Any],
    beside: np.ndarray | None,
    y: np.ndarray,
    rows: np.ndarray,
    classification: bool,
    n_scores: int,
    cv: Any,
) -> tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]:
    """For each matrix: weights as [score, term], its mean scores, and its rows' held-out scores.

    The matrices hold these `rows` alone. All columns are fitted together, by ridge regression or
    by linear support vectors, with the penalty that does best on held-out rows.
    """
    others = [] if beside is None else [sparse.csr_array(_BESIDE * beside[rows].clip(-5, 5))]
    X, Y = sparse.hstack([*matrices, *others], "csr"), _targets(y[rows], classification, n_scores)
    folds = _folds(cv, rows, len(y))

    @cache
    def fitted(fold: int, power: int) -> tuple[np.ndarray, np.ndarray]:
        fit = ~folds[fold]
        return _fit(X[fit], Y[fit], classification, _STEP**power)

    @cache
    def loss(power: int) -> float:
        total = 0.0
        for fold, held in enumerate(folds[: -(-_ROWS_TO_TUNE * len(folds) // len(rows))]):
            weights, intercepts = fitted(fold, power)
            errors = Y[held] - X[held] @ weights.T - intercepts
            total += ((errors * Y[held]).clip(0) ** 2 if classification else errors**2).sum()
        return total

    power = _downhill(loss)
    weights = _fit(X, Y, classification, _STEP**power)[0].astype(np.float32)
    parts = list(pairwise(np.cumsum([0, *(matrix.shape[1] for matrix in matrices)])))
    offsets, scores = [], []
    for matrix, (start, stop) in zip(matrices, parts, strict=True):
        offsets.append((matrix @ weights[:, start:stop].T).mean(axis=0))
        scores.append(np.zeros(Y.shape))
        for fold, held in enumerate(folds):
            every = matrix @ fitted(fold, power)[0][:, start:stop].T
            scores[-1][held] = every[held] - every.mean(axis=0)
    return [weights[:, start:stop].copy() for start, stop in parts], offsets, scores


def _targets(y: np.ndarray, classification: bool, n_scores: int) -> np.ndarray:
    """Standardised numbers, or 1 and -1 for each class that gets a score."""
    if not classification:
        return ((y - y.mean()) / (y.std() or 1))[:, None]
    codes = np.unique(y, return_inverse=True)[1]
    commonest = np.argsort(-np.bincount(codes, minlength=n_scores), kind="stable")
    scored = [1] if n_scores == 1 else np.sort(commonest[:n_scores])
    return np.where(codes[:, None] == scored, 1.0, -1.0)


def _folds(cv: Any, rows: np.ndarray, n_rows: int) -> list[np.ndarray]:
    """For each fold, which of the rows it holds out."""
    if isinstance(cv, int):
        part = np.random.default_rng(0).permutation(n_rows)[rows] % cv
        folds = [part == number for number in range(cv)]
    else:
        folds = [np.isin(rows, held) for _, held in cv]
    return [held for held in folds if 0 < held.sum() < len(held)]


def _fit(X: Any, Y: np.ndarray, classes: bool, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    weights, intercepts = np.zeros((Y.shape[1], X.shape[1])), Y[0].copy()
    model = (
        LinearSVC(C=1 / penalty, dual=True, tol=0.1, max_iter=50, random_state=0)
        if classes
        else Ridge(penalty, solver="lsqr", tol=1e-3, max_iter=100)
    )
    # A rough fit is as good an input as an exact one.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for at in np.flatnonzero(np.ptp(Y, axis=0)):
            model.fit(X, Y[:, at])
            weights[at], intercepts[at] = model.coef_.ravel(), np.ravel(model.intercept_)[0]
    return weights, intercepts


def _downhill(loss: Callable[[int], float]) -> int:
    power = 0
    for direction in (1, -1):
        while power + direction in _POWERS and loss(power + direction) < loss(power):
            power += direction
    return power
