"""Columns whose values look like the time at which each row arose."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitrank.checks.structure.groups import holds_labels
from fitrank.checks.structure.probe import as_numbers
from fitrank.data import Dataset

_FEWEST, _MOST_COLUMNS = 8, 100
_YEAR = pd.Timedelta(days=365)
_SERIES_STEPS, _SERIES_COVER = 12, 0.7


@dataclass(frozen=True)
class Timeline:
    """`values` put rows without a time first. Numbers count the time where it is not `dated`."""

    name: str
    values: np.ndarray
    dated: bool
    in_order: bool


def timelines(dataset: Dataset, names: Sequence[str], n_rows: int) -> Iterator[Timeline]:
    frame, y = dataset.table.frame.iloc[:n_rows], dataset.target.values[:n_rows]
    for name in names:
        cells = frame[name]
        dated = cells.dtype.kind == "M"
        if not (dated or (cells.dtype.kind in "iuf" and _runs_in_order(cells.to_numpy()[:2000]))):
            continue
        values = as_numbers(cells)
        if np.isnan(values).mean() > 0.1:
            continue
        values = np.nan_to_num(values, nan=np.nanmin(values))
        steps, counts = np.unique(values, return_counts=True)
        in_order = _runs_in_order(values)
        if dated:
            plausible = in_order or not _are_births(cells)
        else:
            plausible = in_order and _counts_time(steps, counts) and not _is_sorted(y, values)
            if plausible and len(steps) == n_rows and steps[0] <= 1:
                others = (frame[other] for other in names[:_MOST_COLUMNS] if other != name)
                plausible = not any(_sorts_the_file(other, values) for other in others)
        if plausible and len(steps) >= _FEWEST:
            yield Timeline(name, values, dated, in_order)


def series_of(dataset: Dataset, names: Sequence[str], time: Timeline) -> str | None:
    """The column whose values each have one row at nearly every time."""
    when = pd.factorize(time.values)[0]
    n_rows, n_steps = len(when), int(when.max()) + 1
    if not _SERIES_STEPS <= n_steps <= n_rows / 1.4:
        return None
    frame = dataset.table.frame.iloc[:n_rows]
    for name in filter(lambda name: name != time.name and holds_labels(frame[name]), names):
        codes = frame[name].factorize(use_na_sentinel=False)[0]
        cells = (int(codes.max()) + 1) * n_steps
        full = _SERIES_COVER * cells <= n_rows <= cells and not _is_a_clock(frame[name])
        if full and np.bincount(codes * n_steps + when).max() == 1:
            return name
    return None


def _is_a_clock(cells: pd.Series) -> bool:
    """The hour beside a date makes each row unique too."""
    return cells.dtype.kind in "iuf" and (cells.min(), cells.max()) in ((0, 23), (1, 24), (0, 47))


def _runs_in_order(values: np.ndarray) -> bool:
    """Rising or falling from row to row, if need be starting again for each series."""
    steps = np.diff(values.astype(float))
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(up, down) <= (up + down) / _SERIES_STEPS)


def _are_births(cells: pd.Series) -> bool:
    """Dates that span a generation and ended long ago tell an age."""
    latest = cells.max()
    return bool(latest - cells.min() > 25 * _YEAR and latest < pd.Timestamp.now() - 10 * _YEAR)


def _counts_time(steps: np.ndarray, counts: np.ndarray) -> bool:
    """Steps from 0 or 1, years, or stamps such as 202403, as opposed to a sorted size or age."""
    if steps[0] >= 190_001 and steps[-1] < 1.5 * steps[0]:
        return True
    gaps = np.diff(steps)
    regular = len(gaps) > 0 and np.isclose(gaps, np.median(gaps)).mean() > 0.8
    even = counts.std() < 0.6 * counts.mean()
    return bool(regular and even and (steps[0] in (0, 1) or 1900 <= steps[0] < steps[-1] <= 2100))


def _sorts_the_file(cells: pd.Series, row_numbers: np.ndarray) -> bool:
    """Row numbers are no time where the rows are in the order of something else."""
    values = as_numbers(cells)
    calendar = cells.dtype.kind == "M" or (
        cells.dtype.kind in "iuf" and cells.between(1900, 2100).all()
    )
    return not calendar and np.ptp(values) > 0 and _is_sorted(values, row_numbers)


def _is_sorted(y: np.ndarray, time: np.ndarray) -> bool:
    """Whether `y` only rises, only falls, or keeps its equal values together as time passes."""
    steps = np.diff(y[np.argsort(time, kind="stable")])
    in_blocks = np.count_nonzero(steps) < len(np.unique(y)) <= len(y) / 2
    return bool(in_blocks or (steps >= 0).all() or (steps <= 0).all())
