"""Cells as their source holds them, before they have a type."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.errors import printable
from fitrank.tables.arrays import TEXT, is_text, keep, text, texts, to_numpy, without

# With no-break and zero-width spaces, the NUL of fixed-width exports, and DOS's end of file.
SPACES = " \t\n\r\f\v\0\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of a source, and where each came from."""

    table: pa.Table
    source: str
    lines: np.ndarray | None = None
    """The line or sheet row of each row. Without it, rows count from `first`."""
    first: int = 1
    header: str = ""
    """Where the column names are, such as "line 3"."""
    separator: str | None = None
    """Only delimited text has one."""
    typed: bool = False
    """Whether the source has types of its own, so that text in it was meant as text."""
    mixed: frozenset[str] = frozenset()
    """Columns in which true numbers stood among text, and were spelled with a decimal point."""
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return self.table.column_names

    def where(self, row: int) -> str:
        return f"{self.source}, {self.place(row)}"

    def place(self, row: int) -> str:
        number = self.first + row if self.lines is None else self.lines[row]
        return f"{'line' if self.separator else 'row'} {number}"

    def keep(self, rows: np.ndarray) -> Cells:
        """Only the rows of this mask."""
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, table=keep(self.table, rows), lines=lines)


def join(blocks: Sequence[Cells]) -> Cells:
    """Consecutive blocks of one file as one."""
    if len(blocks) == 1:
        return blocks[0]
    lines = [block.lines for block in blocks if block.lines is not None]
    table = pa.concat_tables(block.table for block in blocks)
    notes = tuple(dict.fromkeys(note for block in blocks for note in block.notes))
    return replace(
        blocks[0], table=table, lines=np.concatenate(lines) if lines else None, notes=notes
    )


class Unreadable(Exception):
    """A cell that cannot be read. Whoever knows the source and the column words the message."""

    def __init__(self, row: int, problem: str, *types: str) -> None:
        super().__init__(problem)
        self.row, self.problem, self.types = row, problem, types


class Ambiguous(Unreadable):
    """A cell with two readings, which the rest of the table may settle."""


@dataclass(frozen=True, eq=False)
class Spellings:
    """A column of text as its distinct cells, trimmed, so that each is looked at once."""

    values: pa.Array
    codes: np.ndarray
    is_distinct: bool
    """False if trimming may have made two of them the same."""

    @classmethod
    def of(cls, cells: pa.ChunkedArray, trim: bool = True) -> Spellings:
        encoded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
        values = pc.coalesce(encoded.dictionary.cast(TEXT), text(""))
        trimmed = pc.utf8_trim(values, SPACES) if trim else values
        is_distinct = trimmed.equals(values)
        return cls(trimmed, to_numpy(encoded.indices), is_distinct)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def first(self, among: np.ndarray) -> tuple[int, str]:
        """The first row that holds one of these spellings, and its cell in quotes."""
        row = int(among[self.codes].argmax())
        return row, quoted(self.values[self.codes[row]].as_py())


def is_blank(column: pa.ChunkedArray) -> np.ndarray:
    if not is_text(column.type):
        return to_numpy(column.is_null())
    return ~(to_numpy(pc.binary_length(pc.utf8_trim(column, SPACES))) > 0)


def quoted(text: str) -> str:
    """A cell or a name for a message: on one line, short, and with no control characters."""
    shown = printable(text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'


def spell(value: Any) -> str:
    """A Python value as it would be typed in a file."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return str(value.date())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as text. Numbers keep every digit, and bools read true and false."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return as_text(cells.cast(kind.value_type))
    if pa.types.is_floating(kind):
        numbers = to_numpy(cells)
        cells = without(cells, np.isnan(numbers))
        # A whole number is often a code, which an exponent would disguise.
        if (whole := (np.floor(numbers) == numbers) & (np.abs(numbers) < 2.0**53)).any():
            digits = without(cells, ~whole).cast(pa.int64()).cast(TEXT)
            return pc.coalesce(digits, cells.cast(TEXT))
    if pa.types.is_time(kind):
        return pc.replace_substring_regex(cells.cast(TEXT), r"\.0+$", "")
    if pa.types.is_timestamp(kind):
        return pc.replace_substring_regex(cells.cast(TEXT), r"( 00:00:00(\.0+)?|\.0+)$", "")
    try:
        if not pa.types.is_duration(kind):
            return cells.cast(TEXT)
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        pass
    return pa.chunked_array([texts(map(spell, cells.to_pylist()))])
