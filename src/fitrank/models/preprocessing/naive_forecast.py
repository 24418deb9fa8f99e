"""A row's forecast from nothing but the earlier values of its series."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from fitrank.models.preprocessing.clock import ticks
from fitrank.models.preprocessing.step import Sources, Step, as_text, as_values
lazy from fitrank.models.preprocessing.seasons import METHODS, by_series

type Method = Literal["last_value", "seasonal_naive", "seasonal_trend"]
FORECASTS: tuple[Method, ...] = ("last_value", "seasonal_naive", "seasonal_trend")


@dataclass(eq=False)
class Forecast(Step):
    """One output: a level and a slope for the row's series, with the effect of each of its cycles.

    `step`, `in_months` and `cycles` are those of `find_clock`. A series that was not seen gets the
    mean of all. A row from among the training times gets what was known some way before it.
    """

    time: str
    series: str | None
    step: float
    in_months: bool
    cycles: Sequence[int]
    method: Method = "seasonal_trend"

    def sources(self, before: Sources | None = None) -> Sources:
        return [(self.time,) if self.series is None else (self.series, self.time)]

    def fit(self, X: Any, y: Any = None) -> Self:
        values = as_values(X)
        times = ticks(values[self.time], self.in_months)
        self.start_ = float(times.min())
        when = np.rint((times - self.start_) / self.step).astype(np.intp)
        self.labels_: list[str | None] = [None]
        codes = np.zeros(len(when), np.intp)
        if self.series is not None:
            names = as_text(values[self.series])
            used, codes = np.unique(names.codes, return_inverse=True)
            self.labels_ = [names.labels[code] if code >= 0 else None for code in used.tolist()]
        history = by_series(np.asarray(y, float), codes, when)
        dated = values[self.time].dtype.kind == "M"
        found = METHODS[self.method](history, self.cycles, dated)
        self.origins_, self.relative_, self.floor_ = found.origins, found.relative, found.floor
        self.levels_, self.slopes_ = _with_mean(found.levels), _with_mean(found.slopes)
        self.profiles_ = [_with_mean(profile) for profile in found.profiles]
        vars(self).pop("_codes", None)
        return self

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {label: code for code, label in enumerate(self.labels_)}

    def transform(self, X: Any) -> np.ndarray:
        values, last = as_values(X), self.origins_[-1]
        times = np.rint((ticks(values[self.time], self.in_months) - self.start_) / self.step)
        when = np.where(np.abs(times) < 1e15, times, last).astype(np.int64)
        who: Any = 0
        if self.series is not None:
            who = as_text(values[self.series]).lookup(self._codes, -1, self._codes.get(None, -1))
        line = np.maximum(self.origins_.searchsorted(when, "right") - 1, 0)
        # A slope is followed for no longer than it was watched.
        ahead = np.minimum(np.maximum(when, 0), 2 * last) - self.origins_[line]
        result = self.levels_[who, line] + self.slopes_[who, line] * ahead
        for profile in self.profiles_:
            effect = profile[who, when % profile.shape[1]]
            result = result * effect if self.relative_ else result + effect
        if self.floor_ is not None:
            result = np.maximum(result, self.floor_)
        return np.asarray(result)[:, None]


def _with_mean(rows: np.ndarray) -> np.ndarray:
    return np.vstack([rows, rows.mean(axis=0)])
