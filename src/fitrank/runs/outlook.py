"""What to expect in the next period, which need not be like the mean of those so far."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from fitrank.metrics import Metric, Output, Truth, Unscorable
from fitrank.ranking import Interval, bounds_on, critical_value, score_interval

# The first folds train on a sliver of the table, and say little of a model that has all of it.
_RECENT = 5
# The variance between periods, over that of sampling, which chance passes in one run of twenty.
_BEYOND_CHANCE = 2.4
# Periods ahead of the last one's middle. New rows often reach further than one fold does.
_AHEAD = 1.25


def next_period(
    expected: Interval,
    periods: Sequence[tuple[Truth, Output]],
    metric: Metric,
    seed: int,
    *,
    drifts: bool,
) -> Interval:
    """`expected` is for the mean over periods, and is never made more hopeful.

    A line is fitted through the recent periods' errors, on a log scale where they have a floor.
    The interval is that of a regression for one more point, kept near the errors that were seen.
    Unless the table is known to be one that `drifts`, the periods must differ beyond their noise.
    """
    if not metric.resamplable:
        return expected
    scores = []
    for truth, output in periods[-_RECENT:]:
        with suppress(Unscorable):
            scores.append(score_interval(metric, truth, output, None, False, seed))
    if len(scores) < 3:
        return expected
    low, high = bounds_on(metric, periods[-1][0])
    best = high if metric.greater_is_better else low

    def error(score: np.ndarray) -> np.ndarray:
        return np.log(abs(score - best)) if np.isfinite(best) else -metric.sign * score

    def score(error: np.ndarray) -> np.ndarray:
        value = best - metric.sign * np.exp(error) if np.isfinite(best) else -metric.sign * error
        return np.clip(value, low, high)

    with np.errstate(all="ignore"):
        values, lows, highs = error(np.array([(s.value, s.low, s.high) for s in scores])).T
        sampling = np.mean(((highs - lows) / 4) ** 2)
        if not values.var(ddof=1) > (0 if drifts else _BEYOND_CHANCE) * sampling:
            return expected
        mean, *ends = error(np.array([expected.value, expected.low, expected.high]))
    level, least, most = _extrapolate(values, sampling)
    centre = max(mean, level)
    ends = [min(*ends, least), max(*ends, most)]
    value, *ends = score(np.array([centre, *ends])).tolist()
    return Interval(value, min(ends), max(ends))


def _extrapolate(values: np.ndarray, sampling: float) -> tuple[float, float, float]:
    """The next value, and the ends of its interval. Only a clear rise is carried on."""
    n = len(values)
    steps = np.arange(n) - (n - 1) / 2
    slope, ahead = steps @ values / (steps @ steps), steps[-1] + _AHEAD
    scatter = max(((values - values.mean() - slope * steps) ** 2).sum() / (n - 2), sampling)
    clarity = max(0.0, 1 - scatter / (steps @ steps) / (slope**2 + 1e-300))
    carried = clarity * (ahead if slope > 0 else steps[-1])
    variance = scatter * (1 + 1 / n + carried**2 / (steps @ steps))
    level = values.mean() + slope * carried
    reach, beyond = critical_value(0.975, n) * np.sqrt(variance), np.sqrt(scatter + 4 * sampling)
    # One odd period makes a line's interval far wider than anything that was seen.
    least = max(level - reach, values.min() - beyond / 2)
    return level, least, min(level + reach, max(values.max(), level) + beyond)
