"""What the named models do beyond their libraries' own behaviour."""

import subprocess
import sys

import generated
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Lasso
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.preprocessing import StandardScaler

from fitrank import ConfigError, FitRankError


def test_listing_the_families_imports_no_learner():
    code = "import sys; from fitrank.models import FAMILIES; len(FAMILIES); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "fitrank.models.families.lightgbm" in loaded.stdout.split()
    assert {"sklearn", "lightgbm", "xgboost"}.isdisjoint(loaded.stdout.split())


def test_early_stopping_does_not_depend_on_what_the_classes_are_called():
    table = generated.classes(300)

    def scores(offset):
        params = {"class_weight": [{1 + offset: 2}], "n_estimators": [40]}
        model = {"name": "lightgbm", "params": params, "early_stopping": True}
        return generated.run(table.assign(y=table.y + offset), [model]).trials().score

    np.testing.assert_allclose(scores(1), scores(0))
    assert scores(1).mean() > 0.7


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("xgboost", {"booster": ["gblinear"]}, "gblinear takes no categories"),
        ("hist_gradient_boosting", {"max_bins": [2]}, "Raise max_bins to 4"),
    ],
)
def test_a_parameter_that_rules_out_text_columns_is_named(name, params, message):
    with pytest.raises(FitRankError, match=message):
        generated.run(generated.mixed(), [{"name": name, "params": params}], preprocessing="auto")


def counts(n_rows=400):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 3))).add_prefix("x")
    return table.assign(y=rng.poisson(np.exp(0.5 + 0.8 * table.x0 - 0.5 * table.x1)) * 1.0)


@pytest.mark.parametrize("name", ["poisson", "tweedie"])
def test_a_log_link_recovers_effects_that_multiply(name):
    results = generated.run(counts(), [name, "ridge"], task="regression")
    assert results.verdict().winner == name
    rows = pd.DataFrame({"x0": [0, 1, 0], "x1": [0, 0, 1], "x2": 0})
    np.testing.assert_allclose(np.log(results.best_model().predict(rows)), [0.5, 1.3, 0], atol=0.15)


@pytest.mark.parametrize(
    ("model", "shift", "message"),
    [
        ("gamma", 0, "needs a target above 0"),
        ("poisson", -1, "never negative"),
        ({"name": "ridge", "target": "log"}, 0, "needs values above 0"),
    ],
)
def test_a_target_outside_a_models_range_is_explained(model, shift, message):
    with pytest.raises(FitRankError, match=message):
        generated.run(counts().eval(f"y = y + {shift}"), [model], task="regression")


@pytest.mark.parametrize(
    ("form", "reference"),
    [
        ("standard", {"transformer": StandardScaler()}),
        ("log", {"func": np.log, "inverse_func": np.exp}),
    ],
)
def test_a_rescaled_target_scores_as_scikit_learns_wrapper_does(form, reference):
    table = counts().eval("y = 1000 * y + 0.5")
    model = {"name": "lasso", "params": {"alpha": [0.1]}, "target": form}
    results = generated.run(table, [model], task="regression")
    train = train_test_split(table, test_size=0.2, random_state=42)[0]
    theirs = cross_val_score(
        TransformedTargetRegressor(Lasso(0.1), **reference),
        train.drop(columns="y"),
        train.y,
        cv=KFold(5, shuffle=True, random_state=42),
        scoring="neg_root_mean_squared_error",
    )
    np.testing.assert_allclose(results.trials().score, -theirs, rtol=1e-4)


def test_classes_cannot_be_rescaled():
    with pytest.raises(ConfigError, match="Only a number can be rescaled"):
        generated.run(generated.classes(), [{"name": "knn", "target": "log"}])
