"""Files written for earlier scikit-learn releases keep their meaning."""

import json

import generated
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fitrank import ConfigError
from fitrank.models import make_settings

TABLE = generated.classes(120)
LOG_LOSS = {"primary_metric": "neg_log_loss"}
NAMED, BY_CLASS = (
    {"name": "logistic_regression"},
    {"class": "sklearn.linear_model.LogisticRegression"},
)


def scores(model, params):
    grid = {name: [value] for name, value in params.items()}
    results = generated.run(TABLE, [model | {"params": grid}], evaluation=LOG_LOSS)
    assert json.loads(results.leaderboard().best_params[0]) == params
    return results.trials().score


@pytest.mark.parametrize(
    ("model", "old", "new"),
    [
        (NAMED, {"C": 0.1}, {"alpha": 10}),
        (BY_CLASS, {"C": 0.1, "penalty": "l2", "n_jobs": 2}, {"alpha": 10}),
        (NAMED, {"C": 0.1, "penalty": None}, {"alpha": 0}),
        (BY_CLASS, {"C": 0.5, "penalty": "l1"}, {"alpha": 2, "l1_ratio": 1}),
        (NAMED, {"penalty": "elasticnet", "l1_ratio": 0.5}, {"l1_ratio": 0.5}),
    ],
)
def test_c_and_penalty_score_as_their_successors_do(model, old, new):
    np.testing.assert_array_equal(scores(model, old), scores(model, new))


def test_a_logistic_regression_inside_a_pipeline_fits_with_no_warning():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=4))
    (made,) = make_settings([("m", pipeline)], [{"m__logisticregression__penalty": "l1"}])
    model = made.model.estimator.fit(TABLE.drop(columns="y"), TABLE.y)
    assert (model.alpha, model.l1_ratio) == (0.25, 1)


def test_an_unknown_penalty_is_refused():
    with pytest.raises(ConfigError, match="penalty is 'l3'"):
        scores(NAMED, {"penalty": "l3"})
