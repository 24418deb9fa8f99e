"""What to expect of a model on new rows like those of training, from its out-of-fold output."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
lazy import pandas as pd

from fitrank.decisions import Calibration, Constraint, Scaling
from fitrank.errors import ConfigError
from fitrank.metrics import Metric, Output
from fitrank.ranking import Interval
from fitrank.training_rows.profile import clumping
lazy from fitrank.decisions import Samples, fit_calibrations, fit_scalings
lazy from fitrank.metrics import get_metric
lazy from fitrank.ranking import Validation
lazy from fitrank.tables import spell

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
class SignalProfile:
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


def metric_of_model(name: str) -> Metric:
    """A saved model has only the name of a metric that was registered for its run."""
    try:
        return get_metric(name)
    except ConfigError:
        raise ConfigError(
            f'"{name}" was registered in Python, and a model does not hold its function. '
            "Call register_metric as the run did, and do this from Python."
        ) from None


@dataclass(frozen=True)
class Expectations:
    """`scores` has the primary metric first, then the cost.

    `weight`, `group` and `time` name columns. `calibration` turns the model's output into the
    chances that held out of fold. `naive_errors` scales mase: by series, and under "" for others.
    """

    __pydantic_config__: ClassVar[dict[str, Any]] = {"validate_by_name": True}

    rows: int
    signals: tuple[SignalProfile, ...] = field(metadata={"validation_alias": "habits"})
    scores: tuple[Expected, ...]
    constraint: Constraint | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    calibration: Calibration | Scaling | None = None
    naive_errors: dict[str, float] = field(default_factory=dict)


def expectations(
    validation: Validation,
    output: Output,
    scores: Sequence[Expected],
    *,
    groups: np.ndarray | None = None,
    constraint: Constraint | None = None,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    frame: pd.DataFrame | None = None,
    cautious: tuple[Validation, Output] | None = None,
) -> Expectations:
    """`groups` has a code for each row of the table, which is `frame` where it is at hand.

    `cautious` is the output on new groups or later times, where the scores are promised for those.
    """
    once = validation.first(validation.per_repeat)
    truth, rows = once.truth, once.rows
    naive_errors = {}
    if get_metric(scores[0].metric).needs_naive_error and truth.naive_error is not None:
        naive_errors[""] = float(truth.naive_error.mean())
        if group and frame is not None:
            series = dict(zip(frame[group].iloc[rows], truth.naive_error.tolist(), strict=True))
            naive_errors |= {spell(label): error for label, error in series.items()}
        elif group:
            naive_errors = {}
    return Expectations(
        rows=len(rows),
        signals=tuple(_profiles(validation, output, groups)),
        scores=tuple(scores),
        constraint=constraint,
        weight=weight,
        group=group,
        time=time,
        calibration=_calibration(*(cautious or (validation, output))),
        naive_errors=naive_errors,
    )


def _calibration(validation: Validation, output: Output) -> Calibration | Scaling | None:
    truth = validation.first(validation.per_repeat).truth
    if not truth.n_classes or (output.probabilities is None and output.margins is None):
        return None
    fit = fit_calibrations if truth.n_classes == 2 else fit_scalings
    return fit(truth, output.take(slice(len(truth))), Samples.whole(truth))[0]


def _profiles(
    validation: Validation, output: Output, groups: np.ndarray | None
) -> Iterator[SignalProfile]:
    truth, folds = validation.truth, validation.folds
    once = validation.first(validation.per_repeat).rows
    for signal in _signals(validation, output):
        values = signal.of(output)
        true = truth.values == signal.about if truth.n_classes else truth.values
        means = [values[fold].mean() for fold in folds]
        figures = [values.mean(), values.var(), true.var(), np.var(means, ddof=len(means) > 1)]
        if np.isfinite(figures).all():
            clumped = clumping(values[: len(once)], None if groups is None else groups[once])
            mean, variance, true_variance, between = map(float, figures)
            size = len(values) / len(folds)
            yield SignalProfile(
                signal, mean, variance, true_variance, between, validation.per_repeat, size, clumped
            )


def _signals(validation: Validation, output: Output) -> list[Signal]:
    truth = validation.truth
    if not truth.n_classes:
        return [Signal("value"), Signal("distance", float(np.median(output.predicted)))]
    if truth.n_classes > 2:
        commonest = np.argsort(-np.bincount(truth.values), kind="stable")[:_CLASSES]
        return [Signal("share", code) for code in sorted(commonest.tolist())]
    code = truth.flagged_class
    chance = [] if output.probabilities is None else [Signal("probability", code)]
    return [Signal("share", code), *chance]
