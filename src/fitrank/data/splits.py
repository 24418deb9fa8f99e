"""The test split and the folds of a dataset."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from fitrank.data.labels import list_classes
from fitrank.data.partition import Split, folds, folds_of, holdout
from fitrank.errors import ConfigError, DataError, key
from fitrank.tables import seconds
lazy from fitrank.data.dataset import Dataset

MAX_FOLDS = 1_000


@dataclass(frozen=True)
class Protocol:
    """How to split. `gap` is a duration such as "7d" for dates, and otherwise a number."""

    test_size: float = 0.2
    cv: int = 5
    repeats: int = 1
    gap: float | str = 0
    seed: int = 42


@dataclass(frozen=True)
class Splits:
    """Row numbers of the dataset's table. Each fold is (rows to fit on, rows to validate on).

    `units` codes what each row is resampled with: itself, its group, or with `ordered` its time.
    Splits inside a fit take `group` (groups and copies merged) and `gap` (in `Dataset.time` units).
    """

    train: np.ndarray
    test: np.ndarray
    folds: tuple[Split, ...]
    repeats: int
    units: np.ndarray
    ordered: bool
    group: np.ndarray | None = None
    gap: float = 0
    notes: tuple[str, ...] = ()


def make_splits(dataset: Dataset, protocol: Protocol, copies: np.ndarray | None = None) -> Splits:
    """Split off the test rows, then fold the rest. Rows with equal `copies` stay on one side."""
    y, time, notes = dataset.target.values, dataset.time, list[str]()
    classification = dataset.target.task == "classification"
    gap = _gap(dataset, protocol.gap, notes)
    group = None if time is not None else _merge(dataset.group, copies)
    if dataset.held_out is None:
        train, test = holdout(
            y, classification, group, time, protocol.test_size, protocol.seed, gap
        )
    else:
        train, test = _before_test_table(dataset, dataset.held_out, copies, gap, notes)
    repeats = 1 if time is not None or dataset.fold is not None else protocol.repeats
    if dataset.fold is not None:
        pairs = _own_folds(dataset, dataset.fold[train], train, copies)
    else:
        groups, times = (None if each is None else each[train] for each in (group, time))
        pairs = folds(
            y[train], classification, groups, times, protocol.cv, protocol.seed, gap, repeats
        )
    made = tuple((train[fit], train[held]) for fit, held in pairs)
    _check(dataset, made, test)
    unit = time if time is not None else group
    units = np.arange(len(y)) if unit is None else np.unique(unit, return_inverse=True)[1]
    return Splits(train, test, made, repeats, units, time is not None, group, gap, tuple(notes))


def _gap(dataset: Dataset, gap: float | str, notes: list[str]) -> float:
    if not gap:
        return 0
    if (name := dataset.roles.time) is None:
        raise ConfigError(f"evaluation.gap is a length of time, so it needs {key('data.time')}.")
    dates = dataset.table.frame[name].dtype.kind == "M"
    if not isinstance(gap, str):
        if dates:
            notes.append(f'The gap of {gap:g} is counted in days, because "{name}" holds dates.')
        return gap * 86_400 if dates else gap
    if not dates or (length := seconds(gap)) is None:
        holds = "dates: write 7d or 12h" if dates else "numbers: write a number in the same unit"
        raise ConfigError(f'evaluation.gap is "{gap}", and "{name}" holds {holds}.')
    return length


def _merge(group: np.ndarray | None, copies: np.ndarray | None) -> np.ndarray | None:
    """Join the groups that share copies of a row."""
    if group is None or copies is None:
        return copies if group is None else group
    offset = group.max() + 1
    size = offset + copies.max() + 1
    links = coo_array((np.ones(len(group), bool), (group, copies + offset)), shape=(size, size))
    return connected_components(links, directed=False)[1][group]


def _before_test_table(
    dataset: Dataset, test: np.ndarray, copies: np.ndarray | None, gap: float, notes: list[str]
) -> Split:
    train, time = np.arange(len(dataset) - len(test)), dataset.time
    test_data = key("evaluation.test_data")
    if time is not None:
        if early := int((time[test] <= time[train].max()).sum()):
            raise DataError(
                f"{early:,} rows of {test_data} are no later than the last training row, by "
                f'"{dataset.roles.time}". Give only later rows, or use evaluation.test_size.'
            )
        train = train[np.argsort(time[train], kind="stable")]
        train = train[time[train] < time[test].min() - gap]
    else:
        _refuse_shared_groups(dataset, train, test, test_data)
    if copies is not None and (twins := np.isin(copies[train], copies[test])).any():
        notes.append(f"{twins.sum():,} training rows are copies of test rows, and are left out.")
        train = train[~twins]
    if not len(train):
        raise DataError(
            f"No row is left to train on: each is a copy of a row of {test_data}, or "
            "falls in the gap before it. Give a test file of other, later rows."
        )
    return train, test


def _own_folds(
    dataset: Dataset, part: np.ndarray, train: np.ndarray, copies: np.ndarray | None
) -> list[Split]:
    n_folds = len(np.unique(part[part >= 0]))
    if not (1 if (part < 0).any() else 2) <= n_folds <= MAX_FOLDS:
        raise DataError(
            f'data.fold: "{dataset.roles.fold}" gives {n_folds:,} folds, and 2 to {MAX_FOLDS:,} '
            f"are needed. To keep rows together, name the column in {key('data.group')} instead."
        )
    pairs = folds_of(part)
    for fit, held in pairs:
        _refuse_shared_groups(dataset, train[fit], train[held], "a fold of data.fold")
    if copies is None:
        return pairs
    return [(fit[~np.isin(copies[train[fit]], copies[train[held]])], held) for fit, held in pairs]


def _refuse_shared_groups(dataset: Dataset, fit: np.ndarray, held: np.ndarray, where: str) -> None:
    if dataset.group is None:
        return
    if len(shared := held[np.isin(dataset.group[held], dataset.group[fit])]):
        names = list(dataset.table.frame[dataset.roles.group].iloc[shared].unique())
        raise DataError(
            f'Groups of "{dataset.roles.group}" are both in {where} and in its training rows: '
            f"{list_classes(names)}. Keep each group on one side, or remove {key('data.group')}."
        )


def _check(dataset: Dataset, made: tuple[Split, ...], test: np.ndarray) -> None:
    """Refuse splits on which no model could be fitted or scored."""
    target, weight = dataset.target, dataset.weight
    for number, (fit, _) in enumerate(made, start=1):
        if len(fit) < 2:
            raise DataError(
                f"Too few rows: fold {number} has {len(fit)} to train on. "
                "Add rows, or lower evaluation.cv."
            )
        if len(target.classes) and np.ptp(target.values[fit]) == 0:
            raise DataError(
                f'Fold {number} would train on only one class of "{target.name}". The table has '
                f"{list_classes(target.classes.tolist(), target.counts.tolist())}. Add rows of the "
                "other classes, at more times or in more groups if those decide the splits."
            )
    sides = (test, *(rows for split in made for rows in split))
    if weight is not None and not all(weight[rows].any() for rows in sides):
        raise DataError(
            f'{key("data.weight")}: "{dataset.roles.weight}" is 0 in every row of a fold or of '
            "the test set. Remove the rows that weigh nothing."
        )
