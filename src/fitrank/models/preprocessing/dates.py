"""A date as the numbers that a model can use."""

import numpy as np

PARTS = ("year", "month", "day", "day_of_week", "day_of_year", "hour")


def calendar(moments: np.ndarray) -> np.ndarray:
    """A row for each of `PARTS`. Monday is 0, and a gap is NaN."""
    years, months, days = (moments.astype(f"datetime64[{unit}]") for unit in "YMD")
    parts = np.array(
        [
            years.view(np.int64) + 1970,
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
