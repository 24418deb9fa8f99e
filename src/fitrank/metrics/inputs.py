"""What a metric of tables reads: the truth about some rows, and a model's output for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

type Rows = np.ndarray | slice


def _take(values: np.ndarray | None, rows: Rows) -> np.ndarray | None:
    return None if values is None else values[rows]


@dataclass(frozen=True)
class Costs:
    """What each outcome costs. A gain is negative.

    Classification fills `cells`, indexed [true class, predicted class], with rows as a leading
    axis when the costs differ by row. Regression fills `under` and `over`, per unit of error.
    """

    cells: np.ndarray | None = None
    under: float = 0.0
    over: float = 0.0

    @property
    def by_row(self) -> bool:
        return self.cells is not None and self.cells.ndim == 3

    @property
    def quantile(self) -> float:
        """In regression, the quantile of the truth that is the cheapest answer."""
        return self.under / (self.under + self.over)

    def take(self, rows: Rows) -> Costs:
        return replace(self, cells=_take(self.cells, rows)) if self.by_row else self


@dataclass(frozen=True)
class Truth:
    """True values: numbers, or class codes from 0 to `n_classes - 1` in the classes' order."""

    values: np.ndarray
    n_classes: int = 0
    positive: int | None = None
    weight: np.ndarray | None = None
    costs: Costs | None = None
    labels: np.ndarray | None = None
    """The user's own label for each code, which a registered metric is given in their place."""
    averaged: tuple[int, ...] | None = None
    """The only classes that a macro average may cover, like scikit-learn's `labels`."""
    naive_error: np.ndarray | None = None
    """For each row, what repeating the last value gets wrong in its series: see `naive_errors`."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def flagged_class(self) -> int:
        """The class that flags, rates and curves are about: the positive one, or else class 1."""
        return 1 if self.positive is None else self.positive

    def take(self, rows: Rows) -> Truth:
        return replace(
            self,
            values=self.values[rows],
            weight=_take(self.weight, rows),
            costs=self.costs and self.costs.take(rows),
            naive_error=_take(self.naive_error, rows),
        )

    def in_macro(self, present: np.ndarray) -> np.ndarray:
        """Of the classes that are `present`, along the last axis, those that are averaged."""
        if self.averaged is None:
            return present
        return present & np.isin(np.arange(self.n_classes), self.averaged)


@dataclass(frozen=True)
class Output:
    """A model's answers for some rows.

    `predicted` holds numbers, or class codes of any integer type. `probabilities` has a column
    for every class. `margins` is a decision function: one value a row for two classes, higher
    meaning class 1, and otherwise a column for every class.
    """

    predicted: np.ndarray
    probabilities: np.ndarray | None = None
    margins: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.predicted)

    @property
    def scores(self) -> np.ndarray | None:
        """What a metric of order reads."""
        return self.probabilities if self.margins is None else self.margins

    def take(self, rows: Rows) -> Output:
        return Output(
            self.predicted[rows], _take(self.probabilities, rows), _take(self.margins, rows)
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """The fields that are present, such that `Output(**arrays)` rebuilds it."""
        return {name: values for name, values in vars(self).items() if values is not None}

    @staticmethod
    def stack(parts: Sequence[Output]) -> Output:
        """One output after another, keeping the fields that all of them have."""
        arrays = [part.arrays() for part in parts]
        names = [name for name in arrays[0] if all(name in each for each in arrays)]
        return Output(**{name: np.concatenate([each[name] for each in arrays]) for name in names})


class Statistic(Protocol):
    """A metric on one system's output, digested once so that resampling it is cheap.

    Its units are rows, queries, sentences or images. Errors are positive.
    """

    def __len__(self) -> int:
        """The number of units."""

    def value(self) -> float:
        """The score."""

    def resampled(self, counts: np.ndarray) -> np.ndarray:
        """The score with unit j counted `counts[i, j]` times, for each i; NaN where undefined."""
