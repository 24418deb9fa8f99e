"""Pieces of a table as CSV, JSON lines, xlsx or Parquet. Text never becomes a formula."""

import io
import re
from collections.abc import Iterable
from datetime import date, datetime
from functools import cache
from itertools import chain
from math import inf, isfinite
from typing import Any, BinaryIO
lazy import json
lazy import tempfile
lazy import traceback

import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow import parquet
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from fitrank.errors import DataError
from fitrank.tables import limits
from fitrank.tables.arrays import TEXT, text, text_buffers, texts
from fitrank.tables.cells import as_text, spell

_FORMULA = r"^\s*[-+=@]|^[\t\r]"
_SIGNED_NUMBER = r"^ *[-+]([$€£]?[0-9.,'’ \x{a0}\x{202f}]*([eE][-+]?[0-9]+)?[%€]?|-+|inf) *$"
_LARGEST = frozendict({float: inf, int: 10**15})  # that a sheet holds as a number
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")


def write_delimited(tables: Iterable[pa.Table], file: BinaryIO, separator: str) -> None:
    """Arrow's own writer quotes all text or none, so the lines are joined here."""
    for index, table in enumerate(tables):
        if not index:
            file.write(
                _lines([pa.chunked_array([texts([n])]) for n in table.column_names], separator)
            )
        if table.num_rows:
            file.write(_lines(table.columns, separator))


def _lines(columns: list[pa.ChunkedArray], separator: str) -> memoryview:
    cells = [_escape(column, separator) for column in columns]
    if len(cells) == 1:  # readers skip an empty line
        cells = [pc.if_else(pc.equal(cells[0], text("")), text('""'), cells[0])]
    cells[-1] = _concatenate(cells[-1], "\n")
    return _bytes(pc.binary_join_element_wise(*cells, text(separator)))


def _escape(column: pa.ChunkedArray, separator: str) -> pa.Array:
    cells = pc.coalesce(as_text(column), text("")).combine_chunks()
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return cells
    # Looking through all the bytes at once spares most columns the patterns.
    content = bytes(_bytes(cells))
    if any(character in content for character in b"-+=@\t\r"):
        risky = pc.invert(pc.match_substring_regex(cells, _SIGNED_NUMBER))
        risky = pc.and_(risky, pc.match_substring_regex(cells, _FORMULA))
        if pc.any(risky).as_py():
            cells = pc.if_else(risky, _concatenate("'", cells), cells)
    # Where the list separator is a semicolon, a spreadsheet would start a new cell at one.
    special = f'"\n\r\t;{separator}'
    if any(character in content for character in special.encode()):
        enclosed = _concatenate('"', pc.replace_substring(cells, '"', '""'), '"')
        cells = pc.if_else(pc.match_substring_regex(cells, f"[{special}]"), enclosed, cells)
    return cells


def _concatenate(*parts: pa.Array | str) -> pa.Array:
    typed = (text(part) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*typed)


def _bytes(cells: pa.LargeStringArray) -> memoryview:
    """The cells end to end, without a copy."""
    ends, content = text_buffers(cells)
    return content[ends[0] : ends[-1]].data


def write_parquet(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    tables = iter(tables)
    if (first := next(tables, None)) is None:
        return
    _check_names(first, "Parquet")
    fields = [field.with_type(TEXT) if field.type == pa.null() else field for field in first.schema]
    with parquet.ParquetWriter(file, schema := pa.schema(fields, first.schema.metadata)) as writer:
        for table in chain([first], tables):
            try:
                writer.write_table(table.cast(schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
                raise DataError(
                    f"A column changes its type part of the way down ({error}), which Parquet "
                    "cannot hold. Write the table as .csv."
                ) from None


def write_json_lines(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    for table in tables:
        _check_names(table, "JSON")
        for row in table.to_pylist():
            finite = {
                k: None if type(v) is float and not isfinite(v) else v for k, v in row.items()
            }
            file.write(json.dumps(finite, ensure_ascii=False, default=spell).encode() + b"\n")


def _check_names(table: pa.Table, form: str) -> None:
    if len(set(table.column_names)) < table.num_columns:
        raise DataError(f"{form} cannot hold two columns of one name. Rename one, or write CSV.")


def write_workbook(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
        # The library leaves its archive open when a write fails, so that goes to memory.
        book = Workbook(packed := io.BytesIO(), settings | {"tmpdir": scratch})
        sheet = _Sheet(book)
        try:
            for table in tables:
                sheet.append(table)
        finally:
            try:
                book.close()
            except FileCreateError as error:
                traceback.clear_frames(error.args[0].__traceback__)  # closes the archive
                raise error.args[0] from None
    file.write(packed.getbuffer())


class _Sheet:
    """Writes each cell with a stated type, since the library would take "=..." for a formula."""

    def __init__(self, book: Any) -> None:
        self.sheet, self.n_rows = book.add_worksheet(), 0
        self.format = cache(lambda pattern: book.add_format({"num_format": pattern}))

    def append(self, table: pa.Table) -> None:
        if max(self.n_rows, 1) + len(table) > limits.SHEET_ROWS:
            raise _too_many(limits.SHEET_ROWS, "rows")
        if table.num_columns > limits.SHEET_COLUMNS:
            raise _too_many(limits.SHEET_COLUMNS, "columns")
        if not self.n_rows:
            for column, name in enumerate(table.column_names):
                self.write_text(0, column, name)
            self.n_rows = 1
        for row in zip(*(column.to_pylist() for column in table.columns), strict=True):
            for column, value in enumerate(row):
                self.write(self.n_rows, column, value)
            self.n_rows += 1

    def write(self, row: int, column: int, value: Any) -> None:
        if value is None or value == "" or value != value:
            return
        if isinstance(value, bool):
            self.sheet.write_boolean(row, column, value)
        elif isinstance(value, float | int) and abs(value) < _LARGEST[type(value)]:
            self.sheet.write_number(row, column, value)
        elif isinstance(value, date) and value.year > 1900:
            timed = isinstance(value, datetime) and value.time() != datetime.min.time()
            form = self.format("yyyy-mm-dd" + " hh:mm:ss" * timed)
            self.sheet.write_datetime(row, column, value, form)
        elif len(word := spell(value)) <= 15 and (number := _PLAIN_NUMBER.fullmatch(word)):
            # A number from a text file is a number here, and shows the decimals that were typed.
            form = self.format("0." + "0" * len(number[1]) if number[1] else "0")
            self.sheet.write_number(row, column, float(word), form)
        else:
            self.write_text(row, column, word)

    def write_text(self, row: int, column: int, text: str) -> None:
        if len(text) > limits.SHEET_CHARACTERS:
            raise _too_many(limits.SHEET_CHARACTERS, f"characters a cell (see row {row + 1})")
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would copy this into the sheet as its own markup for rich text.
            self.sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            self.sheet.write_string(row, column, text)


def _too_many(limit: int, what: str) -> DataError:
    return DataError(f"A sheet holds {limit:,} {what}. Write this table as .csv or .parquet.")
