"""Cells as their source holds them, before they have a type."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.errors import printable
from fitrank.tables.arrays import (
    TEXT,
    among,
    initials,
    is_text,
    keep,
    matches,
    text,
    texts,
    to_numpy,
    without,
)

# With no-break and zero-width spaces, the NUL of fixed-width exports, and DOS's end of file.
SPACES = " \t\n\r\f\v\0\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of a source, and where each came from."""

    table: pa.Table
    source: str
    lines: np.ndarray
    """The number of each row in its source: a line, or a row."""
    unit: str = "row"
    header: str = ""
    """Where the column names are, such as "line 3"."""
    separator: str | None = None
    """Only delimited text has one."""
    typed: bool = False
    """Whether the source has types of its own, so that text in it was meant as text."""
    mixed: frozenset[str] = frozenset()
    """Columns in which true numbers stood among text, and were spelled with a decimal point."""
    fractions: frozenset[str] = frozenset()
    """Columns that a sheet holds as fractions, and shows as percentages."""
    notes: tuple[str, ...] = ()
    parts: tuple[Cells, ...] = ()
    """The blocks that these were joined from."""
    held_as: Mapping[str, str] = frozendict()
    """For columns that became text, the type that their labels had."""

    @property
    def names(self) -> list[str]:
        return self.table.column_names

    def where(self, row: int) -> str:
        for part in self.parts:
            if row < len(part.table):
                return part.where(row)
            row -= len(part.table)
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def keep(self, rows: np.ndarray) -> Cells:
        """Only the rows of this mask, from one file."""
        return replace(self, table=keep(self.table, rows), lines=self.lines[rows], parts=())


def join(blocks: Sequence[Cells]) -> Cells:
    """Consecutive blocks with the same names as one."""
    first = blocks[0]
    if len(blocks) == 1:
        return first
    mixed = frozenset().union(*(block.mixed for block in blocks))
    if all(block.table.schema == first.table.schema for block in blocks):
        table = pa.concat_tables(block.table for block in blocks)
    else:
        columns = [[block.table[i] for block in blocks] for i in range(len(first.names))]
        table = pa.Table.from_arrays([*map(_as_one_type, columns)], first.names)
        for field, parts in zip(table.schema, columns, strict=True):
            if is_text(field.type) and any(_is_number(part.type) for part in parts):
                mixed |= {field.name}
    return replace(
        first,
        table=table,
        lines=np.concatenate([block.lines for block in blocks]),
        parts=tuple(blocks),
        typed=all(block.typed for block in blocks),
        mixed=mixed,
        notes=tuple(dict.fromkeys(note for block in blocks for note in block.notes)),
    )


def _as_one_type(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    typed = (part if part.null_count < len(part) else pa.nulls(len(part)) for part in parts)
    with suppress(pa.ArrowException):
        tables = [pa.Table.from_arrays([part], [""]) for part in typed]
        return pa.concat_tables(tables, promote_options="permissive")[0]
    return pa.chunked_array([chunk for part in parts for chunk in as_text(part).chunks], TEXT)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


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
    filled: np.ndarray
    """Whether each is a value, and not a spelling of missing."""
    is_distinct: bool
    """False if trimming may have made two of them the same."""

    @classmethod
    def of(cls, cells: pa.ChunkedArray, gaps: Iterable[str], trim: bool = True) -> Spellings:
        encoded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
        values = pc.coalesce(encoded.dictionary.cast(TEXT), text(""))
        trimmed = pc.utf8_trim(values, SPACES) if trim else values
        codes = to_numpy(encoded.indices)
        return cls(trimmed, codes, ~among(trimmed, gaps), trimmed.equals(values))

    @property
    def words(self) -> pa.Array:
        """Those that are values."""
        return self.values if self.filled.all() else keep(self.values, self.filled)

    @property
    def gaps(self) -> tuple[str, ...]:
        return tuple(keep(self.values, ~self.filled).to_pylist())

    def matching(self, pattern: str) -> np.ndarray:
        return self.filled & matches(self.values, pattern)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def first(self, wanted: np.ndarray) -> tuple[int, str]:
        """The first row that holds one of these spellings, and its cell in quotes."""
        row = int(wanted[self.codes].argmax())
        return row, quoted(self.values[self.codes[row]].as_py())


def is_blank(column: pa.ChunkedArray) -> np.ndarray:
    if not is_text(column.type):
        return to_numpy(column.is_null())
    first = initials(column)
    blank = (first <= ord(" ")) | (first > ord("~")) | to_numpy(column.is_null())
    blank[blank] = ~(to_numpy(pc.binary_length(pc.utf8_trim(keep(column, blank), SPACES))) > 0)
    return blank


def quoted(text: str) -> str:
    """A cell or a name for a message: on one line, short, and with no control characters."""
    shown = printable(text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 6:,} more" if len(names) > 6 else ""
    return ", ".join(map(quoted, names[:6])) + more


def spell(value: Any) -> str:
    """A Python value as it would be typed in a file."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return str(value.date())
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode(errors="backslashreplace")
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
