"""Support vector machines, and Nystroem's approximation of a kernel."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from fitrank.models.stored.forms import Learner, Plain, class_name, require
from fitrank.models.stored.linear import Linear

# So many similarities stay in the processor's cache.
_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Kernel(Plain):
    """A row's similarity to each of `centres`, times `weights[centre, output]`."""

    name: str
    centres: np.ndarray
    weights: np.ndarray
    gamma: float
    degree: float = 3
    offset: float = 0.0

    def transform(self, X: np.ndarray) -> np.ndarray:
        size = max(_CELLS // max(len(self.centres), 1), 64)
        parts = (X[start : start + size] for start in range(0, len(X), size))
        return np.concatenate([self._similarities(part) @ self.weights for part in parts])

    def _similarities(self, X: np.ndarray) -> np.ndarray:
        if self.name != "rbf":
            products = self.gamma * (X @ self.centres.T) + self.offset
            return np.asarray(products**self.degree if self.name == "poly" else np.tanh(products))
        origin, slopes, offsets = self._about_a_centre
        X = X - origin
        exponents = X @ slopes
        exponents -= offsets
        exponents -= self.gamma * (X * X).sum(axis=1)[:, None]
        return np.asarray(np.exp(np.minimum(exponents, 0, out=exponents), out=exponents))

    @cached_property
    def _about_a_centre(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Distances come from products, which lose their digits far from the origin."""
        centres = self.centres - (origin := self.centres[:1].sum(axis=0))
        return origin, 2 * self.gamma * centres.T, self.gamma * (centres**2).sum(axis=1)

    def sources(self, before: Any) -> None:
        return None


@dataclass(frozen=True, eq=False)
class SupportVectors(Learner):
    kernel: Kernel
    intercepts: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.kernel.transform(X) + self.intercepts)


def support_vectors(model: Any) -> Learner:
    require(model.kernel in ("linear", "rbf", "poly", "sigmoid"), "a kernel of its own")
    require(model.probability is not True, "libsvm's probabilities")
    require(not model._sparse, "sparse rows")
    weights, traits = model.dual_coef_.T, dict[str, Any]()
    if class_name(model) == "SVC" and len(model.classes_) == 2:
        traits = {"link": "margin", "margins": True, "tie": 1}
    elif class_name(model) == "SVC":
        require(model.decision_function_shape == "ovr" and not model.break_ties, "other votes")
        weights, traits = _by_pair(model), {"link": "votes", "margins": True}
    if model.kernel == "linear":
        return Linear(model.support_vectors_.T @ weights, model.intercept_, **traits)
    shape = float(model._gamma), model.degree, float(model.coef0)
    kernel = Kernel(model.kernel, model.support_vectors_, weights, *shape)
    return SupportVectors(kernel, model.intercept_, **traits)


def _by_pair(model: Any) -> np.ndarray:
    """libsvm gives each vector a coefficient against each class other than its own."""
    n_classes = len(model.classes_)
    own, weights = np.repeat(np.arange(n_classes), model._n_support), model.dual_coef_
    pairs = combinations(range(n_classes), 2)
    return np.column_stack(
        [(own == i) * weights[j - 1] + (own == j) * weights[i] for i, j in pairs]
    )


def nystroem(step: Any) -> Kernel:
    require(step.kernel == "rbf" and not step.kernel_params, "another kernel than rbf")
    gamma = 1 / step.components_.shape[1] if step.gamma is None else float(step.gamma)
    return Kernel("rbf", step.components_, step.normalization_.T, gamma)
