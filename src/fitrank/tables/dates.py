"""Dates as people spell them. A time with an offset becomes UTC."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.tables.arrays import keep, matches, texts, to_numpy
from fitrank.tables.cells import Ambiguous, Spellings, Unreadable

MOMENT = "datetime64[us]"

_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = f"(?P<name>{'|'.join(_NAMES)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?[.]?"
_DAY = "(?P<day>[0-9]{1,2})(?:st|nd|rd|th|[.])?"
_YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    "(?:(?:t|,? +|:)(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])"
    "(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]+))?)?[ \u202f]?(?P<half>[ap]m)?"
    " ?(?:z|utc|gmt)?(?:(?P<side>[-+])(?P<hours>[0-9]{2}):?(?P<minutes>[0-9]{2})?)?)?"
)
# In `either` and `other`, day and month come in an order that the column has to show.
_FORMS = (
    "(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})",
    f"(?P<either>[0-9]{{1,2}})[-/](?P<other>[0-9]{{1,2}})[-/]{_YEAR}",
    "(?P<either>[0-9]{1,2})[.] ?(?P<other>[0-9]{1,2})[.] ?(?P<year>[0-9]{4})",
    "(?P<either>[0-9]{2})[.](?P<other>[0-9]{2})[.](?P<year>[0-9]{2})",
    f"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    f"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    f"(?P<year>[0-9]{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    f"{_NAME}[-/, ]+(?P<year>[0-9]{{4}})",
)
_MONTHLY = "(?P<year>(?:19|20)[0-9]{2})[-/](?P<month>[0-9]{2})"
_COMPACT = "(?P<year>[0-9]{4})(?P<month>[0-9]{2})(?P<day>[0-9]{2})"
_ROUGHLY = (
    f"(?i)[0-9][-/.] ?[0-9]+[-/.] ?[0-9]|^[0-9]{{4}}[-/][0-9]{{2}}$|({'|'.join(_NAMES)}).*[0-9]"
)


def plain_dates(cells: pa.ChunkedArray) -> np.ndarray | None:
    """The fast path: a column of ISO 8601 dates and nulls, or None."""
    with suppress(pa.ArrowInvalid):
        cells.slice(0, 100).cast(pa.timestamp("us"))
        if cells.null_count < len(cells):
            return to_numpy(cells.cast(pa.timestamp("us")))
    return None


@dataclass(frozen=True, eq=False)
class Readings:
    """Each spelling of a column read with the day first and with the month first, or NaT."""

    spellings: Spellings
    day_first: np.ndarray
    month_first: np.ndarray

    @property
    def fits(self) -> np.ndarray:
        return ~np.isnat(self.day_first) | ~np.isnat(self.month_first)


def read_dates(spellings: Spellings, filled: np.ndarray, expected: bool) -> Readings:
    """Unless dates are expected, 20250131 is a number, and 2011-12 beside 2012-13 a season."""
    values = spellings.values
    both = np.full((2, len(values)), "NaT", MOMENT)
    left = np.flatnonzero(filled if expected else filled & matches(values, _ROUGHLY))
    forms = [*_FORMS, _COMPACT] if expected else [*_FORMS]
    if expected or (len(left) and not matches(values, "^[0-9]{4}[-/](00|1[3-9]|[2-9].)$").any()):
        forms.append(_MONTHLY)
    for form in forms:
        if not len(left):
            break
        parts = pc.extract_regex(pc.utf8_lower(keep(values, left)), f"^{_WEEKDAY}{form}{_TIME}$")
        if (found := to_numpy(parts.is_valid())).any():
            both[:, left[found]] = _moments(keep(parts, found))
            left = left[~found]
    return Readings(spellings, *both)


def read_format(spellings: Spellings, filled: np.ndarray, form: str) -> Readings:
    """Dates in a format of the user's, in the notation of strptime."""
    moments = np.full(len(filled), "NaT", MOMENT)
    # strptime takes no day without a year.
    year, form = ("", form) if re.search("%[YyG]", form) else ("1900 ", f"%Y {form}")
    for index, cell in zip(np.flatnonzero(filled), keep(spellings.values, filled), strict=True):
        with suppress(ValueError, OverflowError):
            moment = datetime.strptime(year + cell.as_py(), form)
            moments[index] = (
                moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            )
    return Readings(spellings, moments, moments)


def day_is_first(readings: Readings, given: bool | None, hint: bool | None) -> bool | None:
    """The order of day and month: as given, as the cells show, or as the hint has it."""
    spellings, fits = readings.spellings, readings.fits
    only = {True: fits & np.isnat(readings.month_first), False: fits & np.isnat(readings.day_first)}
    n_day, n_month = (spellings.counts[mask].sum() for mask in only.values())
    if given is not None or n_day or n_month:
        order = bool(n_day >= n_month) if given is None else given
        if only[not order].any():
            row, cell = spellings.first(only[not order])
            leader = "day" if order else "month"
            problem = f"{cell} does not fit dates with the {leader} first. Correct the cell"
            raise Unreadable(row, problem, "text")
        return order
    open_ = fits & (readings.day_first != readings.month_first)
    if not open_.any():
        return None
    if matches(keep(spellings.values, open_), "^[0-9]+[.]").all():
        return True  # no country writes the month first with dots
    if hint is not None:
        return hint
    row, cell = spellings.first(open_)
    problem = f"{cell} may have the day or the month first. Write the dates as 2025-12-31"
    raise Ambiguous(row, problem, "day-first", "month-first")


def _moments(parts: pa.StructArray) -> tuple[np.ndarray, np.ndarray]:
    part = dict(zip((field.name for field in parts.type), parts.flatten(), strict=True))

    def number(name: str) -> np.ndarray:
        return to_numpy(pc.utf8_lpad(part[name], 1, "0").cast(pa.int64()))

    year = number("year")
    short = to_numpy(pc.binary_length(part["year"])) == 2
    year = year + short * np.where(year < 69, 2000, 1900)  # as POSIX does
    hour, half = number("hour"), matches(part["half"], "m")
    valid = (year > 0) & (hour <= np.where(half, 12, 23))
    hour = np.where(half, hour % 12 + 12 * matches(part["half"], "p"), hour)
    offset = (number("hours") * 60 + number("minutes")) * np.where(
        matches(part["side"], "-"), -1, 1
    )
    part["fraction"] = pc.utf8_rpad(pc.utf8_slice_codeunits(part["fraction"], 0, 6), 6, "0")
    seconds = (hour * 60 + number("minute") - offset) * 60 + number("second")
    clock = (seconds * 10**6 + number("fraction")).astype("timedelta64[us]")

    def moment(month: np.ndarray, day: np.ndarray | int) -> np.ndarray:
        start = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        date = start.astype("datetime64[D]") + np.asarray(day - 1).astype("timedelta64[D]")
        exists = valid & (month >= 1) & (month <= 12) & (date.astype("datetime64[M]") == start)
        return np.where(exists, date + clock, np.datetime64("NaT", "us"))

    if "either" in part:
        return moment(number("other"), number("either")), moment(number("either"), number("other"))
    if "name" in part:
        month = to_numpy(pc.index_in(part["name"], texts(_NAMES))) + 1
    else:
        month = number("month")
    moments = moment(month, number("day") if "day" in part else 1)
    return moments, moments
