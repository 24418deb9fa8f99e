"""A file read a piece at a time, in memory that does not grow with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fitrank.errors import DataError
from fitrank.tables.cells import Cells, quoted
from fitrank.tables.files import read_file
from fitrank.tables.frames import read_frame
from fitrank.tables.options import ReadOptions
from fitrank.tables.table import Column
from fitrank.tables.tabulating import match_names, select, tabulate
from fitrank.tables.values import Text, Values, from_frame, to_frame


@dataclass(frozen=True, eq=False)
class Piece:
    origin: Cells
    frame: pd.DataFrame
    """The columns that were asked for, with their types."""
    notes: tuple[str, ...] = ()
    """Those that no earlier piece gave."""

    @property
    def cells(self) -> pa.Table:
        """Every column, as it was typed in the file."""
        return self.origin.table

    @property
    def values(self) -> Values:
        return from_frame(self.frame)

    def place(self, row: int) -> str:
        return f"{self.origin.source}, {self.origin.place(row)}"

    def with_columns(self, added: Mapping[str, Any] | pd.DataFrame) -> pa.Table:
        """The cells and these columns. A column of the file that is in the way gets `_input`."""
        plain = {n: to_frame({n: v})[n] if isinstance(v, Text) else v for n, v in added.items()}
        new = read_frame(pd.DataFrame(plain)).table
        taken = {*new.column_names, *self.cells.column_names}
        names = []
        for name in self.cells.column_names:
            if name in new.column_names:
                while name in taken:
                    name += "_input"
            names.append(name)
        return pa.table([*self.cells.columns, *new.columns], names=[*names, *new.column_names])


def read_pieces(
    path: Any, options: ReadOptions, like: Sequence[Column], optional: Sequence[Column] = ()
) -> Iterator[Piece]:
    """Pieces that each have rows. Only a workbook is held in memory whole."""
    known = {column.name: column for column in (*optional, *like)}
    is_file = isinstance(path, str | PathLike)
    blocks = read_file(Path(path), options, False) if is_file else [read_frame(path, wanted=known)]
    used: dict[tuple[str, str], Any] = {}
    told: set[str] = set()
    is_empty = True
    for cells in blocks:
        present = set(match_names(cells.table.column_names, known)) - {c.name for c in like}
        like = [*like, *(column for name, column in known.items() if name in present)]
        names = [column.name for column in like]
        wanted = select(cells, like)
        if not cells.table.num_rows:
            continue
        table = tabulate(wanted, options, like)
        shown = {column.name: column for column in table.columns}
        like = [_carry_over(column, shown[column.name], used, cells) for column in like]
        yield Piece(cells, table.frame[names], tuple(n for n in table.notes if n not in told))
        told.update(table.notes)
        is_empty = False
    if is_empty:
        raise DataError(f"{cells.source} has no rows of data. Check that the export is complete.")


def _carry_over(
    column: Column, shown: Column, used: dict[tuple[str, str], Any], cells: Cells
) -> Column:
    """The column with the conventions of this piece, which must be those of the earlier ones."""
    for key, what in (("decimal", "decimal mark"), ("day_first", "order of day and month")):
        if (value := getattr(shown, key)) is None:
            continue
        if used.setdefault((column.name, key), value) != value:
            raise DataError(
                f"{cells.source}, column {quoted(column.name)}: from {cells.place(0)} on, the "
                f"{what} is not the one that the rows before were read with. "
                "Write the whole column as it was written in training."
            )
        column = replace(column, **{key: value})
    return column
