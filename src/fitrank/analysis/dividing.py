"""Dividing a column's values into a few named parts."""

from itertools import pairwise

import numpy as np
import pandas as pd

_RANGES = 5


def is_ordered(values: pd.Series) -> bool:
    return values.dtype.kind in "iufM"


def greatest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the greatest values, in their own order."""
    return np.sort(np.argsort(-values, kind="stable")[:count])


def counted(values: pd.Series) -> tuple[np.ndarray, pd.Index, np.ndarray]:
    """Each row's code, -1 for a gap; the distinct values in order; and the rows of each."""
    codes, distinct = pd.factorize(values, sort=True)
    return codes, distinct, np.bincount(codes[codes >= 0], minlength=len(distinct))


def divide(values: pd.Series, most: int) -> tuple[np.ndarray, list[str]]:
    """A code for each value, and the codes' labels. The last code is for the missing.

    Beyond `most` distinct values, numbers and dates fall into ranges of about equal size, and the
    rarest texts are pooled.
    """
    codes, distinct, counts = counted(values)
    if len(distinct) <= most:
        merged, labels = np.arange(len(distinct)), value_names(distinct)
    elif is_ordered(values):
        middles = (counts.cumsum() - counts / 2) / counts.sum()
        _, starts, merged = np.unique((middles * _RANGES).astype(int), True, True)
        ends = [(start, stop - 1) for start, stop in pairwise([*starts, len(distinct)])]
        names = value_names(distinct[np.ravel(ends)])
        pairs = zip(names[::2], names[1::2], strict=True)
        labels = [low if low == high else f"{low} to {high}" for low, high in pairs]
    else:
        common = greatest(counts, most - 1)
        merged = np.full(len(distinct), most - 1)
        merged[common] = np.arange(most - 1)
        labels = [*value_names(distinct[common]), f"({len(distinct) - len(common):,} others)"]
    return np.append(merged, len(labels))[codes], [*labels, "(missing)"]


def value_names(values: pd.Index) -> list[str]:
    """Numbers get just enough digits to tell them apart, and times their day if that will do."""
    if isinstance(values, pd.DatetimeIndex) and values.normalize().nunique() == values.nunique():
        return list(values.strftime("%Y-%m-%d"))
    if values.dtype.kind != "f":
        return list(values.astype(str))
    for digits in range(3, 18):
        names = [value if value.is_integer() else float(f"{value:.{digits}g}") for value in values]
        if len(set(names)) == values.nunique():
            break
    return [repr(name).removesuffix(".0") for name in names]
