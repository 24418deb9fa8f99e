"""Calibration for two classes: a rising curve from a model's score to the observed log odds.

Rows are binned by score once. A penalised logistic regression on the bins then serves every
fold at the same time, so the work per fold does not grow with the table. It is Platt scaling
while rows are few, and bends, as isotonic regression would, where there are rows to show a bend.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import isotonic_regression

from fitrank.decisions.samples import Samples
from fitrank.decisions.sweep import between
from fitrank.metrics import Output, Truth

# Precisions of the normal priors on the slope in log odds, the slope in rank, and each bend.
SLOPE_PRIOR = 1.0
RANK_PRIOR = 2.0
BEND_PRIOR = 8.0
N_BENDS = 8
N_GAPS = 8

# The span of log odds that holds nearly all rows, for a model of ordinary skill.
USUAL_WIDTH = 6.0

# Keeps a flat stretch rising, so that calibration never turns an order into a tie.
TILT = 1e-6
MAX_LOG_ODDS = 14.0


@dataclass(frozen=True)
class Calibration:
    """Log odds of class 1 at some scores, joined by straight lines in asinh(score).

    A score is the model's own log odds, or its margin when it gives no probabilities.
    """

    knots: tuple[float, ...]
    log_odds: tuple[float, ...]

    def log_odds_at(self, scores: np.ndarray) -> np.ndarray:
        position = np.arcsinh(scores)
        return np.interp(position, self.knots, self.log_odds) + TILT * position

    def apply(self, output: Output) -> np.ndarray:
        """Calibrated probabilities."""
        chance = expit(self.log_odds_at(own_scores(output)))
        return np.column_stack([1 - chance, chance])


@dataclass(frozen=True)
class Bins:
    """Rows in order of score. `edges` divides the bins, and `scores` holds each bin's median.

    `weights[sample, bin]` holds the weight of other rows and of the class's own.
    """

    edges: np.ndarray
    scores: np.ndarray
    ranks: np.ndarray
    weights: np.ndarray


def expit(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


def logit(chance: np.ndarray, rest: np.ndarray | None = None) -> np.ndarray:
    """Log odds, finite at 0 and 1. `rest` is 1 - chance, where that is known more exactly."""
    rest = 1 - chance if rest is None else rest
    return np.log(np.maximum(chance, 1e-300)) - np.log(np.maximum(rest, 1e-300))


def own_scores(output: Output) -> np.ndarray:
    """The score that calibration reads, higher meaning class 1."""
    if output.probabilities is None:
        assert output.margins is not None
        return output.margins.astype(float).clip(-1e30, 1e30)
    return logit(output.probabilities[:, 1].astype(float), output.probabilities[:, 0].astype(float))


def make_bins(scores: np.ndarray, member: np.ndarray, samples: Samples) -> Bins:
    """Bins that are narrow in the tails, where rare classes live, and span no wide gap."""
    rising = np.sort(scores)
    n = len(rising)
    steps = np.linspace(-1, 1, min(8 + int(n**0.5), 250))
    by_rank = rising[(expit(steps * np.log(n)) * (n - 1)).astype(int)]
    low, high = by_rank[len(steps) // 4], by_rank[-1 - len(steps) // 4]
    by_value = (low + high) / 2 + steps * (high - low) / 2
    # Equal scores share a bin, and a large group of them gets one to itself.
    after_ties = rising.searchsorted(by_rank[1:][by_rank[1:] == by_rank[:-1]], side="right")
    # Classes that separate often do so at one of the widest gaps.
    gaps = np.diff(rising, prepend=rising[0])
    widest = np.flatnonzero(gaps > np.partition(gaps, -min(n, N_GAPS))[-min(n, N_GAPS)])
    marks = rising.searchsorted(np.append(by_rank, by_value))
    limits = np.unique(np.concatenate([[0, n], marks, after_ties, widest]))
    inner, middles = limits[1:-1], (limits[:-1] + limits[1:]) / 2
    edges = between(rising[inner - 1], rising[inner])
    cells = edges.searchsorted(scores, side="right") * 2 + member
    weights = samples.totals(cells, 2 * len(middles)).reshape(len(samples), -1, 2)
    return Bins(edges, rising[middles.astype(int)], middles / n, weights)


def fit_log_odds(bins: Bins, scores: np.ndarray, *, margins: bool) -> np.ndarray:
    """Each sample's calibrated log odds in each bin, given the bins' own log odds or margins."""
    total, hits = bins.weights.sum(axis=-1), bins.weights[..., 1]
    low, middle, high = np.interp([0.02, 0.5, 0.98], bins.ranks, scores)
    width = (high - low) / USUAL_WIDTH or 1.0
    if margins:
        scores, middle, width = (scores - middle) / width, 0.0, 1.0
    # No table can show odds much longer than its number of rows.
    longest = np.log(2 + total.sum(axis=1).max())
    position = logit(bins.ranks)
    ramps = (position[:, None] / longest + 1) * N_BENDS / 2 - np.arange(N_BENDS)
    offsets = scores.clip(-longest, longest) - np.clip(middle, -longest, longest)
    design = np.column_stack([np.ones(len(scores)), offsets, position, ramps.clip(0, 1) - 0.5])
    # Scores that huddle together may need a steep slope, so the prior on it is looser.
    slope_prior = SLOPE_PRIOR * np.clip(width, 1e-6, 1) ** 2
    precision = np.array([0.01, slope_prior, RANK_PRIOR, *[BEND_PRIOR] * N_BENDS])
    pull = np.zeros(len(precision))
    pull[1] = slope_prior  # The prior's slope is 1: the model is right until rows say otherwise.
    penalty = np.diag(precision)

    # Newton's method. It starts where the curvature is greatest, so it does not overshoot.
    coefficients = np.zeros((len(total), len(precision)))
    log_odds = np.zeros_like(total)
    for _ in range(40):
        chance = expit(log_odds)
        gradient = (hits - total * chance) @ design + pull - coefficients * precision
        curvature = (design.T * (total * chance * (1 - chance))[:, None]) @ design + penalty
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        coefficients += step
        log_odds = (coefficients @ design.T).clip(-100, 100)
        if (gradient * step).sum(axis=1).max() < 0.01:
            break

    chance = expit(log_odds.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS))
    for sample in np.flatnonzero((np.diff(chance) < 0).any(axis=1)):
        chance[sample] = isotonic_regression(chance[sample], weights=total[sample] + 1e-9).x
    return logit(chance)


def fit_calibrations(truth: Truth, output: Output, samples: Samples) -> list[Calibration]:
    """Each sample's calibration."""
    bins = make_bins(own_scores(output), truth.values == 1, samples)
    log_odds = fit_log_odds(bins, bins.scores, margins=output.probabilities is None)
    knots = tuple(np.arcsinh(bins.scores).tolist())
    return [Calibration(knots, tuple(row)) for row in log_odds.tolist()]
