"""What a worker is given once, what it is asked to do, and what it sends back."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fitrank.metrics import Output
from fitrank.models import Fitted, Setting, Size


@dataclass(frozen=True)
class Problem:
    """The rows, and every split of them as (rows to fit on, rows to predict).

    The first `n_folds` splits are the folds, and the rest serve final fits. `y` holds numbers,
    or codes into `classes`.
    """

    X: Any
    y: np.ndarray
    classes: np.ndarray | None
    splits: tuple[tuple[np.ndarray, np.ndarray], ...]
    n_folds: int
    weight: np.ndarray | None = None
    group: np.ndarray | None = None
    time: np.ndarray | None = None
    gap: float = 0
    seed: int = 0

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def n_columns(self) -> int:
        return math.prod(np.shape(self.X)[1:])

    def guess_s(self, setting: Setting, split: int) -> float:
        return setting.guess_s(Size(len(self.splits[split][0]), self.n_columns, self.n_classes))


@dataclass(frozen=True)
class Job:
    """Settings that share their work, on one split. A `final` fit returns its model too."""

    split: int
    settings: tuple[Setting, ...]
    final: bool = False


@dataclass(frozen=True)
class Trial:
    """A setting on one split. Settings that were fitted together share the seconds equally."""

    status: Literal["ok", "failed", "timeout"]
    output: Output | None = None
    fit_s: float = 0.0
    error: str = ""
    converged: bool = True
    rounds: int | None = None
    predict_us: float | None = None
    model: Fitted | None = None
