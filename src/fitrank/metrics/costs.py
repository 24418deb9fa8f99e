"""Metrics of decisions: what the mistakes cost."""

from math import inf
from typing import Any

import numpy as np

from fitrank.metrics.declaration import THRESHOLD, Metric, Unscorable
from fitrank.metrics.inputs import Costs, Output, Statistic, Truth
from fitrank.metrics.labels import Tally, label_metric
from fitrank.metrics.statistics import Means


def _costs(truth: Truth) -> Costs:
    if truth.costs is None:
        raise Unscorable("cost needs to know what each mistake costs. Set decision.costs.")
    return truth.costs


def _cost(truth: Truth, output: Output) -> Statistic:
    costs = _costs(truth)
    if costs.cells is None:
        short = truth.values - output.predicted
        paid = np.where(short > 0, costs.under, -costs.over) * short
    elif costs.by_row:
        paid = costs.cells[np.arange(len(truth)), truth.values, output.predicted]
    else:
        paid = costs.cells[truth.values, output.predicted]
    return Means([paid], weight=truth.weight)


def _cost_of_confusion(confusion: np.ndarray, truth: Truth) -> np.ndarray:
    costs = _costs(truth)
    if costs.cells is None or costs.by_row:
        raise Unscorable("Costs that differ by row do not follow from a confusion matrix.")
    return (confusion * costs.cells).sum((-2, -1)) / confusion.sum((-2, -1))


def _net_benefit(t: Tally, truth: Any, threshold: float) -> Any:
    """(hits - false alarms × t / (1 - t)) / rows. Vickers and Elkin, 2006."""
    hits, _, flagged = t.only(truth.positive)
    return (hits - (flagged - hits) * threshold / (1 - threshold)) / t.actual.sum(-1)


METRICS = (
    Metric(
        "cost",
        "labels",
        _cost,
        summary="The mean cost of a row, by the costs in decision.costs. A gain is negative.",
        use="You know, even roughly, what each mistake costs.",
        trap="It is only as good as the costs. Try others with fitrank rerank --costs.",
        lazy="The cheapest constant answer sets the cost to beat.",
        greater_is_better=False,
        bounds=(-inf, inf),
        needs_costs=True,
        both_tasks=True,
        confusion=_cost_of_confusion,
    ),
    label_metric(
        "net_benefit@0.1",
        _net_benefit,
        summary="Hits per row, less false alarms at the odds of the threshold.",
        use="You can name the risk at which acting becomes worthwhile.",
        trap="It judges the rows that were flagged, so flag at that same threshold.",
        lazy="Flagging nothing scores 0. Flagging everything scores p - (1 - p)t / (1 - t).",
        bounds=(-inf, 1),
        parameter=THRESHOLD,
        needs_positive=True,
        two_classes=True,
    ),
)
