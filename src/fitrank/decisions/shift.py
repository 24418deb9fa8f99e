"""Regression: move predictions to the quantile or expectile that the costs imply."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitrank.decisions.samples import Samples

# The least size of the errors, as a share of their mean size: a falling line would cross zero.
FLOOR = 0.1


@dataclass(frozen=True)
class Shift:
    """Adds `size` times the typical error, which is a line in the prediction."""

    size: float
    intercept: float = 1.0
    slope: float = 0.0

    def error_size(self, predicted: np.ndarray) -> np.ndarray:
        return np.maximum(self.intercept + self.slope * predicted.astype(float), FLOOR)

    def apply(self, predicted: np.ndarray) -> np.ndarray:
        return predicted + self.size * self.error_size(predicted)


def fit_shifts(
    values: np.ndarray,
    predicted: np.ndarray,
    samples: Samples,
    levels: Sequence[float] | np.ndarray,
    expectile: bool = False,
) -> list[list[Shift]]:
    """For each sample and level, the shift of least pinball loss or asymmetric squared error."""
    predicted = predicted.astype(float)
    errors = values - predicted
    shifts = []
    for rows in samples.rows():
        error, guess, weight = errors[rows], predicted[rows], samples.weight[rows]
        if not weight.any():
            shifts.append([Shift(0.0)] * len(levels))
            continue
        line = fit_error_size(error, guess, weight)
        typical = line.error_size(guess)
        scaled = error / typical
        order = np.argsort(scaled)
        # Both losses are homogeneous, so a row counts by its typical error, or by the square of it.
        rising, counts = scaled[order], (weight * typical ** (1 + expectile))[order]
        sizes = (_expectile if expectile else quantile)(rising, counts, np.asarray(levels))
        shifts.append([replace(line, size=size) for size in sizes.tolist()])
    return shifts


def fit_error_size(errors: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> Shift:
    """A shift of nothing, whose line is the errors' typical size as a multiple of its mean."""
    share = weight / weight.sum()
    sizes = np.abs(errors - share @ errors)
    typical, centre = share @ sizes, share @ predicted
    offsets = predicted - centre
    variance = share @ offsets**2
    if typical <= 0 or variance <= (1e-9 * centre) ** 2:
        return Shift(0.0)
    pulls = share * offsets * (sizes / typical - 1) / variance
    slope, noise = pulls.sum(), pulls @ pulls
    # A slope that is within its own noise does more harm than good, so it shrinks to nothing.
    slope = slope - noise / slope if slope**2 > noise else 0.0
    return Shift(0.0, float(1 - slope * centre), float(slope))


def quantile(rising: np.ndarray, counts: np.ndarray, levels: np.ndarray | float) -> np.ndarray:
    """Weighted quantiles of sorted values."""
    below = np.cumsum(counts)
    return rising[below.searchsorted(levels * below[-1])]


def _expectile(rising: np.ndarray, counts: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Where the weighted excess and shortfall balance. Both are linear between the values."""
    below, moment = np.cumsum(counts), np.cumsum(counts * rising)
    excess = rising * below - moment
    shortfall = moment[-1] - moment - rising * (below[-1] - below)
    return np.array([np.interp(0, (1 - q) * excess - q * shortfall, rising) for q in levels])
