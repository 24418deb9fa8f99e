import numpy as np
import pytest

from fitrank.errors import ConfigError
from fitrank.metrics import MISTAKES, Costs, Truth, advise, get_metric, refusal

RARE = Truth(np.repeat([0, 1], [90, 10]), 2, 1)
UNNAMED = Truth(RARE.values, 2)
THREE = Truth(np.arange(90) % 3, 3)
AMOUNTS = Truth(np.arange(-1.0, 9))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("neg_log_loss", "log_loss"),
        ("RMSE", "root_mean_squared_error"),
        ("tpr", "recall"),
        ("fbeta_macro@2.0", "fbeta_macro@2"),
        ("neg_pinball@.25", "pinball@0.25"),
    ],
)
def test_a_name_has_one_canonical_form(typed, name):
    assert get_metric(typed).name == name


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("f1_marco", '"f1_macro"'),
        ("fbta@3", '"fbeta@3"'),
        ("fbeta", "fbeta@2"),
        ("r2@3", "no parameter"),
        ("pinball@1", "between 0 and 1"),
        ("ndcg@2.5", "whole number"),
        ("lift@nan", "at most 1"),
    ],
)
def test_a_wrong_name_says_what_to_type(typed, message):
    with pytest.raises(ConfigError, match=message):
        get_metric(typed)


@pytest.mark.parametrize(
    ("name", "truth", "says", "suggests"),
    [
        ("r2", RARE, "measures regression", "f1_macro"),
        ("wer", AMOUNTS, "measures text", "root_mean_squared_error"),
        ("f1", THREE, "3 classes", "f1_macro"),
        ("fbeta@3", THREE, "3 classes", "fbeta_macro@3"),
        ("roc_auc", THREE, "3 classes", "roc_auc_ovr"),
        ("recall", UNNAMED, "a: 90 rows, b: 10 rows). Name it with data.positive", "recall_macro"),
        ("mape", AMOUNTS, "that is 0", "mean_absolute_error"),
        ("rmsle", AMOUNTS, "negative", "mean_absolute_error"),
        ("cost", RARE, "decision.costs", "f1_macro"),
        ("top_k_accuracy", RARE, "1 for every model", "accuracy"),
    ],
)
def test_an_unfit_metric_is_refused_with_one_that_fits(name, truth, says, suggests):
    classes = "abc"[: truth.n_classes]
    reason = refusal(get_metric(name), truth, classes, "y")
    assert says in reason
    assert f"ry {suggests}" in reason
    assert refusal(get_metric(suggests), truth, classes, "y") is None


def test_a_metric_that_is_the_same_for_either_class_needs_no_positive_one():
    for name in ("roc_auc", "log_loss", "ks", "brier_score", "matthews_corrcoef"):
        assert refusal(get_metric(name), UNNAMED, "ab", "y") is None


def test_the_target_alone_chooses_by_balance_and_costs():
    chosen = [advise(truth).primary for truth in (RARE, THREE, AMOUNTS)]
    assert chosen == ["f1_macro", "f1_weighted", "root_mean_squared_error"]
    assert advise(Truth(RARE.values, 2, 1, costs=Costs(np.eye(2)))).primary == "cost"


@pytest.mark.parametrize(
    "truth", [Truth(RARE.values, 2, 1, costs=Costs(np.eye(2))), Truth(np.ones(3), costs=Costs())]
)
def test_every_answer_leads_to_metrics_that_fit(truth):
    for answer in MISTAKES["classification" if truth.n_classes else "regression"]:
        advice = advise(truth, answer)
        for name in (advice.primary, *advice.secondary):
            assert refusal(get_metric(name), truth, "ab", "y") is None


def test_a_mistake_about_one_class_is_refused_when_there_are_three():
    with pytest.raises(ConfigError, match="there are 3"):
        advise(THREE, "miss")
