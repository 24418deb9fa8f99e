"""Dividing rows at random, by group or by time. Everything here works on plain arrays.

A split is a pair of arrays of positions: the rows to fit on, and the rows held back.
"""

import warnings
from itertools import pairwise

import numpy as np
lazy from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, train_test_split

from fitrank.errors import DataError, key

type Split = tuple[np.ndarray, np.ndarray]

# Groups are placed one by one, so beyond this many they are first packed into this many bundles.
_BUNDLES = 1_000


def holdout(
    y: np.ndarray,
    classification: bool,
    group: np.ndarray | None,
    time: np.ndarray | None,
    share: float,
    seed: int,
    gap: float = 0,
) -> Split:
    """Hold back a share of the rows: the latest, or whole groups, or as `train_test_split` does."""
    n_held = int(np.ceil(share * len(y)))
    if n_held >= len(y):
        raise DataError(
            f"Holding back {share:.0%} of {len(y):,} rows leaves too few rows to train on. "
            "Add rows, or lower evaluation.test_size."
        )
    if time is not None:
        return _by_time(time, np.array([len(y) - n_held]), gap, "a test set")[0]
    if group is not None:
        shares, rng = np.array([1 - share, share]), np.random.default_rng(seed)
        part = _place_groups(y if classification else None, group, shares, rng, "a test set")
        return np.flatnonzero(part == 0), np.flatnonzero(part == 1)
    rows, alone = np.arange(len(y)), np.array([], dtype=np.int64)
    strata = None
    if classification:
        # A class of one row cannot be stratified. It is kept where it can be learned.
        single = np.bincount(y)[y] == 1
        n_held = int(np.ceil(share * (~single).sum()))
        n_classes = np.count_nonzero(np.bincount(y) > 1)
        if 0 < n_held < (~single).sum():
            rows, alone = rows[~single], rows[single]
            strata = y[rows] if min(n_held, len(rows) - n_held) >= n_classes else None
    fit, held = train_test_split(rows, test_size=share, stratify=strata, random_state=seed)
    return np.concatenate([fit, alone]), held


def folds(
    y: np.ndarray,
    classification: bool,
    group: np.ndarray | None,
    time: np.ndarray | None,
    n_folds: int,
    seed: int,
    gap: float = 0,
    repeats: int = 1,
) -> list[Split]:
    """Folds that train on the past, or keep groups whole, or are scikit-learn's shuffled ones."""
    purpose = f"{n_folds} folds"
    if time is not None:
        size = len(y) // (n_folds + 1)
        return _by_time(time, len(y) - size * np.arange(n_folds, 0, -1), gap, purpose)
    if group is not None:
        shares, rng = np.full(n_folds, 1 / n_folds), np.random.default_rng(seed)
        strata = y if classification else None
        parts = (_place_groups(strata, group, shares, rng, purpose) for _ in range(repeats))
        return [split for part in parts for split in folds_of(part)]
    most = int(np.bincount(y).max()) if classification else len(y)
    if most < n_folds:
        where = f"the largest class has {most:,}" if classification else f"there are {most:,}"
        advice = f"Add rows, or set evaluation.cv: {most}." if most > 1 else "Add rows."
        raise DataError(f"Too few rows for {purpose}: {where} to train on. {advice}")
    splitter = RepeatedStratifiedKFold if classification else RepeatedKFold
    with warnings.catch_warnings():
        # The rare-class finding says this, with the class's name.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter(n_splits=n_folds, n_repeats=repeats, random_state=seed).split(y, y))


def inner_folds(
    y: np.ndarray,
    classification: bool,
    group: np.ndarray | None,
    time: np.ndarray | None,
    n_folds: int,
    seed: int,
    gap: float = 0,
) -> list[Split]:
    """Folds within one fit, for calibration: as many as the rows allow, up to `n_folds`."""
    if time is not None:
        most = len(np.unique(time)) - 1
    elif group is not None:
        most = len(np.unique(group))
    else:
        most = int(np.bincount(y).max()) if classification else len(y)
    n_folds = max(min(n_folds, most), 1 if time is not None else 2)
    pairs = folds(y, classification, group, time, n_folds, seed)
    if time is None or not gap:
        return pairs
    # The first outer fold is short, so the gap may use up the past of its first inner folds.
    pairs = [(fit[time[fit] < time[held[0]] - gap], held) for fit, held in pairs]
    if not len(pairs[-1][0]):
        raise DataError("The gap leaves no earlier rows to calibrate on. Lower evaluation.gap.")
    return [(fit, held) for fit, held in pairs if len(fit)]


def inner_holdout(
    y: np.ndarray,
    classification: bool,
    group: np.ndarray | None,
    time: np.ndarray | None,
    share: float,
    seed: int,
    gap: float = 0,
) -> Split:
    """A split within one fit, for early stopping. Every class stays among the rows to fit on."""
    fit, held = holdout(y, classification, group, time, share, seed, gap)
    if classification:
        back = ~np.isin(y[held], y[fit])
        if group is not None and time is None:
            whole_groups = np.isin(group[held], group[held[back]])
            back = back if whole_groups.all() else whole_groups
        fit, held = np.concatenate([fit, held[back]]), held[~back]
    return np.sort(fit), np.sort(held)


def folds_of(part: np.ndarray) -> list[Split]:
    """A fold for each value of `part` other than -1."""
    values = np.flatnonzero(np.bincount(part[part >= 0]))
    return [(np.flatnonzero(part != value), np.flatnonzero(part == value)) for value in values]


def _by_time(time: np.ndarray, wanted: np.ndarray, gap: float, purpose: str) -> list[Split]:
    """Blocks that begin at the changes of time nearest to the `wanted` ranks."""
    order = np.argsort(time, kind="stable")
    times = time[order]
    changes = np.flatnonzero(times[1:] != times[:-1]) + 1
    if len(changes) < len(wanted):
        raise DataError(
            f"Too few different times for {purpose}: {len(wanted) + 1} are needed, and "
            f"{len(changes) + 1} can be used. Lower evaluation.cv, or give a finer "
            f"{key('data.time')}."
        )
    starts, low = [], 0
    for done, rank in enumerate(wanted, start=1):
        free = changes[low : len(changes) - (len(wanted) - done)]
        low += int(np.abs(free - rank).argmin()) + 1
        starts.append(int(changes[low - 1]))
    splits = []
    for start, stop in pairwise([*starts, len(time)]):
        end = int(np.searchsorted(times, times[start] - gap)) if gap else start
        if not end:
            raise DataError(
                f"The gap leaves no earlier rows to train on for {purpose}. "
                "Lower evaluation.gap, or evaluation.cv."
            )
        splits.append((order[:end], order[start:stop]))
    return splits


def _place_groups(
    strata: np.ndarray | None,
    group: np.ndarray,
    shares: np.ndarray,
    rng: np.random.Generator,
    purpose: str,
) -> np.ndarray:
    """Each row's part, such that groups stay whole and parts get their share of every class.

    StratifiedGroupKFold has the same aim, but takes a Python step for each group and fold.
    """
    codes = np.unique(group, return_inverse=True)[1]
    strata = np.zeros(len(codes), np.int64) if strata is None else strata
    if (n_groups := int(codes.max()) + 1) < len(shares):
        raise DataError(
            f"Too few groups for {purpose}: {len(shares)} are needed, and {n_groups} can be used. "
            f"Lower evaluation.cv, or give a finer {key('data.group')}."
        )
    if n_groups > (n_bundles := max(_BUNDLES, len(shares))):
        codes, n_groups = _bundle(codes, strata, n_bundles, rng), n_bundles
    n_strata = int(strata.max()) + 1
    cells = np.bincount(codes * n_strata + strata, minlength=n_groups * n_strata)
    counts = cells.reshape(n_groups, n_strata)
    sizes = counts.sum(axis=1)
    # Shares of each class, and of all rows: a rare class weighs as much as a common one.
    loads = np.column_stack([counts / np.maximum(counts.sum(axis=0), 1), sizes / len(codes)])
    # The order is random, so that repeats differ, but groups that are hard to fit in go first.
    order = rng.permutation(n_groups)
    order = order[np.argsort(loads.max(axis=1)[order] < shares.min() / 2, kind="stable")]
    filled, part = np.zeros((len(shares), loads.shape[1])), np.empty(n_groups, np.int64)
    for placed, code in enumerate(order):
        # The rise in sum(filled ** 2 / shares), which is least when parts match their shares.
        rise = (2 * filled + loads[code]) @ loads[code] / shares
        empty = filled[:, -1] == 0
        if empty.sum() == n_groups - placed:
            rise[~empty] = np.inf
        part[code] = rise.argmin()
        filled[part[code]] += loads[code]
    return part[codes]


def _bundle(
    codes: np.ndarray, strata: np.ndarray, n_bundles: int, rng: np.random.Generator
) -> np.ndarray:
    """Deal the groups into bundles like cards, sorted by the rarest class that each holds."""
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    rarest = np.full(codes.max() + 1, len(rarity))
    np.minimum.at(rarest, codes, rarity[strata])
    order = rng.permutation(len(rarest))
    order = order[np.argsort(rarest[order], kind="stable")]
    bundle = np.empty(len(order), np.int64)
    bundle[order] = np.arange(len(order)) % n_bundles
    return bundle[codes]
