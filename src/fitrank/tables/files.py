"""A file of any format as blocks of cells. Its first bytes say what it is, whatever its name."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

import pyarrow as pa

from fitrank.errors import DataError
from fitrank.tables.cells import Cells, join
from fitrank.tables.delimited import read_delimited
from fitrank.tables.layout import drop_empty_rows, empty_columns, name_columns
from fitrank.tables.totals import drop_totals
from fitrank.tables.unpacking import File, first_bytes
lazy from fitrank.tables.databases import read_sqlite
lazy from fitrank.tables.json_lines import read_json_lines
lazy from fitrank.tables.parquet import read_parquet
lazy from fitrank.tables.workbooks import read_workbook

SQLITE = b"SQLite format 3\0"
_NOT_TABLES = (".json", ".jsonl", ".ndjson", ".html", ".xml", ".pdf", ".yaml", ".yml", ".pkl")
_ADVICE = "Save it as CSV, xlsx, Parquet, or JSON lines (an object on every line)."


def _read_text(file: File) -> Iterator[Cells]:
    if (suffix := file.path.suffix.lower()) == ".parquet":
        raise DataError(f"{file.name} is not a Parquet file, or is damaged. Export it again.")
    if suffix in _NOT_TABLES:
        raise DataError(f"{file.name}: this {suffix} file is not a table. {_ADVICE}")
    if file.whole:
        return _tidy(lambda: iter([join(list(read_delimited(file)))]), file)
    return _tidy(lambda: read_delimited(file), file)


def _refuse_xls(file: File) -> Iterator[Cells]:
    raise DataError(f"{file.name} is an old xls workbook, or has a password. {_ADVICE}")


_FORMATS: Mapping[bytes, Callable[[File], Iterator[Cells]]] = frozendict(
    {
        b"PAR1": lambda file: read_parquet(file),
        SQLITE: lambda file: read_sqlite(file.path, file.name, file.options.query),
        b"PK\3\4": lambda file: _tidy(lambda: iter([read_workbook(file)]), file),
        b"\xd0\xcf\x11\xe0": _refuse_xls,
        rb'(\xef\xbb\xbf|\xff\xfe)?[\s\0]*\{[\s\0]*"': lambda file: read_json_lines(file),
        b"": _read_text,
    }
)
"""The reader for each pattern of first bytes. Only the one that is used is imported."""


def read_file(file: File) -> Iterator[Cells]:
    try:
        start = first_bytes(file)
        yield from next(read for magic, read in _FORMATS.items() if re.match(magic, start))(file)
    except (OSError, pa.ArrowException) as error:
        if reason := getattr(error, "strerror", None):
            raise DataError(f"{file.name} cannot be read: {reason}.") from None
        raise file.damaged(error) from None


def _tidy(read: Callable[[], Iterator[Cells]], file: File) -> Iterator[Cells]:
    """Without empty rows and columns, and totals. The last two blocks with rows come as one."""

    def filled() -> Iterator[Cells]:
        empty = None
        for block in read():
            is_first, empty = empty is None, empty_columns(block) if empty is None else empty
            block = drop_empty_rows(name_columns(block, empty), at_end=False)
            if is_first or len(block.table):
                yield block

    held: list[Cells] = []
    n_done = 0
    for block in filled():
        held.append(block)
        if len(held) > 2:
            yield held.pop(0)
            n_done += 1
    last = join(held)
    if len(last.names) == 1:
        last = drop_empty_rows(last, at_end=True)
    yield drop_totals(last, lambda: islice(filled(), n_done), file.labels)
