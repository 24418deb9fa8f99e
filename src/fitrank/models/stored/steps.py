"""scikit-learn's preprocessing steps and reductions.

A step's `sources` says which of the user's columns each output came from. It is None for a step
that mixes its inputs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np

from fitrank.models.preprocessing import Sources, Step
from fitrank.models.stored.forms import Plain, dense, require
from fitrank.tables import Text


def as_matrix(X: Any) -> Any:
    """Typed columns side by side, as objects if there is text among them."""
    if not isinstance(X, dict):
        return X
    if not any(isinstance(column, Text) for column in X.values()):
        return np.array(list(X.values()), float).T
    cells = [
        np.array([*column.labels, np.nan], object)[column.codes]
        if isinstance(column, Text)
        else column
        for column in X.values()
    ]
    return np.array(cells, object).T


def transformed(steps: Sequence[Any], X: Any) -> Any:
    """`X` is a matrix, or typed columns by name."""
    for step in steps:
        X = step.transform(X if isinstance(step, Step | InTurn | SideBySide) else as_matrix(X))
    return X


def sources_of(steps: Sequence[Any], sources: Sources | None) -> Sources | None:
    for step in steps:
        sources = None if sources is None else step.sources(sources)
    return sources


@dataclass(frozen=True, eq=False)
class InTurn(Plain):
    steps: list[Any]

    def transform(self, X: Any) -> Any:
        return transformed(self.steps, X)

    def sources(self, before: Sources) -> Sources | None:
        return sources_of(self.steps, before)


@dataclass(frozen=True, eq=False)
class SideBySide(Plain):
    """Each list of inputs through its own steps."""

    parts: list[tuple[list[int], list[Any]]]

    def transform(self, X: Any) -> np.ndarray:
        outputs, named = [], list(X.items()) if isinstance(X, dict) else None
        for at, steps in self.parts:
            own = dict(named[i] for i in at) if named else X[:, at]
            outputs.append(dense(as_matrix(transformed(steps, own))))
        return np.concatenate(outputs, axis=1, dtype=float, casting="unsafe")

    def sources(self, before: Sources) -> Sources | None:
        found = [sources_of(steps, [before[i] for i in at]) for at, steps in self.parts]
        return None if None in found else [each for part in found for each in part or ()]


@dataclass(frozen=True, eq=False)
class Imputed(Plain):
    """The inputs in `kept` with their gaps filled, then whether those in `marked` had a gap."""

    fills: np.ndarray
    kept: np.ndarray
    marked: np.ndarray
    gap: float | str

    def transform(self, X: np.ndarray) -> np.ndarray:
        gaps = np.not_equal(X, X) if self.gap != self.gap else np.asarray(self.gap == X)
        return np.hstack([np.where(gaps, self.fills, X)[:, self.kept], gaps[:, self.marked] * 1.0])

    def sources(self, before: Sources) -> Sources:
        return [before[at] for at in (*self.kept, *self.marked)]


def simple_imputer(step: Any) -> Imputed:
    require(isinstance(step.missing_values, str | int | float), "another mark for a gap")
    fills = step.statistics_
    if not any(isinstance(fill, str) for fill in fills):
        fills = fills.astype(float)
    kept = np.flatnonzero((fills == fills) | step.keep_empty_features)
    marked = step.indicator_.features_ if step.add_indicator else np.arange(0)
    return Imputed(fills, kept, marked, step.missing_values)


@dataclass(frozen=True, eq=False)
class Scaled(Plain):
    """In this order, so that each of the scalers is repeated to the last bit."""

    subtract: np.ndarray | float = 0.0
    divide: np.ndarray | float = 1.0
    multiply: np.ndarray | float = 1.0
    add: np.ndarray | float = 0.0
    limits: tuple[float, float] | None = None

    def transform(self, X: np.ndarray) -> np.ndarray:
        X = (np.asarray(X, float) - self.subtract) / self.divide * self.multiply + self.add
        return X.clip(*self.limits) if self.limits else X

    def sources(self, before: Sources) -> Sources:
        return before


def standard_scaler(step: Any) -> Scaled:
    return Scaled(step.mean_ if step.with_mean else 0.0, step.scale_ if step.with_std else 1.0)


def robust_scaler(step: Any) -> Scaled:
    centre = step.center_ if step.with_centering else 0.0
    return Scaled(centre, step.scale_ if step.with_scaling else 1.0)


def min_max_scaler(step: Any) -> Scaled:
    limits = step.feature_range if step.clip else None
    return Scaled(multiply=step.scale_, add=step.min_, limits=limits)


@dataclass(frozen=True, eq=False)
class Encoded(Plain):
    """Each input's `categories`, among which None is a gap, as one-hot columns or by `tables`.

    A table has a row for each category, and a last one for any other, which `strict` refuses.
    """

    categories: list[list[Any]]
    strict: bool
    tables: list[np.ndarray] | None = None

    @cached_property
    def _codes(self) -> list[dict[Any, int]]:
        return [{label: code for code, label in enumerate(each)} for each in self.categories]

    def transform(self, X: np.ndarray) -> np.ndarray:
        outputs = []
        for at, known in enumerate(self._codes):
            other, cells = len(known), X[:, at].tolist()
            codes = np.array([known.get(cell if cell == cell else None, other) for cell in cells])
            if self.strict and (codes == other).any():
                raise ValueError("it takes no new category")
            outputs.append(
                self.tables[at][codes] if self.tables else codes[:, None] == range(other)
            )
        return np.concatenate(outputs, axis=1, dtype=float)

    def sources(self, before: Sources) -> Sources:
        widths = [t.shape[1] for t in self.tables] if self.tables else map(len, self.categories)
        return [source for source, width in zip(before, widths, strict=True) for _ in range(width)]


def _categories(step: Any) -> list[list[Any]]:
    require(not getattr(step, "_infrequent_enabled", False), "rare categories in one")
    return [[x if x == x else None for x in each.tolist()] for each in step.categories_]


def one_hot_encoder(step: Any) -> Encoded:
    categories = _categories(step)
    require(not step.sparse_output or sum(map(len, categories)) < 1000, "a wide sparse matrix")
    tables = None
    if step.drop_idx_ is not None:
        tables = [
            np.delete(np.eye(len(each) + 1, len(each)), [] if at is None else at, axis=1)
            for each, at in zip(categories, step.drop_idx_, strict=True)
        ]
    return Encoded(categories, step.handle_unknown == "error", tables)


def ordinal_encoder(step: Any) -> Encoded:
    categories, gap, other = _categories(step), step.encoded_missing_value, step.unknown_value
    tables = [
        np.array([[gap if x is None else code] for code, x in enumerate(each)] + [[other]], float)
        for each in categories
    ]
    return Encoded(categories, step.handle_unknown == "error", tables)


def target_encoder(step: Any) -> Encoded:
    width = np.size(step.target_mean_)
    tables = [
        np.vstack([np.column_stack(step.encodings_[at : at + width]), step.target_mean_])
        for at in range(0, len(step.encodings_), width)
    ]
    return Encoded(_categories(step), False, tables)


@dataclass(frozen=True, eq=False)
class Selected(Plain):
    kept: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.kept]

    def sources(self, before: Sources) -> Sources:
        return [before[at] for at in self.kept]


def select_k_best(step: Any) -> Selected:
    scores = np.where(np.isnan(step.scores_), np.finfo(float).min, step.scores_)
    order = np.argsort(scores, kind="stable")[::-1]
    return Selected(np.sort(order[: None if step.k == "all" else step.k]))


def variance_threshold(step: Any) -> Selected:
    return Selected(np.flatnonzero(step.variances_ > step.threshold))


@dataclass(frozen=True, eq=False)
class Projected(Plain):
    """`components` is [output, input]."""

    mean: np.ndarray
    components: np.ndarray
    scales: np.ndarray | float

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.asarray((X @ self.components.T - self.mean @ self.components.T) / self.scales)

    def sources(self, before: Sources) -> None:
        return None


def pca(step: Any) -> Projected:
    scales = np.sqrt(step.explained_variance_).clip(np.finfo(float).eps) if step.whiten else 1.0
    return Projected(step.mean_, step.components_, scales)


@dataclass(frozen=True, eq=False)
class Products(Plain):
    """For each degree, the inputs to multiply as [output, factor]."""

    factors: list[np.ndarray]

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([X[:, each].prod(axis=2) for each in self.factors])

    def sources(self, before: Sources) -> None:
        return None


def polynomial_features(step: Any) -> Products:
    choose = combinations if step.interaction_only else combinations_with_replacement
    low, high = (1, step.degree) if np.ndim(step.degree) == 0 else step.degree
    degrees = [0] * step.include_bias + list(range(max(low, 1), high + 1))
    found = (list(choose(range(step.n_features_in_), degree)) for degree in degrees)
    return Products([np.array(each, np.intp) for each in found if each])
