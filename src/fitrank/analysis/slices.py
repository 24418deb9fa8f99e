"""A model's out-of-fold score within each part of the rows that a column marks out."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fitrank.metrics import Metric, Output, Unscorable
from fitrank.ranking import Interval, Validation, score_interval

MOST_SLICES = 12
_RANGES = 5
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class Slice:
    """Without a `score`, `reason` says why."""

    label: str
    rows: int
    score: Interval | None
    reason: str = ""


def slice_scores(
    column: pd.Series, validation: Validation, output: Output, metric: Metric, seed: int
) -> list[Slice]:
    """Groups and times are resampled as they are for the ranking."""
    codes, labels = divide(column.iloc[validation.rows])
    slices = []
    for code, label in enumerate(labels):
        inside = np.flatnonzero(codes == code)
        if not (n_rows := len(inside) // validation.repeats):
            continue
        try:
            enough = n_rows >= _FEWEST_ROWS
            score = _score(validation, output, inside, metric, seed) if enough else None
            slices.append(Slice(label, n_rows, score, "" if score else "too few rows"))
        except Unscorable:
            slices.append(Slice(label, n_rows, None, "undefined"))
    return slices


def _score(
    validation: Validation, output: Output, inside: np.ndarray, metric: Metric, seed: int
) -> Interval:
    truth, output = validation.truth.take(inside), output.take(inside)
    units = np.unique(validation.units[inside], return_inverse=True)[1]
    if not units.any():
        # One group, or one time, says nothing about how far the next would differ.
        return Interval(*[metric.score(truth, output)] * 3)
    return score_interval(metric, truth, output, units, validation.ordered, seed)


def divide(values: pd.Series, most: int = MOST_SLICES) -> tuple[np.ndarray, list[str]]:
    """A code for each value, and the codes' labels. The last code is for the missing.

    Beyond `most` distinct values, numbers and dates fall into ranges of about equal size, and the
    rarest texts are pooled.
    """
    codes, distinct = pd.factorize(values, sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    if len(distinct) <= most:
        merged, labels = np.arange(len(distinct)), _names(distinct)
    elif values.dtype.kind in "iufM":
        middles = (counts.cumsum() - counts / 2) / counts.sum()
        _, starts, merged = np.unique((middles * _RANGES).astype(int), True, True)
        ends = [(start, stop - 1) for start, stop in pairwise([*starts, len(distinct)])]
        names = _names(distinct[np.ravel(ends)])
        pairs = zip(names[::2], names[1::2], strict=True)
        labels = [low if low == high else f"{low} to {high}" for low, high in pairs]
    else:
        kept = np.sort(np.argsort(-counts, kind="stable")[: most - 1])
        merged = np.full(len(distinct), most - 1)
        merged[kept] = np.arange(most - 1)
        labels = [*_names(distinct[kept]), f"({len(distinct) - len(kept):,} others)"]
    return np.append(merged, len(labels))[codes], [*labels, "(missing)"]


def _names(values: pd.Index) -> list[str]:
    """Numbers get just enough digits to tell them apart."""
    if values.dtype.kind != "f":
        return list(values.astype(str))
    for digits in range(3, 18):
        names = [value if value.is_integer() else float(f"{value:.{digits}g}") for value in values]
        if len(set(names)) == values.nunique():
            break
    return [repr(name).removesuffix(".0") for name in names]
