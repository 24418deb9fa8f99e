"""Delimited text as blocks of cells, each row with its line.

Arrow parses a block in which every line is one full row. Any other block goes to the csv module,
which is slower, but follows a cell across lines and can say where a row went wrong.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fitrank.errors import DataError
from fitrank.tables import limits
from fitrank.tables.cells import SPACES, Cells, matches
from fitrank.tables.decoding import open_text, undecodable
from fitrank.tables.layout import SAMPLE_ROWS, find_layout
from fitrank.tables.separators import declared_separator, find_separator, has_padded_quotes, split

BLOCK_CHARACTERS = 4 * 2**20


class _Lines:
    """Whole lines of a text stream, counted."""

    def __init__(self, stream: io.TextIOWrapper, source: str) -> None:
        self.stream, self.source, self.count = stream, source, 0

    def read(self, size: int) -> bytes:
        """About this many characters, up to the end of a line, as UTF-8."""
        try:
            text, rest = self.stream.read(size), self.stream.readline(limits.LINE_CHARACTERS + 1)
            fix = "Check that it is a table with a row on each line."
            limits.check(self.source, len(rest), limits.LINE_CHARACTERS, "characters a line", fix)
            block = (text + rest).encode()
        except UnicodeError as error:
            raise undecodable(self.source, self.stream.encoding, error, self.count) from None
        if block and not block.endswith(b"\n"):
            block += b"\n"
        self.count += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        return block

    def __iter__(self) -> Iterator[str]:
        while line := self.read(0):
            yield line.decode()


def read_delimited(path: Path, encoding: str | None, limited: bool) -> Iterator[Cells]:
    """At least one block. Columns that the header does not name have an empty name."""
    stream, notes = open_text(path, encoding, limited)
    with stream:
        lines = _Lines(stream, str(path))
        template, block, first = _read_head(lines)
        template = replace(template, notes=(*notes, *template.notes))
        block += lines.read(BLOCK_CHARACTERS)
        yield _parse(block, first, lines, template)
        while True:
            first = lines.count + 1
            if not (block := lines.read(BLOCK_CHARACTERS)):
                return
            yield _parse(block, first, lines, template)


def _read_head(lines: _Lines) -> tuple[Cells, bytes, int]:
    """Cells with no rows yet, the text that was read past the header, and its first line."""
    head: list[str] = []
    size = n_filled = 0
    for line in lines:
        head.append(line if head else line.lstrip("\ufeff"))
        size, n_filled = size + len(line), n_filled + bool(line.strip())
        if n_filled == SAMPLE_ROWS or size > BLOCK_CHARACTERS or len(head) > 100 * SAMPLE_ROWS:
            break
    if head and re.search("[\x01-\x08]", head[0]):
        raise DataError(f"{lines.source} is not a table. Save it as CSV, xlsx or Parquet.")
    if separator := head and declared_separator(head[0]):
        head[0] = "\n"
    try:
        separator = separator or find_separator(head)
        reader = split(head, separator)
        rows, ends = [], [0]
        for row in reader:
            limits.check_shape(lines.source, 1, len(row))
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        raise _open_quote(lines.source, 1) from None
    if not (layout := find_layout(rows)):
        raise DataError(f"{lines.source} is empty. Export the table again.")
    for index in range(layout.start):
        _check_quotes(head[ends[index] : ends[index + 1]], separator, lines.source, ends[index] + 1)
    table = pa.table([pa.array([], pa.string())] * len(layout.names), names=layout.names)
    header, end = ends[layout.header] + 1, ends[layout.start]
    template = Cells(
        table, lines.source, header=f"line {header}", separator=separator, notes=layout.notes
    )
    return template, "".join(head[end:]).encode(), end + 1


def _parse(block: bytes, first: int, lines: _Lines, template: Cells) -> Cells:
    n_lines = lines.count + 1 - first
    if (table := _parse_regular(block, n_lines, template)) is not None:
        return replace(template, table=table, lines=np.arange(first, first + n_lines))
    rows, numbers = _parse_irregular(block, first, lines, template)
    if not rows:
        return replace(template, lines=np.arange(0))
    columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    table = pa.table(columns, names=template.table.column_names)
    return replace(template, table=table, lines=np.array(numbers))


def _parse_regular(block: bytes, n_lines: int, template: Cells) -> pa.Table | None:
    separator, names = str(template.separator).encode(), template.table.column_names
    if separator == b" ":
        return None
    keys, has_quotes = [str(i) for i in range(len(names))], b'"' in block
    if has_quotes:  # one that the block leaves open swallows this extra row, and the count shows it
        block += separator * (len(names) - 1) + b"\n"
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(block),
            arrow_csv.ReadOptions(column_names=keys, block_size=max(2**20, 1000 * len(keys))),
            arrow_csv.ParseOptions(
                delimiter=separator.decode(),
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(keys, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow takes a quote after a space for part of the cell.
    if has_quotes and b' "' in block and any(matches(c, '^ +"').any() for c in table.columns):
        return None
    return table[:n_lines].rename_columns(names) if len(table) == n_lines + has_quotes else None


def _parse_irregular(
    block: bytes, first: int, lines: _Lines, template: Cells
) -> tuple[list[list[str]], list[int]]:
    separator, names = str(template.separator), template.table.column_names
    width = len(names)
    n_named = max(i for i, name in enumerate(names) if name) + 1
    own = list(io.StringIO(block.decode()))
    record: list[str] = []

    def remembered() -> Iterator[str]:
        for line in chain(own, lines):  # the last row may run past the block
            record.append(line)
            yield line

    try:
        padded = b' "' in block and has_padded_quotes(own, separator)
    except csv.Error:
        padded = True  # the loop meets the same fault, and knows its line
    reader, rows, numbers, line = split(remembered(), separator, padded=padded), [], [], first
    while line < first + len(own):
        try:
            row = next(reader)
        except csv.Error:
            raise _open_quote(template.source, line) from None
        if len(record) > 1 or (row and row[-1].endswith("\n")):
            _check_quotes(record, separator, template.source, line)
        if len(row) != width:
            rest = row if len(row) < n_named else row[width:]
            if "".join(rest).strip(SPACES + "\x1a"):
                raise DataError(
                    f"{template.source}, line {line}: the row has {len(row):,} "
                    f"cell{'s' * (len(row) > 1)}, and the header {width:,}. Give it a cell for "
                    "each column, quote any cell that holds the separator, or remove the line."
                )
            row = [*(row if len(row) >= n_named else ()), *[""] * width][:width]
        rows.append(row)
        numbers.append(line)
        line += len(record)
        record.clear()
    return rows, numbers


def _check_quotes(record: list[str], separator: str, source: str, line: int) -> None:
    """A stray quote would swallow the rows below it, so a row of many lines must be well formed."""
    try:
        if len(record) > 1 or record[0].count('"') % 2:
            list(split(record, separator, strict=True))
    except csv.Error:
        raise _open_quote(source, line) from None


def _open_quote(source: str, line: int) -> DataError:
    return DataError(
        f"{source}, line {line}: a quote is opened and not closed. Close it, or remove it."
    )
