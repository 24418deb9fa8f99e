"""The column to predict: its task, its classes and its positive class."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from fitrank.data.labels import list_classes, positive_class
from fitrank.errors import ConfigError, DataError

MAX_CLASSES = 2_000
# Whole numbers are classes when there are few of them, and each comes up again and again.
_MAX_INFERRED_CLASSES = 20
_MIN_ROWS_PER_CLASS = 4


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


def infer_task(column: pd.Series) -> tuple[str, str]:
    """The task that a target without gaps suggests, and the reason."""
    distinct = column.nunique()
    if column.dtype.kind not in "iuf":
        return "classification", f"holds {distinct:,} labels"
    if distinct <= 2:
        return "classification", f"holds only {distinct} values"
    whole = _is_whole(column.to_numpy())
    if whole and distinct <= min(_MAX_INFERRED_CLASSES, len(column) / _MIN_ROWS_PER_CLASS):
        return "classification", f"holds only {distinct} different whole numbers"
    return "regression", f"holds {distinct:,} different numbers"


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
    if column.nunique() < 2:
        raise DataError(
            f'The target "{name}" is "{column.iloc[0]}" in every row: with only one class or '
            "value there is nothing to learn. Check data.target, or add other rows."
        )
    if task == "regression":
        return _numbers(name, column, positive)
    codes, classes = _encode(column)
    _check_classes(name, len(classes), len(codes), numeric=column.dtype.kind in "iuf")
    counts = np.bincount(codes).tolist()
    return Target(name, task, codes, classes, positive_class(classes.tolist(), positive, counts))


def _is_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool(
        np.all((values == np.rint(values)) & (np.abs(values) < 2**53))
    )


def _numbers(name: str, column: pd.Series, positive: object) -> Target:
    if column.dtype.kind not in "iufb":
        raise DataError(
            f'Regression needs numbers, and the target "{name}" holds text: '
            f"{list_classes(list(column.unique()[:5]))}. Set task: classification, or list the "
            "words that stand for a missing number in data.missing."
        )
    if positive is not None:
        raise ConfigError(
            f'A positive class belongs to classification, and predicting "{name}" is regression. '
            "Remove data.positive, or set task: classification."
        )
    return Target(name, "regression", column.to_numpy(np.float64), np.array([]))


def _encode(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    codes, found = column.factorize(sort=True)
    classes = np.asarray(found)
    # A column of whole numbers is read as floats when it has a gap, yet its labels are whole.
    if classes.dtype.kind == "f" and _is_whole(classes):
        classes = classes.astype(np.int64)
    return codes.astype(np.int64, copy=False), classes


def _check_classes(name: str, n_classes: int, n_rows: int, numeric: bool) -> None:
    found = f'The target "{name}" has {n_classes:,} different values in {n_rows:,} rows'
    advice = (
        "If it is a quantity, set task: regression."
        if numeric
        else "Check data.target, or merge the labels into fewer classes."
    )
    if n_classes > MAX_CLASSES:
        raise DataError(f"{found}, and the limit is {MAX_CLASSES:,} classes. {advice}")
    if n_classes > max(_MAX_INFERRED_CLASSES, n_rows / 2):
        raise DataError(f"{found}, which leaves too few rows to learn each class. {advice}")
