"""A classifier's score before the labels come, from how often it was right at each confidence.

Labels are drawn from the calibrated probabilities, and scored. That follows any change in the mix
of rows, and is blind to a change in how the target follows from the columns.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fitrank.decisions import Calibration, Scaling
from fitrank.errors import ConfigError
from fitrank.metrics import Metric, Unscorable
from fitrank.monitoring.checks import ScoreCheck
from fitrank.monitoring.sample import Sample
from fitrank.monitoring.scores import compared, metric_for
from fitrank.ranking import Interval, around, bounds_on
from fitrank.training_rows import Expectations, Expected

_DRAWS = 24
# More rows than these add little, unless the rarest class would have fewer than those.
_MOST_ROWS, _ENOUGH_OF_A_CLASS = 10_000, 500


def estimates(expected: Expectations, sample: Sample | None) -> tuple[list[ScoreCheck], str]:
    """The primary metric and the cost, and why any of them is absent."""
    if (calibration := expected.calibration) is None:
        if all(each.signal.kind in ("share", "probability") for each in expected.signals):
            return [], "It takes a model that scores each class, and that this release has saved."
        return [], "A predicted number does not say how far off it is."
    if sample is None:
        return [], "No row can be scored."
    found, reasons = [], []
    for score in expected.scores:
        try:
            metric = metric_for(score, sample)
            interval = _estimate(metric, score, calibration, sample)
            found.append(compared(metric, score, expected.rows, interval, len(sample)))
        except (Unscorable, ConfigError) as error:
            reasons.append(str(error))
    return found, " ".join(reasons)


def _estimate(
    metric: Metric, expected: Expected, calibration: Calibration | Scaling, sample: Sample
) -> Interval:
    rng = np.random.default_rng(0)
    if len(sample) > _MOST_ROWS:
        some = sample.take(rng.choice(len(sample), _MOST_ROWS, replace=False))
        wanted = _ENOUGH_OF_A_CLASS / max(calibration.apply(some.output).mean(0).min(), 1e-9)
        size = int(min(wanted, len(sample)))
        sample = some if size <= _MOST_ROWS else sample.take(rng.permutation(len(sample))[:size])
    limits = calibration.apply(sample.output).T.cumsum(0)[:-1]
    # Each row draws once from each equal part of its distribution, so the mean has little noise.
    parts = rng.permuted(np.tile(np.arange(_DRAWS), (len(sample), 1)), axis=1).T
    places = rng.random(len(sample))
    scores = []
    for part in parts:
        drawn = ((part + places) / _DRAWS >= limits).sum(0)
        with suppress(Unscorable):
            scores.append(metric.score(replace(sample.truth, values=drawn), sample.output))
    if len(scores) < _DRAWS / 2:
        raise Unscorable(f"{metric.name} would often have no value on so few rows.")
    # The calibration is as unsure as the score of the rows that it was fitted on. It was fitted to
    # other models and another mix of rows, which adds half as much again.
    of_training = 1.5 * (expected.interval.high - expected.interval.low) / 2 / 1.96
    error = math.hypot(float(np.std(scores)), of_training)
    bounds = bounds_on(metric, sample.truth)
    return around(float(np.mean(scores)), error, 2 * _DRAWS, bounds, len(sample))
