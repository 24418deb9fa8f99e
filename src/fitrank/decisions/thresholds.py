"""Two classes: choosing one threshold for each sample of rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitrank.decisions.aims import score_or_nan
from fitrank.decisions.calibration import (
    Calibration,
    expit,
    fit_log_odds,
    logit,
    make_bins,
    own_scores,
)
from fitrank.decisions.samples import Samples
from fitrank.decisions.sweep import Sweep, confusions, sweep_sorted
from fitrank.metrics import Metric, Output, Truth


class FlagScores:
    """The rows' scores for the positive class, and the probabilities that each sample shows.

    Without calibrations the scores are the model's own probabilities, and are shown as they are.
    """

    def __init__(
        self, truth: Truth, output: Output, calibrations: Sequence[Calibration] = ()
    ) -> None:
        positive = truth.flagged_class
        self.member = truth.values == positive
        self.calibrations = calibrations
        self.sign = 1 if positive else -1
        self.own = not calibrations
        if self.own and output.probabilities is not None:
            self.scores = output.probabilities[:, positive].astype(float)
        else:
            self.scores = self.sign * own_scores(output)

    def shown(self, sample: int, scores: np.ndarray) -> np.ndarray:
        if self.own:
            return scores
        chance = expit(self.calibrations[sample].log_odds_at(self.sign * scores))
        return chance if self.sign > 0 else 1 - chance

    def sweeps(self, samples: Samples) -> Iterator[Sweep]:
        """Each sample's exact sweep over the probabilities that it shows, from one sort."""
        order = np.argsort(-self.scores)
        falling, member, samples = self.scores[order], self.member[order], samples.take(order)
        hits, false_alarms = samples.weight * member, samples.weight * ~member
        for sample, rows in enumerate(samples.rows()):
            yield sweep_sorted(self.shown(sample, falling[rows]), hits[rows], false_alarms[rows])


def best_thresholds(
    metric: Metric, truth: Truth, flags: FlagScores, samples: Samples
) -> list[float]:
    """Each sample's threshold of best expected score.

    The best point of a sweep over observed labels chases their noise. So the sweep counts each
    row by its calibrated probability, which estimates the same confusion matrix more steadily.
    """
    assert truth.positive is not None
    bins = make_bins(flags.scores, flags.member, samples)
    cuts = bins.edges[::-1]
    if metric.from_confusion is None:
        values = np.array([_scores(metric, truth, flags, cuts, rows) for rows in samples.rows()])
    else:
        own = logit(bins.scores) if flags.own else bins.scores
        chance = expit(fit_log_odds(bins, own, margins=not flags.own))
        total = bins.weights.sum(axis=-1)
        running = np.zeros((2, len(samples), len(own) + 1))
        np.cumsum((total * [chance, 1 - chance])[..., ::-1], axis=-1, out=running[..., 1:])
        values = metric.from_confusion(confusions(running[0], running[1], truth.positive), truth)
    values = np.where(np.isnan(values), -np.inf, metric.sign * values)

    thresholds = []
    for sample, row in enumerate(values):
        # A calibrated probability is below 1, but a model's own may be 1 itself.
        nothing = np.nextafter(1.0, 2) if flags.own and bins.scores[-1] >= 1 else 1.0
        choices = np.concatenate([[nothing], flags.shown(sample, cuts), [0.0]])
        best = np.flatnonzero(row == row.max())
        thresholds.append(float(choices[best[len(best) // 2]]))
    return thresholds


def _scores(
    metric: Metric, truth: Truth, flags: FlagScores, cuts: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """A metric with no form in confusion matrices reads every row at each cut that it tries.

    So it tries a few cuts, and then those around the best. The others stay NaN.
    """
    truth, scores = truth.take(rows), flags.scores[rows]
    cuts = np.concatenate([[np.inf], cuts, [-np.inf]])
    values, stride = np.full(len(cuts), np.nan), int(len(cuts) ** 0.5)

    def attempt(entries: list[int] | range) -> None:
        for entry in entries:
            labels = ((scores >= cuts[entry]) == truth.positive).astype(np.intp)
            values[entry] = score_or_nan(metric, truth, labels)

    attempt([*range(0, len(cuts) - 1, stride), len(cuts) - 1])
    best = int(np.nan_to_num(metric.sign * values, nan=-np.inf).argmax())
    attempt(range(max(0, best - stride + 1), min(len(cuts), best + stride)))
    return values
