"""Forecasts from a series' own past. A step makes each, and the estimator passes it on."""

from functools import partial

from fitrank.models.family import Family
from fitrank.models.stored.linear import linear

_forecast = partial(
    Family,
    regressor="fitrank.models.preprocessing.naive_forecast_model.Unchanged",
    seconds=lambda model, size: 1e-6 * size.n_rows,
    stored=linear,
)

LAST_VALUE = _forecast(
    name="last_value",
    summary="The latest value of the row's series",
    form="last_value",
    complexity=0.2,
)
SEASONAL_NAIVE = _forecast(
    name="seasonal_naive",
    summary="The series' value in the same season, a cycle earlier",
    form="seasonal_naive",
    complexity=0.3,
)
SEASONAL_TREND = _forecast(
    name="seasonal_trend",
    summary="The series' smoothed level and trend, with its seasons",
    form="seasonal_trend",
    complexity=0.8,
)
