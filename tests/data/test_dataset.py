import numpy as np
import pandas as pd
import pytest

from fitrank.data import Roles, fingerprint, make_dataset, role_problems
from fitrank.errors import ConfigError, DataError
from fitrank.tables import read_table

FRAME = pd.DataFrame(
    {
        "x": [1.0, 2.0, 3.0, 4.0],
        "shop": ["b", None, "a", None],
        "w": [1, 2, 0, 1],
        "day": pd.to_datetime(["2024-01-03", "2024-01-01", "2024-01-02", "2024-01-02"]),
        "y": ["no", "yes", "no", "yes"],
    }
)


def dataset(frame=FRAME, test=None, **roles):
    test_table = None if test is None else read_table(test)
    return make_dataset(read_table(frame), Roles("y", **roles), test_table)


def test_a_target_of_bools_keeps_its_labels_when_it_has_gaps():
    frame = FRAME.assign(y=[True, None, False, True])
    target = dataset(frame, test=frame).target
    assert target.classes.dtype == bool
    assert target.values.tolist() == [1, 0, 1] * 2


def test_a_class_that_was_read_as_missing_is_pointed_out():
    with pytest.raises(DataError, match=r"missing in 2 rows.*data\.missing: \[\]"):
        dataset(FRAME.assign(y=["NA", "EU"] * 2))


def test_columns_with_another_role_are_not_features():
    made = dataset(weight="w", group="shop", time="day")
    assert made.features == ("x", "shop")
    assert dataset(weight="w", group="shop", exclude=["day"]).features == ("x",)
    assert (made.time / 86_400).tolist() == [2, 0, 1, 1]
    assert made.group[1] == made.group[3] != made.group[0]
    assert dataset(features=["w", "x"], weight="w").features == ("w", "x")
    assert dataset(exclude=["x", "day"]).features == ("shop", "w")


def test_the_inferred_task_and_the_positive_class_are_said():
    assert dataset().notes == (
        'The task is classification, because "y" holds 2 labels.',
        'The positive class is "yes".',
    )


def test_rows_without_a_target_are_left_out_and_counted():
    made = dataset(FRAME.assign(y=["no", None, "no", "yes"], w=[1, None, 1, 1]), weight="w")
    assert (made.skipped, made.table.frame["x"].tolist()) == (1, [1, 3, 4])


def test_every_unknown_column_is_reported_with_its_key():
    problems = role_problems(read_table(FRAME), Roles("y", exclude=["x", "shp"], time="dy"))
    assert [path for path, _ in problems] == [("data", "time"), ("data", "exclude", 1)]
    assert 'Did you mean "shop"?' in problems[1][1]


def test_a_test_table_is_appended_with_its_own_categories_and_column_order():
    test = FRAME.assign(shop=["c", "a", None, "a"], y=["yes", None, "no", "no"]).iloc[:, ::-1]
    made = dataset(test=test.drop(columns="w"), exclude=["w"])
    assert (made.held_out.tolist(), made.skipped) == ([4, 5, 6], 1)
    shop = made.table.frame["shop"]
    assert (list(shop.cat.categories), shop.isna().sum(), shop[4]) == (["a", "b", "c"], 3, "c")
    assert made.target.values.tolist() == [0, 1, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("changes", "roles", "error", "words"),
    [
        ({}, {"features": ["x", "y"]}, ConfigError, "is the target"),
        ({}, {"exclude": ["x", "shop", "w", "day"]}, ConfigError, "No column is left"),
        ({"y": np.nan}, {}, DataError, "No row"),
        ({"w": [1, -1, 1, 1]}, {"weight": "w"}, DataError, "negative in 1 of 4"),
        ({"w": [1, None, 1, 1]}, {"weight": "w"}, DataError, "missing"),
        ({"w": 0}, {"weight": "w"}, DataError, "0 in every row"),
        ({}, {"weight": "shop"}, DataError, "must hold numbers"),
        ({"shop": list("abab")}, {"time": "shop"}, DataError, "data.types"),
        ({"x": [1, None, 2, 3]}, {"time": "x"}, DataError, "missing"),
        ({}, {"fold": "shop"}, DataError, "missing in 2 of 4"),
        ({}, {"test": FRAME.drop(columns="x")}, DataError, 'lacks "x"'),
    ],
)
def test_a_column_unfit_for_its_role_is_refused(changes, roles, error, words):
    with pytest.raises(error, match=words):
        dataset(FRAME.assign(**changes), **roles)


def test_the_fingerprint_follows_whatever_a_model_can_see():
    variants = [
        dataset(),
        dataset(FRAME.assign(x=[1, 2, 3, 4.5])),
        dataset(FRAME.assign(shop=["c", None, "a", None])),
        dataset(FRAME.assign(day=FRAME["day"] + pd.Timedelta("1h"))),
        dataset(FRAME.assign(y=["yes", "no", "no", "yes"])),
        dataset(FRAME[::-1]),
        dataset(weight="w"),
        dataset(FRAME[:2], test=FRAME[2:]),
    ]
    assert len({fingerprint(each) for each in variants}) == len(variants)
    assert fingerprint(dataset(FRAME.assign(z=1), exclude=["z"])) == fingerprint(variants[0])


def test_a_number_too_large_to_square_is_refused_before_fitting():
    frame = pd.DataFrame({"x": [1e308, np.inf, 2.0, 3.0], "y": [0.5, 1.5, 2.5, 3.5]})
    with pytest.raises(DataError, match=r'"x" holds 1e\+308.*1 of 4 rows'):
        make_dataset(read_table(frame), Roles("y"))
    assert make_dataset(read_table(frame.assign(z=frame.y**2)), Roles("y", exclude=["x"]))
