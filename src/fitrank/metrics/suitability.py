"""Whether a metric fits a target, decided before anything is fitted."""

from collections.abc import Sequence

import numpy as np

from fitrank.metrics.advice import advise
from fitrank.metrics.catalogue import all_metrics
from fitrank.metrics.declaration import Metric
from fitrank.metrics.inputs import Truth

SHOWN_CLASSES = 8


def _classes(truth: Truth, classes: Sequence, target: str) -> str:
    counts = np.bincount(truth.values, minlength=truth.n_classes)
    shown = [f"{label}: {count:,} rows" for label, count in zip(classes, counts, strict=True)]
    listed = ", ".join(shown[:SHOWN_CLASSES]) + (", ..." if len(shown) > SHOWN_CLASSES else "")
    return f'"{target}" has {truth.n_classes} classes ({listed}).'


def _for_many_classes(metric: Metric) -> str:
    if metric.needs == "scores":
        return "roc_auc_ovr"
    macro = f"{metric.family}_macro"
    if any(other.family == macro for other in all_metrics()):
        return metric.name.replace(metric.family, macro)
    return "balanced_accuracy"


def refusal(
    metric: Metric, truth: Truth, classes: Sequence, target: str, positive: str = "data.positive"
) -> str | None:
    """Why the metric does not fit, and one that does. `positive` is how to name that class."""
    task = "classification" if truth.n_classes else "regression"
    name = f'"{metric.name}"'
    if task not in metric.tasks:
        about = (
            _classes(truth, classes, target) if truth.n_classes else f'"{target}" holds numbers.'
        )
        return (
            f"{name} measures {metric.fields[0]}, and this task is {task}. {about} "
            f"Try {advise(truth).primary}, or see: fitrank list metrics --task {task}"
        )
    if metric.needs_costs and truth.costs is None:
        return (
            f"{name} needs to know what each mistake costs. Set decision.costs, "
            f"or try {advise(truth).primary}."
        )
    if metric.two_classes and truth.n_classes != 2:
        return (
            f"{name} is for two classes, and {_classes(truth, classes, target)} "
            f"Try {_for_many_classes(metric)}."
        )
    if metric.needs_positive and truth.n_classes == 2 and truth.positive is None:
        either = "roc_auc" if metric.needs == "scores" else _for_many_classes(metric)
        return (
            f"{name} is about one class, and it is not obvious which. "
            f"{_classes(truth, classes, target)} Name it with {positive}, or try {either}."
        )
    if metric.unfit and (reason := metric.unfit(truth, *metric.arguments)):
        return f"{name} {reason}"
    if (domain := metric.truth_domain) and (outside := domain.excludes(truth.values)).any():
        return (
            f'{name} is undefined for a true value that is {domain.breach}, and "{target}" has '
            f"{outside.sum():,} of them. Try mean_absolute_error or root_mean_squared_error."
        )
    return None
