"""Cells as a typed table. What one column leaves open, the others may settle."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fitrank.errors import ConfigError, DataError, nearest
from fitrank.tables.categories import fold
from fitrank.tables.cells import Ambiguous, Cells, Unreadable, is_text, quoted
from fitrank.tables.columns import Request, Typed, read_column
from fitrank.tables.missing import missing_for
from fitrank.tables.options import ReadOptions, type_refusal
from fitrank.tables.table import Column, Table

_WORTH_THREADS = 100_000  # rows


def tabulate(
    cells: Cells,
    options: ReadOptions,
    like: Sequence[Column] = (),
    ignore: Collection[str] = (),
    only: Collection[str] | None = None,
) -> Table:
    for name, kind in options.types.items():
        if refusal := type_refusal(kind):
            raise ConfigError(f"data.types.{name}: {refusal}")
    known = {column.name: column for column in like}
    names = match_names(cells.table.column_names, known)
    needed = set(names if only is None else only).difference(ignore)
    positions = _positions(cells, names, needed)
    # A frame of nothing but text was read without types, so its text says nothing.
    typed_source = cells.typed and not all(map(is_text, cells.table.schema.types))

    def ask(name: str) -> Request:
        is_target = name == options.target
        is_mixed = cells.table.field(positions[name]).name in cells.mixed
        return Request(
            name,
            missing_for(options.missing, is_target),
            options.types.get(name),
            known.get(name),
            is_target,
            meant_as_text=(typed_source or (cells.typed and is_target)) and not is_mixed,
            escaped=cells.separator is not None,
            point_is_usual=False,
            decimal="." if is_mixed else None,
        )

    def attempt(request: Request) -> Typed | Unreadable:
        try:
            return read_column(cells.table.column(positions[request.name]), request)
        except Unreadable as error:
            return error

    requests = [ask(name) for name in positions]
    if cells.table.num_rows < _WORTH_THREADS:
        outcomes = list(map(attempt, requests))
    else:
        with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
            outcomes = list(pool.map(attempt, requests))
    shown = [outcome.column for outcome in outcomes if isinstance(outcome, Typed)]
    shown = [column for column in shown if column.decimal or column.day_first is not None]
    # Semicolons, and numbers that a spreadsheet took for text, both suggest another locale.
    point_is_usual = cells.typed or cells.separator not in (";", None)
    results = []
    for request, outcome in zip(requests, outcomes, strict=True):
        if isinstance(outcome, Ambiguous):
            hints = {k: _hint(k, request.like, shown, known) for k in ("decimal", "day_first")}
            outcome = attempt(replace(request, point_is_usual=point_is_usual, **hints))
        if isinstance(outcome, Unreadable) and request.name not in needed:
            outcome = attempt(replace(request, type="exact", like=None))
        if isinstance(outcome, Unreadable):
            raise DataError(_message(cells, request, outcome))
        results.append(outcome)
    frame = _frame(results, cells.table.num_rows)
    notes = (*cells.notes, *_notes(r for r in results if r.column.name in needed))
    return Table(frame, tuple(result.column for result in results), notes, cells.source)


def _frame(results: Sequence[Typed], n_rows: int) -> pd.DataFrame:
    # A read-only array is a view of the source. A wide frame is faster in one block.
    columns = {
        r.column.name: r.values if r.column.kind == "text" else np.require(r.values, None, "W")
        for r in results
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(n_rows), copy=len(columns) > 50)


def match_names(found: Sequence[str], wanted: Collection[str]) -> list[str]:
    """The names found, where one that differs from a wanted name only in case takes that name."""
    absent = {fold(name): name for name in set(wanted).difference(found)}
    if not absent:
        return list(found)
    return [name if name in wanted else absent.get(fold(name), name) for name in found]


def select(cells: Cells, columns: Sequence[Column]) -> Cells:
    """The cells of these columns alone. Names every one that is absent."""
    wanted = {column.name: None for column in columns}
    names = match_names(cells.table.column_names, wanted)
    present = set(names)
    if absent := [name for name in wanted if name not in present]:
        spare = [name for name in names if name not in wanted]
        hint = nearest(absent[0], spare) if spare else ""
        raise DataError(
            f"{cells.source} lacks the column{'s' * (len(absent) > 1)} {_listed(absent)}. "
            + (hint if hint.startswith("Did") else "Add what is absent, empty if it is unknown.")
        )
    positions = [position for position, name in enumerate(names) if name in wanted]
    return replace(cells, table=cells.table.select(positions))


def _positions(cells: Cells, names: Sequence[str], needed: Collection[str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, name in enumerate(names):
        if (first := positions.setdefault(name, position)) != position and name in needed:
            header = f", {cells.header}" if cells.header else ""
            raise DataError(
                f"{cells.source}{header}: the column name {quoted(name)} is repeated (columns "
                f"{first + 1} and {position + 1}). Rename one, or list the name in data.exclude."
            )
    return positions


def _hint(key: str, like: Column | None, shown: list[Column], known: dict[str, Column]) -> Any:
    """The convention that the other columns agree on.

    A column keeps the one that it had in training, unless others show that theirs has changed.
    """
    trained = getattr(like, key, None)
    seen = set()
    for column in shown:
        now, before = getattr(column, key), getattr(known.get(column.name), key, None)
        if now is not None and (trained is None or before not in (None, now)):
            seen.add(now)
    return seen.pop() if len(seen) == 1 else trained


def _message(cells: Cells, request: Request, error: Unreadable) -> str:
    name = quoted(request.name)
    types = [kind for kind in error.types if not (request.like and kind == "text")]
    verb = "train with" if request.like else "set"
    settle = f", or {verb} data.types: {{{name}: {types[0]}}}" if types else ""
    other = f" (or {types[1]})" if types[1:] else ""
    return (
        f"{cells.source}, {cells.place(error.row)}, column {name}: {error.problem}{settle}{other}."
    )


def _notes(results: Iterable[Typed]) -> list[str]:
    columns = defaultdict(list)
    for result in results:
        if spellings := sorted(set(result.missing) - {""}):
            columns[f"Read {_listed(spellings)} as missing"].append(result.column.name)
        if result.note:
            columns[result.note].append(result.column.name)
    return [f"{note}: {_listed(names)}." for note, names in columns.items()]


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 6:,} more" if len(names) > 6 else ""
    return ", ".join(map(quoted, names[:6])) + more
