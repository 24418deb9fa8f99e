"""How much worse a cheap model does on whole groups, or on later rows, than on random ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from sklearn import config_context
lazy from sklearn.tree import ExtraTreeRegressor

from fitrank.data import Dataset

_MOST_ROWS, _MOST_COLUMNS, _MOST_CLASSES = 3_000, 24, 6
_LEAST_UNITS = 60
_TREES = 6
# The fewest rows that a tree splits. Groups give themselves away in smaller nodes than periods do.
_TIME_NODE = 16


@dataclass(frozen=True)
class Gap:
    """`ratio` is of root mean squared errors, and `z` is the excess in standard errors."""

    ratio: float
    z: float


def as_numbers(cells: pd.Series) -> np.ndarray:
    """Text by its code and a date by its moment, with NaN for a gap."""
    if cells.dtype == "category":
        values = cells.array.codes
    else:
        values = cells.to_numpy().view(np.int64) if cells.dtype.kind == "M" else cells.to_numpy()
    return np.where(cells.isna(), np.nan, values.astype(float))


def gap_on_groups(dataset: Dataset, features: Sequence[str], group: np.ndarray) -> Gap:
    """`group` has a code from 0 for each of the first rows of the dataset."""
    rng = np.random.default_rng(0)
    rows = _whole_units(group, rng)
    X, Y = _matrices(dataset, features, rows)
    group = pd.factorize(group[rows])[0]
    apart = _residuals(X, Y, _halves(group, rng))
    mixed = _residuals(X, Y, _halves(np.arange(len(rows)), rng))
    # Trees are slow to use a name, where a better model learns each group's own level.
    others = np.column_stack([np.bincount(group, each)[group] - each for each in apart.T])
    levelled = apart - others / np.bincount(group)[group, None]
    return _gap(_squared(apart), min(_squared(mixed), _squared(levelled), key=np.mean), group)


def gap_on_time(dataset: Dataset, features: Sequence[str], time: np.ndarray) -> Gap:
    """Each half of the time, predicted from the other half and from rows of its own.

    Every tree is scored on both halves, so the luck of its training rows cancels out.
    """
    rng = np.random.default_rng(0)
    order = np.argsort(time, kind="stable")
    # Neighbours in time are sampled together, since it is they that give each other away.
    rows = order[_whole_units(np.arange(len(order)) // 20, rng)]
    X, Y = _matrices(dataset, features, rows)
    late = time[rows] >= time[rows[len(rows) // 2]]
    if late.mean() > 0.8:
        return Gap(1, 0)
    splits = list(_halves(np.arange(len(rows)), rng))
    from_early, from_late = (
        _squared(_residuals(X, Y, ((fit[half[fit]], held) for fit, held in splits), _TIME_NODE))
        for half in (~late, late)
    )
    apart, near = np.where(late, from_early, from_late), np.where(late, from_late, from_early)
    # A random split also promises too much where later rows are harder, however it is fitted.
    each = np.arange(len(rows))
    harder = _gap(near[late], np.full(late.sum(), near.mean()), each[: late.sum()])
    return max(_gap(apart, near, each), harder, key=lambda gap: gap.z)


def _whole_units(unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Some rows, in their order: all the rows of each chosen unit, unless the units are few."""
    sizes = np.bincount(unit)
    order = rng.permutation(len(sizes))
    chosen = np.zeros(len(sizes), bool)
    chosen[order[: max(_LEAST_UNITS, int(np.searchsorted(sizes[order].cumsum(), _MOST_ROWS)))]] = 1
    rows = np.flatnonzero(chosen[unit]) if len(unit) > _MOST_ROWS else np.arange(len(unit))
    return np.sort(rng.permutation(rows)[:_MOST_ROWS])


def _matrices(
    dataset: Dataset, features: Sequence[str], rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Features and a numeric target as ranks, which no outlier rules, and classes as flags."""
    sample, y = dataset.table.frame[list(features)].iloc[rows], dataset.target.values[rows]
    ranks = pd.DataFrame({name: as_numbers(sample[name]) for name in features}).rank(pct=True)
    X = np.asfortranarray(ranks.fillna(-0.2), np.float32)
    if not len(dataset.target.classes):
        return X, pd.Series(y).rank(pct=True).to_numpy()[:, None]
    counts = np.bincount(y)
    commonest = np.argsort(-counts)[: 1 if len(counts) == 2 else _MOST_CLASSES]
    return X, (y[:, None] == commonest).astype(float)


def _halves(unit: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for _ in range(_TREES):
        side = (rng.permutation(unit.max() + 1) % 2)[unit]
        first, second = np.flatnonzero(side), np.flatnonzero(side == 0)
        yield from ((first, second), (second, first))


def _residuals(
    X: np.ndarray, Y: np.ndarray, splits: Iterable[tuple[np.ndarray, np.ndarray]], node: int = 4
) -> np.ndarray:
    """Each row's error, from the mean of the trees that held it out."""
    total = np.zeros_like(Y)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for seed, (fit, held) in enumerate(splits):
            tried = min(X.shape[1], _MOST_COLUMNS)
            tree = ExtraTreeRegressor(min_samples_split=node, max_features=tried, random_state=seed)
            tree.fit(X[fit], Y[fit], check_input=False)
            total[held] += tree.predict(X[held], check_input=False).reshape(len(held), -1)
    return np.asarray(total / _TREES - Y)


def _squared(residuals: np.ndarray) -> np.ndarray:
    return np.asarray((residuals**2).sum(axis=1))


def _gap(apart: np.ndarray, mixed: np.ndarray, unit: np.ndarray) -> Gap:
    excess = apart - mixed
    offsets = excess - excess.mean()
    noise = max(np.linalg.norm(np.bincount(unit, offsets)), np.linalg.norm(offsets))
    tiny = 1e-9
    ratio = np.sqrt((apart.mean() + tiny) / (mixed.mean() + tiny))
    return Gap(float(ratio), float(excess.sum() / (noise + tiny)))
