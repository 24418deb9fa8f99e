"""What can be counted of a column. Dates and free text seldom repeat, and their parts do."""

import re

import numpy as np

from fitrank.tables import Text

type Cells = np.ndarray | Text

DATE, HOUR, WEEKDAY, LENGTH, WORDS = "date", "hour", "weekday", "length", "words"

# Day 0, 1 January 1970, was a Thursday.
_WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")
_WORD = re.compile(r"[^\W\d_]{2,20}")
# So many texts show a word's share to a point or two, and splitting them is slow.
_MOST_TEXTS = 2000


def gaps(cells: Cells) -> np.ndarray:
    return cells.codes < 0 if isinstance(cells, Text) else np.isnan(cells)


def days(dates: np.ndarray) -> np.ndarray:
    """Since 1970, with the time of day as a fraction. A gap is NaN."""
    return (dates - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def part_of(cells: Cells, part: str) -> Cells:
    """A value for each cell, of which there must be no gaps."""
    if isinstance(cells, Text):
        return np.fromiter(map(len, cells.labels), float)[cells.codes]
    if part == HOUR:
        return cells.astype("datetime64[h]").view(np.int64) % 24
    whole = np.floor(days(cells))
    return Text(whole.astype(np.int64) % 7, _WEEKDAYS) if part == WEEKDAY else whole


def words(texts: Text) -> list[set[str]]:
    """The words of evenly spaced rows, in lower case."""
    codes = texts.codes[texts.codes >= 0]
    spaced = codes[:: len(codes) // _MOST_TEXTS + 1].tolist()
    return [set(_WORD.findall(texts.labels[code].lower())) for code in spaced]
