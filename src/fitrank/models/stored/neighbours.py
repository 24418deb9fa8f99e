"""Nearest neighbours: the training rows, indexed again on first use.

Which of two neighbours at one distance is taken depends on the search, so the search stays
scikit-learn's. It is reached through the public constructor and `fit`, which learns nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from fitrank.models.stored.forms import Learner, class_name, require

_SEARCH = ("n_neighbors", "weights", "algorithm", "leaf_size", "metric", "metric_params", "p")


@dataclass(frozen=True, eq=False)
class Neighbours(Learner):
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


def neighbours(model: Any) -> Neighbours:
    require(isinstance(model._fit_X, np.ndarray), "sparse rows")
    search = {name: getattr(model, name) for name in _SEARCH} | {"algorithm": model._fit_method}
    if class_name(model).endswith("Classifier"):
        return Neighbours(model._fit_X, model._y, search, link="shares")
    return Neighbours(model._fit_X, np.asarray(model._y), search)
