"""Cells as typed columns. What one column leaves open, the others may settle."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextvars import copy_context
from dataclasses import replace
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from fitrank.errors import ConfigError, DataError, key, nearest
from fitrank.tables.arrays import is_text
from fitrank.tables.categories import fold
from fitrank.tables.cells import Ambiguous, Cells, Unreadable, listed, quoted
from fitrank.tables.columns import Request, Typed, read_column
from fitrank.tables.numbers import TwoMarks
from fitrank.tables.options import ReadOptions, gaps_of, type_refusal
from fitrank.tables.table import Column, Values

_WORTH_THREADS = 100_000  # rows
_STATED: Mapping[str | None, Any] = frozendict(
    {"decimal-point": ".", "decimal-comma": ",", "day-first": True, "month-first": False}
)


def tabulate(
    cells: Cells,
    options: ReadOptions,
    like: Sequence[Column] = (),
    ignore: Collection[str] = (),
    only: Collection[str] | None = None,
    settled: Mapping[str, Any] = frozendict(),
) -> tuple[Values, tuple[Column, ...], tuple[str, ...]]:
    """The values, their columns and the notes. `settled` has earlier pieces' conventions."""
    for name, kind in options.types.items():
        if refusal := type_refusal(kind):
            raise ConfigError(f"{key(f'data.types.{name}')}: {refusal}")
    known = {column.name: column for column in like}
    names = match_names(cells.names, known)
    needed = set(names if only is None else only).difference(ignore)
    positions = _positions(cells, names, needed)
    # A frame of nothing but text was read without types, so its text says nothing.
    typed_source = cells.typed and not all(map(is_text, cells.table.schema.types))

    def ask(name: str) -> Request:
        is_target, kind = name == options.target, options.types.get(name)
        own_name = cells.table.field(positions[name]).name
        is_mixed = own_name in cells.mixed
        return Request(
            name,
            gaps_of(options.missing, is_target),
            kind,
            known.get(name),
            is_target,
            meant_as_text=(typed_source or (cells.typed and is_target)) and not is_mixed,
            escaped=cells.separator is not None,
            convention=_STATED.get(kind, settled.get(name)),
            hint="." if is_mixed else None,
            is_fraction=own_name in cells.fractions,
            task=options.task,
            held_as=cells.held_as.get(own_name, ""),
        )

    context = copy_context()  # for the keys that messages name

    def attempt(request: Request) -> Typed | Unreadable:
        try:
            return context.copy().run(read_column, cells.table[positions[request.name]], request)
        except Unreadable as error:
            return error

    requests = [ask(name) for name in positions]
    if cells.table.num_rows < _WORTH_THREADS:
        outcomes = list(map(attempt, requests))
    else:
        with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
            outcomes = list(pool.map(attempt, requests))
    shown = [outcome.column for outcome in outcomes if isinstance(outcome, Typed)]
    shown = [column for column in shown if column.convention is not None]
    results = []
    for request, outcome in zip(requests, outcomes, strict=True):
        if isinstance(outcome, Ambiguous):
            hint = _hint(outcome, request.like, shown, known, cells)
            outcome = attempt(replace(request, hint=hint))
        if isinstance(outcome, Unreadable) and request.name not in needed:
            outcome = attempt(replace(request, type="exact", like=None))
        if isinstance(outcome, Unreadable):
            raise DataError(_message(cells, request, outcome))
        results.append(outcome)
    notes = (*cells.notes, *_notes(r for r in results if r.column.name in needed))
    return {r.column.name: r.values for r in results}, tuple(r.column for r in results), notes


def match_names(found: Sequence[str], wanted: Collection[str]) -> list[str]:
    """The names found, where one that differs from a wanted name only in case takes that name."""
    absent = {fold(name): name for name in set(wanted).difference(found)}
    if not absent:
        return list(found)
    return [name if name in wanted else absent.get(fold(name), name) for name in found]


def select(cells: Cells, columns: Sequence[Column]) -> Cells:
    """The cells of these columns alone. Names every one that is absent."""
    wanted = {column.name: None for column in columns}
    names = match_names(cells.names, wanted)
    present = set(names)
    if absent := [name for name in wanted if name not in present]:
        spare = [name for name in names if name not in wanted]
        hint = nearest(absent[0], spare) if spare else ""
        raise DataError(
            f"{cells.source} lacks the column{'s' * (len(absent) > 1)} {listed(absent)}. "
            + (hint if hint.startswith("Did") else "Add what is absent, empty if it is unknown.")
        )
    positions = [position for position, name in enumerate(names) if name in wanted]
    return replace(cells, table=cells.table.select(positions))


def _positions(cells: Cells, names: Sequence[str], needed: Collection[str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, name in enumerate(names):
        if (first := positions.setdefault(name, position)) != position and name in needed:
            header = f", {cells.header}" if cells.header else ""
            way = f", or list the name in {key('data.exclude')}" if key("data.exclude") else ""
            raise DataError(
                f"{cells.source}{header}: the column name {quoted(name)} is repeated (columns "
                f"{first + 1} and {position + 1}). Rename one{way}."
            )
    return positions


def _hint(
    error: Ambiguous,
    like: Column | None,
    shown: list[Column],
    known: dict[str, Column],
    cells: Cells,
) -> Any:
    """What settles the cell: the other columns, or else the sizes and spelling in training.

    A column keeps the convention that it had in training, unless others have changed theirs.
    """
    convention = "decimal" if isinstance(error, TwoMarks) else "day_first"
    trained, seen = getattr(like, convention, None), set()
    for column in shown:
        now, before = getattr(column, convention), getattr(known.get(column.name), convention, None)
        if now is not None and (trained is None or before not in (None, now)):
            seen.add(now)
    agreed = seen.pop() if len(seen) == 1 else None
    if not isinstance(error, TwoMarks):
        return trained if agreed is None else agreed
    mark, _ = error.readings
    fitting = [m for m, values in error.readings.items() if like and like.is_of_size(values)]
    if agreed not in (None, mark) and like and fitting == [mark]:
        # The other columns make it thousands, which training never had.
        return mark if like.unit == "%" else None
    if agreed:
        return agreed
    # Semicolons, and numbers that a spreadsheet took for text, both suggest another locale.
    usual = "." if cells.typed or cells.separator not in (";", None) else ","
    if mark == usual == "." and trained != ",":
        return "."
    if len(fitting) == 1:
        return fitting[0]
    # That training had the other mark says little of a file from another locale.
    return trained if trained in (mark, usual) else error.likely


def _message(cells: Cells, request: Request, error: Unreadable) -> str:
    name, advice = quoted(request.name), ""
    if types := [kind for kind in error.types if not (request.like and kind == "text")]:
        setting = f"data.types: {{{name}: {types[0]}}}"
        if key("data.types") == "--type" and not request.like:
            setting = f"--type {name}={types[0]}"
        advice = f", or {'train with' if request.like else 'set'} {setting}"
        advice += f" (or {types[1]})" if types[1:] else ""
    return f"{cells.where(error.row)}, column {name}: {error.problem}{advice}."


def _notes(results: Iterable[Typed]) -> list[str]:
    columns = defaultdict(list)
    for result in results:
        if spellings := sorted(set(result.missing) - {""}):
            columns[f"Read {listed(spellings)} as missing"].append(result.column.name)
        if result.note:
            columns[result.note].append(result.column.name)
    return [f"{note}: {listed(names)}." for note, names in columns.items()]
