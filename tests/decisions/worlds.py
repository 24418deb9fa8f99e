"""Rows whose true probabilities are known, and the ways in which models misstate them."""

import numpy as np
from scipy.special import expit, logit

from fitrank.metrics import Costs, Output, Truth

MISS_COSTS_5 = Costs(np.array([[0.0, 1.0], [5.0, 0.0]]))


def stated(chance):
    return Output((chance > 0.5).astype(int), np.column_stack([1 - chance, chance]))


def margins(values):
    return Output((values > 0).astype(int), margins=values)


DISTORTIONS = {
    "calibrated": stated,
    "balanced class weights": lambda p: stated(expit(logit(p) + 1.3)),
    "overconfident, as naive Bayes": lambda p: stated(expit(12 * logit(p))),
    "timid, as a forest": lambda p: stated(0.2 + 0.6 * p),
    "in steps, as kNN": lambda p: stated(np.round(p * 15) / 15),
    "tiny margins": lambda p: margins(1e-4 * logit(p) + 3),
}


def world(seed, n=5000, costs=None, signal=1.5):
    """A truth, and each row's true probability."""
    rng = np.random.default_rng(seed)
    chance = expit(signal * rng.normal(size=n) - 1.3)
    return Truth((rng.random(n) < chance).astype(int), 2, 1, costs=costs), chance


def expected_cost(chance, flagged, miss=5.0, false_alarm=1.0):
    return np.where(flagged, (1 - chance) * false_alarm, chance * miss).mean()


def bounds(n, folds=5):
    return np.linspace(0, n, folds + 1).astype(int)


def priced(seed):
    """A world in which the cost of a miss differs by row, and that cost."""
    miss = np.random.default_rng([seed, 1]).lognormal(1, 1.2, 5000)
    cells = np.zeros((5000, 2, 2))
    cells[:, 1, 0], cells[:, 0, 1] = miss, 1
    return *world(seed, costs=Costs(cells)), miss
