"""Columns and predictions, without labels."""

import json
from dataclasses import asdict

import generated
import numpy as np
import pandas as pd
import pytest

from fitrank import ConfigError, DataError, monitor

NUMBERS = ["normal", "uniform", "skewed", "count"]
LINEAR = {"name": "logistic_regression", "params": {"C": [1]}}
TREE = {"name": "decision_tree", "params": {"max_depth": [2]}}
FOREST = {"name": "random_forest", "params": {"n_estimators": [5], "max_depth": [None]}}


def draw(seed, n_rows, signal=1.5):
    rng = np.random.default_rng([seed, n_rows])
    frame = pd.DataFrame(
        {
            "normal": rng.normal(size=n_rows),
            "uniform": rng.random(n_rows),
            "skewed": rng.lognormal(size=n_rows),
            "count": rng.poisson(3, n_rows),
            "colour": pd.Categorical.from_codes(rng.integers(0, 3, n_rows), ["a", "b", "c"]),
            "shop": pd.Categorical.from_codes(
                rng.integers(0, 150, n_rows), [f"s{i}" for i in range(150)]
            ),
        }
    )
    return frame.assign(y=(signal * frame.normal + rng.logistic(size=n_rows) > 0.5).astype(int))


def train(table, model=LINEAR, **sections):
    sections = {"preprocessing": "auto", "output": {"refit": "all", "report": False}} | sections
    return generated.run(table, [model], **sections)


def new(seed, n_rows):
    return draw(seed + 1000, n_rows).drop(columns="y")


def column(found, name):
    return next(each for each in found.columns if each.name == name)


@pytest.fixture(scope="module")
def results():
    return train(draw(0, 2000))


def test_unshifted_batches_seldom_raise_an_alarm():
    small, huge = [], []
    for seed in range(20):
        signal = 1.5 * (seed % 4 > 0)
        trained = train(draw(seed, 600, signal), [LINEAR, TREE, FOREST][seed % 3])
        small += [monitor(trained, draw(99 + 3 * seed + i, 200, signal)).drift for i in range(3)]
        huge.append(monitor(trained, new(seed, 100_000)).drift)
    assert np.mean(small) <= 0.05 and np.mean(huge) <= 0.05


def test_half_a_standard_deviation_in_1000_rows_is_named(results):
    named = []
    for seed in range(40):
        batch, name = new(seed, 1000), NUMBERS[seed % 4]
        batch[name] += (-1) ** (seed // 4) * 0.5 * batch[name].std()
        named.append(monitor(results, batch).drifted == [name])
    assert np.mean(named) >= 0.95


def test_a_huge_batch_does_not_alarm_over_a_trifle():
    batch = new(0, 100_000)
    found = monitor(train(draw(0, 30_000), TREE), batch.assign(uniform=batch.uniform + 0.02))
    assert column(found, "uniform").change.p_value < 1e-6 and not found.drift


def test_a_wider_spread_about_the_same_mean_is_drift(results):
    batch = new(0, 1000)
    assert monitor(results, batch.assign(uniform=2 * batch.uniform - 0.5)).drifted == ["uniform"]


def test_single_precision_is_no_drift():
    table = draw(0, 1000).assign(count=lambda t: t["count"] / 10)
    assert not monitor(train(table), table.astype({"count": "float32"})).drift


def test_a_change_in_the_mix_of_categories_is_drift(results):
    batch = new(0, 1000)
    batch.loc[:300, "colour"] = "c"
    found = monitor(results, batch)
    assert found.drifted == ["colour"] and column(found, "colour").change.what == '"c"'
    assert column(found, "colour").change.found == pytest.approx((batch.colour == "c").mean())


def test_many_categories_that_each_move_a_little_are_drift():
    rng, labels = np.random.default_rng(0), np.array([f"s{i}" for i in range(28)])
    trained = train(draw(0, 2000).assign(shop=rng.choice(labels, 2000)))
    batch = new(0, 2000).assign(shop=rng.choice(labels, 2000, p=np.tile([1, 3], 14) / 56))
    assert monitor(trained, batch).drifted == ["shop"]


@pytest.mark.parametrize(("n_odd", "drifted"), [(2, []), (100, ["uniform", "colour"])])
def test_new_categories_and_gaps_are_named_and_are_drift_when_common(results, n_odd, drifted):
    batch = new(0, 1000).astype({"colour": str})
    batch.loc[: n_odd - 1, ["colour", "uniform"]] = "mauve", np.nan
    found = monitor(results, batch)
    assert found.drifted == drifted
    assert column(found, "colour").new_categories == ["mauve"]
    assert column(found, "colour").new_category_rows == column(found, "uniform").new_gaps == n_odd
    assert '"mauve"' in repr(found)


def test_rows_that_the_model_refuses_are_counted_and_the_rest_is_checked():
    table = generated.classes(400)
    batch = table.assign(x1=table.x1.mask(table.index % 100 == 7), x2=table.x2 + 3)
    found = monitor(train(table, preprocessing={}), batch)
    assert found.drifted == ["x1", "x2"]
    assert found.refused == column(found, "x1").refused == 4
    assert found.predictions and found.scores


@pytest.mark.parametrize("preprocessing", ["auto", {}])
def test_identifiers_and_unused_columns_are_not_tested(preprocessing):
    table = generated.classes(400).assign(id=np.arange(400), unused=0.5)
    trained = train(table, TREE, exclude=["unused"], preprocessing=preprocessing)
    later = table.assign(id=table.id + 400, unused=9)
    found = monitor(trained, later)
    assert not found.drifted
    assert [c.name for c in found.columns if c.change] == [f"x{i}" for i in range(6)]


def test_new_groups_from_the_same_population_are_no_drift():
    def people(seed):
        rng, table = np.random.default_rng(seed), draw(seed, 1500)
        person = np.arange(1500) // 50
        return table.assign(person=person + 100 * seed, age=rng.normal(size=30)[person])

    trained = train(people(0), group="person")
    assert np.mean([monitor(trained, people(seed)).drift for seed in range(1, 21)]) <= 0.05
    assert monitor(trained, people(1).assign(age=lambda t: t.age + 3)).drifted == ["age"]


def test_predictions_can_drift_when_no_column_does():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 3000))
    table = pd.DataFrame({"a": a, "b": b, "y": a + b + rng.normal(size=3000)})
    trained = train(table, "ridge")
    found = monitor(trained, pd.DataFrame({"a": a, "b": -a}))
    assert found.drift and not found.drifted
    assert [c.what for c in found.predictions if c.drifted] == ["spread of the predictions"]


def test_a_shift_that_matters_moves_the_share_flagged(results):
    batch = new(0, 1000).assign(normal=lambda t: t.normal + 0.7)
    share = monitor(results, batch).predictions[0]
    assert share.drifted
    assert share.found == pytest.approx(results.best_model().predict(batch).mean())


def test_a_batch_of_one_row_is_read_with_the_types_of_training(results):
    row = {"normal": "0.1", "uniform": 0.5, "skewed": None, "count": 2, "colour": "A", "shop": 7}
    found = monitor(results, row)
    assert not found.drift
    assert [c.new_categories for c in found.columns[-2:]] == [[], ["7"]]


def test_huge_numbers_leave_valid_json(results):
    found = monitor(results, new(0, 50).assign(normal=1.7e308))
    assert found.drifted == ["normal"]
    assert "null" not in json.dumps(found.to_dict()["predictions"], allow_nan=False)
    assert column(found, "normal").mean == pytest.approx(1.7e308)


def test_the_profile_does_not_grow_with_the_table():
    card = train(draw(0, 20_000), TREE).best_model().card
    assert all(len(json.dumps(asdict(each))) < 1500 for each in card.profile.values())


def test_bad_arguments_say_what_is_wrong(results):
    with pytest.raises(DataError, match='"shop"'):
        monitor(results, new(0, 10).drop(columns="shop"))
    with pytest.raises(DataError, match="no rows"):
        monitor(results, new(0, 10).head(0))
    with pytest.raises(ConfigError, match="a model that FitRank trained"):
        monitor(results.best_model().pipeline, new(0, 10))


@pytest.mark.parametrize(("value", "what"), [(-1, "below 0"), (1, "at most 0"), (2, "at most 1")])
def test_a_change_is_named_by_a_value_of_training(value, what):
    trained = train(draw(0, 400).assign(flag=[0, 1] * 200), TREE)
    assert column(monitor(trained, new(0, 100).assign(flag=value)), "flag").change.what == what
