"""What is fitted when no models are listed."""

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fitrank import ConfigError
from fitrank.config import ModelSpec
from fitrank.models import Shape, get_family, portfolio

QUICK = {"cv": 2}


def normal(n_rows, n_columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x"), rng


@pytest.mark.parametrize("size", [(12, 1), (300, 3000), (4000, 20), (80_000, 30), (10**7, 30)])
@pytest.mark.parametrize(
    "traits",
    [
        {},
        {"least": 0, "skewed": True, "quantile": 0.9},
        {"least": 1, "power": 2, "seconds": 3600},
        {"n_classes": 2, "lopsided": True, "seconds": 3600},
        {"n_classes": 30},
    ],
)
def test_every_shape_gets_unlike_models_with_parameters_that_they_have(size, traits):
    specs, reason = portfolio(Shape(n_rows=size[0], n_columns=size[1], **traits))
    task = "classification" if "n_classes" in traits else "regression"
    assert len({spec["name"] for spec in specs}) >= 2
    for spec in map(ModelSpec.model_validate, specs):
        family = get_family(spec.name, task)
        valid = {*family.build(task)[0].get_params(), *family.keywords}
        for grid in spec.params if isinstance(spec.params, list) else [spec.params]:
            assert grid.keys() <= valid
        assert spec.name in reason


def test_units_change_nothing():
    X, rng = normal(150, 3)
    table = X.assign(y=np.exp(X.x0 + X.x1 * X.x2 / 2 + rng.normal(size=150) / 5))
    rescaled = table.assign(y=table.y * 1e-6, x1=table.x1 * 1024)
    every = QUICK | {"search": "grid"}
    usual, small = (
        generated.ranked(generated.run(each, None, evaluation=every)).cv_root_mean_squared_error
        for each in (table, rescaled)
    )
    assert {"gam_2", "nystroem", "lightgbm", "extra_trees"} <= set(usual.index)
    pd.testing.assert_series_equal(small * 1e6, usual, rtol=1e-4)


def test_a_zero_among_the_test_rows_rules_out_the_logarithm():
    X, _ = normal(60, 2)
    table = X.assign(y=np.exp(X.x0))
    table.loc[train_test_split(table, test_size=0.2, random_state=42)[1].index[0], "y"] = 0
    board = generated.run(table, None, evaluation=QUICK).leaderboard()
    assert "poisson_gam" in set(board.model)
    assert "gam_2" not in set(board.model)


def test_counts_are_predicted_as_well_as_by_the_true_kind_of_model():
    X, rng = normal(3000, 3)
    y = rng.poisson(np.exp(-0.5 + 0.7 * X.x0 - 0.4 * X.x1))
    evaluation = QUICK | {"primary_metric": "mean_poisson_deviance"}
    results = generated.run(X.assign(y=y)[:600], None, task="regression", evaluation=evaluation)
    assert "failed" not in set(results.leaderboard().status)
    models = results.best_model(), PoissonRegressor(alpha=0).fit(X[:600], y[:600])
    ours, theirs = (mean_poisson_deviance(y[600:], each.predict(X[600:])) for each in models)
    assert ours < 1.02 * theirs


def test_a_few_telling_columns_are_found_among_many():
    X, _ = normal(600, 400)
    y = (X.x7 > 0.5) | (X.x300 > 0.5)
    model = generated.run(pd.concat([X, y.rename("y")], axis=1)[:200], None, evaluation=QUICK)
    assert (model.best_model().predict(X[200:]) == y[200:]).mean() > 0.9


@pytest.mark.parametrize(("name", "law"), [("gam", "abs(x0) + x1 ** 2"), ("nystroem", "x0 * x1")])
def test_a_basis_follows_what_a_line_cannot_among_useless_columns(name, law):
    table = normal(400, 6)[0].eval(f"y = {law}")
    errors = generated.ranked(generated.run(table, [name, "ridge"])).cv_root_mean_squared_error
    assert errors[name] < errors["ridge"] / 2


@pytest.mark.parametrize("columns", [["colour"], make_column_selector("colour")])
def test_a_pipeline_that_picks_columns_by_name_gets_them_under_auto(columns):
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), columns))
    table = generated.mixed(120)
    table["y"] = np.where(table.colour == "red", "yes", "no")
    models = [make_pipeline(encode, BernoulliNB())]
    assert generated.run(table, models, preprocessing="auto").verdict().test.value == 1


def test_a_users_pipeline_competes_beside_the_portfolio_on_the_raw_columns():
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["colour"]))
    own = {
        "name": "own",
        "estimator": make_pipeline(encode, BernoulliNB()),
        "preprocessing": "none",
    }
    table = generated.mixed(120)
    table["y"] = np.where(table.colour == "red", "yes", "no")
    board = generated.ranked(generated.run(table, ["auto", own], evaluation=QUICK))
    assert {"own", "logistic_regression", "lightgbm"} <= set(board.index)
    assert board.iloc[:, 4]["own"] == 1


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"name": "auto", "calibrate": "sigmoid"}, "takes no options"),
        ({"name": "knn", "preprocessing": "smooth"}, "Set preprocessing: auto"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(model, message):
    with pytest.raises(ConfigError, match=message):
        generated.run(generated.classes(), [model])
