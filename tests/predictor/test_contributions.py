import itertools
import math

import generated
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import NearestCentroid

from fitrank import ConfigError
from fitrank.predictor import Estimator, Model

QUICK = {"evaluation": {"cv": 2}, "output": {"report": False, "refit": "all"}}
MIXED, THREE, NUMBERS = generated.mixed(), generated.classes(n_classes=3), generated.numbers()
COSTS = {"decision": {"costs": {"false_negative": 5, "false_positive": 1}}}
FEW = {"n_estimators": [5]}


def trained(table, model, params=None, **sections):
    spec = {"name": model, "params": params} if isinstance(model, str) else model
    sections = {"preprocessing": "auto"} | QUICK | sections
    return generated.run(table, [spec], **sections).best_model()


@pytest.mark.parametrize(
    ("table", "model", "params", "sections", "scale", "exact"),
    [
        (MIXED, "logistic_regression", {"C": [1]}, {}, "log odds", True),
        (MIXED, "logistic_regression", {"C": [1]}, {"positive": "no"}, "log odds", True),
        (MIXED, "logistic_regression", {"C": [1]}, COSTS, "probability", False),
        (MIXED, "hist_gradient_boosting", {"max_iter": [5]}, {}, "log odds", True),
        (MIXED, "random_forest", FEW, {}, "probability", True),
        (MIXED, "knn", {"n_neighbors": [9]}, {}, "probability", False),
        (MIXED, "svm", {"C": [1]}, {}, "margin", False),
        (MIXED, AdaBoostClassifier(n_estimators=3), None, {}, "probability", False),
        (THREE, "lightgbm", FEW, {}, "probability", False),
        (THREE, "extra_trees", FEW, {}, "probability", True),
        (THREE, NearestCentroid(), None, {}, "probability", False),
        (NUMBERS, "ridge", {"alpha": [1]}, {}, "prediction", True),
        (NUMBERS, "ridge", {"alpha": [1]}, {"reduction": ["pca"]}, "prediction", False),
        (NUMBERS.abs(), "poisson", {"alpha": [0.1]}, {}, "prediction", False),
    ],
)
def test_a_row_adds_up_to_its_answer(table, model, params, sections, scale, exact):
    model, rows = trained(table, model, params, **sections), table.iloc[20:30]
    found = model.contributions(rows)
    assert list(found) == [*model.feature_names_in_, "baseline"] and found.index.equals(rows.index)
    assert (found.attrs["scale"], found.attrs["exact"]) == (scale, exact)
    total = found.sum(axis=1)
    if scale == "prediction":
        expected = model.predict(rows)
    elif scale == "margin":
        expected = model.decision_function(rows)
    else:
        chances = pd.DataFrame(model.predict_proba(rows), columns=model.classes_)
        expected = (
            chances.max(axis=1) if table is THREE else chances[sections.get("positive", "yes")]
        )
    np.testing.assert_allclose(expit(total) if scale == "log odds" else total, expected, atol=1e-9)


def test_a_linear_effect_is_the_coefficient_times_the_distance_from_the_mean():
    table = NUMBERS.assign(x0=np.exp(NUMBERS.x0))
    model, X = trained(table, "ridge", {"alpha": [1]}, preprocessing={}), table.drop(columns="y")
    slopes = model.pipeline[-1].coef_
    off = model.contributions(X)[list(X)] - (X - X.mean()) * slopes
    assert (off.abs().max() <= 0.03 * X.std() * abs(slopes)).all()


def test_boosted_effects_are_the_librarys_own():
    model, X = trained(NUMBERS, "lightgbm", FEW, preprocessing={}), NUMBERS.drop(columns="y")
    expected = model.pipeline[-1].predict(X.to_numpy(), pred_contrib=True)
    np.testing.assert_allclose(model.contributions(X), expected, atol=1e-9)


def test_a_trees_effects_are_its_shapley_values():
    table = NUMBERS[["x0", "x1", "x2", "y"]]
    model = trained(table, "decision_tree", {"max_depth": [4]}, preprocessing={})
    tree, row = model.pipeline[-1].tree_, table.iloc[0]

    def worth(known, node=0):
        sides = [tree.children_left[node], tree.children_right[node]]
        if sides[0] < 0:
            return tree.value[node].item()
        if tree.feature[node] in known:
            return worth(known, sides[int(row.iloc[tree.feature[node]] > tree.threshold[node])])
        return np.average(
            [worth(known, side) for side in sides], weights=tree.n_node_samples[sides]
        )

    expected = np.zeros(3)
    for order in itertools.permutations(range(3)):
        for at, column in enumerate(order):
            expected[column] += (worth(order[: at + 1]) - worth(order[:at])) / math.factorial(3)
    np.testing.assert_allclose(model.contributions(table[:1]).iloc[0, :3], expected, atol=1e-9)


def test_sampled_effects_find_the_parts_of_a_known_sum():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (400, 3)), columns=["a", "b", "idle"])
    model = trained(X.assign(y=2 * X.a + X.b**2), "svr", {"C": [100], "epsilon": [0.01]})
    found, rows = model.contributions(X[:30]), X[:30]
    expected = np.column_stack([2 * rows.a, rows.b**2 - 1 / 3, 0 * rows.a])
    np.testing.assert_allclose(found[list(X)], expected, atol=0.12)
    pd.testing.assert_frame_equal(model.contributions(X[7:8]), found[7:8])


def test_any_class_can_be_asked_for():
    model = trained(THREE, "logistic_regression", {"C": [1]})
    found = model.contributions(THREE, label=2)
    np.testing.assert_allclose(found.sum(axis=1), model.predict_proba(THREE)[:, 2])
    assert np.ptp(found.baseline) < 1e-9
    with pytest.raises(ConfigError, match="not one of this model's classes"):
        model.contributions(THREE, label="two")


def test_a_column_named_baseline_is_kept_apart():
    table = NUMBERS.rename(columns={"x0": "baseline"})
    found = trained(table, "ridge", {"alpha": [1]}).contributions(table)
    assert found.columns[0] == "baseline_input" and np.ptp(found.baseline) < 1e-9


@pytest.mark.parametrize(("model", "params"), [("seasonal_trend", {}), ("ridge", {"alpha": [1]})])
def test_a_forecast_owes_its_level_to_the_series_and_its_growth_to_the_time(model, params):
    months = pd.DataFrame({"month": pd.date_range("2021", periods=40, freq="MS"), "t": range(40)})
    table = pd.merge(pd.DataFrame({"shop": list("abc"), "level": [100, 500, 900]}), months, "cross")
    noise = np.random.default_rng(0).normal(size=len(table))
    table = table.assign(y=table.pop("level") + table.pop("t") + noise)
    model = trained(table, model, params, time="month", group="shop")
    found = model.contributions(pd.DataFrame({"shop": list("abc"), "month": "2024-05-01"}))
    np.testing.assert_allclose(found.shop, [-400, 0, 400], atol=15)
    np.testing.assert_allclose(found.month, 20, atol=10)


def blended(*models):
    """Equal parts of each model's only member."""
    members = [member for model in models for member in model.plain_members]
    return Estimator.around(Model(members, [1 / len(members)] * len(members), models[0].card))


def test_a_blends_sampled_forest_has_nearly_its_exact_effects():
    table = generated.numbers(600)
    forest = trained(table, "extra_trees", {"n_estimators": [50], "max_depth": [None]})
    ridge, rows = trained(table, "ridge", {"alpha": [1]}), table[:10]
    blend = blended(forest, ridge)
    found, exact = blend.contributions(rows), [x.contributions(rows) for x in (forest, ridge)]
    assert [each.attrs["exact"] for each in (found, *exact)] == [False, True, True]
    np.testing.assert_allclose(found.sum(axis=1), blend.predict(rows), atol=1e-9)
    expected = (sum(exact) / 2).drop(columns="baseline")
    assert np.linalg.norm(found[list(expected)] - expected) < 0.1 * np.linalg.norm(expected)


def test_members_that_encode_differently_each_get_their_own_encoding():
    others = MIXED[MIXED.colour != "red"]
    models = [trained(each, "logistic_regression", {"C": [1]}) for each in (MIXED, others)]
    expected = sum(model.predict_proba(MIXED) for model in models) / 2
    np.testing.assert_allclose(blended(*models).predict_proba(MIXED), expected, atol=1e-9)


def test_sampled_effects_of_a_very_wide_table_are_those_of_its_linear_model():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 1100))).add_prefix("x")
    model = trained(X.assign(y=X.x0), "ridge", {"alpha": [1]}, reduction=["pca"], preprocessing={})
    slopes = model.pipeline[-1].coef_ @ model.pipeline[-2].components_
    found = model.contributions(X[:2])[list(X)].to_numpy()
    np.testing.assert_allclose(found[0] - found[1], slopes * (X.loc[0] - X.loc[1]), atol=1e-9)
