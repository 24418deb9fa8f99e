"""What a decision rule can do for a metric."""

import numpy as np

from fitrank.metrics import Metric, Output, Truth, Unscorable

# Three lazy ways to use a perfect ranking of 30 positive rows and 70 others, beside the right one.
_PERFECT = [[70, 0], [0, 30]]
_LAZY = frozendict(
    {
        "flagging every row": [[0, 70], [0, 30]],
        "flagging no row": [[70, 0], [30, 0]],
        "flagging almost no row": [[70, 0], [29, 1]],
    }
)


def reads_labels(metric: Metric) -> bool:
    """Whether a threshold changes the metric's value."""
    return metric.needs == "labels"


def lazy_win(metric: Metric, truth: Truth) -> str | None:
    """The useless threshold that gets a perfect score, for a metric that sees one mistake only."""
    if metric.needs_costs:
        return None
    probes = np.array([_PERFECT, *_LAZY.values()])
    probes = probes if truth.positive else probes[:, ::-1, ::-1]
    if metric.from_confusion:
        perfect, *others = metric.from_confusion(probes, truth)
    else:
        perfect, *others = (_score_rows(metric, probe, truth.positive) for probe in probes)
    return next((how for how, value in zip(_LAZY, others, strict=True) if value == perfect), None)


def _score_rows(metric: Metric, confusion: np.ndarray, positive: int | None) -> float:
    values, labels = np.divmod(np.repeat(np.arange(4), confusion.ravel()), 2)
    return score_or_nan(metric, Truth(values, 2, positive), labels)


def score_or_nan(metric: Metric, truth: Truth, labels: np.ndarray) -> float:
    """The score at a threshold that is only being tried, where having none is no failure."""
    try:
        return metric.score(truth, Output(labels))
    except Unscorable:
        return np.nan


def is_tunable(metric: Metric, truth: Truth) -> bool:
    """Whether the metric, and not the costs, has a best threshold to offer."""
    if truth.n_classes != 2 or truth.positive is None or metric.needs_costs:
        return False
    return reads_labels(metric) and lazy_win(metric, truth) is None


def regression_aim(metric: Metric, truth: Truth) -> tuple[float, bool] | None:
    """The level to aim at, and whether it is an expectile rather than a quantile."""
    if metric.family in ("pinball", "expectile") and metric.argument is not None:
        return metric.argument, metric.family == "expectile"
    if truth.costs is not None:
        return truth.costs.quantile, False
    return None
