"""New rows in memory as the columns that a model was trained on.

The quick paths take only cells whose meaning is plain, and leave the rest to the full reader.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from math import nan
from typing import Any

import numpy as np
lazy import pandas as pd

from fitrank.tables.categories import match_labels
from fitrank.tables.cells import SPACES
from fitrank.tables.options import Gaps, ReadOptions, gaps_of
from fitrank.tables.table import Column, Text, Values
lazy from fitrank.tables.frames import read_frame
lazy from fitrank.tables.tabulating import select, tabulate

_DEFAULT = ReadOptions()
_FEW_ROWS = 1000
# With three decimals, the point may be one between thousands.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.([0-9]{1,2}|[0-9]{4,}))?")
_PLAIN_DATE = re.compile(r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}([T ][0-2][0-9](:[0-5][0-9]){1,2})?")


class _NotPlain(Exception):
    pass


def read_rows(rows: Any, columns: Sequence[Column], options: ReadOptions = _DEFAULT) -> Values:
    """Exactly these columns, from any table or one row. An array is taken by position."""
    if (values := _plain_rows(rows, columns, options)) is not None:
        return values
    names = [column.name for column in columns]
    values, _, _ = tabulate(select(read_frame(rows, names, names), columns), options, columns)
    return {name: values[name] for name in names}


def _plain_rows(rows: Any, columns: Sequence[Column], options: ReadOptions) -> Values | None:
    """The values, if no cell needs a closer look."""
    try:
        if isinstance(rows, dict | list):
            return _from_records(rows, columns, options)
        if options.missing is not None:
            return None
        if type(rows) is np.ndarray:
            return _from_matrix(rows, columns)
        return _from_typed_frame(rows, columns) if isinstance(rows, pd.DataFrame) else None
    except _NotPlain, KeyError:
        return None


def _from_records(rows: dict | list, columns: Sequence[Column], options: ReadOptions) -> Values:
    records = [rows] if isinstance(rows, dict) else rows
    if not 0 < len(records) <= _FEW_ROWS or set(map(type, records)) != {dict}:
        raise _NotPlain
    gaps = gaps_of(options.missing)
    values: Values = {}
    for column in columns:
        name = column.name
        cells = [record[name] for record in records]
        if options.types.get(name, column.kind) != column.kind:
            raise _NotPlain
        if column.kind == "text":
            values[name] = _labels(cells, column, gaps)
        elif column.kind == "date":
            values[name] = np.array([_date(cell, column, gaps) for cell in cells], "datetime64[us]")
        else:
            values[name] = np.array([_number(cell, column, gaps) for cell in cells])
    return values


@lru_cache(maxsize=4096)
def _positions(labels: tuple[str, ...]) -> Mapping[str, int]:
    return {label: code for code, label in enumerate(["", *labels], -1)}


def _labels(cells: list, column: Column, gaps: Gaps) -> Text:
    words = ["" if (word := _word(cell)) in gaps.anywhere else word for cell in cells]
    labels: Sequence[str] = column.labels
    positions = _positions(column.labels)
    if not all(word in positions for word in words):
        renamed = match_labels(set(words) - {""}, column.labels)
        words = [renamed.get(word, word) for word in words]
        labels = [*dict.fromkeys(filter(None, words))]
        positions = {label: code for code, label in enumerate(["", *labels], -1)}
    return Text(np.array([positions[word] for word in words]), labels)


def _word(cell: Any) -> str:
    if type(cell) in (str, int):
        return str(cell).strip(SPACES)
    if cell is None or (type(cell) is float and cell != cell):
        return ""
    raise _NotPlain


def _number(cell: Any, column: Column, gaps: Gaps) -> float:
    kind = type(cell)
    if cell is None or (kind is str and cell in gaps.anywhere):
        return nan
    if kind is str and _PLAIN_NUMBER.fullmatch(cell):
        cell = float(cell) if "." in cell else int(cell)
    elif kind is bool:
        return cell
    elif kind is not float and kind is not int and not isinstance(cell, np.float64 | np.int64):
        raise _NotPlain
    # Beside percentages, a small number may be a fraction.
    if abs(cell) >= 2**53 or cell in gaps.numbers or (column.unit == "%" and 0 < abs(cell) <= 1):
        raise _NotPlain
    return cell


def _date(cell: Any, column: Column, gaps: Gaps) -> date | None:
    if cell is None or (type(cell) is str and cell in gaps.anywhere):
        return None
    if type(cell) is str and _PLAIN_DATE.fullmatch(cell) and cell[11:13] < "24":
        with suppress(ValueError):
            cell = datetime.fromisoformat(cell)
    if type(cell) not in (date, datetime) or getattr(cell, "tzinfo", None) or column.is_zoned:
        raise _NotPlain
    return cell


def _from_matrix(rows: np.ndarray, columns: Sequence[Column]) -> Values:
    if rows.dtype != np.float64 or rows.shape[1:] != (len(columns),) or np.isinf(rows).any():
        raise _NotPlain
    if any(column.kind != "number" or column.unit == "%" for column in columns):
        raise _NotPlain
    return {column.name: values for column, values in zip(columns, rows.T, strict=True)}


def _from_typed_frame(frame: pd.DataFrame, columns: Sequence[Column]) -> Values:
    """A frame that reading would not change."""
    if not frame.columns.is_unique or frame.columns.nlevels > 1:
        raise _NotPlain
    values: Values = {}
    for column in columns:
        cells = frame[column.name]
        if column.kind == "text":
            values[column.name] = _categories(cells, column)
            continue
        if column.kind == "date":
            fits = cells.dtype == "datetime64[us]" and not column.is_zoned
        else:
            fits = cells.dtype in ("float64", "int64", "bool") and column.unit != "%"
        if not fits or np.isinf(array := cells.to_numpy()).any():
            raise _NotPlain
        values[column.name] = array
    return values


def _categories(cells: pd.Series, column: Column) -> Text:
    if cells.dtype == "category":
        codes, found = cells.array.codes, cells.array.categories
    elif cells.dtype == "str" and column.labels:
        codes, found = cells.array.factorize()
    else:
        raise _NotPlain
    positions = _positions(column.labels)
    known = np.array([*(positions[label] for label in found.tolist()), -1])
    return Text(known[codes], column.labels)
