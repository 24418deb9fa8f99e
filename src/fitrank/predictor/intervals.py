"""Prediction intervals for regression, from the out-of-fold errors."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fitrank.decisions import fit_error_size
from fitrank.errors import ConfigError
from fitrank.tables import Text, Values
from fitrank.training_rows import Profile, days
lazy from fitrank.models import Booster, size_trees

_CENTRES, _KNOTS = 13, 101
# As a share of the mean error. The trees take no size of zero.
_LEAST_SIZE = 0.02
# The rows and cells from which the columns' bearing on the errors is learned.
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 300, 20_000, 1_000_000


@dataclass(frozen=True, kw_only=True)
class Intervals:
    """How far the truth fell from the prediction, on rows that the model had not seen.

    Errors are divided by their typical size, which is `sizes` at the predictions `centres` and
    linear in between. Where the columns tell more, boosted `trees` give the log of a further
    factor, from the `columns`, each with its labels. `quantiles` are those of the scaled errors
    at `levels`. This is normalised conformal prediction, with out-of-fold errors in place of a
    calibration set. The target is never under `least` or over `most`.
    """

    rows: int
    centres: tuple[float, ...]
    sizes: tuple[float, ...]
    levels: tuple[float, ...] = ()
    quantiles: tuple[float, ...] = ()
    least: float | None = None
    most: float | None = None
    trees: str = ""
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def check(self, level: float) -> None:
        if not 0 < level < 1:
            raise ConfigError(
                f"An interval's level is between 0 and 1, such as 0.9, not {level:g}."
            )
        if level > (most := (self.rows - 1) / (self.rows + 1)):
            raise ConfigError(
                f"The errors of {self.rows:,} rows cannot show an interval at {level:g}. "
                f"Ask for at most {int(most * 1e4) / 1e4:g}, or train on more rows."
            )

    def around(self, predicted: np.ndarray, level: float, values: Values) -> np.ndarray:
        """The low ends and the high ends, with equal chances of a miss each side."""
        self.check(level)
        ends = np.interp([(1 - level) / 2, (1 + level) / 2], self.levels, self.quantiles)
        size = np.interp(predicted, self.centres, self.sizes)
        if self.trees:
            size *= _factors(self._booster, _matrix(predicted, values, self.columns))
        return np.asarray((predicted + ends[:, None] * size).clip(self.least, self.most))

    @cached_property
    def _booster(self) -> Booster:
        return Booster(self.trees)


def fit_intervals(
    truth: np.ndarray,
    predicted: np.ndarray,
    *,
    targets: np.ndarray | None = None,
    values: Values | None = None,
    profile: Mapping[str, Profile] = frozendict(),
    folds: np.ndarray | None = None,
) -> Intervals:
    """Each row comes once, with its `values` and the number of its fold.

    `targets` are all the known values of the target, in the table's order.
    """
    predicted = predicted.astype(float)
    errors = truth - predicted
    centres = np.unique(np.quantile(predicted, np.linspace(0, 1, _CENTRES)))
    sizes = fit_error_size(errors, predicted, np.ones(len(errors))).error_size(centres)
    centres, sizes = tuple(centres.tolist()), tuple((sizes * (abs(errors).mean() or 1)).tolist())
    least, most = _bounds(truth if targets is None else targets)
    found = Intervals(rows=len(truth), centres=centres, sizes=sizes, least=least, most=most)
    scaled = errors / np.interp(predicted, centres, sizes)
    if folds is not None and len(truth) >= _FEWEST_ROWS:
        values = values or {}
        columns = {n: profile[n].labels for n in values if n in profile and not profile[n].untested}
        n_rows = int(np.clip(_MOST_CELLS // (len(columns) + 1), _FEWEST_ROWS, _MOST_ROWS))
        rows = np.unique(np.linspace(0, len(truth) - 1, n_rows).astype(np.intp))
        X = _matrix(predicted[rows], {name: values[name][rows] for name in columns}, columns)
        coded = [at for at, labels in enumerate(columns.values()) if labels]
        # Folds keep groups and periods whole, so alternate folds do too.
        half = folds[rows] % 2 == 1 if folds.any() else rows > len(truth) // 2
        if learned := _learn_factors(X, coded, abs(scaled[rows]), half):
            scaled = scaled[rows] / learned[1]
            found = replace(found, rows=len(rows), trees=learned[0], columns=columns)
    # Even steps in the log of the odds, out to the largest error, put the knots in the tails.
    levels = 1 / (1 + np.geomspace(len(scaled), 1 / len(scaled), _KNOTS))
    # Weibull's positions leave on average the stated share of new errors on each side.
    quantiles = np.quantile(scaled, levels, method="weibull")
    return replace(found, levels=tuple(levels.tolist()), quantiles=tuple(quantiles.tolist()))


def _bounds(targets: np.ndarray) -> tuple[float | None, float | None]:
    """An end at which rows pile up, zero where the sign never changes, and a share's 1 or 100.

    Both halves of the table must show an end, so that the top of a trend is not taken for one.
    """
    halves, low, high = np.array_split(targets, 2), float(targets.min()), float(targets.max())

    def piled(end: float) -> bool:
        return all((half == end).sum() >= max(3, 0.01 * len(half)) for half in halves)

    least = low if piled(low) else 0.0 if low >= 0 else None
    most = high if piled(high) else 0.0 if high <= 0 else None
    for whole in (1.0, 100.0):
        reached = all(half.max(initial=0) >= 0.95 * whole for half in halves)
        if most is None and low >= 0 and high <= whole and reached:
            most = whole
    return least, most


def _matrix(
    predicted: np.ndarray, values: Values, columns: Mapping[str, tuple[str, ...]]
) -> np.ndarray:
    """Of a date, the time of the week: the date itself never comes again."""
    cells = []
    for name, labels in columns.items():
        if isinstance(column := values[name], Text):
            codes = {label: code for code, label in enumerate(labels)}
            cells.append(column.lookup(codes, len(codes), np.nan))
        else:
            cells.append(days(column) % 7 if column.dtype.kind == "M" else column)
    return np.column_stack([*cells, predicted])


def _learn_factors(
    X: np.ndarray, coded: list[int], errors: np.ndarray, half: np.ndarray
) -> tuple[str, np.ndarray] | None:
    """Trees for the size of the errors, and each row's factor from trees of the other half.

    None unless they foretell the size by two standard errors better than a constant does.
    """
    errors = errors.clip(_LEAST_SIZE, max(np.quantile(errors, 0.99), _LEAST_SIZE))
    if not np.ptp(errors) or min(half.sum(), (~half).sum()) < _FEWEST_ROWS / 4:
        return None

    factors, mean = np.empty(len(X)), errors.mean()
    for held in (half, ~half):
        factors[held] = _factors(Booster(size_trees(X[~held], errors[~held], coded)), X[held])
    gains = np.log(mean / factors) + errors / mean - errors / factors
    if gains.mean() <= 2 * gains.std() / len(gains) ** 0.5:
        return None
    return size_trees(X, errors, coded), factors


def _factors(booster: Booster, X: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(booster.scores(X)[:, 0]))
