"""A whole pipeline as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pickle import dumps
from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array

from fitrank.models.stored.forms import Learner, Plain
from fitrank.models.stored.kernels import Kernel, SupportVectors
from fitrank.models.stored.linear import Linear
from fitrank.models.stored.steps import as_matrix, sources_of, transformed
from fitrank.models.stored.wrappers import Rescaled
from fitrank.tables import Values

_CELLS_A_PART, _FEWEST_ROWS = 200_000, 1_000


@dataclass(frozen=True, eq=False)
class Call(Plain):
    """A class by its name with the arguments to make one. With None, the class or function."""

    path: str
    params: dict[str, Any] | None


@dataclass(frozen=True, eq=False)
class StoredPipeline(Plain):
    """`steps` and `learner` predict. The rest is for those who ask for scikit-learn's pipeline.

    `unfitted` has each part's name and how to make it anew, or None for a step of our own.
    `learned` has a few of the last part's public attributes.
    """

    steps: list[Any]
    learner: Learner
    unfitted: list[tuple[str, Call | None]]
    learned: dict[str, Any]

    def prepared(self, values: Values) -> Any:
        return as_matrix(transformed(self.steps, values))

    def scores(self, values: Values, encoded: dict[bytes, Any]) -> np.ndarray:
        """`encoded` keeps the first step's outputs for these rows, since a blend's are alike."""
        steps, learner = self._shortened
        if self._first_step not in encoded:
            encoded[self._first_step] = transformed(steps[:1], values)
        parts = _in_parts(encoded[self._first_step])
        return np.concatenate([learner.scores(as_matrix(transformed(steps[1:], X))) for X in parts])

    @cached_property
    def _first_step(self) -> bytes:
        return sha256(dumps(self._shortened[0][:1])).digest()

    @cached_property
    def _shortened(self) -> tuple[list[Any], Learner]:
        """With the same scores. A linear model of a kernel's features is one sum of kernels."""
        last = self.steps[-1] if self.steps else None
        inner = self.learner.learner if isinstance(self.learner, Rescaled) else self.learner
        if isinstance(last, Kernel) and isinstance(inner, Linear):
            kernel = replace(last, weights=last.weights @ inner.weights)
            return self.steps[:-1], SupportVectors(kernel, inner.intercepts)
        return self.steps, self.learner

    def shares(self, columns: Sequence[str]) -> Any:
        """How much of each of the learner's inputs is owed to each column. None if they mix."""
        sources = sources_of(self.steps, [(name,) for name in columns])
        if sources is None:
            return None
        at = {name: number for number, name in enumerate(columns)}
        cells = [(1 / len(own), i, at[name]) for i, own in enumerate(sources) for name in own]
        weights, *places = zip(*cells, strict=True)
        return coo_array((weights, places), shape=(len(sources), len(columns))).tocsr()


def _in_parts(X: Any) -> list[Any]:
    """Later steps may make many columns of each, and several copies of those."""
    if not isinstance(X, np.ndarray):
        return [X]
    size = max(_FEWEST_ROWS, _CELLS_A_PART // max(X.shape[1], 1))
    return [X[start : start + size] for start in range(0, len(X), size)]
