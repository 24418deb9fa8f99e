"""What a search leaves behind, and all that a ranking may look at."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from fitrank.metrics import Output, Truth

Status = Literal["ok", "dropped", "failed", "timeout", "baseline"]

OUT_OF_TIME = "The time budget ran out before it had been through every fold."
"""The error of a setting that the budget dropped. Any other dropped setting lost the race."""


@dataclass(frozen=True)
class Validation:
    """The validation rows of every fold, laid end to end, one repeat after another.

    Fold k holds the positions `bounds[k]:bounds[k + 1]`. `rows` gives each position's row in the
    table, and `units` the thing that it is resampled with (its row, group or time), coded from 0.
    With `ordered`, the units are times, and their codes rise with time.
    """

    truth: Truth
    bounds: np.ndarray
    rows: np.ndarray
    units: np.ndarray
    repeats: int = 1
    ordered: bool = False

    @property
    def folds(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]

    @property
    def per_repeat(self) -> int:
        """The number of folds in one repeat."""
        return (len(self.bounds) - 1) // self.repeats

    def repeat_bounds(self, n_folds: int | None = None) -> list[np.ndarray]:
        """The bounds of each repeat's folds. The first `n_folds` may end within a repeat."""
        bounds = self.bounds if n_folds is None else self.bounds[: n_folds + 1]
        firsts = range(0, len(bounds) - 1, self.per_repeat)
        return [bounds[first : first + self.per_repeat + 1] for first in firsts]

    def first(self, n_folds: int) -> Validation:
        """The first folds alone, as a race sees them."""
        head = slice(0, int(self.bounds[n_folds]))
        return Validation(
            self.truth.take(head),
            self.bounds[: n_folds + 1],
            self.rows[head],
            self.units[head],
            max(1, n_folds // self.per_repeat),
            self.ordered,
        )


@dataclass(frozen=True)
class Member:
    """A part of the blend: a candidate's label, the position of its setting, and its weight."""

    label: str
    setting: int
    weight: float


@dataclass(frozen=True)
class Predictions:
    """One choice of a candidate's parameters, and how its trials went.

    `output` covers the first `len(fit_s)` folds, which is all of them when the status is `ok`.
    `learned` holds the parameters that the trials found for the final fit, by early stopping.
    Only the blend has `members`.
    """

    params: dict[str, Any]
    status: Status
    output: Output | None
    fit_s: tuple[float, ...]
    error: str = ""
    learned: dict[str, Any] = field(default_factory=dict)
    members: tuple[Member, ...] = ()
