"""The column to predict: its task, its classes and its positive class."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from fitrank.data.labels import list_classes, positive_class
from fitrank.data.task import FEW_CLASSES, is_whole
from fitrank.errors import ConfigError, DataError, key

MAX_CLASSES = 2_000


@dataclass(frozen=True)
class Target:
    """`values` holds numbers, or positions in `classes`, which holds the user's own labels."""

    name: str
    task: str
    values: np.ndarray
    classes: np.ndarray
    positive: int | None = None

    @property
    def counts(self) -> np.ndarray:
        """The number of rows in each class."""
        return np.bincount(self.values, minlength=len(self.classes))

    @property
    def positive_label(self) -> object:
        return None if self.positive is None else self.classes.tolist()[self.positive]


def make_target(column: pd.Series, task: str, positive: object = None) -> Target:
    """Check and encode a target without gaps."""
    name = str(column.name)
    if column.dtype.kind == "M":
        raise DataError(
            f'The target "{name}" holds dates. Predict a number, such as the days until then.'
        )
    if column.dtype.kind == "f" and (infinite := int(np.isinf(column.to_numpy()).sum())):
        raise DataError(
            f'The target "{name}" is infinite in {infinite:,} of {len(column):,} rows. '
            "Correct those cells, or empty them to leave the rows out."
        )
    if (distinct := column.nunique()) < 2:
        raise DataError(
            f'The target "{name}" is "{column.iloc[0]}" in every row: with only one class or '
            f"value there is nothing to learn. Check {key('data.target')}, or add other rows."
        )
    if task == "regression":
        return _numbers(name, column, positive)
    _check_classes(name, distinct, len(column), numeric=column.dtype.kind in "iuf")
    codes, classes = _encode(column)
    counts = np.bincount(codes).tolist()
    return Target(name, task, codes, classes, positive_class(classes.tolist(), positive, counts))


def _numbers(name: str, column: pd.Series, positive: object) -> Target:
    if column.dtype.kind not in "iufb":
        raise DataError(
            f'Regression needs numbers, and the target "{name}" holds text: '
            f"{list_classes(list(column.unique()[:5]))}. Set {key('task')} to classification, "
            "or list the words that stand for a missing number in data.missing."
        )
    if positive is not None:
        raise ConfigError(
            f'A positive class belongs to classification, and predicting "{name}" is regression. '
            f"Remove {key('data.positive')}, or set {key('task')} to classification."
        )
    return Target(name, "regression", column.to_numpy(np.float64), np.array([]))


def _encode(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    codes, found = column.factorize(sort=True)
    classes = np.asarray(found)
    # A column of whole numbers is read as floats when it has a gap, yet its labels are whole.
    if classes.dtype.kind == "f" and is_whole(classes):
        classes = classes.astype(np.int64)
    return codes.astype(np.int64, copy=False), classes


def _check_classes(name: str, n_classes: int, n_rows: int, numeric: bool) -> None:
    found = f'The target "{name}" has {n_classes:,} different values in {n_rows:,} rows'
    advice = (
        f"If it is a quantity, set {key('task')} to regression."
        if numeric
        else f"Check {key('data.target')}, or merge the labels into fewer classes."
    )
    if n_classes > MAX_CLASSES:
        raise DataError(f"{found}, and the limit is {MAX_CLASSES:,} classes. {advice}")
    if n_classes > max(FEW_CLASSES, n_rows / 2):
        raise DataError(f"{found}, which leaves too few rows to learn each class. {advice}")
