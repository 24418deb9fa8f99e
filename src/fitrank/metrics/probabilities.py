"""Metrics of predicted probabilities."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import numpy as np

from fitrank.metrics.declaration import Metric
from fitrank.metrics.inputs import Statistic, Truth
from fitrank.metrics.statistics import Groups, Means, Weighted, average

BINS = 10


def _of_class(probabilities: np.ndarray, codes: np.ndarray) -> np.ndarray:
    if probabilities.shape[1] == 2:
        return np.where(codes, probabilities[:, 1], probabilities[:, 0])
    if probabilities.flags.c_contiguous:
        return probabilities.take(np.arange(0, probabilities.size, probabilities.shape[1]) + codes)
    return probabilities[np.arange(len(codes)), codes]


def _log_losses(codes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    tiny = np.finfo(probabilities.dtype).eps
    own = _of_class(probabilities, codes).astype(float, copy=False)
    np.log(own.clip(tiny, 1 - tiny, out=own), out=own)
    return np.negative(own, out=own)


def _squared_errors(codes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Summed over the classes, and halved for two so that it is the familiar (p - y)²."""
    if probabilities.shape[1] == 2:
        gap = np.subtract(probabilities[:, 1], codes, dtype=float)
        return np.square(gap, out=gap)
    squares = np.einsum("ij,ij->i", probabilities, probabilities, dtype=float)
    return squares - 2 * _of_class(probabilities, codes) + 1


def _entropy(shares: np.ndarray) -> Any:
    return average(-np.log(shares), shares)


def _impurity(shares: np.ndarray) -> Any:
    return (1 - (shares**2).sum(-1)) / (2 if shares.shape[-1] == 2 else 1)


def _mean(losses: Callable, truth: Truth, output: Any) -> Statistic:
    arrays = truth.values, output.probabilities
    return Means(arrays, weight=truth.weight, derive=lambda *rows: [losses(*rows)])


def _skill(losses: Callable, lazy_loss: Callable, truth: Truth, output: Any) -> Statistic:
    """1 - loss / the loss of always giving the classes' shares."""
    loss = losses(truth.values, output.probabilities)
    classes = Groups(truth.values, truth.n_classes)

    def evaluate(weight: np.ndarray | None) -> Any:
        sizes = classes.sums(weight)
        total = sizes.sum(-1)
        mean = (loss.sum() if weight is None else weight @ loss) / total
        return 1 - mean / lazy_loss(sizes / total[..., None])

    return Weighted(len(truth), evaluate, truth.weight)


def _calibration_error(truth: Truth, output: Any) -> Statistic:
    if truth.n_classes == 2:
        code = truth.flagged_class
        stated, happened = output.probabilities[:, code], truth.values == code
    else:
        stated = output.probabilities.max(1)
        # Classes that tie for most probable share the credit.
        rivals = np.count_nonzero(output.probabilities == stated[:, None], axis=1)
        happened = (_of_class(output.probabilities, truth.values) == stated) / rivals
    bins = np.minimum((stated * BINS).astype(np.intp), BINS - 1)
    gaps = Groups(bins, BINS, stated - happened)

    def evaluate(weight: np.ndarray | None) -> Any:
        return abs(gaps.sums(weight)).sum(-1) / (len(bins) if weight is None else weight.sum(-1))

    return Weighted(len(truth), evaluate, truth.weight)


_SKILL: frozendict[str, Any] = frozendict(
    use="The probabilities are used, and the score should be read against a lazy model.",
    lazy="Always giving the classes' shares scores 0.",
    bounds=(-inf, 1),
    undefined="the rows hold one class only",
)

METRICS = (
    Metric(
        "log_loss",
        "probabilities",
        partial(_mean, _log_losses),
        summary="The mean of -ln(the probability given to the true class).",
        use="The probabilities themselves are used.",
        trap="One confident mistake can outweigh many good answers.",
        lazy="Always giving the classes' shares scores their entropy: 0.693 for two equal classes.",
        greater_is_better=False,
        bounds=(0, inf),
        convention="Natural logarithm. Probabilities are kept one machine epsilon from 0 and 1.",
    ),
    Metric(
        "brier_score",
        "probabilities",
        partial(_mean, _squared_errors),
        summary="The mean squared error of the probabilities.",
        use="The probabilities are used, and one confident mistake should not dominate.",
        trap="With a rare class, it is small for any model.",
        lazy="Always giving the share p of positives scores p(1 - p).",
        greater_is_better=False,
        bounds=(0, 2),
        convention="From 0 to 1 for two classes. Summed over the classes, 0 to 2, for more.",
    ),
    Metric(
        "calibration_error",
        "probabilities",
        _calibration_error,
        summary="The mean gap between the stated probability and how often the event happens.",
        use="Beside log_loss, to check that 0.8 means 80%.",
        trap="A model that knows only the classes' shares is perfectly calibrated, and wins.",
        lazy="Always giving the classes' shares scores 0.",
        greater_is_better=False,
        convention="Ten bins of equal width, each holding its lower edge, weighted by their rows. "
        "With more than two classes, it judges the most probable class.",
    ),
    Metric(
        "d2_log_loss_score",
        "probabilities",
        partial(_skill, _log_losses, _entropy),
        summary="The share of a lazy model's log loss that the model removes.",
        trap="One confident mistake can make it negative.",
        **_SKILL,
    ),
    Metric(
        "d2_brier_score",
        "probabilities",
        partial(_skill, _squared_errors, _impurity),
        summary="The share of a lazy model's Brier score that the model removes.",
        trap="With a rare class, a useful model can score close to 0.",
        **_SKILL,
    ),
)
