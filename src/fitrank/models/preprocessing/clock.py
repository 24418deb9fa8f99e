"""The regular step at which a table's times come, and the cycles that it can show."""

from typing import Any

import numpy as np

_DAY = 86_400.0
_FEWEST_STEPS, _LONGEST_CYCLE = 6, 400
_LEAST_COVER, _MOST_CELLS = 0.1, 20_000_000
_USUAL_CYCLES = (4, 7, 12, 24, 52)


def ticks(times: np.ndarray, in_months: bool) -> np.ndarray:
    """Dates as months or seconds, and numbers as they are. A gap is NaN."""
    if times.dtype.kind != "M":
        return times.astype(float)
    if in_months:
        return (times.astype("datetime64[M]") - np.datetime64("1970-01")) / np.timedelta64(1, "M")
    return (times - np.datetime64("1970-01-01")) / np.timedelta64(1, "s")


def find_clock(times: np.ndarray, n_series: int) -> dict[str, Any] | None:
    """The `step`, `in_months` and `cycles` of a `Forecast`. None where there are no such series."""
    distinct, dated = np.unique(times), times.dtype.kind == "M"
    if len(distinct) < _FEWEST_STEPS:
        return None
    in_months = dated and _are_monthly(np.diff(ticks(distinct, False)) / _DAY, distinct)
    gaps = np.diff(ticks(distinct, in_months))
    step = float(np.sort(gaps)[len(gaps) // 4])
    multiples = gaps / step
    regular = np.mean((np.abs(multiples - np.rint(multiples)) < 0.1) & (multiples > 0.5)) >= 0.9
    cells = n_series * (multiples.sum() + 1)
    if not regular or cells > min(len(times) / _LEAST_COVER, _MOST_CELLS):
        return None
    # Weeks make a year of 364 days.
    year = 365 if step == _DAY else 364
    lengths = np.array([12] if in_months else [_DAY, 7 * _DAY, year * _DAY]) / step
    cycles = [int(n) for n in lengths if n == int(n) and 2 <= n <= _LONGEST_CYCLE]
    return {"step": step, "in_months": in_months, "cycles": cycles if dated else [*_USUAL_CYCLES]}


def _are_monthly(days_apart: np.ndarray, distinct: np.ndarray) -> bool:
    """One time a month at most, as opposed to every four weeks."""
    return bool(days_apart.min() >= 20 and np.diff(ticks(distinct, True)).all())
