"""A model's out-of-fold figures within each part of the rows that a column marks out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf, sqrt

import numpy as np
import pandas as pd

from fitrank.analysis.dividing import divide, is_ordered
from fitrank.decisions import row_weights
from fitrank.metrics import Metric, Output, Statistic, Truth, Unscorable
from fitrank.ranking import (
    Interval,
    Validation,
    around,
    bounds_on,
    critical_value,
    resamples_for,
    rows_at_stake,
    sample_noise,
)

RATES = ("flag_rate", "precision", "recall", "false_positive_rate")
FEWEST_ROWS = 10

_MOST_NUMBERS, _MOST_TEXTS = 24, 50
_FEWEST_CASES = 5
# The chance of pointing out any gap, over all columns and figures, when there is none.
_LEVEL = 0.05


@dataclass(frozen=True)
class Slice:
    """`scores` are the primary metric and, with two classes, the `RATES`, where each has a value.

    `gaps` has each figure that differs from the column's other slices by more than noise, with
    their average.
    """

    column: str
    value: str
    rows: int
    scores: dict[str, Interval]
    gaps: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class _Estimate:
    """`weight` is the figure's part in an average, and its variance goes as 1 / `cases`."""

    score: Interval
    weight: float
    cases: float
    error: float = 0.0
    df: float = inf


@dataclass(frozen=True)
class _Rate:
    """A statistic: the weight of some rows as a share of the weight of others."""

    part: np.ndarray
    whole: np.ndarray

    def __len__(self) -> int:
        return len(self.whole)

    def value(self) -> float:
        return float(self.part.sum() / self.whole.sum())

    def resampled(self, counts: np.ndarray) -> np.ndarray:
        return np.asarray((counts @ self.part) / (counts @ self.whole))


def slice_scores(
    columns: pd.DataFrame, validation: Validation, output: Output | None, metric: Metric, seed: int
) -> list[Slice]:
    """`columns` has all the table's rows. Groups and times are resampled as for the ranking."""
    assert output is not None
    slices, tests, n_tests = list[Slice](), [], 0
    for name, column in columns.iloc[validation.rows].items():
        codes, labels = divide(column, _MOST_NUMBERS if is_ordered(column) else _MOST_TEXTS)
        figures: dict[str, dict[int, _Estimate]] = {}
        for code in np.unique(codes):
            inside = np.flatnonzero(codes == code)
            n_rows = len(inside) // validation.repeats
            enough = n_rows >= FEWEST_ROWS
            estimates = _estimates(validation, output, inside, metric, seed) if enough else {}
            for figure, estimate in estimates.items():
                figures.setdefault(figure, {})[len(slices)] = estimate
            scores = {figure: estimate.score for figure, estimate in estimates.items()}
            slices.append(Slice(str(name), labels[code], n_rows, scores))
        for figure, each in figures.items():
            own = [(figure, *test) for test in _tests(each)]
            tests += own
            # Of two slices, each is the other's only comparison.
            n_tests += len(own) - (len(own) == len(each) == 2)
    for figure, index, others, distance, df in tests:
        # Bonferroni's correction, on both sides.
        if distance > critical_value(1 - _LEVEL / 2 / n_tests, df):
            slices[index] = replace(slices[index], gaps=slices[index].gaps | {figure: others})
    return slices


def slices_frame(slices: Sequence[Slice], metric: Metric, truth: Truth) -> pd.DataFrame:
    """`slices.csv`. A figure or an interval that the rows cannot give is empty."""
    names = [metric.name, *(RATES if truth.n_classes == 2 else ())]
    rows = []
    for each in slices:
        row: dict[str, object] = {"column": each.column, "value": each.value, "rows": each.rows}
        for name in names:
            score = each.scores.get(name, Interval.point(np.nan))
            low, high = (score.low, score.high) if score.low < score.high else (np.nan, np.nan)
            row |= {name: score.value, f"{name}_low": low, f"{name}_high": high}
        rows.append(row | {"beyond_noise": " ".join(each.gaps)})
    frame = pd.DataFrame(rows)
    if truth.n_classes == 2 and truth.labels is not None:
        frame["flagged_class"] = truth.labels[truth.flagged_class]
    return frame


def _estimates(
    validation: Validation, output: Output, inside: np.ndarray, metric: Metric, seed: int
) -> dict[str, _Estimate]:
    truth, output = validation.truth.take(inside), output.take(inside)
    statistics: dict[str, Statistic] = {}
    sizes: dict[str, tuple[float, float]] = {}
    with suppress(Unscorable):
        statistics[metric.name] = metric.prepare(truth, output)
        # With two classes, how sure a score is depends on the rows of the scarcer one.
        counts = np.bincount(truth.values, minlength=2) if truth.n_classes == 2 else [len(truth)]
        sizes[metric.name] = row_weights(truth).sum(), int(min(counts))
    for name, rate in _rates(truth, output):
        if rate.whole.any():
            statistics[name] = rate
            sizes[name] = rate.whole.sum(), int(np.count_nonzero(rate.whole))

    values = {name: statistic.value() for name, statistic in statistics.items()}
    estimates = {name: _Estimate(Interval.point(x), 0, 0) for name, x in values.items()}
    units = validation.units[inside]
    names = [name for name in statistics if name in RATES or metric.resamplable]
    # One group, or one time, says nothing about how far the next would differ.
    if not names or units.min() == units.max():
        return estimates
    n_resamples = resamples_for(len(validation.truth))
    resampled = [statistics[name] for name in names]
    noise = sample_noise(resampled, units, validation.ordered, n_resamples, seed)
    for name, error in zip(names, noise.errors.tolist(), strict=True):
        weight, cases = (size / validation.repeats for size in sizes[name])
        bounds, support = (0.0, 1.0), max(1, round(cases))
        if name not in RATES:
            bounds = bounds_on(metric, truth)
            support = max(1, (rows_at_stake(metric, truth) or len(truth)) // validation.repeats)
        score = around(values[name], error, noise.df, bounds, support)
        estimates[name] = _Estimate(score, weight, cases, error, noise.df)
    return estimates


def _rates(truth: Truth, output: Output) -> Iterator[tuple[str, _Rate]]:
    if truth.n_classes != 2:
        return
    code, weight = truth.flagged_class, row_weights(truth)
    member, flagged = truth.values == code, output.predicted == code
    parts = (flagged, flagged & member, flagged & member, flagged & ~member)
    for name, part, whole in zip(RATES, parts, (True, flagged, member, ~member), strict=True):
        yield name, _Rate(weight * part, weight * whole)


def _tests(estimates: dict[int, _Estimate]) -> Iterator[tuple[int, float, float, float]]:
    """Each slice, the others' average, the standard errors between the two, and their df.

    A small slice with no mistake shows no noise, and one with a wild row shows more than the rest.
    So each slice takes the greater of its own variance and the one that all of them suggest.
    """
    usable = {index: each for index, each in estimates.items() if each.cases and each.weight}
    if len(usable) < 2:
        return
    value, weight, cases, error = np.transpose(
        [(each.score.value, each.weight, each.cases, each.error) for each in usable.values()]
    )
    variance = np.maximum(error**2, np.average(error**2 * cases, weights=cases) / cases)
    df = np.array([each.df for each in usable.values()])
    for position, index in enumerate(usable):
        others = np.where(np.arange(len(usable)) == position, 0, weight)
        average = float(np.average(value, weights=others))
        parts = variance * np.where(others > 0, others / others.sum(), 1) ** 2
        if min(cases[position], cases.sum() - cases[position]) >= _FEWEST_CASES and parts.any():
            # Welch and Satterthwaite's degrees of freedom.
            welch = 1 / ((parts / parts.sum()) ** 2 / df).sum()
            yield index, average, abs(value[position] - average) / sqrt(parts.sum()), welch
