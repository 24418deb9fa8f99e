"""Rows that are copies of each other, as opposed to rows that are alike by chance."""

import numpy as np
import pandas as pd

from fitrank.checks.identifiers import is_identifier
from fitrank.data import Dataset


def copies(dataset: Dataset) -> np.ndarray | None:
    """A code for each row, equal for copies. None when there are none, or repeats are natural.

    Copies agree in every feature but the identifiers, in the time, and in the target.
    """
    frame, n_rows = dataset.table.frame, len(dataset)
    names = dict.fromkeys([*dataset.features, *filter(None, [dataset.roles.time])])
    rows, sets, used = np.arange(n_rows), np.zeros(n_rows, np.int64), []
    for name in names:
        if not is_identifier(frame[name], dataset.target.values, n_rows + dataset.skipped):
            used.append(name)
            rows, sets = _narrow(rows, sets, frame[name])
        if not len(rows):
            return None
    alike, n_alike = rows, np.bincount(sets)[sets]
    rows, sets = _narrow(rows, sets, frame[dataset.target.name])
    if not len(rows) or not used:
        return None

    twins = _twins_by_chance(frame, [*used, dataset.target.name])
    size, n_matching = np.bincount(sets)[sets], np.ones(n_rows)
    n_matching[rows] = size
    n_sets = (1 / size).sum()
    # Real columns are correlated, which makes chance twins more common than this estimate.
    if (np.minimum(twins, 1) / n_matching).sum() / 2 >= 0.1 * n_sets:
        return None
    # Rows alike by chance often differ in the target. Copies do not, mislabelled ones aside.
    differing = (n_matching[alike] < n_alike) & (twins[alike] > 1e-12)
    if (differing / n_alike).sum() >= 0.25 * (1 / n_alike).sum():
        return None
    real = twins[rows] < 0.1
    if not real.any():
        return None
    codes = np.arange(n_rows)
    codes[rows[real]] = n_rows + sets[real]
    return pd.factorize(codes)[0]


def _codes(column: pd.Series) -> np.ndarray:
    """Equal for equal cells, with 0 for missing."""
    return pd.factorize(column)[0] + 1


def _narrow(rows: np.ndarray, sets: np.ndarray, column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Split the sets of matching rows by one more column, and drop the rows left on their own."""
    codes = _codes(column if len(rows) == len(column) else column.iloc[rows])
    sets = pd.factorize(sets * (codes.max() + 1) + codes)[0]
    shared = np.bincount(sets)[sets] > 1
    return rows[shared], sets[shared]


def _twins_by_chance(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    """How many twins each row would expect if the columns were independent."""
    others = len(frame) - 1
    twins = np.full(len(frame), float(others))
    for name in names:
        codes = _codes(frame[name])
        twins *= ((np.bincount(codes) - 1) / others)[codes]
        if twins.max() < 1e-12:
            break
    return twins
