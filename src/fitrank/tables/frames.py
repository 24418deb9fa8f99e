"""Tables in memory as cells: pandas, polars, Arrow, NumPy, and plain lists and dictionaries."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import zip_longest
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from fitrank.errors import DataError
from fitrank.tables import limits
from fitrank.tables.arrays import TEXT, texts
from fitrank.tables.categories import fold
from fitrank.tables.cells import Cells, spell

SOURCE = "the table"
_ARROW_TYPES = frozendict({int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: TEXT})


def read_frame(data: Any, by_position: Sequence[str] = (), wanted: Collection[str] = ()) -> Cells:
    """Columns without names take those of `by_position`, or else x0, x1, ...

    An index is left out, unless one of its levels has a wanted name.
    """
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.DataFrame | pd.Series):
        table = pa.table(data.to_frame() if hasattr(data, "to_frame") else data)
        limits.check_shape(SOURCE, *table.shape)
        return Cells(plain_types(table), SOURCE, np.arange(len(table)) + 1, typed=True)
    if isinstance(data, pd.Series) and _is_row(data, wanted):
        data = data.to_dict()
    frame = _to_pandas(data, by_position)
    limits.check_shape(SOURCE, *frame.shape)
    named = [(_name(key), column) for key, column in frame.items()]
    absent = set(wanted).difference(name for name, _ in named)
    for level in absent.intersection(frame.index.names):
        named.append((level, frame.index.get_level_values(level).to_series()))
    keys = set(map(fold, by_position))
    if keys and keys <= {fold(name) for name, _ in named}:  # the rest would be converted in vain
        named = [(name, column) for name, column in named if fold(name) in keys]
    arrays = [(name, *_to_arrow(column)) for name, column in named]
    intervals = {name: "interval" for name, column in named if _holds_intervals(column)}
    return replace(_as_cells(arrays, SOURCE, np.arange(len(frame)) + 1), held_as=intervals)


def from_objects(
    columns: Iterable[Sequence[Any]],
    names: Sequence[str],
    source: str,
    lines: np.ndarray,
    kinds: Sequence[set[type]] = (),
) -> Cells:
    """Columns of Python values. `kinds` has the types in each, where these rows are only some."""
    each = zip_longest(names, columns, kinds)
    return _as_cells([(name, *_from_objects(c, k)) for name, c, k in each], source, lines)


def _as_cells(columns: list[tuple[str, pa.Array, bool]], source: str, lines: np.ndarray) -> Cells:
    table = pa.Table.from_arrays([array for _, array, _ in columns], [n for n, _, _ in columns])
    mixed = frozenset(name for name, _, is_mixed in columns if is_mixed)
    return Cells(plain_types(table), source, lines, typed=True, mixed=mixed)


def _is_row(series: pd.Series, wanted: Collection[str]) -> bool:
    """Whether its index names columns, as that of frame.iloc[0] does."""
    names = set(map(fold, wanted))
    return series.index.is_unique and any(fold(str(key)) in names for key in series.index[:50_000])


def _holds_intervals(column: pd.Series) -> bool:
    kind = column.cat.categories.dtype if column.dtype == "category" else column.dtype
    return isinstance(kind, pd.IntervalDtype) and kind.subtype.kind in "iuf"


def plain_types(table: pa.Table) -> pa.Table:
    """Without the types that Arrow's functions do not all take."""
    for i, field in enumerate(table.schema):
        kind, column = field.type, table[i]
        if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
            chunks = [c.dictionary.cast(TEXT).take(c.indices) for c in column.chunks]
            column = pa.chunked_array(chunks, TEXT).dictionary_encode()
        elif pa.types.is_string_view(kind):
            column = column.cast(TEXT)
        elif pa.types.is_float16(kind):
            column = column.cast(pa.float32())
        else:
            continue
        table = table.set_column(i, field.name, column)
    return table


def _name(key: Any) -> str:
    return "_".join(filter(None, map(str, key))) if isinstance(key, tuple) else str(key)


def _to_pandas(data: Any, by_position: Sequence[str]) -> pd.DataFrame:
    if isinstance(data, pd.Series):
        return data.to_frame("x0" if data.name is None else data.name)
    if hasattr(data, "toarray"):
        limits.check_shape(SOURCE, *data.shape)
        data = data.toarray()
    try:
        if not isinstance(data, pd.DataFrame | np.ndarray | Mapping | list | tuple):
            raise TypeError(f"it is of type {type(data).__name__}")
        is_one_row = isinstance(data, Mapping) and all(map(pd.api.types.is_scalar, data.values()))
        frame = (
            data if isinstance(data, pd.DataFrame) else pd.DataFrame([data] if is_one_row else data)
        )
    except (TypeError, ValueError) as error:
        raise DataError(
            f"The data is not a table ({error}). Pass a path, a pandas, polars or Arrow table, "
            "or an array with a row for each case."
        ) from None
    width = frame.shape[1]
    if not frame.columns.equals(pd.RangeIndex(width)):
        return frame
    if frame is data and set(by_position) <= set(map(str, range(width))):
        return frame
    if by_position and width != len(by_position):
        raise DataError(
            f"The array has {width:,} columns, and {len(by_position):,} are needed, in this order: "
            f"{', '.join(by_position[:20])}. Or pass a table with column names."
        )
    return frame.set_axis(list(by_position) or [f"x{i}" for i in range(width)], axis=1)


def _to_arrow(column: pd.Series) -> tuple[pa.Array, bool]:
    """The column, and whether it has numbers among other things."""
    kind = column.dtype
    if isinstance(kind, pd.SparseDtype):
        return _to_arrow(column.sparse.to_dense())
    if isinstance(kind, pd.PeriodDtype):
        return _to_arrow(column.dt.to_timestamp())
    if isinstance(kind, pd.CategoricalDtype):
        values, _ = _to_arrow(kind.categories.to_series())
        values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        codes = column.cat.codes.to_numpy()
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), values), False
    if isinstance(kind, np.dtype) and not kind.isnative:
        column = column.astype(kind.newbyteorder("="))
    if kind != np.dtype(object) and not isinstance(kind, pd.IntervalDtype):
        with suppress(pa.ArrowException, TypeError, ValueError):
            if not isinstance((array := pa.array(column)).type, pa.BaseExtensionType):
                return array, False
    return _from_objects(column.astype(object).where(column.notna(), None).tolist())


def _from_objects(values: Sequence[Any], kinds: set[type] | None = None) -> tuple[pa.Array, bool]:
    kinds = (kinds or set(map(type, values))) - {NoneType}
    # Left to Arrow, True beside 2.5 would become 1.0, and a date beside a time would lose it.
    kinds = {float} if kinds == {int, float} else kinds
    if len(kinds) <= 1 and not kinds & {Decimal, memoryview}:
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            array = pa.array(
                values, _ARROW_TYPES.get(next(iter(kinds), NoneType)), from_pandas=True
            )
            if not isinstance(array.type, pa.BaseExtensionType):
                return array, False
    has_numbers = any(issubclass(kind, int | float | np.number | Decimal) for kind in kinds)
    return texts(map(spell, values)), has_numbers
