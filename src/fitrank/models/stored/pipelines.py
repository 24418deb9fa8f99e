"""A whole pipeline as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array

from fitrank.models.stored.forms import Learner, Plain
from fitrank.models.stored.steps import as_matrix, sources_of, transformed
from fitrank.tables import Values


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

    def scores(self, values: Values) -> np.ndarray:
        return self.learner.scores(self.prepared(values))

    def shares(self, columns: Sequence[str]) -> Any:
        """How much of each of the learner's inputs is owed to each column. None if they mix."""
        sources = sources_of(self.steps, [(name,) for name in columns])
        if sources is None:
            return None
        at = {name: number for number, name in enumerate(columns)}
        cells = [(1 / len(own), i, at[name]) for i, own in enumerate(sources) for name in own]
        weights, *places = zip(*cells, strict=True)
        return coo_array((weights, places), shape=(len(sources), len(columns))).tocsr()
