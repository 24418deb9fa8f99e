"""Dates as people spell them. A time with an offset becomes UTC."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.tables.arrays import keep, matches, texts, to_arrow, to_numpy
from fitrank.tables.cells import Ambiguous, Spellings, Unreadable
from fitrank.tables.table import Column

_MOMENT = "datetime64[us]"

_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = f"(?P<name>{'|'.join(_NAMES)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?[.]?"
_DAY = "(?P<day>[0-9]{1,2})(?:st|nd|rd|th|[.])?"
_YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    "(?:(?:t|,? +|:)(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])"
    "(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]+))?)?[ \u202f]?(?P<half>[ap]m)?"
    " ?(?P<utc>z|utc|gmt)?(?:(?P<side>[-+])(?P<hours>[0-9]{2}):?(?P<minutes>[0-9]{2})?)?)?"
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
    f"(?P<year>[0-9]{{4}})[-/ ]{_NAME}",
    "(?P<year>[0-9]{4})[-/ ]?q(?P<quarter>[1-4])",
    "q(?P<quarter>[1-4])[-/ ]?(?P<year>[0-9]{4})",
)
_MONTHLY = "(?P<year>(?:19|20)[0-9]{2})[-/](?P<month>[0-9]{2})"
_COMPACT = "(?P<year>[0-9]{4})(?P<month>[0-9]{2})(?P<day>[0-9]{2})"
_ROUGHLY = (
    f"(?i)[0-9][-/.] ?[0-9]+[-/.] ?[0-9]|^[0-9]{{4}}[-/][0-9]{{2}}$|({'|'.join(_NAMES)}).*[0-9]"
    f"|^[0-9]{{4}}.?(q[1-4]|{'|'.join(_NAMES)})|^q[1-4].?[0-9]{{4}}"
)


@dataclass(frozen=True, eq=False)
class Readings:
    """Each spelling of a column read with the day first and with the month first, or NaT."""

    spellings: Spellings
    day_first: np.ndarray
    month_first: np.ndarray
    offsets: np.ndarray
    """Each spelling's minutes ahead of UTC, or NaN if it names no zone."""
    note: str = ""

    @property
    def fits(self) -> np.ndarray:
        return ~np.isnat(self.day_first) | ~np.isnat(self.month_first)


def read_dates(spellings: Spellings, expected: bool, like: Column | None = None) -> Readings:
    """Unless dates are expected, 20250131 is a number, and 2011-12 beside 2012-13 a season."""
    values = spellings.values
    both = np.full((2, len(values)), "NaT", _MOMENT)
    offsets, note = np.full(len(values), np.nan), ""
    left = np.flatnonzero(spellings.filled if expected else spellings.matching(_ROUGHLY))
    forms = [*_FORMS, _COMPACT] if expected else [*_FORMS]
    if expected or (len(left) and not matches(values, "^[0-9]{4}[-/](00|1[3-9]|[2-9].)$").any()):
        forms.append(_MONTHLY)
    for form in forms:
        if not len(left):
            break
        parts = pc.extract_regex(pc.utf8_lower(keep(values, left)), f"^{_WEEKDAY}{form}{_TIME}$")
        if (found := to_numpy(parts.is_valid())).any():
            parts, at = keep(parts, found), left[found]
            years = to_numpy(parts.field("year").cast(pa.int64())).copy()
            if (short := to_numpy(pc.binary_length(parts.field("year"))) == 2).any():
                years[short] = _full_years(years[short], like, spellings, at[short])
                first, last = years[short].min(), years[short].max()
                note = f", with two-digit years as {first}" + f" to {last}" * int(first < last)
            both[0, at], both[1, at], offsets[at] = _moments(parts, years)
            left = left[~found]
    return Readings(spellings, both[0], both[1], offsets, note)


def _full_years(
    years: np.ndarray, like: Column | None, spellings: Spellings, at: np.ndarray
) -> np.ndarray:
    """In the century around the years of training, or else from 1969 on, as POSIX has it."""
    first = 1969
    if like and like.span:
        low, high = map(int, like.span)
        earliest = low + (years - low) % 100
        if (twofold := earliest + 100 <= high).any():
            row, cell = spellings.first(np.isin(np.arange(len(spellings.values)), at[twofold]))
            year = earliest[at == spellings.codes[row]][0]
            raise Unreadable(
                row, f"{cell} may be in {year} or {year + 100}. Write the year in full"
            )
        first = (low + high + 1) // 2 - 50
    elif not like:
        # Years that run through 68 and 69 belong together, and start after their widest gap.
        seen = np.unique((years - 69) % 100)
        gaps, across = np.diff(seen), 100 - np.ptp(seen)
        if across <= 10 and gaps.max() > across:
            first = 1869 + seen[gaps.argmax() + 1]
    return first + (years - first) % 100


def zone_of(offsets: np.ndarray) -> str:
    """The one offset from UTC, "several", or nothing."""
    found = np.unique(offsets[~np.isnan(offsets)]).astype(int).tolist()
    if len(found) != 1:
        return "several" if found else ""
    return "{}{:02}:{:02}".format("-" if found[0] < 0 else "+", *divmod(abs(found[0]), 60))


def in_utc(moments: np.ndarray, offsets: np.ndarray, column: Column) -> np.ndarray:
    """A time that names no zone is in the column's. `moments` has the others in UTC already."""
    if column.zone == "" and (zoned := np.nan_to_num(offsets) != 0).any():
        utc = moments[row := int(zoned.argmax())].astype("datetime64[m]")
        clock = utc + np.timedelta64(int(offsets[row]), "m")
        problem = f"this time is {clock} on the clock or {utc} in UTC, and training had no zone"
        raise Unreadable(row, f"{problem}. Write it without one")
    if not column.is_zoned or not (bare := np.isnan(offsets) & ~np.isnat(moments)).any():
        return moments
    if column.zone == "several":
        row = int(bare.argmax())
        problem = f'"{moments[row].astype("datetime64[s]")}" may be local time or UTC'
        raise Unreadable(row, f"{problem}, since the column has had several offsets. Add its own")
    placed = pc.assume_timezone(
        to_arrow(moments), column.zone, ambiguous="earliest", nonexistent="latest"
    )
    return np.where(bare, to_numpy(placed), moments)


def read_format(spellings: Spellings, form: str) -> Readings:
    """Dates in a format of the user's, in the notation of strptime."""
    filled = spellings.filled
    moments, offsets = np.full(len(filled), "NaT", _MOMENT), np.full(len(filled), np.nan)
    # strptime takes no day without a year.
    year, form = ("", form) if re.search("%[YyG]", form) else ("1900 ", f"%Y {form}")
    for index, cell in zip(np.flatnonzero(filled), spellings.words, strict=True):
        with suppress(ValueError, OverflowError):
            moment = datetime.strptime(year + cell.as_py(), form)
            moments[index] = (
                moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            )
            if (offset := moment.utcoffset()) is not None:
                offsets[index] = offset.total_seconds() / 60
    return Readings(spellings, moments, moments, offsets)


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
    at = spellings.codes[row]
    one, other = (
        each[at].astype("datetime64[D]") for each in (readings.day_first, readings.month_first)
    )
    problem = f"{cell} may be {one} or {other}. Write the dates that way"
    raise Ambiguous(row, problem, "day-first", "month-first")


def _moments(parts: pa.StructArray, year: np.ndarray) -> tuple[np.ndarray, ...]:
    """With the day first, with the month first, and the offsets from UTC."""
    part = dict(zip((field.name for field in parts.type), parts.flatten(), strict=True))

    def number(name: str) -> np.ndarray:
        return to_numpy(pc.utf8_lpad(part[name], 1, "0").cast(pa.int64()))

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

    zoned = np.where(matches(part["side"], ".") | matches(part["utc"], "."), offset, np.nan)
    if "either" in part:
        either, other = number("either"), number("other")
        return moment(other, either), moment(either, other), zoned
    if "name" in part:
        month = to_numpy(pc.index_in(part["name"], texts(_NAMES))) + 1
    else:
        month = 3 * number("quarter") - 2 if "quarter" in part else number("month")
    moments = moment(month, number("day") if "day" in part else 1)
    return moments, moments, zoned
