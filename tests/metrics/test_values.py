"""Values worked by hand, counted by brute force, or computed by SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from fitrank.metrics import Costs, Output, Truth, Unscorable, get_metric
from fitrank.systems import score

SICK = [1] * 10 + [0] * 90
LABELS = "accuracy balanced_accuracy precision recall f1 f1_macro f1_weighted matthews_corrcoef"
NUMBERS = "mae rmse median_absolute_error max_error mape r2"
PRICES = [200, 250, 300, 350, 400]


@pytest.mark.parametrize(
    ("names", "truth", "predicted", "expected"),
    [
        (
            LABELS,
            SICK,
            [1] * 6 + [0] * 91 + [1] * 3,
            [0.93, 0.7833, 0.6667, 0.6, 0.6316, 0.7965, 0.9284, 0.594],
        ),
        (LABELS, SICK, [0] * 100, [0.9, 0.5, 0, 0, 0, 0.4737, 0.8526, 0]),
        (LABELS, SICK, [1] * 100, [0.1, 0.5, 0.1, 1, 0.1818, 0.0909, 0.0182, 0]),
        (
            "specificity fpr tpr net_benefit@0.2",
            SICK,
            [1] * 6 + [0] * 91 + [1] * 3,
            [87 / 90, 3 / 90, 0.6, 0.0525],
        ),
        (NUMBERS, PRICES, [210, 240, 310, 340, 410], [10, 10, 10, 10, 0.0354, 0.98]),
        (NUMBERS, PRICES, [200, 250, 300, 350, 450], [10, 22.3607, 0, 50, 0.025, 0.9]),
        ("roc_auc", [0, 0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.45], [1]),
        ("accuracy", [0, 0, 0, 1, 1], [0] * 5, [0.6]),
        ("neg_log_loss", [1, 0, 1, 1], [0.99, 0.01, 0.99, 0.01], [1.15883]),
        ("neg_log_loss", [1, 0, 1, 1], [0.8, 0.2, 0.8, 0.4], [0.39643]),
        ("mape mae", [1, 100, 1000], [3, 102, 1002], [0.674, 2]),
        ("rmsle rmse", [100, 1000, 100000], [200, 1000, 100000], [0.397323, 57.735]),
        ("rmsle rmse", [100, 1000, 100000], [100, 1000, 100100], [0.000577, 57.735]),
        ("expectile@0.9", [10, 10], [8, 13], [(0.9 * 4 + 0.1 * 9) / 2]),
        ("gain@0.25 lift@0.25", [1, 1, 0, 0, 0, 1], [9, 5, 5, 2, 2, 2], [1.25 / 3, 5 / 3]),
    ],
)
def test_worked_values(names, truth, predicted, expected):
    found = [score(name, truth, predicted) for name in names.split()]
    assert found == pytest.approx(expected, abs=5e-5)


# Signed zeros, neighbours one bit apart, and a pair whose bits differ only in being inverted.
AWKWARD = [0.0, -0.0, 0.5, np.nextafter(0.5, 1), -2.0, np.nextafter(2, 0), 5e-324, -1e300]
SCORES = st.lists(st.sampled_from(AWKWARD) | st.floats(-9, 9), min_size=1, max_size=15)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")
@given(SCORES, SCORES, st.booleans())
def test_pair_metrics_equal_counting_all_pairs(positives, negatives, weighted):
    values = np.repeat([1, 0], [len(positives), len(negatives)])
    scores = np.array(positives + negatives)
    truth = Truth(values, 2, 1, np.ones(len(values)) if weighted else None)
    agree, disagree = (f.outer(positives, negatives).mean() for f in (np.greater, np.less))
    expected = {
        "concordance": agree,
        "discordance": disagree,
        "gini": agree - disagree,
        "roc_auc": (1 + agree - disagree) / 2,
        "ks": stats.ks_2samp(positives, negatives, method="asymp").statistic,
        "average_precision": sk.average_precision_score(values, scores),
    } | ({"concordant_discordant_ratio": agree / disagree} if disagree else {})
    found = {
        name: get_metric(name).score(truth, Output(values, margins=scores)) for name in expected
    }
    assert found == pytest.approx(expected)


def test_two_scores_whose_bits_mirror_each_other_do_not_tie():
    assert score("roc_auc", [0, 1], [-2.0, np.nextafter(2, 0)]) == 1


@given(st.integers(0, 10**6), st.integers(1, 50))
def test_gain_is_the_share_of_positives_among_the_top_rows(seed, top):
    rng = np.random.default_rng(seed)
    truth, scores = rng.permutation(50) < 20, rng.normal(size=50)
    expected = truth[np.argsort(-scores)[:top]].sum() / 20
    assert score(f"gain@{top / 50}", truth, scores) == pytest.approx(expected)


def test_calibration_error_is_the_weighted_gap_of_the_calibration_curve():
    rng = np.random.default_rng(0)
    stated = rng.random(2000)
    truth = rng.random(2000) < stated**2
    observed, claimed = calibration_curve(truth, stated, n_bins=10, strategy="uniform")
    expected = np.average(abs(observed - claimed), weights=np.histogram(stated, 10, (0, 1))[0])
    assert score("calibration_error", truth, stated) == pytest.approx(expected)


def test_costs_come_by_cell_by_row_and_by_unit_of_error():
    cost, values, output = get_metric("cost"), np.array([0, 1, 1]), Output(np.array([1, 0, 1]))
    cells = np.array([[0, 1], [5, -3]])
    assert cost.score(Truth(values, 2, 1, costs=Costs(cells)), output) == 1
    by_row = Costs(cells * np.array([3, 6, 0])[:, None, None])
    assert cost.score(Truth(values, 2, 1, costs=by_row), output) == 11
    amounts = Truth(np.array([10.0, 10]), costs=Costs(under=3, over=1))
    assert cost.score(amounts, Output(np.array([8.0, 14]))) == 5


@pytest.mark.parametrize("name", ["r2", "explained_variance", "max_error", "mean_squared_error"])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_long_columns_and_large_offsets_lose_no_precision(name, offset):
    rng = np.random.default_rng(0)
    truth = offset + rng.normal(size=70_001)
    predicted = truth + rng.normal(size=len(truth))
    reference = getattr(sk, name, None) or getattr(sk, f"{name}_score")
    assert score(name, truth, predicted) == pytest.approx(reference(truth, predicted), abs=1e-9)


def test_margins_come_before_probabilities_and_face_the_positive_class():
    values, margins = np.array([0, 0, 1, 0]), np.array([-3.0, -2, -1, 1])
    output = Output(values, np.full((4, 2), 0.5), margins)
    found = get_metric("average_precision").score(Truth(values, 2, 0), output)
    assert found == pytest.approx(sk.average_precision_score(values == 0, -margins))


def test_a_class_with_no_rows_is_left_out_of_many_class_scores():
    rng = np.random.default_rng(0)
    values, probabilities = rng.integers(0, 3, 60), rng.dirichlet(np.ones(4), 60)
    truth, output = Truth(values, 4), Output(values, probabilities)
    each = [sk.roc_auc_score(values == code, probabilities[:, code]) for code in range(3)]
    assert get_metric("roc_auc_ovr").score(truth, output) == pytest.approx(np.mean(each))
    expected = sk.log_loss(values, probabilities, labels=range(4))
    assert get_metric("log_loss").score(truth, output) == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "truth", "output", "reason"),
    [
        ("roc_auc", Truth(np.array([0, 1]), 2), Output(np.array([0, 1])), "calibrate"),
        (
            "log_loss",
            Truth(np.array([0, 1]), 2),
            Output(np.zeros(2), margins=np.ones(2)),
            "calibrate",
        ),
        (
            "roc_auc",
            Truth(np.array([1, 1]), 2),
            Output(np.ones(2), margins=np.arange(2.0)),
            "one class",
        ),
        ("ks", Truth(np.array([1, 1]), 2), Output(np.ones(2), margins=np.arange(2.0)), "one class"),
        ("recall", Truth(np.array([0, 0]), 2, 1), Output(np.array([0, 1])), "no row is positive"),
        ("rmsle", Truth(np.ones(2)), Output(np.array([1, -0.5])), "negative"),
        ("mape", Truth(np.arange(2.0)), Output(np.ones(2)), "true value that is 0"),
        ("median_absolute_error", Truth(np.ones(3)), Output(np.array([1, 1, np.nan])), "NaN"),
        ("r2", Truth(np.full(7, 0.1)), Output(np.ones(7)), "all the same"),
        ("mse", Truth(np.ones(1)), Output(np.array([1e200])), "no finite number"),
    ],
)
def test_what_has_no_value_says_why_and_is_never_zero_or_nan(name, truth, output, reason):
    with pytest.raises(Unscorable, match=reason):
        get_metric(name).score(truth, output)
