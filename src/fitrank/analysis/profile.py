"""What each column looked like in training, in a few dozen numbers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fitrank.tables import Column

if TYPE_CHECKING:
    import pandas as pd

_QUANTILES = 32
_LABELS = 30
# Beyond this the counts are far surer than any difference that would be called drift.
MOST_ROWS = 50_000
# When this share of the rows has a label to itself, the column names rows and is no category.
_NAMES_ROWS = 0.5


@dataclass(frozen=True)
class Profile:
    """One column. `counts` are of numbers between `cuts`, or of `labels` and then all others.

    `lone` counts the labels seen once, which estimates how often a new one comes up (Good, 1953).
    `clumping` is how many rows are worth one independent row, where rows come in groups.
    A column that is not tested says why in `untested`.
    """

    rows: int
    gaps: int
    counts: tuple[int, ...] = ()
    cuts: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    lone: int = 0
    mean: float | None = None
    clumping: float = 1.0
    untested: str = ""

    def bins(self, cells: pd.Series) -> np.ndarray:
        """For each cell that is not a gap, its position in `counts`."""
        if self.cuts:
            return np.searchsorted(self.cuts, _numbers(cells))
        position = {label: i for i, label in enumerate(self.labels)}
        of_code = [position.get(label, len(position)) for label in cells.cat.categories.tolist()]
        codes = cells.cat.codes.to_numpy()
        return np.array(of_code, np.intp)[codes[codes >= 0]]


def profile_column(
    column: Column, cells: pd.Series, groups: np.ndarray | None = None, untested: str = ""
) -> Profile:
    gaps = cells.isna().to_numpy()
    profile = Profile(len(cells), int(gaps.sum()), untested=untested)
    if column.kind == "date":
        return replace(profile, untested="a date")
    if untested or gaps.all():
        return profile
    counted = ~gaps
    if column.kind == "number":
        values = _numbers(cells)
        profile = replace(profile, cuts=_cuts(values), mean=mean_of(values))
    else:
        counts = np.bincount(cells.cat.codes.to_numpy()[~gaps])
        lone = int((counts == 1).sum())
        if not column.labels or lone > _NAMES_ROWS * counts.sum():
            return replace(profile, untested="an identifier or free text")
        if (counts > 0).sum() > _LABELS or lone > 0.01 * counts.sum():
            # Labels picked for their counts look commoner than they are, so other rows count them.
            picks = np.random.default_rng(0).random(len(cells)) < 1 / 3
            counts = np.bincount(cells.cat.codes.to_numpy()[picks & ~gaps])
            counted &= ~picks
        common = np.argsort(-counts, kind="stable")[:_LABELS]
        labels = cells.cat.categories[common[counts[common] > 0]].tolist()
        profile = replace(profile, labels=tuple(labels), lone=lone)
    bins = profile.bins(cells[counted])
    counts = np.bincount(bins, minlength=len(profile.cuts or profile.labels) + 1)
    clumped = 1.0
    if groups is not None:
        # The ranks of numbers, or each of the commonest labels, and the gaps.
        signs = [bins] if profile.cuts else [bins == i for i in range(min(len(counts), 5))]
        clumped = max(clumping(gaps, groups), *(clumping(each, groups[counted]) for each in signs))
    return replace(profile, counts=tuple(counts.tolist()), clumping=clumped)


def clumping(values: np.ndarray, groups: np.ndarray | None) -> float:
    """The variance of a mean over rows in these groups, against that over independent rows."""
    if groups is None or not len(values) or not (offsets := values - values.mean()).any():
        return 1.0
    sums = np.bincount(groups, offsets)
    return max(1.0, float(sums @ sums / (offsets @ offsets)))


def mean_of(values: np.ndarray) -> float:
    """Divided first, so that the sum of huge numbers cannot overflow."""
    return float((values / len(values)).sum())


def cut_in_words(cut: float) -> str:
    """What the rows under a cut are, in terms of the value that it was set beside."""
    value = float(f"{cut:.5g}") if abs(cut) > 1e-30 else 0.0
    return f"{'at most' if cut >= value else 'below'} {value:g}"


def _numbers(cells: pd.Series) -> np.ndarray:
    values = cells.to_numpy(float, na_value=np.nan)
    return np.asarray(values[~np.isnan(values)])


def _cuts(values: np.ndarray) -> tuple[float, ...]:
    """Just above each quantile, and just below the least value and any that many rows share.

    The margin lets a value keep its bin after a trip through single precision.
    """
    rising = np.sort(values)
    at = np.unique(rising[np.linspace(0, len(rising) - 1, _QUANTILES + 1).astype(int)])
    shared = np.searchsorted(rising, at, "right") - np.searchsorted(rising, at)
    below = (shared > max(1, len(rising) / _QUANTILES / 2)) | (at == at[0])
    margin = 1e-6 * np.maximum(abs(at), 1e-30)
    if len(at) > 1:
        margin = np.minimum(margin, np.diff(at / 4).min())
    return tuple(np.unique([*(at + margin), *np.nextafter(at - margin, -np.inf)[below]]).tolist())
