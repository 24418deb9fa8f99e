"""Support vector machines. One kernel matrix serves every C."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
lazy from sklearn.utils import check_array, gen_batches

from fitrank.metrics import Output
from fitrank.models.family import Family, Sharing, Size, is_positive
from fitrank.models.sample import Sample
from fitrank.models.stored.kernels import support_vectors

# A matrix of 8,000 rows takes 512 MB in each worker.
_MAX_ROWS = 8000
# Kernels come from sums of squares. Past this, their rounding is not libsvm's to within 1e-9.
_MAX_SQUARES = 1e7


def _one_matrix(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    X, X_new = check_array(sample.X, dtype=float), check_array(sample.X_new, dtype=float)
    if max(len(X), len(X_new)) > _MAX_ROWS:
        raise ValueError("the kernel matrix would be too large")
    if sample.weight is not None and not sample.weight.all():
        raise ValueError("libsvm drops rows of no weight, and loses its place in the matrix")
    sample = replace(sample, X=_kernel(models[0], X, X), X_new=_kernel(models[0], X_new, X))
    for model in models:
        fitted = sample.fit(clone(model).set_params(kernel="precomputed"))
        margins = fitted.decision_function(sample.X_new) if sample.n_classes else None
        yield Output(fitted.predict(sample.X_new), margins=margins)


def _kernel(model: Any, rows: np.ndarray, X: np.ndarray) -> np.ndarray:
    gamma = 1.0 if model.kernel == "linear" else model.gamma
    if gamma == "auto":
        gamma = 1 / X.shape[1]
    elif gamma == "scale":
        gamma = 1 / (X.shape[1] * X.var()) if X.var() else 1.0
    if gamma * np.square(rows).sum(axis=1).max() > _MAX_SQUARES:
        raise ValueError("the values are too large for the kernel to be exact")
    if model.kernel == "linear":
        return np.asarray(linear_kernel(rows, X))
    # In batches, which stay in the processor's cache.
    matrix = np.empty((len(rows), len(X)))
    for batch in gen_batches(len(rows), 256):
        matrix[batch] = rbf_kernel(rows[batch], X, gamma=gamma)
    return matrix


def _has_plain_kernel(model: Any) -> bool:
    width = model.gamma in ("scale", "auto") or is_positive(model.gamma)
    return width and model.kernel in ("linear", "rbf")


def _seconds(model: Any, size: Size) -> float:
    return float(5e-10 * size.n_rows**2 * (size.n_columns + 20) * (1 + model.C) ** 0.3)


_AXES = ("C", "class_weight", "epsilon")

SVM = Family(
    name="svm",
    summary="Support vector classifier",
    classifier="sklearn.svm.SVC",
    grid={"C": [0.1, 1, 10], "kernel": ["linear", "rbf"]},
    class_weights=True,
    complexity=5,
    seconds=_seconds,
    sharing=Sharing(
        axes=_AXES,
        apart=_AXES,
        safe=("cache_size", "gamma", "kernel", "shrinking", "tol"),
        applies=_has_plain_kernel,
        run=_one_matrix,
    ),
    stored=support_vectors,
)
SVR = replace(
    SVM,
    name="svr",
    summary="Support vector regressor",
    classifier=None,
    regressor="sklearn.svm.SVR",
)
