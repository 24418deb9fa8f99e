"""Every metric, by name."""

from fitrank.errors import ConfigError, nearest
from fitrank.metrics import (
    costs,
    detection,
    forecasts,
    generation,
    images,
    labels,
    language,
    numbers,
    order,
    probabilities,
    retrieval,
    speech,
)
from fitrank.metrics.declaration import Metric

_CLUSTERING = {
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "completeness_score",
    "fowlkes_mallows_score",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "rand_score",
    "v_measure_score",
}

# A metric with a parameter is filed with its "@", since precision@k is not precision.
_METRICS: dict[str, Metric] = {}


def add_metric(metric: Metric) -> None:
    for name in (metric.family, *metric.aliases):
        _METRICS[name + "@" * bool(metric.parameter)] = metric


_OF_TABLES = (labels, order, probabilities, costs, numbers, forecasts)
for _module in (*_OF_TABLES, retrieval, speech, language, detection, images, generation):
    for _metric in _module.METRICS:
        add_metric(_metric)
BUILT_IN = frozenset(key.rstrip("@") for key in _METRICS)


def all_metrics() -> tuple[Metric, ...]:
    """Each metric once. One that takes a parameter comes with an example value."""
    return tuple({metric.name: metric for metric in _METRICS.values()}.values())


def get_metric(name: str) -> Metric:
    """The metric of this name, with or without `neg_`."""
    family, at, value = str(name).strip().lower().removeprefix("neg_").partition("@")
    if metric := _METRICS.get(family + at):
        return metric.at(value) if at else metric
    raise ConfigError(_unknown(name, family, value))


def _unknown(name: str, family: str, value: str) -> str:
    if other := _METRICS.get(family + "@"):
        return f'"{name}" needs a value, as in {other.pattern}. For example: {other.name}'
    if family in _METRICS:
        return f'"{name}": {family} takes no parameter. Write {family}'
    if family in _CLUSTERING:
        return (
            f'"{name}" measures clustering, and gives full marks to a model that swaps the '
            "classes. Try matthews_corrcoef or f1_macro."
        )
    if (stem := family.removesuffix("_samples")) in _METRICS:
        return f'"{name}" is for rows that have several labels each. Try {stem}_macro.'
    if family == "confusion_matrix":
        return (
            "The confusion matrix is a table, so it cannot rank. It comes with the results of "
            "every classification. Try matthews_corrcoef, which sums it up."
        )
    names = [
        key + (value or metric.name.partition("@")[2]) if metric.parameter else key
        for key, metric in _METRICS.items()
    ]
    typed = f"{family}@{value}" if value else family
    return f'There is no metric "{name}". {nearest(typed, names)} See: fitrank list metrics'
