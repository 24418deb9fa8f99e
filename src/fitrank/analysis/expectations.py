"""What to expect of a model on new rows like those of training, from its out-of-fold output."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fitrank.analysis.profile import clumping
from fitrank.decisions import Constraint
from fitrank.metrics import Output
from fitrank.ranking import Interval, Validation

_CLASSES = 20


@dataclass(frozen=True)
class Signal:
    """A number that each prediction gives, and whose mean a batch should repeat.

    It is the predicted `value`, its `distance` from `about`, whether the answer is the class
    `about` (`share`), or the `probability` of that class. Means are compared, and not whole
    distributions, because a refit moves every leaf's value a little and keeps the mean.
    """

    kind: Literal["value", "distance", "share", "probability"]
    about: float = 0

    def of(self, output: Output) -> np.ndarray:
        if self.kind == "probability":
            assert output.probabilities is not None
            return output.probabilities[:, int(self.about)].astype(float)
        if self.kind == "share":
            return np.asarray(output.predicted == self.about, float)
        values = output.predicted.astype(float)
        return values if self.kind == "value" else abs(values - self.about)


@dataclass(frozen=True)
class Habit:
    """A signal on rows that the model had not seen.

    `variance` is among rows, and `truth_variance` is that of a model that is always right.
    `between` is the variance among the means of `folds` models, each on `fold_rows` rows.
    """

    signal: Signal
    mean: float
    variance: float
    truth_variance: float
    between: float
    folds: int
    fold_rows: float
    clumping: float


@dataclass(frozen=True)
class Expected:
    """A metric's interval on new rows, and its score in each fold of the first repeat."""

    metric: str
    interval: Interval
    fold_scores: tuple[float, ...] = ()


@dataclass(frozen=True)
class Expectations:
    """`scores` has the primary metric first, then the cost. `weight` and `group` name columns."""

    rows: int
    habits: tuple[Habit, ...]
    scores: tuple[Expected, ...]
    constraint: Constraint | None = None
    weight: str | None = None
    group: str | None = None


def habits(validation: Validation, output: Output, groups: np.ndarray | None) -> Iterator[Habit]:
    """`groups` has a code for each row of the table."""
    truth, folds = validation.truth, validation.folds
    per_repeat = len(folds) // validation.repeats
    once = slice(0, folds[per_repeat - 1].stop)
    for signal in _signals(validation, output):
        values = signal.of(output)
        true = truth.values == signal.about if truth.n_classes else truth.values
        means = [values[fold].mean() for fold in folds]
        figures = [values.mean(), values.var(), true.var(), np.var(means, ddof=len(means) > 1)]
        if np.isfinite(figures).all():
            clumped = clumping(
                values[once], None if groups is None else groups[validation.rows[once]]
            )
            mean, variance, true_variance, between = map(float, figures)
            size = len(values) / len(folds)
            yield Habit(signal, mean, variance, true_variance, between, per_repeat, size, clumped)


def _signals(validation: Validation, output: Output) -> list[Signal]:
    truth = validation.truth
    if not truth.n_classes:
        return [Signal("value"), Signal("distance", float(np.median(output.predicted)))]
    if truth.n_classes > 2:
        commonest = np.argsort(-np.bincount(truth.values), kind="stable")[:_CLASSES]
        return [Signal("share", code) for code in sorted(commonest.tolist())]
    code = 1 if truth.positive is None else truth.positive
    chance = [] if output.probabilities is None else [Signal("probability", code)]
    return [Signal("share", code), *chance]
