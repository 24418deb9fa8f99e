"""Delimited text as blocks of cells, each row with its line. Arrow does the parsing."""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fitrank.errors import DataError
from fitrank.tables import limits
from fitrank.tables.arrays import matches, to_numpy, without
from fitrank.tables.cells import Cells, is_blank
from fitrank.tables.decoding import read_lines
from fitrank.tables.layout import SAMPLE_ROWS, find_heading
from fitrank.tables.numbers import looks_numeric
from fitrank.tables.unpacking import File

# On a tie the first wins: commas turn up inside cells more often than the others do.
_SEPARATORS = "\t;|,"
_QUOTED = re.compile(rb'"(?:[^"]++|"")*+"')
_SAMPLE = re.compile(rb"(?:\s*+[^\n]*+\n){0,%d}" % SAMPLE_ROWS)


class _OpenQuote(Exception):
    def __init__(self, position: int, may_close: bool) -> None:
        self.position, self.may_close = position, may_close


def read_delimited(file: File) -> Iterator[Cells]:
    """At least one block. Columns that the header does not name have an empty name."""
    blocks, head = read_lines(file), b""
    for block in blocks:
        head += block
        if len(head) > 2**20 or head.count(b"\n") > 2 * SAMPLE_ROWS:
            break
    template, first = _read_head(head, file.name, file.needed)
    body = head.split(b"\n", first - 1)[-1]
    with ThreadPoolExecutor(n_threads := min(pa.cpu_count(), 8) if file.whole else 1) as pool:
        parsed = pool.map(
            lambda block: (block, _parse_regular(block, template)),
            chain([body], blocks),
            buffersize=2 * n_threads - 1,
        )
        for block, table in parsed:
            cells = replace(template, notes=(*file.notes, *template.notes))
            if table is None:
                text = _mend_block(block, (later for later, _ in parsed), cells, first)
                yield _fit_to_header(text, cells, first)
                first += text.count(b"\n")
            else:
                yield replace(cells, table=table, lines=np.arange(first, first + len(table)))
                first += len(table)


def _read_head(head: bytes, source: str, needed: str) -> tuple[Cells, int]:
    """Cells with no rows yet, and the line that the rows start on."""
    sample = head[: _end(_SAMPLE, head, 0)]
    if re.match(rb"[^\n]*[\x01-\x08]", sample):
        raise DataError(f"{source} is not a table. Save it as CSV, xlsx or Parquet.")
    if declared := re.match(rb'(?i)"?sep=([^"\w\n\x80-\xff])"?(?=\n)', sample):  # for Excel
        separator, sample = declared[1].decode(), sample[declared.end() :]
    else:
        separator = _find_separator(sample.decode(), needed)
    unclosed = None
    while True:  # the sample may end inside a cell
        try:
            text = _mend(sample, separator, sample.partition(b"\n")[0].count(b"\t"), final=True)
            break
        except _OpenQuote as error:
            sample = sample[: sample.rfind(b"\n", 0, error.position) + 1]
            unclosed = _open_quote(source, sample.count(b"\n") + 1)
    table = _parse_ragged(text, separator, 1, limits.COLUMNS)
    if isinstance(table, csv.InvalidRow):
        raise limits.too_wide(source)
    columns = (column.to_pylist() for column in table.columns)
    rows = [[cell for cell in row if cell is not None] for row in zip(*columns, strict=True)]
    if not (heading := find_heading(rows)):
        raise unclosed or DataError(f"{source} is empty. Export the table again.")
    lines = _lines(table, 1)
    empty = pa.Table.from_arrays([pa.nulls(0, pa.string())] * len(heading.names), heading.names)
    header = f"line {lines[heading.header]}"
    template = Cells(empty, source, lines[:0], "line", header, separator, notes=heading.notes)
    return template, int(lines[heading.start])


def _find_separator(sample: str, needed: str) -> str:
    """The one that gives the most rows the same number of cells."""
    masked = re.sub(r'(?<![^\n\t;|, ])"(?:[^"]++|"")*+"', _as_one_word, sample)
    header, *body = lines = [line for line in masked.split("\n") if line.strip()] or [""]
    is_lone_name = body and not set(header) & set(_SEPARATORS)
    if is_lone_name and all(looks_numeric(c) and " " not in c for c in map(str.strip, body)):
        return "\t"  # one column, whose commas are inside its numbers
    if header.strip() == needed and _occurs_once(needed, sample):
        return "\t"  # one column, since taking this line for a title would lose the needed name

    def regularity(separator: str | None) -> float:
        widths = Counter(len(line.split(separator)) for line in lines)
        width = max(widths, key=lambda width: (widths[width], width))
        fits = width > 1 and (separator or len(header.split()) == width)
        return widths[width] / len(lines) if fits else 0

    share = regularity(best := max(_SEPARATORS, key=regularity))
    if share <= 0.5 and regularity(None) > 0.9 and any(map(looks_numeric, lines[-1].split())):
        return " "
    return best if share else max(",\t;|", key=header.count)


def _occurs_once(name: str, sample: str) -> bool:
    cells = [cell.strip(' "').casefold() for cell in re.split(f"[\n{_SEPARATORS}]", sample)]
    return cells.count(name.casefold()) == 1


def _as_one_word(quoted: re.Match[str]) -> str:
    return re.sub(r'[\s;|,"]', "", quoted[0]) or "_"


def _mend_block(block: bytes, later: Iterator[bytes], template: Cells, first: int) -> bytes:
    """With as many later blocks as a quoted cell runs on into."""
    final = False
    while True:
        try:
            return _mend(block, str(template.separator), len(template.names) - 1, final)
        except _OpenQuote as error:
            if final or not error.may_close:
                line = first + block.count(b"\n", 0, error.position)
                raise _open_quote(template.source, line) from None
            more = next(later, b"") if len(block) - error.position < limits.LINE_CHARACTERS else b""
            block, final = block + more, not more


def _parse(text: bytes, separator: str, width: int, ragged: bool, **parsing: object) -> pa.Table:
    """Cells that a ragged row lacks are null. Otherwise the empty ones are."""
    return csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(
            use_threads=False, block_size=len(text) + 1, column_names=[str(i) for i in range(width)]
        ),
        csv.ParseOptions(
            delimiter=separator, ignore_empty_lines=False, pad_short_rows=ragged, **parsing
        ),
        csv.ConvertOptions(
            check_utf8=False,
            default_column_type=pa.string(),
            null_values=[""],
            strings_can_be_null=not ragged,
        ),
    )


def _parse_regular(block: bytes, template: Cells) -> pa.Table | None:
    """The fast path, for a block in which every line is one full row."""
    separator, names, has_quotes = str(template.separator), template.names, b'"' in block
    if separator == " " or (separator == "\t" and has_quotes):
        return None
    with suppress(pa.ArrowInvalid):
        table = _parse(block, separator, len(names), False, newlines_in_values=has_quotes)
        if has_quotes and (
            len(table) != block.count(b"\n")
            or "\n" in (table[-1:].columns[-1].to_pylist()[0] or "")
            # Arrow takes a quote after a space for part of the cell.
            or (b' "' in block and any(matches(c, '^ +"').any() for c in table.columns))
        ):
            return None
        return table.rename_columns(names)
    return None


def _parse_ragged(text: bytes, separator: str, width: int, most: int) -> pa.Table | csv.InvalidRow:
    """As many columns as the longest row has cells, or else a row that has over `most`."""
    if not text:
        return pa.Table.from_arrays([pa.nulls(0, pa.string())] * width, [""] * width)
    longer: list[csv.InvalidRow] = []

    def stop(row: csv.InvalidRow) -> str:
        longer.append(row)
        return "error"

    try:
        return _parse(
            text, separator, width, True, newlines_in_values=True, invalid_row_handler=stop
        )
    except pa.ArrowInvalid:
        if not longer:
            raise
    if (found := longer[0].actual_columns) > most:
        return longer[0]
    return _parse_ragged(text, separator, min(most, max(found, 2 * width)), most)


def _fit_to_header(text: bytes, template: Cells, first: int) -> Cells:
    """A row may lack the cells that have no name, or have more that are empty."""
    names, width = template.names, len(template.names)

    def misfit(line: int, n_cells: int) -> DataError:
        return DataError(
            f"{template.source}, line {line}: the row has {n_cells:,} cell{'s' * (n_cells > 1)}, "
            f"and the header {width:,}. Give it a cell for each column, quote any cell that holds "
            "the separator, or remove the line."
        )

    table = _parse_ragged(text, str(template.separator), width, 2 * width + 100)
    if isinstance(table, csv.InvalidRow):
        before = text.count(b"\n", 0, text.find(table.text.encode()))
        raise misfit(first + before, table.actual_columns)
    lines, blank = _lines(table, first)[:-1], np.array([*map(is_blank, table.columns)])
    n_cells = np.sum([to_numpy(column.is_valid()) for column in table.columns], axis=0)
    n_named = max(i for i, name in enumerate(names) if name) + 1
    if (wrong := ~blank[width:].all(axis=0) | ((n_cells < n_named) & ~blank.all(axis=0))).any():
        raise misfit(lines[wrong.argmax()], int(n_cells[wrong.argmax()]))
    columns = [without(c, to_numpy(pc.binary_length(c)) == 0) for c in table.columns[:width]]
    return replace(template, table=pa.Table.from_arrays(columns, names), lines=lines)


def _lines(table: pa.Table, first: int) -> np.ndarray:
    """The line that each row starts on, and the one after the last."""
    breaks = np.nansum([to_numpy(pc.count_substring(c, "\n")) for c in table.columns], axis=0)
    return first + np.append(0, np.cumsum(breaks + 1)).astype(int)


def _mend(text: bytes, separator: str, n_tabs: int, final: bool) -> bytes:
    """The same lines as Arrow should see them, with no padding before a quote.

    A stray quote would swallow the rows below it, so a cell of many lines must be well formed.
    Tab-separated text is often written with no quoting, so there such a quote is part of the text.
    """
    if separator == " ":
        text = re.sub(rb'(?m)("[^"]*")|^[ \t]+| +(?= |$)', rb"\1", text)
    if b'"' not in text:
        return text
    ends, by_tabs = re.escape(separator.encode()) + b"\n", separator == "\t"
    sound = re.compile(rb'(?:(?:"(?:[^"\n]++|"")*+"|(?! *")[^%b]*+)[%b])*+' % (ends, ends))
    rest, closing = re.compile(rb"[^%b]*+" % ends), re.compile(rb" *[%b]" % ends)
    parts, done = [], 0
    if by_tabs and _needs_quotes(text, n_tabs):
        n_tabs = 0  # so no cell is taken for rows
    while (cell := _end(sound, text, done)) < len(text):
        parts.append(text[done:cell])
        start = text.index(b'"', cell)
        quoted = _QUOTED.match(text, start)
        if not (quoted or (final and by_tabs)):
            raise _OpenQuote(start, may_close=True)
        is_whole = quoted and closing.match(text, quoted.end())
        if quoted and (is_whole and not _spans_rows(quoted, n_tabs) if by_tabs else True):
            if not is_whole and b"\n" in quoted[0]:
                raise _OpenQuote(start, may_close=False)
            done = _end(rest, text, quoted.end()) + 1
            parts.append(text[start:done])
        else:
            done = _end(rest, text, start) + 1
            parts += b'"', text[cell : done - 1].replace(b'"', b'""'), b'"', text[done - 1 : done]
    return b"".join([*parts, text[done:]])


def _end(pattern: re.Pattern[bytes], text: bytes, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


def _needs_quotes(text: bytes, n_tabs: int) -> bool:
    """Whether some cell between tabs makes sense only as a quoted one."""
    cells = re.finditer(rb"(?<![^\t\n])%b(?=[\t\n])" % _QUOTED.pattern, text)
    return any(re.search(rb'[\t\n]|.""', c[0]) and not _spans_rows(c, n_tabs) for c in cells)


def _spans_rows(quoted: re.Match[bytes], n_tabs: int) -> bool:
    """Whether each line that the quotes touch has the tabs of a full row."""
    text = quoted.string
    lines = text[text.rfind(b"\n", 0, quoted.start()) + 1 : text.find(b"\n", quoted.end())]
    counts = [line.count(b"\t") for line in lines.split(b"\n")]
    return len(counts) > 1 and min(counts) == max(counts) == n_tabs > 0


def _open_quote(source: str, line: int) -> DataError:
    return DataError(
        f"{source}, line {line}: a quote is opened and not closed. Close it, or remove it."
    )
