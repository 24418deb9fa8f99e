"""The model as a scikit-learn estimator, single or blended, before and after its file."""

import pickle

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import HuberRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from fitrank import load_model

QUICK = {"evaluation": {"cv": 3}, "output": {"report": False, "refit": "all"}}
RIDGE = {"name": "ridge", "params": {"alpha": [3]}}


def loaded(results, tmp_path):
    return load_model(results.export(tmp_path / "run") / "best_model.skops")


def test_a_loaded_model_has_a_pipeline_that_predicts_and_can_be_fitted_again(tmp_path):
    table = generated.classes(n_classes=3)
    groups = {"first": {"columns": ["x0", "x1"], "steps": ["imputer", "scaler"]}}
    linear = {"name": "logistic_regression", "params": {"C": [0.1]}}
    results = generated.run(
        table, [linear], preprocessing=groups, reduction=["select_k_best"], **QUICK
    )
    model, X = loaded(results, tmp_path), table.drop(columns="y")
    pipeline, original = model.pipeline, results.best_model().pipeline
    assert isinstance(model, BaseEstimator) and isinstance(pipeline, Pipeline)
    np.testing.assert_array_equal(pipeline[-1].coef_, original[-1].coef_)
    assert pipeline.score(X, table.y) == original.score(X, table.y)
    again = clone(pipeline).fit(X, table.y), clone(model).fit(X, table.y)
    for each in (pipeline, pickle.loads(pickle.dumps(model)), *again, pipeline.fit(X, table.y)):
        np.testing.assert_allclose(each.predict_proba(X), original.predict_proba(X), atol=1e-9)
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


def test_scikit_learn_can_search_over_a_loaded_model(tmp_path):
    table = generated.numbers()
    model = loaded(generated.run(table, [RIDGE], **QUICK), tmp_path)
    search = GridSearchCV(model, {"pipeline__model__alpha": [1e6, 1]}, cv=2).fit(table, table.y)
    assert search.best_estimator_.pipeline[-1].alpha == 1


def test_fitting_again_keeps_the_weights(tmp_path):
    table = generated.numbers().assign(w=np.arange(150) % 5 + 0.1)
    model = loaded(generated.run(table, [RIDGE], weight="w", **QUICK), tmp_path)
    X, rows = table.drop(columns=["y", "w"]), table[:90]
    expected = Ridge(3).fit(X[:90], rows.y, rows.w).predict(X)
    np.testing.assert_allclose(model.fit(rows, rows.y).predict(X), expected)
    np.testing.assert_allclose(model.fit(X[:90], rows.y, sample_weight=rows.w).predict(X), expected)
    with pytest.warns(UserWarning, match='from "w", which X lacks'):
        model.fit(X, table.y)


def test_fitting_again_keeps_the_groups(tmp_path):
    table = generated.classes().assign(shop=np.arange(150) // 5)
    calibrated = {"name": "naive_bayes", "params": {}, "calibrate": "sigmoid"}
    model = loaded(generated.run(table, [calibrated], group="shop", **QUICK), tmp_path)
    by_column = clone(model).fit(table, table.y).predict_proba(table)
    by_argument = clone(model).fit(table, table.y, groups=table.shop).predict_proba(table)
    by_row = clone(model).fit(table, table.y, groups=table.index).predict_proba(table)
    np.testing.assert_allclose(by_column, by_argument)
    assert not np.allclose(by_column, by_row)


def test_one_row_gets_the_answer_that_it_gets_in_a_batch():
    table = generated.mixed()
    forest = {"name": "random_forest", "params": {"n_estimators": [5]}}
    model = generated.run(table, [forest], preprocessing="auto", **QUICK).best_model()
    alone = [model.predict_proba(row)[0] for row in table[:30].to_dict("records")]
    np.testing.assert_allclose(alone, model.predict_proba(table)[:30], atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_a_large_forest_answers_few_rows_and_many_as_scikit_learn_does(tmp_path, n_classes):
    table = generated.classes(1200, n_classes) if n_classes else generated.numbers(1200)
    table = table.assign(x0=table.x0.mask(table.index % 7 == 0))
    forest = {"name": "extra_trees", "params": {"n_estimators": [25]}}
    results = generated.run(table, [forest], evaluation={"cv": 2}, output={"report": False})
    model, method = loaded(results, tmp_path), "predict_proba" if n_classes else "predict"
    expected = getattr(results.best_model().pipeline, method)(table.drop(columns="y"))
    for n_rows in (200, *[1200] * 6):
        np.testing.assert_allclose(
            getattr(model, method)(table[:n_rows]), expected[:n_rows], 0, 1e-9
        )


def test_numbers_in_another_unit_give_a_warning():
    table = generated.numbers().assign(rate=np.linspace(2, 9, 150))
    model = generated.run(table, [RIDGE], **QUICK).best_model()
    for factor in (1000, 0.01):
        with pytest.warns(UserWarning, match='Row 1, column "rate": .* far outside'):
            model.predict(table.assign(rate=table.rate * factor))


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_blend_is_the_weighted_mean_of_its_members_saved_and_explained(tmp_path, task):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 4))).add_prefix("x")
    y = X.x0 + X.x1 + 3 * (X.x2 > 0) * (X.x3 > 0) + rng.normal(size=500) / 3
    trees, method = {"name": "decision_tree", "params": {"max_depth": [4]}}, "predict"
    models, evaluation = [trees, HuberRegressor()], {"cv": 3, "blend": True}
    if task == "classification":
        models[1], y, method = "logistic_regression", (y > 0.5) * 1, "predict_proba"
        evaluation["primary_metric"] = "brier_score"
    results = generated.run(X.assign(y=y), models, **QUICK | {"evaluation": evaluation})
    assert results.verdict().saved == "blend"
    voting = results.best_model().pipeline[-1]
    each = [getattr(member, method)(X) for member in voting.estimators_]
    expected, model = np.average(each, axis=0, weights=voting.weights), loaded(results, tmp_path)
    for answering in (model, model.pipeline, clone(model).fit(X, y)):
        np.testing.assert_allclose(getattr(answering, method)(X), expected, atol=1e-6)
    totals = model.contributions(X[:9]).sum(axis=1)
    np.testing.assert_allclose(totals, expected.reshape(500, -1)[:9, -1])
