"""Rows and columns of a file that are empty."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.errors import DataError
from fitrank.tables.cells import SPACES, Cells, is_text, to_mask


def _blank(column: pa.ChunkedArray) -> np.ndarray:
    if not is_text(column.type):
        return to_mask(column.is_null())
    return ~to_mask(pc.not_equal(pc.utf8_trim(column, SPACES), ""))


def drop_empty_rows(cells: Cells, at_end: bool) -> Cells:
    """In a single column an empty line is a missing value, unless nothing follows it."""
    empty = np.ones(cells.table.num_rows, bool)
    for column in cells.table.columns:
        empty &= _blank(column)
        if not empty.any():
            return cells
    if cells.table.num_columns == 1:
        empty = np.logical_and.accumulate(empty[::-1])[::-1] & at_end
    return cells.keep(~empty)


def empty_columns(cells: Cells) -> set[int]:
    """The columns that have neither a name nor a value."""
    table = cells.table
    return {i for i, name in enumerate(table.column_names) if not name and _blank(table[i]).all()}


def name_columns(cells: Cells, empty: Collection[int]) -> Cells:
    """Without the empty columns. Others that lack a name get the one that pandas gives them."""
    table = cells.table
    for i in empty:
        if not (blank := _blank(table[i])).all():
            raise DataError(
                f"{cells.source}, {cells.place(int(blank.argmin()))}: column {i + 1} has a value "
                "but no name. Name the column in the header, or remove the value."
            )
    names = [name or f"Unnamed: {i}" for i, name in enumerate(table.column_names)]
    kept = [i for i in range(len(names)) if i not in empty]
    return replace(cells, table=table.rename_columns(names).select(kept))
