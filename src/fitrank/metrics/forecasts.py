"""Metrics of forecasts, which compare across series of different sizes and bear zeros."""

from math import inf

import numpy as np

from fitrank.errors import key
from fitrank.metrics.declaration import Metric, Unscorable
from fitrank.metrics.inputs import Output, Rows, Statistic, Truth
from fitrank.metrics.statistics import Means


def naive_errors(
    values: np.ndarray,
    time: np.ndarray | None = None,
    series: np.ndarray | None = None,
    train: Rows = slice(None),
) -> np.ndarray:
    """For each row, the mean size of the steps from one time to the next in its series.

    Only the `train` rows make steps, and without a `time` they are taken to be in order. A series
    that has no steps there, or never moves, gets the mean step of all series.
    """
    codes = np.zeros(len(values), np.intp) if series is None else series
    rows = np.arange(len(values))[train]
    rows = rows[np.lexsort((rows if time is None else time[rows], codes[rows]))]
    within = np.diff(codes[rows]) == 0
    steps, owners = abs(np.diff(values[rows].astype(float)))[within], codes[rows][1:][within]
    sums, counts = (np.bincount(owners, each, int(codes.max()) + 1) for each in (steps, None))
    pooled = steps.sum() / max(len(steps), 1)
    return np.where(sums > 0, sums / np.maximum(counts, 1), pooled)[codes]


def _wape(truth: Truth, output: Output) -> Statistic:
    return Means(
        (truth.values, output.predicted),
        np.divide,
        truth.weight,
        derive=lambda actual, predicted: [abs(actual - predicted), abs(actual)],
    )


def _no_scale(truth: Truth) -> str | None:
    if truth.naive_error is None:
        return f"needs to know the order of the rows. Set {key('data.time')}, or try wape."
    if not truth.naive_error.all():
        return "is undefined, since no series moves from one time to the next. Try wape."
    return None


def _mase(truth: Truth, output: Output) -> Statistic:
    if reason := _no_scale(truth):
        raise Unscorable(f"mase {reason}")
    return Means([abs(truth.values - output.predicted) / truth.naive_error], weight=truth.weight)


METRICS = (
    Metric(
        "wape",
        "numbers",
        _wape,
        summary="The sum of the errors' sizes as a share of the true values' sum: 0.1 is 10%.",
        use="Demand or sales, where a percentage is wanted and some values are 0.",
        trap="The largest series dominate, and it rewards aiming at the median.",
        lazy="Always answering 0 scores 1.",
        greater_is_better=False,
        bounds=(0, inf),
        undefined="every true value is 0",
        unfit=lambda truth: None if truth.values.any() else "is undefined when every value is 0.",
        convention="Negative true values count by their size.",
    ),
    Metric(
        "mase",
        "numbers",
        _mase,
        summary="The mean error as a multiple of its series' mean step from one time to the next.",
        use="Forecasts of many series, when a small one counts as much as a large one.",
        trap="The yardstick looks one step ahead, so a good forecast further out can be over 1.",
        lazy="Repeating the last value, one step ahead, scores about 1.",
        greater_is_better=False,
        bounds=(0, inf),
        needs_naive_error=True,
        unfit=_no_scale,
        convention="Steps are those of the training rows, with no season. A series that is new "
        "or never moved gets the mean step of all series.",
    ),
)
