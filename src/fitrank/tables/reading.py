"""A source as a typed table, whole or a piece at a time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa
lazy from sklearn import datasets

from fitrank.errors import ConfigError, DataError, nearest
from fitrank.tables.arrays import keep, texts, to_arrow, without
from fitrank.tables.cells import Cells, spell
from fitrank.tables.options import ReadOptions
from fitrank.tables.sources import read_source
from fitrank.tables.table import Column, Table, Text, Values, to_frame
from fitrank.tables.tabulating import match_names, select, tabulate
lazy from fitrank.tables.frames import read_frame

DATASETS = ("iris", "wine", "breast_cancer", "digits", "diabetes")
_DEFAULT = ReadOptions()


def read_table(
    source: Any,
    options: ReadOptions = _DEFAULT,
    like: Sequence[Column] = (),
    ignore: Collection[str] = (),
    only: Collection[str] | None = None,
) -> Table:
    """Read a file, a folder, a glob, a database, a pandas, polars or Arrow table, or an array.

    Those of the columns in `like` that are present get that type. A column in `ignore`, or
    outside `only`, is never refused: where it cannot be typed it stays text.
    """
    wanted = [*(column.name for column in like), *(only or ()), *filter(None, [options.target])]
    (cells,) = _blocks(source, options, like, wanted, whole=True)
    if not cells.table.num_rows:
        raise _no_rows(cells)
    values, columns, notes = tabulate(cells, options, like, ignore, only)
    return Table(to_frame(values, len(cells.table)), columns, notes, cells.source)


def load_dataset(name: str) -> Table:
    """One of scikit-learn's embedded tables. Its target column is `target`."""
    if name not in DATASETS:
        raise ConfigError(f'data.dataset: there is no "{name}". {nearest(name, DATASETS)}')
    extra = {"scaled": False} if name == "diabetes" else {}
    frame = getattr(datasets, f"load_{name}")(as_frame=True, **extra).frame
    return replace(read_table(frame), source=name)


@dataclass(frozen=True, eq=False)
class Piece:
    origin: Cells
    values: Values
    """The columns that were asked for, with their types."""
    notes: tuple[str, ...] = ()
    """Those that no earlier piece gave."""

    @property
    def cells(self) -> pa.Table:
        """Every column, as it was typed in the file."""
        return self.origin.table

    def place(self, row: int) -> str:
        return self.origin.where(row)

    def with_columns(self, added: Mapping[str, Any]) -> pa.Table:
        """The cells and these columns. A column of the file that is in the way gets `_input`."""
        taken, names = {*added, *self.origin.names}, []
        for name in self.origin.names:
            if name in added:
                while name in taken:
                    name += "_input"
            names.append(name)
        new = [_as_cells(added[name]) for name in added]
        return pa.Table.from_arrays([*self.cells.columns, *new], [*names, *added])


def read_pieces(
    source: Any, options: ReadOptions, like: Sequence[Column], optional: Sequence[Column] = ()
) -> Iterator[Piece]:
    """Pieces that each have rows, in memory that does not grow with the source.

    They have the columns in `like`, and those in `optional` that the source has.
    """
    known = {column.name: column for column in like}
    known |= {column.name: column for column in optional if column.name not in known}
    settled: dict[str, Any] = {}
    told: set[str] = set()
    is_empty = True
    for cells in _blocks(source, options, [*known.values()], known, whole=False):
        present = {column.name for column in like} | set(match_names(cells.names, known))
        like = [column for name, column in known.items() if name in present]
        wanted = select(cells, like)
        if not cells.table.num_rows:
            continue
        values, shown, notes = tabulate(wanted, options, like, settled=settled)
        # Later pieces must keep to the decimal mark and the order of day and month of this one.
        settled |= {c.name: c.convention for c in shown if c.convention is not None}
        ordered = {column.name: values[column.name] for column in like}
        yield Piece(cells, ordered, tuple(note for note in notes if note not in told))
        told.update(notes)
        is_empty = False
    if is_empty:
        raise _no_rows(cells)


def _blocks(
    source: Any, options: ReadOptions, like: Sequence[Column], wanted: Collection[str], whole: bool
) -> Iterator[Cells]:
    if isinstance(source, str | PathLike):
        return read_source(source, options, whole, like)
    return iter([read_frame(source, wanted=wanted)])


def _no_rows(cells: Cells) -> DataError:
    return DataError(f"{cells.source} has no rows of data. Check that the export is complete.")


def _as_cells(values: Any) -> pa.Array:
    if isinstance(values, Text):
        gaps = values.codes < 0
        return without(keep(texts([*values.labels, ""]), np.where(gaps, 0, values.codes)), gaps)
    if (values := np.asarray(values)).dtype.kind not in "OSU":
        return to_arrow(values)
    cells = values.tolist()
    labels = {label: code for code, label in enumerate(dict.fromkeys(cells))}
    codes = np.array([-1 if cell is None else labels[cell] for cell in cells], int)
    return _as_cells(Text(codes, [*map(spell, labels)]))
