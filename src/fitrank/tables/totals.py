"""Totals below a table. Such a row says so, and adds up or has its label among numbers."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from fitrank.tables.arrays import is_text, keep, matches
from fitrank.tables.cells import SPACES, Cells, Unreadable, as_text, quoted
from fitrank.tables.columns import Request, read_column
from fitrank.tables.numbers import looks_numeric
from fitrank.tables.options import MARKS

_SUMS = "(grand |sub-? ?)?(totals?|sum|summe|gesamt|totale|totaal|somme|suma|итого|合計|合计)"
_LABEL = rf"(?i)^\s*({_SUMS}|all|.* total):?\s*$"
_SUMMARY = rf"{_LABEL}|^\s*(average|mean):?\s*$"


def drop_totals(
    cells: Cells, earlier: Callable[[], Iterable[Cells]], known: Collection[str]
) -> Cells:
    """Without a last row of totals, or one before last, and the subtotals that it shows as such.

    `earlier` reads the blocks before these again, and `known` holds the labels from training.
    """
    table, n_rows = cells.table, len(cells.table)
    for row in range(n_rows - 1, max(n_rows - 3, 1), -1):
        last = [(as_text(c)[0].as_py() or "").strip(SPACES) for c in table[row : row + 1].columns]
        words = [i for i, c in enumerate(last) if c and not looks_numeric(c) and c not in MARKS]
        if len(words) != 1 or not re.search(_LABEL, label := last[words[0]]) or label in known:
            continue
        labels = table[words[0]]
        if not is_text(labels.type) or matches(labels, rf"^\s*{re.escape(label)}\s*$").sum() > 1:
            continue
        place = f"{cells.unit} {cells.lines[row]} ({quoted(label)})"
        numeric = [i for i, cell in enumerate(last) if looks_numeric(cell)]
        summaries = matches(labels, _SUMMARY)
        is_stray = label.lower() != "all" and not matches(labels[:row], r"\pL").any()
        for totals in (summaries & (np.arange(n_rows) >= row), summaries):
            others = keep(table[:row], ~totals[:row])
            sums = (_adds_up(table[i][row : row + 1], i, others, earlier()) for i in numeric)
            if is_stray or any(sums):
                more = f", and {totals.sum() - 1:,} more like it" if totals.sum() > 1 else ""
                note = f"Skipped the totals on {place}{more}."
                return replace(cells.keep(~totals), notes=(*cells.notes, note))
        note = f"Kept {place} as data, since it does not add up."
        return replace(cells, notes=(*cells.notes, note))
    return cells


def _adds_up(total: pa.ChunkedArray, at: int, others: pa.Table, earlier: Iterable[Cells]) -> bool:
    chunks = [
        chunk for table in chain((e.table for e in earlier), [others]) for chunk in table[at].chunks
    ]
    with suppress(Unreadable), np.errstate(over="ignore", invalid="ignore"):
        column = pa.chunked_array([*chunks, *total.chunks])
        values = np.asarray(read_column(column, Request("", type="number", hint=".")).values, float)
        parts = np.nan_to_num(values[:-1])
        return bool(np.count_nonzero(parts) > 1 and np.isclose(parts.sum(), values[-1], 1e-4, 0))
    return False
