"""A file or a table in memory as typed pieces, with those optional columns that it has."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fitrank.errors import DataError
from fitrank.tables import (
    Column,
    ReadOptions,
    conform,
    match_names,
    read_file,
    read_frame,
    read_pieces,
)

_PIECE_ROWS = 50_000


def typed_pieces(
    data: Any, options: ReadOptions, needed: Sequence[Column], optional: Sequence[Column]
) -> Iterator[tuple[pd.DataFrame, tuple[str, ...]]]:
    """Each piece with the reader's notes on it."""
    known = {column.name: column for column in (*optional, *needed)}
    is_file = isinstance(data, str | PathLike)
    if is_file:
        found = next(read_file(Path(data), options, whole=False)).table.column_names
    else:
        found = read_frame(data, wanted=known).table.column_names
    present = set(match_names(found, known))
    names = dict.fromkeys([*(c.name for c in needed), *(n for n in known if n in present)])
    columns = [known[name] for name in names]
    if is_file:
        yield from ((piece.frame, piece.notes) for piece in read_pieces(data, options, columns))
        return
    if not len(frame := conform(data, columns, options)):
        raise DataError("The table has no rows, so there is nothing to check.")
    for start in range(0, len(frame), _PIECE_ROWS):
        yield frame.iloc[start : start + _PIECE_ROWS].reset_index(drop=True), ()
