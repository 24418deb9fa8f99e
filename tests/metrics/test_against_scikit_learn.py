from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from fitrank.errors import ConfigError
from fitrank.metrics import Output, Truth, get_metric, refusal

UNFIT = [
    name
    for name in sk.get_scorer_names()
    if name.endswith("_samples")
    or any(word in name for word in ("mutual", "rand_", "complete", "homog", "fowlkes", "v_meas"))
]
NO_WEIGHTS_IN_SCIKIT_LEARN = {
    "positive_likelihood_ratio",
    "neg_negative_likelihood_ratio",
    "neg_max_error",
    "roc_auc_ovo",
    "roc_auc_ovo_weighted",
}


class Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, output):
        self.output, self.classes_ = output, np.arange(output.probabilities.shape[1])

    def predict(self, X):
        return self.output.predicted

    def predict_proba(self, X):
        return self.output.probabilities


class Regressor(RegressorMixin, BaseEstimator):
    def __init__(self, output):
        self.output = output

    def predict(self, X):
        return self.output.predicted


def problem(seed, n_classes, weighted, n=90):
    rng = np.random.default_rng(seed)
    weight = rng.uniform(0.1, 3, n) if weighted else None
    if not n_classes:
        values = rng.integers(1, 30, n).astype(float)
        return Truth(values, weight=weight), Output(values * rng.uniform(0.5, 2, n))
    values = rng.permutation(np.arange(n) % n_classes)
    values[: n // 4] = 0
    # Small whole numbers make many scores tie.
    odds = rng.integers(1, 5, (n, n_classes)) + np.eye(n_classes)[values]
    output = Output(odds.argmax(1), odds / odds.sum(1, keepdims=True))
    return Truth(values, n_classes, 1 if n_classes == 2 else None, weight), output


@pytest.mark.parametrize("name", sorted(set(sk.get_scorer_names()) - set(UNFIT)))
def test_every_scorer_name_gives_scikit_learns_value(name):
    metric, compared = get_metric(name), 0
    for seed, n_classes in enumerate((0, 0, 2, 2, 3, 5)):
        for weighted in (False, name not in NO_WEIGHTS_IN_SCIKIT_LEARN):
            truth, output = problem(seed, n_classes, weighted, n=90 + seed)
            if refusal(metric, truth, range(n_classes), "y"):
                continue
            model = (Classifier if n_classes else Regressor)(output)
            weight = {"sample_weight": truth.weight} if weighted else {}
            expected = sk.get_scorer(name)(model, None, truth.values, **weight)
            assert metric.sign * metric.score(truth, output) == pytest.approx(expected, rel=1e-10)
            compared += 1
    assert compared


@pytest.mark.parametrize("name", UNFIT)
def test_a_scorer_of_another_task_is_refused_with_one_that_fits(name):
    with pytest.raises(ConfigError, match=r"Try \w+"):
        get_metric(name)


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=12),
    st.sampled_from(["macro", "weighted", "micro"]),
    st.sampled_from([0.5, 1, 2]),
    st.sampled_from([5, 300]),
)
def test_averages_cover_the_classes_that_are_present(rows, how, beta, n_classes):
    actual, predicted = np.array(rows).T
    expected = sk.fbeta_score(actual, predicted, beta=beta, average=how, zero_division=0)
    output = Output(predicted.astype(np.uint8))
    found = get_metric(f"fbeta_{how}@{beta}").score(Truth(actual, n_classes), output)
    assert found == pytest.approx(expected)


@given(st.integers(0, 10**6), st.booleans())
def test_metrics_without_a_scorer_name_agree_too(seed, weighted):
    truth, output = problem(seed, 4, weighted)
    pair, weight = (truth.values, output.predicted), {"sample_weight": truth.weight}
    assert get_metric("cohen_kappa").score(truth, output) == pytest.approx(
        sk.cohen_kappa_score(*pair, **weight)
    )
    assert get_metric("top_k_accuracy@3").score(truth, output) == pytest.approx(
        sk.top_k_accuracy_score(truth.values, output.probabilities, k=3, **weight)
    )
    truth, output = problem(seed, 0, weighted)
    assert get_metric("pinball@0.8").score(truth, output) == pytest.approx(
        sk.mean_pinball_loss(truth.values, output.predicted, alpha=0.8, sample_weight=truth.weight)
    )


def test_a_macro_average_can_be_held_to_some_classes():
    truth, output = problem(0, 5, weighted=True)
    held, pair = replace(truth, averaged=(0, 3)), (truth.values, output.predicted)
    options = {"labels": [0, 3], "average": "macro", "sample_weight": truth.weight}
    areas = [
        sk.roc_auc_score(truth.values == c, output.probabilities[:, c], sample_weight=truth.weight)
        for c in (0, 3)
    ]
    for name, expected in {
        "f1_macro": sk.f1_score(*pair, **options),
        "balanced_accuracy": sk.recall_score(*pair, **options),
        "roc_auc_ovr": np.mean(areas),
        "f1_weighted": sk.f1_score(*pair, average="weighted", sample_weight=truth.weight),
    }.items():
        assert get_metric(name).score(held, output) == pytest.approx(expected)


def test_auc_on_rows_enough_for_two_threads():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 900_000)
    scores = (truth / 5 + rng.normal(size=len(truth)) - 0.1).round(4)
    found = get_metric("roc_auc").score(Truth(truth, 2), Output(truth, margins=scores))
    assert found == pytest.approx(sk.roc_auc_score(truth, scores), abs=1e-12)
