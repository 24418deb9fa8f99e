"""A file of any format as blocks of cells. Its first bytes say what it is, whatever its name."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from fitrank.errors import DataError, nearest
from fitrank.tables import limits
from fitrank.tables.cells import Cells, join
from fitrank.tables.delimited import read_delimited
from fitrank.tables.frames import plain_types
from fitrank.tables.options import ReadOptions
from fitrank.tables.tidying import drop_empty_rows, empty_columns, name_columns
from fitrank.tables.totals import drop_totals

PIECE_CELLS = 10**6
_NOT_TABLES = {".json", ".jsonl", ".html", ".xml", ".pdf", ".yaml", ".yml", ".pkl", ".bz2", ".xz"}
_FORMATS = "Save it as CSV, xlsx or Parquet."


def read_file(path: Path, options: ReadOptions, whole: bool) -> Iterator[Cells]:
    """At least one block. A file that is read whole is held to the limits, and is one block."""
    try:
        path = path.expanduser()
        magic = _magic(path)
        if whole:
            size = path.stat().st_size
            limits.check(str(path), size, limits.FILE_BYTES, "bytes", "Take a sample of the rows.")
        if magic == b"PAR1":
            yield from _read_parquet(path, whole)
        elif magic == b"PK\3\4":
            from fitrank.tables.workbooks import read_workbook

            yield from _tidy(iter([read_workbook(path, options.sheet)]))
        else:
            blocks = read_delimited(path, options.encoding, whole)
            yield from _tidy(iter([join(list(blocks))]) if whole else blocks)
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        if reason := getattr(error, "strerror", None):
            raise DataError(f"{path} cannot be read: {reason}.") from None
        raise DataError(f"{path} is damaged ({error}). Copy or export it again.") from None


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


def _tidy(blocks: Iterator[Cells]) -> Iterator[Cells]:
    """The last two blocks come as one, since the last alone may be too short to tell totals by."""
    held = [next(blocks)]
    empty = empty_columns(held[0])
    for block in blocks:
        if len((block := drop_empty_rows(block, at_end=False)).table):
            held.append(block)
        if len(held) > 2:
            yield name_columns(drop_empty_rows(held.pop(0), at_end=False), empty)
    yield drop_totals(drop_empty_rows(name_columns(join(held), empty), at_end=True))


def _read_parquet(path: Path, whole: bool) -> Iterator[Cells]:
    from pyarrow import parquet

    def cells(table: pa.Table, first: int) -> Cells:
        table.validate(full=True)
        # pandas stores an index that has no name as a column of this name.
        kept = [i for i, n in enumerate(table.column_names) if not n.startswith("__index_level_")]
        return replace(template, table=plain_types(table.select(kept)), first=first)

    with parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        template = Cells(file.schema_arrow.empty_table(), str(path), typed=True)
        n_rows, width = file.metadata.num_rows, template.table.num_columns
        limits.check_shape(str(path), n_rows if whole else 1, width)
        if whole or not n_rows:
            yield cells(file.read(), 1)
            return
        first = 1
        for batch in file.iter_batches(max(100, PIECE_CELLS // max(width, 1))):
            yield cells(pa.table(batch), first)
            first += len(batch)
