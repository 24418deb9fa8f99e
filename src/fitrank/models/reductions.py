"""One declaration per reduction: a step between the preprocessing and the model.

One decomposition, or one ranking of the columns, serves every size.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.decomposition import PCA
lazy from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_classif, f_regression
lazy from sklearn.preprocessing import PolynomialFeatures

from fitrank.errors import ConfigError, nearest
from fitrank.models.families import library_of
from fitrank.models.family import Grid

type Build = Callable[[str], tuple[Any, Grid]]


@dataclass(frozen=True)
class Reduction:
    """`build` takes the task and returns a transformer (None for none) and its default grid."""

    name: str
    summary: str
    build: Build
    grid: Grid


def _declare(name: str, summary: str, grid: Grid, make: Callable[[str], Any]) -> Reduction:
    return Reduction(name, summary, lambda task: (make(task), grid), grid)


_BUILT_IN = (
    _declare("none", "The columns as they are", {}, lambda task: None),
    _declare("pca", "Principal components", {"n_components": [0.95]}, lambda task: PCA()),
    _declare(
        "select_k_best",
        "The k columns with the highest F statistic",
        {"k": [5, 10]},
        lambda task: SelectKBest(f_classif if task == "classification" else f_regression),
    ),
    _declare(
        "variance_threshold",
        "Only the columns that vary",
        {"threshold": [0.0, 0.01]},
        lambda task: VarianceThreshold(),
    ),
    _declare(
        "polynomial_features",
        "The columns and their products",
        {"degree": [2]},
        lambda task: PolynomialFeatures(include_bias=False),
    ),
)
REDUCTIONS = {reduction.name: reduction for reduction in _BUILT_IN}


def get_reduction(name: str) -> Reduction:
    if name not in REDUCTIONS:
        raise ConfigError(f'"{name}" is not a reduction. {nearest(name, REDUCTIONS)}')
    return REDUCTIONS[name]


def register_reduction[F: Build](name: str) -> Callable[[F], F]:
    """Give a name to a factory that takes the task and returns a transformer and its grid."""
    if any(name == reduction.name for reduction in _BUILT_IN):
        raise ConfigError(f'"{name}" is a built-in reduction. Choose another name.')

    def register(factory: F) -> F:
        summary = (factory.__doc__ or "").strip().partition("\n")[0]
        REDUCTIONS[name] = Reduction(name, summary, factory, {})
        return factory

    return register


def at_full_size(step: Any, shape: tuple[int, ...]) -> Any | None:
    """The unfitted step that `cut_down` can turn into this one, if there is such a thing."""
    name = type(step).__name__ if library_of(step) == "sklearn" and len(shape) == 2 else ""
    if name == "SelectKBest" and isinstance(step.k, Integral) and int(step.k) >= 0:
        return clone(step).set_params(k="all")
    if name == "PCA" and _is_exact(step, *shape):
        return clone(step).set_params(n_components=None)
    return None


def _is_exact(pca: Any, n_rows: int, n_columns: int) -> bool:
    size = pca.n_components
    share = isinstance(size, float) and 0 < size < 1
    if not share and not (isinstance(size, Integral) and 1 <= int(size) <= min(n_rows, n_columns)):
        return False
    # Otherwise scikit-learn may pick a randomised solver, whose result depends on the size.
    # The solver for tall tables is also the only one whose fit_transform equals its transform.
    tall = n_columns <= 1000 and n_rows >= 10 * n_columns
    return pca.svd_solver == "covariance_eigh" or (pca.svd_solver == "auto" and tall)


def cut_down(full: Any, step: Any) -> Any:
    """A transformer that does what `step` would do once fitted."""
    cut = copy(full)
    if hasattr(step, "k"):
        cut.k = step.k
        return cut
    size = step.n_components
    if isinstance(size, float):
        size = np.searchsorted(np.cumsum(full.explained_variance_ratio_), size, side="right") + 1
    cut.components_ = full.components_[:size].copy()
    cut.explained_variance_ = full.explained_variance_[:size]
    cut.n_components_ = len(cut.components_)
    return cut
