"""Where a table starts in a file or a sheet, what its columns are called, and what is empty."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fitrank.errors import DataError
from fitrank.tables.cells import SPACES, Cells, is_blank, quoted
from fitrank.tables.numbers import looks_numeric
from fitrank.tables.options import MARKS

SAMPLE_ROWS = 100
_LONGEST_TITLE = 40
_DASHES = re.compile("[-–—=]+")
_DATE = re.compile(r"[0-9]+[-/.][0-9]+[-/.][0-9]+([ T][0-9:.]+)?")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Heading:
    names: tuple[str, ...]
    """Empty where the header has no name."""
    header: int
    start: int
    """The position of the first row of data."""
    notes: tuple[str, ...]


def find_heading(sample: Rows) -> Heading | None:
    """The heading of a table that begins with these rows, or None if they are all empty."""
    rows = [[cell.strip(SPACES) for cell in row] for row in sample]
    # An index column has no name, so a row's first cell counts even when it is empty.
    filled = [any(row) and 1 + sum(map(bool, row[1:])) for row in rows]
    widths = Counter(len(row) for row in rows if any(row))
    if not widths:
        return None
    width = max(widths, key=lambda width: (widths[width], width))
    full = max(n for n, row in zip(filled, rows, strict=True) if len(row) == width)
    wide = [i for i, n in enumerate(filled) if 2 * n > full]  # a title fills few cells
    top = wide[0]
    for later in wide[1:_LONGEST_TITLE]:
        # Export details and names of groups fill fewer cells than the header, or stand apart.
        is_title = filled[top] < filled[later] or not filled[later - 1] or rows[top][0][-1:] == ":"
        is_title = is_title or _only_seems_to_head_an_index(rows, top, later)
        if not is_title or not (rows[later][0][-1:] == ":" or _heads_values(rows, later)):
            break
        top = later
    notes = []
    if title := [cell for row in rows[:top] for cell in row if cell]:
        notes.append(f"Skipped what stands above the table, from {quoted(title[0])} on.")
    if _is_data(rows[top], rows[top + 1 :]):
        names = tuple(f"x{i}" for i in range(len(rows[top])))
        notes.append(f"The first row is data, not names, so the columns are x0 to {names[-1]}.")
        return Heading(names, top, top, tuple(notes))
    start = top + 1
    if width > 1 and start < len(rows) and _DASHES.fullmatch("".join(rows[start])):
        notes.append("Skipped the row of dashes below the header.")
        start += 1
    return Heading(tuple(map(_name, rows[top])), top, start, tuple(notes))


def _name(cell: str) -> str:
    return re.sub("^'(?=[-+=@])", "", unicodedata.normalize("NFC", cell))


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or _DATE.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return bool(cell) and not _is_value(cell) and cell.lower() not in MARKS


def _holds_values(rows: Rows, column: int) -> bool:
    cells = [row[column] for row in rows[:20] if column < len(row)]
    return sum(map(_is_value, cells)) > sum(map(_is_word, cells))


def _word_over_values(row: Sequence[str], below: Rows) -> bool:
    return any(_is_word(cell) and _holds_values(below, i) for i, cell in enumerate(row))


def _heads_values(rows: Rows, index: int) -> bool:
    """Whether the row is all names, one of them above numbers or dates."""
    row = rows[index]
    return not any(map(_is_value, row)) and _word_over_values(row, rows[index + 1 :])


def _only_seems_to_head_an_index(rows: Rows, top: int, later: int) -> bool:
    """Names of groups repeat, and an index of numbers or dates does not begin with a word."""
    first, *names = rows[top]
    repeats = any(name and n > 1 for name, n in Counter(names).items())
    return not first and (repeats or _word_over_values(rows[later][:1], rows[later + 1 :]))


def _is_data(row: Sequence[str], below: Rows) -> bool:
    """Whether the first row is like the rest. Names that are numbers count up, as years do."""
    values = [cell for cell in row if looks_numeric(cell)]
    if not values or _word_over_values(row, below):
        return False
    for i, cell in enumerate(row):
        if _is_word(cell) and any(other[i : i + 1] == [cell] for other in below):
            return True
    try:
        rising = all(a < b for a, b in pairwise(map(float, values)))
    except ValueError:
        return True
    named = any(map(_is_word, row))
    if all(value.isdigit() for value in values):
        return not (
            named or (rising and (len(values) > 2 or float(values[0]) in (0, *range(1900, 2100))))
        )
    return not (rising and len(values) > 4)


def drop_empty_rows(cells: Cells, at_end: bool) -> Cells:
    """In a single column an empty line is a missing value, unless nothing follows it."""
    empty = np.ones(cells.table.num_rows, bool)
    for column in cells.table.columns:
        empty &= is_blank(column)
        if not empty.any():
            return cells
    if cells.table.num_columns == 1:
        empty = np.logical_and.accumulate(empty[::-1])[::-1] & at_end
    return cells.keep(~empty)


def empty_columns(cells: Cells) -> set[int]:
    """The columns that have neither a name nor a value."""
    table = cells.table
    return {i for i, name in enumerate(table.column_names) if not name and is_blank(table[i]).all()}


def name_columns(cells: Cells, empty: Collection[int]) -> Cells:
    """Without the empty columns. Others that lack a name get the one that pandas gives them."""
    table = cells.table
    for i in empty:
        if not (blank := is_blank(table[i])).all():
            raise DataError(
                f"{cells.where(int(blank.argmin()))}: column {i + 1} has a value "
                "but no name. Name the column in the header, or remove the value."
            )
    names = [name or f"Unnamed: {i}" for i, name in enumerate(table.column_names)]
    kept = [i for i in range(len(names)) if i not in empty]
    return replace(cells, table=table.rename_columns(names).select(kept))
