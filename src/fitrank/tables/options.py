"""What a user can say about a file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fitrank.errors import nearest
from fitrank.tables.table import Kind

TYPES: dict[str, Kind] = {
    "number": "number",
    "decimal-point": "number",
    "decimal-comma": "number",
    "date": "date",
    "day-first": "date",
    "month-first": "date",
    "text": "text",
    "exact": "text",
}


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
