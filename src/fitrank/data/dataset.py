"""A table whose columns have been given their roles."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
lazy import pandas as pd

from fitrank.data.labels import list_classes
from fitrank.data.target import Target, make_target
from fitrank.data.task import infer_task
from fitrank.errors import ConfigError, DataError, key, nearest
from fitrank.tables import Table

type KeyPath = tuple[str | int, ...]

# The square of a larger number overflows.
_LARGEST = 1e150


@dataclass(frozen=True)
class Roles:
    """What each column is for. `features=None` means all that have no other role.

    Beside a time, the group names the series and is a feature too. `wants_classes` settles a
    target that could be either kind, when there is no `task`.
    """

    target: str
    task: str | None = None
    positive: object = None
    features: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    fold: str | None = None
    wants_classes: bool = False

    @property
    def special(self) -> dict[str, str]:
        """The column of each role that is filled, other than feature."""
        roles = ("target", "weight", "group", "time", "fold")
        return {role: name for role in roles if (name := getattr(self, role)) is not None}


@dataclass(frozen=True)
class Dataset:
    """The rows that have a target. The arrays have a value for each, or are None when unused.

    `time` is in seconds when the column holds dates. `fold` is -1 for a row that is never
    validated. `held_out` lists the rows that came from a separate test table. `types` says how
    columns were read whose cells left it open.
    """

    table: Table
    target: Target
    features: tuple[str, ...]
    weight: np.ndarray | None
    group: np.ndarray | None
    time: np.ndarray | None
    fold: np.ndarray | None
    held_out: np.ndarray | None
    skipped: int
    roles: Roles
    notes: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.target.values)

    def recast(self, **roles: Any) -> Dataset:
        """The same rows, with another group, time or columns to exclude."""
        new = make_dataset(self.table, replace(self.roles, task=self.target.task, **roles))
        return replace(self, roles=new.roles, features=new.features, group=new.group, time=new.time)


def role_problems(table: Table, roles: Roles) -> list[tuple[KeyPath, str]]:
    """Everything that is wrong with the columns named, each with its configuration key."""
    names = dict.fromkeys(table.frame.columns)
    named: dict[KeyPath, str] = {("data", role): name for role, name in roles.special.items()}
    for role, listed in (("features", roles.features or ()), ("exclude", roles.exclude)):
        named |= {("data", role, index): name for index, name in enumerate(listed)}
    problems: list[tuple[KeyPath, str]] = []
    for path, name in named.items():
        if name not in names:
            said = f'There is no column "{name}" in {table.source}. {nearest(name, names)}'
            problems.append((path, said))
        elif name == roles.target and path[1] not in ("target", "exclude"):
            said = f'"{name}" is the target, so it cannot be in {key(f"data.{path[1]}")} too.'
            problems.append((path, said))
    if not _features(table, roles) and roles.time in (None, *roles.exclude):
        said = f'No column is left to predict "{roles.target}" from.'
        problems.append((("data", "features"), said))
    return problems


def make_dataset(table: Table, roles: Roles, test_table: Table | None = None) -> Dataset:
    """Give the columns their roles. A test table's rows go after the others."""
    if problems := role_problems(table, roles):
        raise ConfigError("\n".join(f"{key(f'data.{at[1]}')}: {said}" for at, said in problems))
    features = _features(table, roles)
    table, skipped = _with_target(table, roles.target)
    n_own, held_out, notes = len(table.frame), None, []
    if (task := roles.task) is None:
        task, note = _inferred_task(table.frame, features, roles)
        notes.append(note)
    if test_table is not None:
        needed = [name for role, name in roles.special.items() if role != "fold"]
        _require(test_table, [*needed, *features])
        test_table, skipped_too = _with_target(test_table, roles.target)
        table, skipped = _append(table, test_table), skipped + skipped_too
        held_out = np.arange(n_own, len(table.frame))
    frame = table.frame
    if skipped and frame[roles.target].nunique() < 2:
        raise DataError(
            f'The target "{roles.target}" is missing in {skipped:,} rows, and is '
            f'"{frame[roles.target].iloc[0]}" in all the others. If a label such as NA was read '
            "as missing, set data.missing: []."
        )
    target = make_target(frame[roles.target], task, roles.positive)
    _refuse_huge(frame, dict.fromkeys([*roles.special.values(), *features]))
    if target.positive is not None:
        notes.append(f'The positive class is "{target.classes[target.positive]}".')
    if roles.group is not None and (gaps := int(frame[roles.group].isna().sum())):
        notes.append(f'The {gaps:,} rows with no "{roles.group}" stay together as one group.')
    return Dataset(
        table,
        target,
        features,
        None if roles.weight is None else _weights(frame[roles.weight]),
        None if roles.group is None else frame[roles.group].factorize(use_na_sentinel=False)[0],
        None if roles.time is None else _times(frame[roles.time]),
        None if roles.fold is None else _folds(frame[roles.fold], n_own),
        held_out,
        skipped,
        roles,
        tuple(notes),
    )


def fingerprint(dataset: Dataset) -> str:
    """A hash of everything that a model can see: the columns in use, and their roles."""
    special = dataset.roles.special
    n_held_out = 0 if dataset.held_out is None else len(dataset.held_out)
    layout = (dataset.target.task, special, dataset.features, len(dataset), n_held_out)
    digest = hashlib.sha256(repr(layout).encode())
    for name in (*special.values(), *dataset.features):
        column = dataset.table.frame[name]
        plain = column.dtype.kind in "iufb"
        values = column if plain else pd.util.hash_pandas_object(column, index=False)
        digest.update(str(column.dtype).encode())
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


def _features(table: Table, roles: Roles) -> tuple[str, ...]:
    if roles.features is not None:
        return tuple(dict.fromkeys(roles.features))
    series = "group" if roles.time else None
    taken = {*(name for role, name in roles.special.items() if role != series), *roles.exclude}
    return tuple(name for name in table.frame.columns if name not in taken)


def _inferred_task(frame: pd.DataFrame, features: Sequence[str], roles: Roles) -> tuple[str, str]:
    column = frame[roles.target]
    task, reason = infer_task(column, frame[list(features)], roles.wants_classes)
    note = f'The task is {task}, because "{roles.target}" {reason}.'
    if "whole" in reason:
        other = "classification" if task == "regression" else "regression"
        note += f" If that is wrong, set {key('task')} to {other}."
    return task, note


def _refuse_huge(frame: pd.DataFrame, names: Iterable[str]) -> None:
    floats = {name for name, dtype in frame.dtypes.items() if dtype.kind == "f"}
    for name in filter(floats.__contains__, names):
        values = frame[name].to_numpy()
        if len(huge := values[np.abs(values) > _LARGEST]) and len(huge := huge[np.isfinite(huge)]):
            raise DataError(
                f'"{name}" holds {huge[0]:g}, and the limit on a number\'s size is {_LARGEST:g} '
                f"({len(huge):,} of {len(values):,} rows pass it). Correct those cells, or empty "
                "them if the number stands for a missing one."
            )


def _with_target(table: Table, name: str) -> tuple[Table, int]:
    rows = np.flatnonzero(table.frame[name].notna())
    if not len(rows):
        raise DataError(f'No row of {table.source} has a value for the target "{name}".')
    if not (skipped := len(table) - len(rows)):
        return table, 0
    table = table.take(rows)
    if any(column.was_bool for column in table.columns if column.name == name):
        table = replace(table, frame=table.frame.astype({name: bool}))
    return table, skipped


def _require(test_table: Table, names: list[str]) -> None:
    if absent := [name for name in names if name not in test_table.frame.columns]:
        raise DataError(
            f"The test table {test_table.source} lacks {list_classes(absent)}. "
            "It needs the target and every column that the training table uses."
        )


def _append(table: Table, test_table: Table) -> Table:
    shared = [name for name in table.frame.columns if name in test_table.frame.columns]
    frame = pd.concat([table.frame, test_table.frame[shared]], ignore_index=True)
    for column in table.columns:
        if column.kind == "text" and frame[column.name].dtype != "category":
            frame[column.name] = frame[column.name].astype("str").astype("category")
    return replace(table, frame=frame)


def _refuse(bad: np.ndarray, column: pd.Series, role: str, fault: str) -> None:
    if bad.any():
        raise DataError(
            f'{key(f"data.{role}")}: "{column.name}" is {fault} in {int(bad.sum()):,} of '
            f"{len(bad):,} rows. Correct those cells, or remove the rows."
        )


def _weights(column: pd.Series) -> np.ndarray:
    if column.dtype.kind not in "iufb":
        raise DataError(
            f'{key("data.weight")}: "{column.name}" must hold numbers, and it holds '
            f"{list_classes(list(column.dropna().unique()[:3]))}."
        )
    weight = column.to_numpy(np.float64)
    _refuse(~np.isfinite(weight), column, "weight", "missing or infinite")
    _refuse(weight < 0, column, "weight", "negative")
    if not weight.any():
        raise DataError(
            f'{key("data.weight")}: "{column.name}" is 0 in every row, so none would count.'
        )
    return weight


def _times(column: pd.Series) -> np.ndarray:
    _refuse(column.isna().to_numpy(), column, "time", "missing")
    if column.dtype.kind == "M":
        return (column - column.min()).dt.total_seconds().to_numpy()
    if column.dtype.kind not in "iuf":
        raise DataError(
            f'{key("data.time")}: "{column.name}" must hold dates or numbers, and it holds '
            f"{list_classes(list(column.unique()[:3]))}. If those are dates, give their format, "
            f'as in: data.types: {{"{column.name}": "%d/%m/%Y"}}'
        )
    _refuse(np.isinf(column.to_numpy()), column, "time", "infinite")
    return column.to_numpy()


def _folds(column: pd.Series, n_own: int) -> np.ndarray:
    own = column.iloc[:n_own]
    _refuse(own.isna().to_numpy(), own, "fold", "missing")
    # As in scikit-learn's PredefinedSplit, a row in fold -1 is only ever trained on.
    validated = own.mask(own == -1) if own.dtype.kind in "if" else own
    codes = np.full(len(column), -1)
    codes[:n_own] = validated.factorize(sort=True)[0]
    return codes
