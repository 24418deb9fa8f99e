"""Scores and chosen parameters equal those of scikit-learn's own search."""

import json
from pathlib import Path

import generated
import numpy as np
import pytest
from scipy.stats import loguniform, randint
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RandomizedSearchCV,
    StratifiedKFold,
    train_test_split,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler
from sklearn.svm import LinearSVC

from fitrank import Benchmark
from fitrank.models import FAMILIES, FORECASTS, REDUCTIONS, seeded

SCORING = {"classification": "f1_weighted", "regression": "neg_root_mean_squared_error"}
SMALLER = {"n_estimators": [4, 9], "max_iter": [4, 9], "hidden_layer_sizes": [[4], [6, 3]]}
# Iterative solvers stop near the optimum, and XGBoost predicts in single precision.
TOLERANCE = dict.fromkeys(("svm", "svr", "lasso", "elastic_net"), 1e-4) | {"xgboost": 1e-6}
NAMED = [
    (name, task)
    for name, family in FAMILIES.items()
    for task in family.grids
    if name not in FORECASTS
]
LOG_LINKS = ("poisson", "gamma", "tweedie", "poisson_gam")
pytestmark = pytest.mark.filterwarnings("ignore")


def reference(table, task, estimator, grid, scoring=None, search=GridSearchCV, **options):
    classification = task == "classification"
    X, X_test, y, y_test = train_test_split(
        table.drop(columns="y"),
        table.y,
        test_size=0.2,
        random_state=42,
        stratify=table.y if classification else None,
    )
    cv = (StratifiedKFold if classification else KFold)(5, shuffle=True, random_state=42)
    scoring = scoring or SCORING[task]
    found = search(seeded(estimator, 42), grid, scoring=scoring, cv=cv, **options).fit(X, y)
    return found, abs(get_scorer(scoring)(found, X_test, y_test))


def assert_same(results, found, test_score, tolerance=1e-9):
    row, metric = results.leaderboard().iloc[0], results.verdict().metric
    best = {key.removeprefix("model__"): value for key, value in found.best_params_.items()}
    assert json.loads(row.best_params) == best
    assert row[f"cv_{metric}"] == pytest.approx(abs(found.best_score_), rel=tolerance)
    std = found.cv_results_["std_test_score"][found.best_index_]
    assert row.cv_std == pytest.approx(std, rel=100 * tolerance)
    assert row[f"test_{metric}"] == pytest.approx(test_score, rel=tolerance)
    means = results.trials().score.to_numpy().reshape(-1, 5).mean(axis=1)
    np.testing.assert_allclose(means, abs(found.cv_results_["mean_test_score"]), rtol=tolerance)


def table_for(task):
    return generated.classes(n_classes=3) if task == "classification" else generated.numbers()


@pytest.mark.parametrize(("name", "task"), NAMED)
def test_every_named_model(name, task):
    estimator, grid = FAMILIES[name].build(task)
    grid = {key: SMALLER.get(key, values) for key, values in grid.items()}
    grid |= {"max_iter": [15]} if name == "mlp" else {}
    grid |= {"kernel__n_components": [15]} if name == "nystroem" else {}
    table = table_for(task).eval("y = exp(y / 3)") if name in LOG_LINKS else table_for(task)
    results = generated.run(table, [{"name": name, "params": grid}], task=task)
    found = reference(table, task, estimator, grid)
    assert_same(results, *found, TOLERANCE.get(name, 1e-9))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pca", None),
        ("pca", {"n_components": [2, 4, 0.5]}),
        ("select_k_best", {"k": [2, 5]}),
        ("variance_threshold", None),
        ("polynomial_features", None),
    ],
)
def test_every_reduction(name, options):
    step, grid = REDUCTIONS[name].build("regression")
    grid = {f"reduction__{key}": values for key, values in (options or grid).items()}
    pipeline = Pipeline([("reduction", step), ("model", Ridge())])
    found = reference(
        generated.numbers(), "regression", pipeline, grid | {"model__alpha": [0.1, 1, 10]}
    )
    reduction = [{name: options} if options else name]
    assert_same(generated.run(generated.numbers(), ["ridge"], reduction=reduction), *found)


def test_steps_on_text_and_gaps():
    table = generated.mixed()[["size", "colour", "y"]]
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), RobustScaler()), ["size"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["colour"]),
    )
    pipeline = Pipeline([("prepare", prepare), ("model", LogisticRegression(max_iter=1000))])
    found = reference(table, "classification", pipeline, {"model__C": [0.1, 1]}, "roc_auc")
    groups = {
        "a": {"columns": ["size"], "steps": [{"imputer": "median"}, {"scaler": "robust"}]},
        "b": {"columns": ["colour"], "steps": [{"imputer": "most_frequent"}, "encoder"]},
    }
    models = [{"name": "logistic_regression", "params": {"C": [0.1, 1]}}]
    evaluation = {"primary_metric": "roc_auc"}
    assert_same(generated.run(table, models, preprocessing=groups, evaluation=evaluation), *found)


def test_a_calibrated_class():
    table, grid = generated.classes(), {"estimator__C": [0.001, 1]}
    found, test_score = reference(
        table, "classification", CalibratedClassifierCV(LinearSVC()), grid, "neg_log_loss"
    )
    found.best_params_ = {"C": found.best_params_["estimator__C"]}
    model = {"class": "sklearn.svm.LinearSVC", "params": {"C": [0.001, 1]}, "calibrate": "sigmoid"}
    results = generated.run(table, [model], evaluation={"primary_metric": "neg_log_loss"})
    assert_same(results, found, test_score)
    assert results.verdict().winner == "LinearSVC"


def test_a_random_search_draws_as_randomized_search_does():
    ranges = {"learning_rate": loguniform(0.01, 1), "n_estimators": randint(2, 9)}
    found = reference(
        generated.numbers(),
        "regression",
        GradientBoostingRegressor(),
        ranges,
        search=RandomizedSearchCV,
        n_iter=4,
        random_state=42,
    )
    params = {"learning_rate": {"log_uniform": [0.01, 1]}, "n_estimators": {"integer": [2, 8]}}
    models = [{"name": "gradient_boosting", "params": params}]
    evaluation = {"search": "random", "n_iter": 4}
    assert_same(generated.run(generated.numbers(), models, evaluation=evaluation), *found)


def test_the_published_diabetes_leaderboard():
    results = Benchmark.from_yaml(Path(__file__).parents[2] / "examples/demo.yaml").run()
    board = generated.ranked(results)
    assert list(board.index) == ["lasso", "ridge", "random_forest", "polynomial_regression"]
    published = [
        [55.356387678, 2.350313308, 53.706868713],
        [55.373730678, 2.370336140, 53.776758495],
        [58.771347453, 1.939441346, 53.534492299],
        [62.504791789, 4.411959203, 55.641965344],
    ]
    columns = ["cv_root_mean_squared_error", "cv_std", "test_root_mean_squared_error"]
    np.testing.assert_allclose(board[columns], published, atol=1e-8)
    assert [json.loads(text) for text in board.best_params][:3] == [
        {"alpha": 0.1},
        {"alpha": 1},
        {"max_depth": 6, "n_estimators": 100},
    ]
    assert {"lasso", "ridge"} <= set(results.verdict().tied)
    assert "polynomial_regression" not in results.verdict().tied
