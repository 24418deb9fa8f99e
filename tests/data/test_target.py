import numpy as np
import pandas as pd
import pytest

from fitrank.data import infer_task, make_target, positive_class
from fitrank.errors import ConfigError, DataError


def column(values):
    cells = pd.Series(values, name="y")
    return cells.astype("category") if cells.dtype.kind not in "iufbM" else cells


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "c"], "classification"),
        ([True, False], "classification"),
        ([0.5, 1.5], "classification"),
        ([3.0, 4.0, 9.0] * 10, "classification"),
        ([0.5, 1.5, 2.5] * 10, "regression"),
        (list(range(21)) * 10, "regression"),
        ([100, 250, 300, 420, 510], "regression"),
    ],
)
def test_the_task_follows_from_the_values(values, task):
    assert infer_task(column(values))[0] == task


@pytest.mark.parametrize(
    "values", [["b", "B", "a", "10", "9"] * 3, [10, 9, -1] * 2, [True, False], [2.5, 0.5]]
)
def test_classes_are_the_users_labels_in_scikit_learns_order(values):
    target = make_target(column(values), "classification")
    assert target.classes.tolist() == np.unique(values).tolist()
    assert target.classes[target.values].tolist() == values


def test_whole_labels_read_as_floats_are_whole_again():
    assert make_target(column([1.0, 2.0]), "classification").classes.dtype.kind == "i"


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ([0, 1], 1),
        ([-1.0, 1.0], 1),
        ([False, True], 1),
        (["YES", "no"], 0),
        (["False", "TRUE"], 1),
        (["0", "1"], 1),
        ([1, 2], None),
        (["N", "Y"], None),
        (["bad", "good"], None),
        ([0, 1, 2], None),
    ],
)
def test_the_positive_class_is_never_guessed(classes, expected):
    assert positive_class(classes) == expected


@pytest.mark.parametrize(
    ("classes", "named", "expected"),
    [
        (["No", "Yes"], "yes", 1),
        ([1, 2], "2", 1),
        (["01", "02"], 1, 0),
        (["false", "true"], False, 0),
        ([False, True], "true", 1),
        (["A", "a"], "a", 1),
        ([0, 1], 0, 0),
    ],
)
def test_a_named_positive_class_matches_its_label(classes, named, expected):
    assert positive_class(classes, named) == expected


@pytest.mark.parametrize(
    ("values", "task", "positive", "error", "words"),
    [
        (["a"] * 5, "classification", None, DataError, "only one class"),
        ([1.0, np.inf, 2.0], "regression", None, DataError, "infinite in 1 of 3"),
        (["a", "b"], "regression", None, DataError, "holds text"),
        (pd.date_range("2020", periods=3), "regression", None, DataError, "holds dates"),
        (np.arange(50) / 3, "classification", None, DataError, "set task: regression"),
        (np.arange(9000) // 3, "classification", None, DataError, "limit is 2,000"),
        (["a", "a", "b"], "classification", "c", ConfigError, r'"a" \(2 rows\), "b" \(1 row\)'),
        (["a", "b", "c"], "classification", "c", ConfigError, "one of two"),
        ([1, 2, 3], "regression", 1, ConfigError, "Remove data.positive"),
    ],
)
def test_an_unusable_target_says_what_to_change(values, task, positive, error, words):
    with pytest.raises(error, match=words):
        make_target(column(values), task, positive)
