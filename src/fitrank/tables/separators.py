"""Which character separates the cells of a text file."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any

from fitrank.tables import limits
from fitrank.tables.layout import usual_width
from fitrank.tables.numbers import looks_numeric

# On a tie the first wins: commas turn up inside cells more often than the others do.
_CANDIDATES = "\t;|,"

# The module's own limit on a cell is 131,072 characters, and there is no setting per reader.
csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))


def split(lines: Iterable[str], separator: str, strict: bool = False, padded: bool = True) -> Any:
    """A csv reader. If `padded`, it skips the spaces after a separator and sees a quote there."""
    if separator == " ":
        lines, padded = (line.strip() + "\n" for line in lines), True
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def has_padded_quotes(lines: Sequence[str], separator: str) -> bool:
    rows = split(lines, separator, padded=False)
    return any(cell[:1] == " " and cell.lstrip(" ")[:1] == '"' for row in rows for cell in row)


def declared_separator(line: str) -> str | None:
    """The separator that a first line such as `sep=;` gives to Excel."""
    match = re.fullmatch(r'"?sep=([^"\w\n])"?\n', line, re.IGNORECASE)
    return match[1] if match and match[1].isascii() else None


def find_separator(lines: list[str]) -> str:
    """The one that gives the most rows the same number of cells."""
    lines = [line for line in lines if line.strip()]
    body = [line.strip() for line in lines[1:]]
    is_lone_name = bool(body) and not set(lines[0]) & set(_CANDIDATES)
    if is_lone_name and all(looks_numeric(line) and " " not in line for line in body):
        return "\t"  # one column, whose commas are inside its numbers
    shares = {candidate: _regularity(lines, candidate) for candidate in _CANDIDATES}
    best = max(shares, key=lambda candidate: shares[candidate])
    if shares[best] <= 0.5 and body and _regularity(lines, " ") > 0.9:
        has_numbers = any(map(looks_numeric, next(split(body[-1:], " "))))
        if has_numbers and len(next(split(lines, " "))) == usual_width(list(split(body, " "))):
            return " "
    if shares[best]:
        return best
    return max(",\t;|", key=lines[0].count) if lines else ","


def _regularity(lines: list[str], separator: str) -> float:
    if not any(separator in line for line in lines):
        return 0
    rows = list(split(lines, separator))
    width = usual_width(rows)
    return sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0
