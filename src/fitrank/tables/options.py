"""What a user can say about a file."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from fitrank.errors import nearest
from fitrank.tables.table import Kind

ANYWHERE = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL")
MARKS = (
    *("?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "\\n"),
    *("na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
    # No learner takes an infinity, which in a table is what a division by zero left.
    *(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")),
)
TYPES: Mapping[str, Kind] = frozendict(
    {
        "number": "number",
        "decimal-point": "number",
        "decimal-comma": "number",
        "date": "date",
        "day-first": "date",
        "month-first": "date",
        "text": "text",
        "exact": "text",
    }
)


@dataclass(frozen=True)
class ReadOptions:
    """The keys of `data` that bear on reading."""

    missing: Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    target: str | None = None
    """In a frame, this column's labels keep their Python type: "1" stays text, 1 a number."""
    query: str | None = None
    task: str | None = None
    """Where the user has named it. In regression, 1.1 and 1.10 are one number."""


def kind_of(name: str | None) -> Kind | None:
    """The kind of column that a value of `data.types` makes."""
    return None if name is None else TYPES.get(name, "date")


def type_refusal(name: str) -> str | None:
    """Why this cannot be a value of `data.types`, if it cannot."""
    codes = re.findall("%(.?)", name)
    is_format = (
        codes and len(set(codes)) == len(codes) and set(codes) <= set("aAbBdfGHIjmMpSuUVwWyYzZ")
    )
    if name in TYPES or is_format:
        return None
    return f'"{name}" is not a type, nor a date format such as %d.%m.%Y. {nearest(name, TYPES)}'


@dataclass(frozen=True)
class Gaps:
    """The spellings that mean missing."""

    anywhere: frozenset[str]
    """In any column, as spelled here. The empty cell always is one."""
    marks: tuple[str, ...]
    """Among numbers or dates, in any letter case."""
    numbers: tuple[float, ...]
    """Those of `anywhere` that are numbers, so that -999 also stands for -999.0."""
    is_listed: bool


def gaps_of(listed: Sequence[str] | None, is_target: bool = False) -> Gaps:
    """With `data.missing`, a target loses no label that it does not list."""
    return _gaps(ANYWHERE, True) if listed is None else _gaps(tuple(listed), not is_target)


@cache
def _gaps(listed: tuple[str, ...], marks: bool) -> Gaps:
    spellings, numbers = frozenset(str(each).strip() for each in ("", *listed)), []
    for spelling in spellings:
        with suppress(ValueError):
            numbers.append(float(spelling))
    numbers = [number for number in numbers if number == number]
    return Gaps(spellings, MARKS if marks else (), tuple(numbers), listed != ANYWHERE)
