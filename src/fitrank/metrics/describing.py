"""The declarations in words, for `fitrank list` and `fitrank explain`."""

import math

from fitrank.errors import ConfigError, nearest
from fitrank.metrics.catalogue import all_metrics
from fitrank.metrics.declaration import FIELDS, Metric


def metrics_for(field: str | None) -> list[Metric]:
    """The metrics of a task or another field, or all of them."""
    if field is not None and field not in FIELDS.values():
        raise ConfigError(f'"{field}" is not a task. {nearest(field, FIELDS.values())}')
    return [metric for metric in all_metrics() if field is None or field in metric.fields]


def _span(metric: Metric) -> str:
    low, high = metric.bounds
    if math.isfinite(low):
        return f"{low:g} to {high:g}" if math.isfinite(high) else f"{low:g} or more"
    return f"at most {high:g}" if math.isfinite(high) else "any number"


def explanation(metric: Metric) -> dict[str, str]:
    """Each thing to know about a metric, under its heading."""
    needs = ["labels or numbers" if metric.both_tasks else metric.needs.replace("_", " ")]
    needs += ["two classes"] * metric.two_classes + ["a positive class"] * metric.needs_positive
    parameter = metric.parameter
    parts = {
        "Measures": metric.summary,
        "Use it when": metric.use,
        "Trap": metric.trap,
        "A lazy model": metric.lazy,
        "Range": f"{_span(metric).capitalize()}; {metric.better} is better.",
        "Needs": f"{', '.join(needs).capitalize()} ({' or '.join(metric.fields)}).",
        "Parameter": parameter and f"In {metric.pattern}, {parameter.symbol} is {parameter.rule}.",
        "Convention": metric.convention,
        "Other names": ", ".join(metric.aliases),
    }
    return {heading: text for heading, text in parts.items() if text}
