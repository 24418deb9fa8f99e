import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import model_selection as reference

from fitrank.data import Protocol, Roles, inner_folds, inner_holdout, make_dataset, make_splits
from fitrank.errors import ConfigError, DataError
from fitrank.tables import read_table


def dataset(y, test=None, **columns):
    """Each further column takes the role that it is named after."""

    def table(values):
        return read_table(pd.DataFrame({"x": np.arange(len(values["y"])), **values}))

    roles = Roles("y", **{role: role for role in columns})
    return make_dataset(table({"y": y, **columns}), roles, test and table(test))


def every_split(splits):
    return [(splits.train, splits.test), *splits.folds]


def same(ours, theirs):
    return [[a.tolist(), b.tolist()] for a, b in ours] == [
        [a.tolist(), b.tolist()] for a, b in theirs
    ]


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("seed", [0, 42])
def test_the_default_protocol_is_scikit_learns(classes, seed):
    rng = np.random.default_rng(1)
    y = rng.choice(["c", "a", "b"], 103, p=[0.6, 0.3, 0.1]) if classes else rng.normal(size=103)
    train, test = reference.train_test_split(
        np.arange(103), test_size=0.2, stratify=y if classes else None, random_state=seed
    )
    kind = reference.StratifiedKFold if classes else reference.KFold
    folds = kind(5, shuffle=True, random_state=seed).split(train, y[train])
    expected = [(train, test), *((train[fit], train[held]) for fit, held in folds)]
    assert same(every_split(make_splits(dataset(y), Protocol(seed=seed))), expected)


@pytest.mark.parametrize("columns", [{}, {"group": np.arange(120) // 3}])
def test_each_repeat_validates_every_training_row_once_in_a_new_arrangement(columns):
    splits = make_splits(dataset(np.arange(120) % 2, **columns), Protocol(cv=4, repeats=2))
    held = [sorted(rows) for _, rows in splits.folds]
    assert sorted(np.concatenate(held[:4])) == sorted(np.concatenate(held[4:]))
    assert sorted(np.concatenate(held[:4])) == sorted(splits.train)
    assert not any(rows in held[:4] for rows in held[4:])


@pytest.mark.filterwarnings("error")
def test_a_class_of_one_row_is_kept_for_training():
    splits = make_splits(dataset(["a"] * 30 + ["b"] * 20 + ["c"] * 2 + ["d"]), Protocol())
    assert sorted([*splits.train, *splits.test]) == list(range(53))
    assert 52 in splits.train


@given(st.integers(0, 999), st.sampled_from([12, 60, 2500]), st.booleans())
def test_no_group_is_on_both_sides_and_no_row_is_lost(seed, n_groups, classes):
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.repeat(np.arange(n_groups), rng.geometric(0.3, n_groups) + 2))
    y = rng.integers(3, size=len(group)) if classes else rng.normal(size=len(group))
    splits = make_splits(dataset(y, group=group), Protocol(seed=seed))
    assert len(splits.train) + len(splits.test) == len(group)
    for fit, held in every_split(splits):
        assert len(held) and not set(group[fit]) & set(group[held])
    assert all(len(fit) + len(held) == len(splits.train) for fit, held in splits.folds)


@pytest.mark.parametrize("n_groups", [400, 5000])
def test_grouped_splits_keep_their_size_and_their_share_of_a_rare_class(n_groups):
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(n_groups), rng.integers(1, 6, n_groups))
    y = (rng.random(n_groups) < 0.1).astype(int)[group]
    for fit, held in every_split(make_splits(dataset(y, group=group), Protocol())):
        assert len(held) / (len(fit) + len(held)) == pytest.approx(0.2, abs=0.015)
        assert y[held].mean() == pytest.approx(y.mean(), abs=0.025)


def test_copies_stay_together_and_join_the_groups_that_share_them():
    group, copies = np.arange(200) // 2, np.arange(200)
    copies[100::2] = copies[:100:2]
    splits = make_splits(dataset(np.arange(200) / 7, group=group), Protocol(), copies)
    for fit, held in every_split(splits):
        assert not set(copies[fit]) & set(copies[held])
        assert not set(group[fit]) & set(group[held])
    assert len(set(splits.units)) == 50


@pytest.mark.parametrize("gap", [0, 3])
def test_distinct_times_give_the_folds_of_time_series_split(gap):
    splits = make_splits(dataset(np.arange(100) / 7, time=np.arange(100)), Protocol(gap=gap))
    assert splits.test.tolist() == list(range(80, 100))
    assert same(splits.folds, reference.TimeSeriesSplit(5, gap=gap).split(range(80 - gap)))


@given(st.integers(0, 999), st.sampled_from([0, "2d", 2]))
def test_training_is_always_earlier_by_more_than_the_gap(seed, gap):
    rng = np.random.default_rng(seed)
    days = rng.integers(60, size=300)
    time = np.datetime64("2024-01-01") + days.astype("timedelta64[D]")
    made = dataset(rng.normal(size=300), time=time, group=days % 3)
    splits = make_splits(made, Protocol(gap=gap))
    assert splits.ordered and (np.diff(splits.units[np.argsort(days)]) >= 0).all()
    for fit, held in every_split(splits):
        assert days[held].min() - days[fit].max() > (2 if gap else 0)
        assert len(held) == np.isin(days, days[held]).sum()


def test_own_folds_are_those_of_predefined_split():
    fold = np.arange(80) % 4 - 1
    splits = make_splits(dataset(np.arange(80) / 7, fold=fold), Protocol())
    expected = reference.PredefinedSplit(fold[splits.train]).split()
    assert same(splits.folds, [(splits.train[a], splits.train[b]) for a, b in expected])


def test_own_folds_and_a_test_table_shed_the_training_rows_that_copy_theirs():
    made = dataset(np.arange(40) / 7, test={"y": [0.5, 1.5]}, fold=np.arange(40) % 2)
    copies = np.arange(42)
    copies[[40, 3]] = 0, 2
    splits = make_splits(made, Protocol(), copies)
    assert (splits.test.tolist(), len(splits.train), len(splits.notes)) == ([40, 41], 39, 1)
    assert all(not set(copies[fit]) & set(copies[held]) for fit, held in every_split(splits))


Y, ROWS = np.arange(40) / 7, np.arange(40)


@pytest.mark.parametrize(
    ("columns", "protocol", "error", "words"),
    [
        ({"y": Y[:5]}, {}, DataError, "evaluation.cv: 4"),
        ({"y": [0, 1] * 4}, {}, DataError, "the largest class has 3"),
        ({"y": [0] * 39 + [1]}, {}, DataError, "only one class"),
        ({"y": Y}, {"test_size": 0.99}, DataError, "too few rows"),
        ({"y": Y, "group": ROWS % 4}, {}, DataError, "Too few groups"),
        ({"y": Y, "time": ROWS % 4}, {}, DataError, "Too few different times"),
        ({"y": Y, "time": ROWS}, {"gap": 10}, DataError, "Lower evaluation.gap"),
        ({"y": Y, "time": ROWS}, {"gap": "7d"}, ConfigError, "holds numbers"),
        ({"y": Y, "fold": ROWS * 0}, {}, DataError, "gives 1 folds"),
        ({"y": Y, "fold": ROWS % 2, "group": ROWS // 4}, {}, DataError, "one side"),
        ({"y": Y, "weight": 1 * (ROWS == 0)}, {}, DataError, "weigh nothing"),
        ({"y": Y, "group": ROWS, "test": {"y": [1.5], "group": [3]}}, {}, DataError, '"3"'),
        ({"y": Y, "time": ROWS, "test": {"y": [1.5], "time": [39]}}, {}, DataError, "no later"),
    ],
)
def test_splits_that_cannot_work_say_what_to_change(columns, protocol, error, words):
    with pytest.raises(error, match=words):
        make_splits(dataset(**columns), Protocol(**protocol))


def test_splits_inside_a_fit_respect_groups_and_time_with_the_folds_that_there_is_room_for():
    y, group = ROWS % 2, ROWS // 14
    grouped = inner_folds(y, True, group, None, 5, 0)
    assert len(grouped) == 3
    for fit, held in [*grouped, inner_holdout(y, True, group, None, 0.1, 0)]:
        assert len(held) and not set(group[fit]) & set(group[held])
    timed = inner_folds(y, True, None, ROWS, 5, 0, gap=12)
    assert len(timed) == 4
    for fit, held in [*timed, inner_holdout(y, True, None, ROWS, 0.1, 0, gap=12)]:
        assert held.min() - fit.max() == 13


@pytest.mark.parametrize("seed", range(10))
def test_early_stopping_trains_on_every_class(seed):
    y = np.r_[ROWS[:36] % 2, 2, 2, 3, 3]
    fit, held = inner_holdout(y, True, ROWS // 2, None, 0.6, seed)
    assert set(y[fit]) == {0, 1, 2, 3}
    assert len(held) and not set(fit // 2) & set(held // 2)
