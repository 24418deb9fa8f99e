"""The spellings that mean missing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import pyarrow as pa

from fitrank.tables.cells import TEXT

ANYWHERE = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL")
MARKS = (
    *("?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "\\n"),
    *("na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
    # No learner takes an infinity, which in a table is what a division by zero left.
    *(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")),
)


@dataclass(frozen=True, eq=False)
class Missing:
    anywhere: pa.Array
    """Missing in any column, as spelled here. The empty cell always is."""
    marks: pa.Array
    """Missing among numbers or dates, in any letter case."""
    numbers: tuple[float, ...]
    """Those of `anywhere` that are numbers, so that -999 also stands for -999.0."""
    is_given: bool


@cache
def _missing(spellings: tuple[str, ...], marks: bool) -> Missing:
    numbers = []
    for spelling in spellings:
        with suppress(ValueError):
            numbers.append(float(spelling))
    return Missing(
        pa.array(("", *spellings), TEXT),
        pa.array(MARKS if marks else (), TEXT),
        tuple(number for number in numbers if number == number),
        spellings != ANYWHERE,
    )


def missing_for(given: Sequence[str] | None, is_target: bool = False) -> Missing:
    """With `data.missing` given, a target loses no label that it does not list."""
    if given is None:
        return _missing(ANYWHERE, True)
    return _missing(tuple(str(spelling).strip() for spelling in given), not is_target)
