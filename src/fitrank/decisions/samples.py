"""The sets of rows that rules are fitted on, arranged so that one pass serves them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fitrank.metrics import Truth


def row_weights(truth: Truth) -> np.ndarray:
    return np.ones(len(truth)) if truth.weight is None else truth.weight


def thinned(truth: Truth, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Every n-th row, to leave at most so many of a class, and how many rows each stands for."""
    classes = truth.values if truth.n_classes else np.zeros(len(truth), np.int8)
    sizes = np.bincount(classes)
    strides = -(-sizes // most)
    order = np.argsort(classes, kind="stable")
    codes = classes[order]
    taken = order[(np.arange(len(order)) - (sizes.cumsum() - sizes)[codes]) % strides[codes] == 0]
    return taken, strides[classes[taken]]


@dataclass(frozen=True)
class Samples:
    """One sample of rows for each fold: `uses[i, j]` says whether fold i's rule may see fold j.

    `fold` gives each row's fold. `weight` has a mean of 1, so that a total counts rows.
    """

    fold: np.ndarray
    weight: np.ndarray
    uses: np.ndarray

    @staticmethod
    def of(
        sizes: np.ndarray | list[int], weight: np.ndarray | None, ordered: bool = False
    ) -> Samples:
        """The other folds, or with `ordered` the earlier ones. A lone fold's sample is itself."""
        fold = np.repeat(np.arange(len(sizes)), sizes)
        scaled = np.ones(len(fold)) if weight is None else weight / (weight.mean() or 1.0)
        uses = np.tri(len(sizes), k=-1, dtype=bool)
        if not ordered:
            uses = uses | uses.T
        # The first fold in time has no past. It takes its neighbour, which is as far from it as
        # the others' nearest folds are from them.
        uses[0, min(1, len(sizes) - 1)] = True
        return Samples(fold, scaled, uses)

    @staticmethod
    def whole(truth: Truth) -> Samples:
        """One sample of all the rows, for the rule that new rows get."""
        return Samples.of([len(truth)], truth.weight)

    def __len__(self) -> int:
        return len(self.uses)

    @property
    def worth(self) -> float:
        """The number of independent rows in one unit of weight (Kish's effective size)."""
        return 1 / float(np.mean(self.weight**2) or 1.0)

    def take(self, rows: np.ndarray) -> Samples:
        return replace(self, fold=self.fold[rows], weight=self.weight[rows])

    def totals(self, cells: np.ndarray, n_cells: int) -> np.ndarray:
        """The weight that each sample puts in each cell, given every row's cell."""
        by_fold = np.bincount(self.fold * n_cells + cells, self.weight, len(self) * n_cells)
        return self.uses @ by_fold.reshape(len(self), n_cells)

    def rows(self) -> Iterator[np.ndarray]:
        """Each sample's rows, as a mask."""
        return (folds[self.fold] for folds in self.uses)
