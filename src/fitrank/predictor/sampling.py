"""Shapley values of any function, from a sample of orders (Štrumbelj and Kononenko, 2014)."""

import math
from collections.abc import Callable

import numpy as np

from fitrank.tables import Text, Values, count_rows, take

_PREDICTIONS_A_ROW, _MOST_ORDERS = 512, 64
_CELLS_A_CALL = 2_000_000


def n_orders(n_columns: int, weight: float) -> int:
    """A member of a blend gets fewer, since its errors count only by its weight."""
    pairs = min(_PREDICTIONS_A_ROW // n_columns, _MOST_ORDERS) // 2
    return 2 * max(1, round(pairs * math.sqrt(weight)))


def sampled_effects(
    scores: Callable[[Values], np.ndarray], inputs: Values, reference: Values
) -> np.ndarray:
    """As [score, row, column]. Each reference row becomes the row, a column at a time.

    Every row gets the same orders, so its effects do not depend on the rest of its batch.
    """
    random, n_columns, n_references = np.random.default_rng(0), len(inputs), count_rows(reference)
    ranks = np.array([random.permutation(n_columns) for _ in range(n_references // 2)])
    # An order and its reverse cancel much of each other's noise.
    ranks = np.vstack([ranks, n_columns - 1 - ranks])
    n_cells, found = ranks.size * (n_columns + 1), []
    size = max(1, _CELLS_A_CALL // n_cells)
    # In a wide table, even one row's steps take several calls.
    spans = np.array_split(np.arange(n_columns + 1), 1 + n_cells // _CELLS_A_CALL)

    def scores_at(rows: Values, span: np.ndarray) -> np.ndarray:
        turned = zip(rows, ranks.T[:, :, None] < span, strict=True)
        mixed = {name: _mixed(rows[name], reference[name], own) for name, own in turned}
        return scores(mixed).reshape(count_rows(rows), n_references, len(span), -1)

    for start in range(0, count_rows(inputs), size):
        rows = take(inputs, slice(start, start + size))
        along = np.concatenate([scores_at(rows, span) for span in spans], axis=2)
        steps = np.take_along_axis(np.diff(along, axis=2), ranks[None, :, :, None], axis=2)
        found.append(steps.mean(axis=1))
    return np.concatenate(found).transpose(2, 0, 1)


def _mixed(
    cells: np.ndarray | Text, reference: np.ndarray | Text, turned: np.ndarray
) -> np.ndarray | Text:
    """For each row, reference row and step: the row's cell where `turned`, else the reference's."""
    if isinstance(cells, Text) and isinstance(reference, Text):
        used = (cells.labels[code] for code in np.unique(cells.codes[cells.codes >= 0]))
        codes = {label: code for code, label in enumerate(sorted({*used, *reference.labels}))}
        both = (each.lookup(codes, -1, -1) for each in (cells, reference))
        return Text(np.asarray(_mixed(next(both), next(both), turned)), list(codes))
    return np.where(
        turned, np.asarray(cells)[:, None, None], np.asarray(reference)[:, None]
    ).ravel()
