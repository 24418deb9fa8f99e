"""A date as the numbers that a model can use."""

import numpy as np

PARTS = ("year", "month", "day", "day_of_week", "day_of_year", "hour")
# The days that the training rows must span for each part after the year. A part that has not come
# round by then would only stand in for the passing of time, and mislead on later dates.
_DAYS_NEEDED = np.array([270, 58, 13, 270, 1.9])
_MICROSECONDS_A_YEAR = 365.2425 * 86_400e6


def calendar(moments: np.ndarray, whole_years: bool = False) -> np.ndarray:
    """A row for each of `PARTS`. The year has its fraction, Monday is 0, and a gap is NaN."""
    years, months, days = (moments.astype(f"datetime64[{unit}]") for unit in "YMD")
    # Counted from a recent year, so that single precision can tell the minutes apart.
    elapsed = (moments - np.datetime64("2025", "us")) / np.timedelta64(1, "us")
    parts = np.array(
        [
            years.view(np.int64) + 1970 if whole_years else elapsed / _MICROSECONDS_A_YEAR,
            months.view(np.int64) % 12 + 1,
            (days - months).view(np.int64) + 1,
            (days.view(np.int64) + 3) % 7,
            (days - years).view(np.int64) + 1,
            (moments - days).astype("timedelta64[h]").view(np.int64),
        ],
        float,
    )
    parts[:, np.isnat(moments)] = np.nan
    return parts


def supported_ranges(moments: np.ndarray) -> np.ndarray:
    """The least and the greatest value of each part that these dates can teach anything about.

    Parts that are clipped to them are never extrapolated, and an unsupported part is constant.
    """
    ranges = np.zeros((2, len(PARTS), 1))
    if len(known := moments[~np.isnat(moments)]):
        parts = calendar(known)
        ranges[:, :, 0] = parts.min(axis=1), parts.max(axis=1)
        ranges[:, 1:][:, np.ptp(known) / np.timedelta64(1, "D") < _DAYS_NEEDED] = 0
    return ranges
