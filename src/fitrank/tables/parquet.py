"""A Parquet file as blocks of cells, with the types that the frame had which it was saved from."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet
lazy import pandas as pd

from fitrank.tables import limits
from fitrank.tables.cells import Cells
from fitrank.tables.frames import plain_types, read_frame
from fitrank.tables.unpacking import File


def read_parquet(file: File) -> Iterator[Cells]:
    with parquet.ParquetFile(file.path, buffer_size=2**20, pre_buffer=False) as reader:
        n_rows, width = reader.metadata.num_rows, len(reader.schema_arrow)
        limits.check_shape(file.name, n_rows if file.whole else 1, width)
        if file.whole or not n_rows:
            yield _cells(reader.read(), file.name, 1)
            return
        first = 1
        for batch in reader.iter_batches(max(100, limits.PIECE_CELLS // max(width, 1))):
            yield _cells(pa.Table.from_batches([batch]), file.name, first)
            first += len(batch)


def _cells(table: pa.Table, source: str, first: int) -> Cells:
    table.validate(full=True)
    with suppress(ValueError, TypeError, KeyError):  # what pandas noted is only a help
        for described in (table.schema.pandas_metadata or {"columns": []})["columns"]:
            if (at := table.schema.get_field_index(described["field_name"])) >= 0:
                column = _as_in_pandas(table[at], described)
                if column.type != table[at].type:
                    table = table.set_column(at, described["field_name"], column)
    # pandas stores an index that has no name as a column of this name.
    named = [i for i, n in enumerate(table.column_names) if not n.startswith("__index_level_")]
    lines = np.arange(len(table)) + first
    return Cells(plain_types(table.select(named)), source, lines, typed=True)


def _as_in_pandas(column: pa.ChunkedArray, described: dict[str, Any]) -> pa.ChunkedArray:
    """Parquet holds periods, intervals and categories of numbers as bare numbers."""
    if described["numpy_type"].startswith(("period", "interval")):
        values = pd.api.types.pandas_dtype(described["numpy_type"]).__from_arrow__(column)
        return read_frame(pd.DataFrame({"x": values})).table[0]
    if described["pandas_type"] == "categorical" and not pa.types.is_nested(column.type):
        return column.dictionary_encode()
    return column
