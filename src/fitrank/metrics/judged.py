"""Metrics of scores that a person or a model has already given."""

from math import inf

from fitrank.metrics.declaration import Metric
from fitrank.metrics.statistics import Means

METRICS = (
    Metric(
        "mean",
        "ratings",
        lambda truth, ratings: Means([ratings]),
        summary="The mean of the scores that a judge gave to a system's answers.",
        use="A person, a model or a test suite has scored each answer, higher being better.",
        trap="It inherits the judge's biases, which no interval shows.",
        lazy="It depends on the judge. Have a trivial system judged too.",
        bounds=(-inf, inf),
    ),
)
