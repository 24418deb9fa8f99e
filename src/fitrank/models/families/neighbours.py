"""Nearest neighbours. One query at the largest k serves every k and both weightings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from fitrank.metrics import Output
from fitrank.models.family import Family, Sharing, is_count
from fitrank.models.outputs import most_probable
from fitrank.models.sample import Sample
from fitrank.models.stored.forms import Learner, class_name, require

_SEARCH = ("n_neighbors", "weights", "algorithm", "leaf_size", "metric", "metric_params", "p")


def _one_query(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    ks = sorted({model.n_neighbors for model in models})
    if 2 * (ks[-1] + 1) >= len(sample.y):
        raise ValueError("with so few rows, the search algorithm depends on k")
    index = sample.fit(clone(models[0]).set_params(n_neighbors=ks[-1]))
    distances, rows = index.kneighbors(sample.X_new, ks[-1] + 1)
    nearest: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    for k in ks:
        if _tie_matters(distances, sample.y[rows], k):
            # Which of several equally distant rows counts as the k-th depends on k itself.
            nearest[k] = index.kneighbors(sample.X_new, k)
        else:
            nearest[k] = distances[:, :k], rows[:, :k]
    for model in models:
        output = _vote(*nearest[model.n_neighbors], model.weights, sample)
        if _by_rounding(model, output):
            output = replace(output, predicted=sample.fit(model).predict(sample.X_new))
        yield output


def _by_rounding(model: Any, output: Output) -> bool:
    """Whether two classes come so close that the order of a sum decides between them."""
    if output.probabilities is None or model.weights == "uniform":
        return False
    shares = output.probabilities
    return bool(((shares > shares.max(axis=1, keepdims=True) - 1e-12).sum(axis=1) > 1).any())


def _output(model: Any, X: Any) -> Output | None:
    output = most_probable(model, X)
    return None if _by_rounding(model, output) else output


def _tie_matters(distances: np.ndarray, targets: np.ndarray, k: int) -> bool:
    tied = np.isclose(distances, distances[:, k - 1, None], rtol=1e-12, atol=0)
    differ = (tied & (targets != targets[:, k - 1, None])).any(axis=1)
    # A tie that runs to the last column may include rows that the query did not return.
    return bool((tied[:, k] & (differ | tied[:, -1])).any())


def _vote(distances: np.ndarray, rows: np.ndarray, weighting: str, sample: Sample) -> Output:
    weights = np.ones(rows.shape)
    if weighting == "distance":
        with np.errstate(divide="ignore"):
            weights = 1 / distances
        exact = np.isinf(weights)
        twins = exact.any(axis=1)
        weights[twins] = exact[twins]
    targets = sample.y[rows]
    if not sample.n_classes:
        return Output((targets * weights).sum(axis=1) / weights.sum(axis=1))
    cells = targets + sample.n_classes * np.arange(len(rows))[:, None]
    flat = np.bincount(cells.ravel(), weights.ravel(), len(rows) * sample.n_classes)
    votes = flat.reshape(len(rows), -1)
    return Output(votes.argmax(axis=1), votes / votes.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Neighbours(Learner):
    """The training rows, indexed again on first use.

    Which of two neighbours at one distance is taken depends on the search, so the search stays
    scikit-learn's. It is reached through the public constructor and `fit`, which learns nothing.
    """

    rows: np.ndarray
    targets: np.ndarray
    search: dict[str, Any]

    @cached_property
    def _index(self) -> Any:
        kind = KNeighborsClassifier if self.link == "shares" else KNeighborsRegressor
        return kind(**{name: self.search[name] for name in _SEARCH}).fit(self.rows, self.targets)

    def scores(self, X: np.ndarray) -> np.ndarray:
        if self.link == "shares":
            return np.asarray(self._index.predict_proba(X))
        return np.asarray(self._index.predict(X)).reshape(-1, 1)


def _stored(model: Any) -> Neighbours:
    require(isinstance(model._fit_X, np.ndarray), "sparse rows")
    search = {name: getattr(model, name) for name in _SEARCH} | {"algorithm": model._fit_method}
    if class_name(model).endswith("Classifier"):
        return Neighbours(model._fit_X, model._y, search, link="shares")
    return Neighbours(model._fit_X, np.asarray(model._y), search)


KNN = Family(
    name="knn",
    summary="Nearest neighbours",
    classifier="sklearn.neighbors.KNeighborsClassifier",
    regressor="sklearn.neighbors.KNeighborsRegressor",
    grid={"n_neighbors": [3, 5, 11], "weights": ["uniform", "distance"]},
    complexity=4,
    seconds=lambda model, size: 5e-11 * size.n_rows**2 * (size.n_columns + 10),
    sharing=Sharing(
        axes=("n_neighbors", "weights"),
        safe=("algorithm", "leaf_size", "metric", "n_jobs", "p"),
        applies=lambda knn: is_count(knn.n_neighbors) and knn.weights in ("uniform", "distance"),
        run=_one_query,
    ),
    output=_output,
    stored=_stored,
)
