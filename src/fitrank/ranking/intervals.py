"""95% intervals that contain their value and respect the metric's bounds."""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import stdtrit

from fitrank.metrics import Metric, Output, Truth
from fitrank.ranking.resampling import resamples_for, sample_noise

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    @staticmethod
    def point(value: float) -> Interval:
        """For a score whose noise is unknown."""
        return Interval(value, value, value)


def critical_value(level: float, df: float) -> float:
    """The quantile of Student's t."""
    return float(stdtrit(df, level))


def around(value: float, error: float, df: float, bounds: Bounds, support: int) -> Interval:
    """The interval for a score with a standard error, leaning away from its nearer bound.

    Between two bounds it is Wilson's interval for the number of trials that would give this error
    (Korn and Graubard, 1998). A perfect score shows no spread, so it counts as `support` trials.
    With one bound, the interval is symmetric in the logarithm of the distance from that bound.
    """
    t = critical_value(0.975, df)
    floor, ceiling = bounds
    low, high = value - t * error, value + t * error
    if math.isfinite(floor) and math.isfinite(ceiling):
        span = ceiling - floor
        share = min(max((value - floor) / span, 0.0), 1.0)
        variance = share * (1 - share)
        pull = t**2 * ((error / span) ** 2 / variance if variance > 1e-12 else 1 / support)
        centre = (share + pull / 2) / (1 + pull)
        half = math.sqrt(pull * variance + pull**2 / 4) / (1 + pull)
        low, high = floor + span * (centre - half), floor + span * (centre + half)
    elif math.isfinite(bound := floor if math.isfinite(floor) else ceiling) and value != bound:
        factor = math.exp(min(t * error / abs(value - bound), 5.0))
        low, high = sorted((bound + (value - bound) / factor, bound + (value - bound) * factor))
    return Interval(value, min(max(low, floor), value), max(min(high, ceiling), value))


def rows_at_stake(metric: Metric, truth: Truth) -> int | None:
    """The rows of the rarest class, for a metric that is perfect as soon as those are right."""
    if not truth.n_classes or not (metric.needs_positive or metric.needs == "scores"):
        return None
    counts = np.bincount(truth.values)
    return int(counts[counts > 0].min())


def bounds_on(metric: Metric, truth: Truth) -> Bounds:
    """The metric's bounds. Those of a mean cost are the cheapest outcome and the dearest."""
    if not metric.needs_costs or truth.costs is None:
        return metric.bounds
    if (cells := truth.costs.cells) is None:
        return 0.0, math.inf
    low, high = float(cells.min()), float(cells.max())
    return (low, high) if low < high else metric.bounds


def score_interval(
    metric: Metric,
    truth: Truth,
    output: Output,
    units: np.ndarray | None = None,
    ordered: bool = False,
    seed: int = 0,
) -> Interval:
    """The interval for a score on held-out rows. Raises Unscorable.

    Rows with equal `units` are resampled together. With `ordered`, the units are times, and
    stretches of time are resampled. It is the score alone when resampling cannot judge the metric.
    """
    statistic = metric.prepare(truth, output)
    if not metric.resamplable:
        return Interval.point(statistic.value())
    noise = sample_noise([statistic], units, ordered, resamples_for(len(truth)), seed)
    support = rows_at_stake(metric, truth) or (len(truth) if ordered else noise.units)
    error, bounds = float(noise.errors[0]), bounds_on(metric, truth)
    return around(statistic.value(), error, noise.df, bounds, support)
