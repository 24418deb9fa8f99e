import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from fitrank.data import Roles, infer_task, make_dataset, make_target, positive_class
from fitrank.errors import ConfigError, DataError
from fitrank.tables import load_dataset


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


def whole_numbers(kind, seed):
    rng = np.random.default_rng(seed)
    n_rows, n_values = int(rng.choice([200, 1000])), int(rng.choice([5, 7, 10]))
    X = rng.normal(size=(n_rows, 8))
    signal = X[:, :3].sum(axis=1) / 2 + rng.normal(size=n_rows) / 2
    if kind == "counts":
        y = rng.poisson(np.exp(rng.uniform(0, 1.5) + signal / 3))
    elif kind == "ratings":
        y = np.rint(rng.uniform(3, 4.2) + 1.3 * signal).clip(1, 5)
    elif kind == "even ratings":
        y = pd.qcut(signal, n_values, labels=False) + 1
    else:
        shares = np.sort(rng.dirichlet([4] * n_values))[::-1] if kind == "uneven codes" else None
        options = {"n_informative": 6, "n_classes": n_values, "weights": shares}
        X, y = make_classification(n_rows, 8, **options, random_state=seed)
    return column(y), pd.DataFrame(X)


@pytest.mark.parametrize("kind", ["counts", "ratings", "even ratings", "codes", "uneven codes"])
def test_counts_and_ratings_are_regression_and_codes_are_classes(kind):
    tasks = [infer_task(*whole_numbers(kind, seed))[0] for seed in range(20)]
    assert tasks.count("classification" if "codes" in kind else "regression") >= 18


def test_without_a_signal_the_shape_of_the_values_decides():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(500, 4)))
    assert infer_task(column(rng.poisson(3, 500)), noise)[0] == "regression"
    assert infer_task(column(rng.integers(10, size=500)), noise)[0] == "classification"
    codes = rng.choice([200, 301, 404, 500], 500, p=[0.6, 0.2, 0.15, 0.05])
    assert infer_task(column(codes), noise)[0] == "classification"


def test_a_configuration_for_classes_keeps_ratings_as_classes():
    assert infer_task(*whole_numbers("ratings", 0), wants_classes=True)[0] == "classification"


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_the_embedded_classes_stay_classes_and_the_option_is_named(name):
    made = make_dataset(load_dataset(name), Roles("target"))
    assert made.target.task == "classification"
    assert made.notes[0].endswith("set task to regression.")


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
        (np.arange(50) / 3, "classification", None, DataError, "set task to regression"),
        (np.arange(9000) // 3, "classification", None, DataError, "limit is 2,000"),
        (["a", "a", "b"], "classification", "c", ConfigError, r'"a" \(2 rows\), "b" \(1 row\)'),
        (["a", "b", "c"], "classification", "c", ConfigError, "one of two"),
        ([1, 2, 3], "regression", 1, ConfigError, "Remove data.positive"),
    ],
)
def test_an_unusable_target_says_what_to_change(values, task, positive, error, words):
    with pytest.raises(error, match=words):
        make_target(column(values), task, positive)
