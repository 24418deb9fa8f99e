"""A file of any format as blocks of cells. Its first bytes say what it is, whatever its name."""

import zlib
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
lazy from pyarrow import parquet

from fitrank.errors import DataError, nearest
from fitrank.tables import limits
from fitrank.tables.cells import Cells, join
from fitrank.tables.decoding import File
from fitrank.tables.delimited import read_delimited
from fitrank.tables.layout import drop_empty_rows, empty_columns, name_columns
from fitrank.tables.options import ReadOptions
from fitrank.tables.totals import drop_totals
lazy from fitrank.tables.frames import plain_types
lazy from fitrank.tables.workbooks import read_workbook

PIECE_CELLS = 10**6
_NOT_TABLES = {".json", ".jsonl", ".html", ".xml", ".pdf", ".yaml", ".yml", ".pkl", ".bz2", ".xz"}
_FORMATS = "Save it as CSV, xlsx or Parquet."


def read_file(
    path: Path, options: ReadOptions, whole: bool, labels: Collection[str] = ()
) -> Iterator[Cells]:
    """At least one block. A file that is read whole is held to the limits, and is one block."""
    file = File(path.expanduser(), str(path), options.encoding, whole)
    try:
        magic = _magic(file.path)
        if whole:
            size = file.path.stat().st_size
            limits.check(file.name, size, limits.FILE_BYTES, "bytes", "Take a sample of the rows.")
        if magic == b"PAR1":
            yield from _read_parquet(file)
        elif magic == b"PK\3\4":
            yield from _tidy(lambda: iter([read_workbook(file, options.sheet)]), labels)
        elif whole:
            yield from _tidy(lambda: iter([join(list(read_delimited(file)))]), labels)
        else:
            yield from _tidy(lambda: read_delimited(file), labels)
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        if reason := getattr(error, "strerror", None):
            raise DataError(f"{file.name} cannot be read: {reason}.") from None
        raise DataError(f"{file.name} is damaged ({error}). Copy or export it again.") from None


def _magic(path: Path) -> bytes:
    if not path.exists():
        siblings = [other.name for other in path.parent.glob("*") if other != path]
        hint = nearest(path.name, siblings)
        where = "" if path.is_absolute() else f" Relative paths start from {Path.cwd()}."
        raise DataError(
            f"{path}: no such file.{where} {hint if hint.startswith('Did') else ''}".strip()
        )
    if not path.is_file():
        raise DataError(f"{path} is a folder or a pipe. Name a CSV, xlsx or Parquet file.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise DataError(f"{path} is an old xls workbook, or has a password. {_FORMATS}")
    if path.suffix.lower() in _NOT_TABLES:
        raise DataError(f"{path}: {path.suffix} is not a format for tables. {_FORMATS}")
    if path.suffix.lower() == ".parquet" and magic != b"PAR1":
        raise DataError(f"{path} is not a Parquet file, or is damaged. Export it again.")
    return magic


def _tidy(read: Callable[[], Iterator[Cells]], labels: Collection[str]) -> Iterator[Cells]:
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
    yield drop_totals(last, lambda: islice(filled(), n_done), labels)


def _read_parquet(file: File) -> Iterator[Cells]:
    def cells(table: pa.Table, first: int) -> Cells:
        table.validate(full=True)
        # pandas stores an index that has no name as a column of this name.
        kept = [i for i, n in enumerate(table.column_names) if not n.startswith("__index_level_")]
        return Cells(plain_types(table.select(kept)), file.name, first=first, typed=True)

    with parquet.ParquetFile(file.path, buffer_size=2**20, pre_buffer=False) as reader:
        n_rows, width = reader.metadata.num_rows, len(reader.schema_arrow)
        limits.check_shape(file.name, n_rows if file.whole else 1, width)
        if file.whole or not n_rows:
            yield cells(reader.read(), 1)
            return
        first = 1
        for batch in reader.iter_batches(max(100, PIECE_CELLS // max(width, 1))):
            yield cells(pa.Table.from_batches([batch]), first)
            first += len(batch)
