"""Plain functions and scikit-learn's scorers as metrics."""

import numpy as np
import pytest
from sklearn import metrics as sk

from fitrank import ConfigError
from fitrank.metrics import Output, Truth, get_metric, metric_name

RNG = np.random.default_rng(0)
CHANCE = RNG.random(80)
CODES = (RNG.random(80) < CHANCE).astype(int)
WORDS = np.array(["no", "yes"])
TRUTH = Truth(CODES, 2, 1, labels=WORDS)
OUTPUT = Output((CHANCE > 0.5).astype(int), np.column_stack([1 - CHANCE, CHANCE]))


def as_metric(function):
    return get_metric(metric_name(function))


def missed(truth, predicted):
    return np.mean((truth == "yes") & (predicted == "no"))


def worst(truth, predicted):
    return np.quantile(abs(truth - predicted), 0.9)


def sharpness(y_true, y_proba):
    return np.mean(y_proba[y_true == 1])


def test_a_plain_function_shows_its_direction_and_what_it_reads():
    for function, sign, expected in (
        (missed, -1, np.mean((CODES == 1) & (CHANCE <= 0.5))),
        (sharpness, 1, CHANCE[CODES == 1].mean()),
    ):
        metric = as_metric(function)
        assert (metric.name, metric.sign) == (function.__name__, sign)
        assert metric.score(TRUTH, OUTPUT) == pytest.approx(expected)
    metric = as_metric(worst)
    assert metric.sign == -1 and "regression" in metric.tasks
    assert metric.score(Truth(CHANCE), Output(CHANCE / 2)) == worst(CHANCE, CHANCE / 2)


def test_a_scorer_brings_its_options_sign_and_response():
    f2 = as_metric(sk.make_scorer(sk.fbeta_score, beta=2))
    assert f2.score(TRUTH, OUTPUT) == sk.fbeta_score(CODES, OUTPUT.predicted, beta=2)
    of_no = as_metric(sk.make_scorer(sk.recall_score, pos_label="no"))
    assert of_no.score(TRUTH, OUTPUT) == sk.recall_score(CODES, OUTPUT.predicted, pos_label=0)
    area = as_metric(sk.make_scorer(sk.roc_auc_score, response_method="predict_proba", max_fpr=0.2))
    assert area.score(TRUTH, OUTPUT) == sk.roc_auc_score(CODES, CHANCE, max_fpr=0.2)
    loss = as_metric(sk.make_scorer(sk.mean_pinball_loss, greater_is_better=False, alpha=0.9))
    assert (loss.sign, loss.score(Truth(np.ones(2)), Output(np.zeros(2)))) == (-1, 0.9)


def test_scikit_learns_own_metrics_become_the_built_in_ones():
    macro = sk.make_scorer(sk.f1_score, average="macro")
    names = map(metric_name, (sk.f1_score, sk.log_loss, macro, sk.get_scorer("roc_auc")))
    assert list(names) == ["f1", "log_loss", "f1_macro", "roc_auc"]


def test_different_functions_never_share_a_name():
    def beyond(limit):
        return lambda truth, predicted: np.mean(abs(truth - predicted) > limit)

    functions = [beyond(1), beyond(2), *(sk.make_scorer(sk.fbeta_score, beta=b) for b in (1, 3))]
    names = list(map(metric_name, functions))
    assert len(set(names)) == 4 and names == list(map(metric_name, functions))


@pytest.mark.parametrize(
    ("metric", "told"),
    [
        (lambda truth, predicted: np.mean(truth - predicted), "greater_is_better"),
        (lambda estimator, X, y: 0, "must take the truth and the predictions"),
        (3, "a name, a function or a scorer"),
    ],
)
def test_what_cannot_be_a_metric_is_refused(metric, told):
    with pytest.raises(ConfigError, match=told):
        metric_name(metric)
