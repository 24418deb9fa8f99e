"""Prediction intervals for regression, from the out-of-fold errors."""

from dataclasses import dataclass

import numpy as np

from fitrank.errors import ConfigError

_ROWS_A_BAND, _MOST_BANDS = 150, 12
_KNOTS = 101
# As a share of the mean error: a band without errors would otherwise scale by zero.
_LEAST_SIZE = 0.02


@dataclass(frozen=True)
class Spread:
    """How far the truth fell from the prediction, on rows that the model had not seen.

    Errors are divided by their typical size, which is `sizes` at the predictions `centres` and
    linear in between, so that intervals are wide where the model is unsure. `quantiles` are those
    of the scaled errors at `levels`. This is normalised conformal prediction, with out-of-fold
    errors in place of a calibration set.
    """

    rows: int
    centres: tuple[float, ...]
    sizes: tuple[float, ...]
    levels: tuple[float, ...]
    quantiles: tuple[float, ...]
    never_negative: bool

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

    def around(self, predicted: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The ends of the interval for each prediction, with equal chances of a miss each side."""
        self.check(level)
        below, above = np.interp([(1 - level) / 2, (1 + level) / 2], self.levels, self.quantiles)
        size = np.interp(predicted, self.centres, self.sizes)
        low, high = predicted + below * size, predicted + above * size
        if self.never_negative:
            low = np.maximum(low, np.minimum(predicted, 0))
        return low, np.maximum(low, high)


def fit_spread(values: np.ndarray, predicted: np.ndarray, rows: int) -> Spread:
    """`rows` counts each row once, however many repeats predicted it."""
    predicted = predicted.astype(float)
    errors = values - predicted
    n_bands = min(max(rows // _ROWS_A_BAND, 1), _MOST_BANDS)
    cuts = np.quantile(predicted, np.arange(1, n_bands) / n_bands)
    band = np.searchsorted(cuts, predicted)
    counts = np.bincount(band)
    centres, sizes = (
        np.bincount(band, each)[counts > 0] / counts[counts > 0]
        for each in (predicted, abs(errors))
    )
    sizes = np.maximum(sizes, _LEAST_SIZE * abs(errors).mean() or 1.0)
    # Even steps in the log of the odds, out to the largest error, put the knots in the tails.
    levels = 1 / (1 + np.geomspace(rows, 1 / rows, _KNOTS))
    # Weibull's positions leave on average the stated share of new errors on each side.
    quantiles = np.quantile(errors / np.interp(predicted, centres, sizes), levels, method="weibull")
    return Spread(
        rows,
        tuple(centres.tolist()),
        tuple(sizes.tolist()),
        tuple(levels.tolist()),
        tuple(quantiles.tolist()),
        bool(values.min() >= 0),
    )
