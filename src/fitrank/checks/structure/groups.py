"""Columns whose values look like the names of people or things that have several rows each.

A category such as a region repeats too, so each sign here is one that a category seldom shows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitrank.checks.structure.probe import as_numbers
from fitrank.data import Dataset

_FEWEST, _SEVERAL, _MANY = 10, 25, 100
_MOST_ROWS, _MOST_COLUMNS = 5_000, 60
# The share of a column's variation that lies between the groups, for it to be a trait of theirs.
_TRAIT = 0.45


@dataclass(frozen=True)
class Grouping:
    """`signs` are clauses of a sentence."""

    name: str
    codes: np.ndarray
    count: int
    signs: tuple[str, ...]


def groupings(
    dataset: Dataset, names: Sequence[str], features: Sequence[str], n_rows: int
) -> Iterator[Grouping]:
    """Among these columns, going by the first `n_rows` rows."""
    frame = dataset.table.frame.iloc[:n_rows]
    for name in filter(lambda name: holds_labels(frame[name]), names[: 10 * _MOST_COLUMNS]):
        cells = frame[name]
        codes = cells.factorize(use_na_sentinel=False)[0]
        sizes = np.bincount(codes)
        if len(sizes) < _FEWEST or sizes.max() > n_rows / 3 or len(sizes) > 0.8 * n_rows:
            continue
        layout = _layout(codes, sizes)
        many = len(sizes) >= _MANY or (len(sizes) >= _SEVERAL and len(sizes) ** 2 >= 2 * n_rows)
        coded = _is_coded(cells, codes, dataset.target.values[:n_rows])
        missing = (2 if len(sizes) >= _SEVERAL else 3) - bool(layout) - many - coded
        if missing > 1 or not (layout or coded or cells.dtype == "category"):
            continue
        trait = _trait(dataset, [each for each in features if each != name], codes)
        if trait or (layout and missing <= 0 and (coded or cells.dtype == "category")):
            signs = tuple(filter(None, (layout, trait)))
            yield Grouping(name, codes, len(sizes), signs)


def holds_labels(cells: pd.Series) -> bool:
    if cells.dtype.kind == "f":
        head = cells.to_numpy()[:1000]
        return bool(np.all(np.isnan(head) | (head == np.rint(head))))
    return cells.dtype == "category" or cells.dtype.kind in "iu"


def _layout(codes: np.ndarray, sizes: np.ndarray) -> str:
    """Rows drawn one by one would neither lie together nor come in equal numbers."""
    runs = 1 + np.count_nonzero(np.diff(codes))
    if runs - len(sizes) <= 0.02 * (len(codes) - len(sizes)):
        return "their rows lie together"
    return "each has about as many rows" if sizes.var() < 0.15 * sizes.mean() else ""


def _is_coded(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> bool:
    """Text with digits in it, or numbers that are no quantity: the target does not follow them."""
    if cells.dtype == "category":
        return bool(cells.cat.categories[:200].str.contains(r"\d").mean() > 0.9)
    sizes = np.bincount(codes)
    means = np.bincount(codes, y) / sizes
    if np.allclose(means[codes], y):
        return True
    values = np.empty(len(sizes))
    values[codes] = as_numbers(cells)
    low, middle, high = np.nanquantile(values, [0, 0.5, 1])
    # Sizes and prices trail off upwards, and numbers that were handed out do not.
    even = middle - low > 0.3 * (high - low)
    return bool(even and np.mean(np.diff(means[np.argsort(values)]) ** 2) > 0.8 * means.var())


def _trait(dataset: Dataset, features: Sequence[str], codes: np.ndarray) -> str:
    """Another column that hardly varies within a group, as a person's age does."""
    # Codes go by first appearance, so the lowest ones are whole groups.
    limit = np.searchsorted(np.bincount(codes).cumsum(), _MOST_ROWS)
    rows = np.flatnonzero(codes <= max(limit, _SEVERAL))
    rows = rows[:: -(-len(rows) // (2 * _MOST_ROWS))]
    others = list(features[:_MOST_COLUMNS])
    if len(dataset.target.classes):
        others.append(dataset.target.name)
    sample = dataset.table.frame[others].iloc[rows]
    group = pd.factorize(codes[rows])[0]
    if len(rows) - group.max() < _FEWEST:
        return ""
    shares = {other: _between(as_numbers(sample[other]), group) for other in others}
    best = max(shares, key=shares.__getitem__, default="")
    if shares.get(best, 0) < (0.95 if best == dataset.target.name else _TRAIT):
        return ""
    return f'"{best}" {"is the same" if shares[best] > 0.999 else "varies little"} within each'


def _between(values: np.ndarray, group: np.ndarray) -> float:
    """The intraclass correlation, with outliers clipped."""
    values = np.nan_to_num(values, nan=np.nanmin(values, initial=0) - 1)
    tail = len(values) // 50
    values = np.clip(values, *np.sort(values)[[tail, -1 - tail]])
    if not np.ptp(values):
        return 0.0
    values = (values - values.min()) / np.ptp(values)
    sizes = np.bincount(group)
    within = ((values - (np.bincount(group, values) / sizes)[group]) ** 2).sum()
    return float(1 - within / (len(values) - len(sizes)) / values.var(ddof=1))
