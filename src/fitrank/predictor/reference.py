"""Made-up rows whose columns are each spread as in training. No row is anyone's."""

from collections.abc import Mapping, Sequence

import numpy as np

from fitrank.tables import Column, Text, Values
from fitrank.training_rows import DATE, Profile

_MICROSECONDS_A_DAY = 86_400e6
# For a column with no profile: 2011 to 2030, and numbers of an everyday size.
_ANY_DAYS, _ANY_NUMBERS = (15_000, 22_000), (0, 100)


def reference_rows(
    columns: Sequence[Column], profiles: Mapping[str, Profile], n_rows: int
) -> Values:
    """Evenly spaced quantiles of each column, shuffled apart from the other columns."""
    random, values = np.random.default_rng(0), dict[str, np.ndarray | Text]()
    for column in columns:
        profile = profiles.get(column.name, Profile(1, 0))
        n_known = max(1, round(n_rows * (1 - profile.gaps / profile.rows)))
        levels = (np.arange(n_known) + 0.5) / n_known
        order = random.permutation(n_rows).clip(max=n_known)
        if column.kind == "text":
            text = _labels(column, profile, levels)
            values[column.name] = Text(np.append(text.codes, -1)[order], text.labels)
        elif column.kind == "date":
            days = _numbers(profile.parts.get(DATE, Profile(1, 0)), levels, _ANY_DAYS)
            values[column.name] = dates_of(np.append(days.round(), np.nan)[order])
        else:
            values[column.name] = np.append(_numbers(profile, levels, _ANY_NUMBERS), np.nan)[order]
    return values


def dates_of(days: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        dates = (days * _MICROSECONDS_A_DAY).astype(np.int64).view("datetime64[us]")
    return np.where(np.isnan(days), np.datetime64("NaT", "us"), dates)


def _bins(counts: Sequence[float], levels: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.cumsum(counts) / sum(counts), levels)


def _labels(column: Column, profile: Profile, levels: np.ndarray) -> Text:
    """The labels that were too rare to count share what is left."""
    counted = set(profile.labels)
    rare = [label for label in column.labels if label not in counted] or ["?"] * (not counted)
    *counts, others = profile.counts if any(profile.counts) else (*[1] * len(counted), 1)
    labels = [*profile.labels, *rare]
    bins = _bins([*counts, *(others / len(rare) for _ in rare)], levels)
    used, codes = np.unique(bins, return_inverse=True)
    return Text(codes, [labels[at] for at in used])


def _numbers(profile: Profile, levels: np.ndarray, otherwise: tuple[int, int]) -> np.ndarray:
    if not profile.cuts:
        known = profile.low is not None and profile.high is not None
        low, high = (profile.low, profile.high) if known else otherwise
        return np.interp(levels, [0, 1], np.array([low, high], float)).round()
    edges = np.array([profile.cuts[0], *profile.cuts, profile.cuts[-1]])
    # A value that many rows share has a narrow bin to itself, and comes back by rounding.
    middles = np.array([float(f"{x:.12g}") for x in edges[:-1] / 2 + edges[1:] / 2])
    bins = _bins(profile.counts, levels)
    cells = np.where(abs(middles) < 1e-35, 0, middles)[bins]
    # The middle of an outer bin is far from most of a long tail, and the mean says how far.
    excess = cells.sum() - len(cells) * (profile.mean or 0)
    outer = bins == (bins[-1] if excess > 0 else bins[0])
    low, high = edges[bins[outer][0] :][:2]
    if high - low > 1e-5 * max(abs(high), 1e-30):
        cells[outer] = (cells[outer] - excess / outer.sum()).clip(low, high)
    return cells
