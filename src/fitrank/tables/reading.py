"""Files and tables in memory as typed tables."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fitrank.errors import ConfigError, DataError, nearest
from fitrank.tables.files import read_file
from fitrank.tables.frames import read_frame
from fitrank.tables.options import ReadOptions
from fitrank.tables.table import Column, Table
from fitrank.tables.tabulating import select, tabulate
from fitrank.tables.values import Values, from_frame

__all__ = ["DATASETS", "ReadOptions", "conform", "load_dataset", "read_table"]

DATASETS = ("iris", "wine", "breast_cancer", "digits", "diabetes")
_DEFAULT = ReadOptions()


def read_table(
    source: Any,
    options: ReadOptions = _DEFAULT,
    like: Sequence[Column] = (),
    ignore: Collection[str] = (),
    only: Collection[str] | None = None,
) -> Table:
    """Read a path, a pandas, polars or Arrow table, or an array.

    Those of the columns in `like` that are present get that type. A column in `ignore`, or
    outside `only`, is never refused: where it cannot be typed it stays text.
    """
    if isinstance(source, str | PathLike):
        (cells,) = read_file(Path(source), options, whole=True)
    else:
        wanted = [*(column.name for column in like), *(only or ()), *filter(None, [options.target])]
        cells = read_frame(source, wanted=wanted)
    if not cells.table.num_rows:
        raise DataError(f"{cells.source} has no rows of data. Check that the export is complete.")
    return tabulate(cells, options, like, ignore, only)


def load_dataset(name: str) -> Table:
    """One of scikit-learn's embedded tables. Its target column is `target`."""
    if name not in DATASETS:
        raise ConfigError(f'data.dataset: there is no "{name}". {nearest(name, DATASETS)}')
    from sklearn import datasets

    extra = {"scaled": False} if name == "diabetes" else {}
    frame = getattr(datasets, f"load_{name}")(as_frame=True, **extra).frame
    return replace(read_table(frame), source=name)


def conform(rows: Any, columns: Sequence[Column], options: ReadOptions = _DEFAULT) -> pd.DataFrame:
    """Rows in memory as a typed frame of exactly these columns. An array is taken by position."""
    names = [column.name for column in columns]
    if options.missing is None:
        if isinstance(rows, pd.DataFrame) and _is_typed(rows, columns):
            return rows[names].reset_index(drop=True)
        if type(rows) is np.ndarray and _is_typed_matrix(rows, columns):
            return pd.DataFrame(rows, columns=names)
    cells = select(read_frame(rows, names, names), columns)
    return tabulate(cells, options, columns).frame[names]


def read_rows(rows: Any, columns: Sequence[Column], options: ReadOptions = _DEFAULT) -> Values:
    return from_frame(conform(rows, columns, options))


def _is_typed_matrix(rows: np.ndarray, columns: Sequence[Column]) -> bool:
    fits = rows.dtype == np.float64 and rows.shape[1:] == (len(columns),)
    return fits and all(column.kind == "number" for column in columns) and not np.isinf(rows).any()


def _is_typed(frame: pd.DataFrame, columns: Sequence[Column]) -> bool:
    """Whether reading would change nothing."""
    if not frame.columns.is_unique or frame.columns.nlevels > 1:
        return False
    for column in columns:
        if column.name not in frame:
            return False
        cells = frame[column.name]
        if column.kind == "text":
            labels = cells.dtype.categories.tolist() if cells.dtype == "category" else None
            fits = labels is not None and tuple(labels) == column.labels
        elif column.kind == "date":
            fits = cells.dtype == "datetime64[us]"
        else:
            fits = (
                cells.dtype in ("float64", "int64", "bool") and not np.isinf(cells.to_numpy()).any()
            )
        if not fits:
            return False
    return True
