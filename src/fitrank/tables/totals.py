"""Rows of a file that sum up or average the others."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from fitrank.tables.cells import SPACES, Cells, Unreadable, as_text, is_text, matches, quoted
from fitrank.tables.columns import Request, read_column
from fitrank.tables.missing import MARKS, missing_for
from fitrank.tables.numbers import looks_numeric

_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|sum|summe|gesamt|totale|totaal|somme|suma|average|mean"
    r"|итого|合計|合计)\b.{0,20}",
    re.IGNORECASE,
)
_PERHAPS_TOTAL = ("all", "overall")
_SUBTOTAL = r"(?i)^\s*(sub-? ?)?total\b|\b(sub-?)?total:?\s*$"


def drop_totals(cells: Cells) -> Cells:
    """Without the totals at the end, and the subtotals that they show to be such."""
    if cells.table.num_rows > 3 and (rows := _subtotals(cells.table)) is not None:
        note = f"Skipped {rows.sum():,} rows of totals, from {cells.place(int(rows.argmax()))} on."
        cells = replace(cells.keep(~rows), notes=(*cells.notes, note))
    for _ in range(3):
        n = cells.table.num_rows
        if n < 3 or not (label := _totals_label(cells.table)):
            break
        note = f"Skipped the totals on {cells.place(n - 1)} ({quoted(label)})."
        cells = replace(cells.keep(np.arange(n) < n - 1), notes=(*cells.notes, note))
    return cells


def _last_rows(table: pa.Table, n_rows: int) -> list[list[str]]:
    ends = (c if is_text(c.type) else as_text(c) for c in table[-n_rows:].columns)
    return [[(cell or "").strip(SPACES) for cell in column.to_pylist()] for column in ends]


def _subtotals(table: pa.Table) -> np.ndarray | None:
    """The rows labelled as totals, if the last is the sum of both the others and the rest."""
    last = [cell for (cell,) in _last_rows(table, 1)]
    label = next((i for i, cell in enumerate(last) if re.search(_SUBTOTAL, cell)), None)
    if label is None or not is_text(table[label].type):
        return None
    rows = matches(table[label], _SUBTOTAL)
    *others, own = table[label].filter(rows).to_pylist() or [None]
    if not others or own in others:
        return None
    parts = rows, np.append(~rows[:-1], True)
    numeric = (table[i] for i, cell in enumerate(last) if looks_numeric(cell))
    adds_up = any(all(_sums_up(c.filter(part), np.nansum) for part in parts) for c in numeric)
    return rows if adds_up else None


def _totals_label(table: pa.Table) -> str | None:
    """The first cell of the last row, if that row holds totals."""
    tails = _last_rows(table, 20)
    last = [tail.pop() for tail in tails]
    numeric = [table[i] for i, cell in enumerate(last) if looks_numeric(cell)]
    words = [
        cell for cell in last if cell and not looks_numeric(cell) and cell.lower() not in MARKS
    ]
    has_gaps = any(
        not cell and all(tail[:-2] or tail) for cell, tail in zip(last, tails, strict=True)
    )
    if not words:
        agree = has_gaps and numeric and all(_sums_up(each, np.nansum) for each in numeric)
        return next(filter(None, last)) if agree and table.num_rows > 5 else None
    label, is_total = words[0], _TOTAL.fullmatch(words[0])
    above = tails[last.index(label)]
    if label in above or not (is_total or label.lower() in _PERHAPS_TOTAL):
        return None  # a category, or a company of that name
    if not is_total or len(words) > 1:
        return label if any(_sums_up(each, np.nansum) for each in numeric) else None
    out_of_place = has_gaps or all(map(looks_numeric, above))
    if out_of_place or any(_sums_up(each, np.nansum, np.nanmean) for each in numeric):
        return label
    return None


def _sums_up(column: pa.ChunkedArray, *summaries: Callable) -> bool:
    try:
        values = read_column(column, Request("", missing_for(None), "number")).values
    except Unreadable:
        return False
    above, last = values[:-1].astype(float), float(values[-1])
    if np.count_nonzero(above[~np.isnan(above)]) < 2 or (above == last).all():
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return any(np.isclose(summary(above), last, rtol=1e-3, atol=0) for summary in summaries)
