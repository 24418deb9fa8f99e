from dataclasses import replace

import numpy as np
import pytest
from decisions.worlds import MISS_COSTS_5, margins, stated, world
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.calibration import calibration_curve

from fitrank.decisions import CURVES, curve
from fitrank.errors import ConfigError
from fitrank.metrics import Output, Truth, Unscorable

TRUTH, CHANCE = world(0, 2000, MISS_COSTS_5)
TIED = CHANCE.round(2)
WEIGHT = np.random.default_rng(1).integers(0, 4, 2000)
WEIGHTED = replace(TRUTH, weight=WEIGHT * 1.0)


def test_roc_equals_scikit_learns():
    table = curve("roc", WEIGHTED, stated(TIED))
    rate, recall, thresholds = metrics.roc_curve(
        TRUTH.values, TIED, sample_weight=WEIGHT, drop_intermediate=False
    )
    assert np.allclose(table["false_positive_rate"], rate)
    assert np.allclose(table["recall"], recall)
    assert np.array_equal(table["threshold"][1:], thresholds[1:])


def test_precision_recall_equals_scikit_learns():
    table = curve("precision_recall", WEIGHTED, stated(TIED))
    precision, recall, _ = metrics.precision_recall_curve(TRUTH.values, TIED, sample_weight=WEIGHT)
    assert np.allclose(table["precision"], precision[-2::-1])
    assert np.allclose(table["recall"], recall[-2::-1])


def test_the_widest_ks_gap_is_scipys_statistic_even_when_thinned():
    expected = ks_2samp(CHANCE[TRUTH.values == 1], CHANCE[TRUTH.values == 0]).statistic
    assert curve("ks", TRUTH, stated(CHANCE), 20)["gap"].max() == pytest.approx(expected)


def test_gain_and_lift_count_the_positives_among_the_top_rows():
    found = TRUTH.values[np.argsort(-CHANCE)[:200]].sum() / TRUTH.values.sum()
    assert curve("gain", TRUTH, stated(CHANCE))["gain"][200] == pytest.approx(found)
    assert curve("lift", TRUTH, stated(CHANCE))["lift"][199] == pytest.approx(found / 0.1)


def test_calibration_equals_scikit_learns():
    table = curve("calibration", TRUTH, stated(CHANCE))
    observed, predicted = calibration_curve(TRUTH.values, CHANCE, n_bins=10, strategy="quantile")
    assert np.allclose(table["observed"], observed, atol=0.006)
    assert np.allclose(table["predicted"], predicted, atol=0.002)


def test_the_cost_curve_runs_from_flagging_every_row_to_flagging_none():
    table, share = curve("cost", TRUTH, stated(CHANCE.round()), 50), TRUTH.values.mean()
    assert table["cost"][[0, -1]] == pytest.approx([1 - share, 5 * share])
    assert np.array_equal(table["profit"], -table["cost"])


def test_net_benefit_follows_its_definition():
    table, flagged = curve("decision", TRUTH, stated(TIED), 10), TIED >= 0.2
    hits = TRUTH.values[flagged].sum()
    assert table["threshold"][1] == 0.2
    assert table["net_benefit"][1] == pytest.approx((hits - (flagged.sum() - hits) / 4) / 2000)
    assert table["flag_all"][1] == pytest.approx(np.where(TRUTH.values, 1, -0.25).mean())


def test_twice_the_area_under_the_murphy_diagram_is_the_brier_score():
    table = curve("murphy", WEIGHTED, stated(CHANCE))
    brier = metrics.brier_score_loss(TRUTH.values, CHANCE, sample_weight=WEIGHT)
    assert 2 * np.trapezoid(table["cost"], table["threshold"]) == pytest.approx(brier, abs=1e-4)


@pytest.mark.parametrize("name", CURVES)
def test_a_weight_counts_as_repeated_rows(name):
    rows = np.repeat(np.arange(2000), WEIGHT)
    weighted = curve(name, WEIGHTED.take(WEIGHT > 0), stated(TIED[WEIGHT > 0]))
    for column, values in curve(name, TRUTH.take(rows), stated(TIED[rows])).items():
        assert np.allclose(weighted[column], values)


@pytest.mark.parametrize("name", CURVES)
def test_a_thinned_curve_is_a_short_finite_table(name):
    columns = np.array(list(curve(name, WEIGHTED, stated(CHANCE), 100).values()))
    assert 10 <= columns.shape[1] <= 102
    assert np.isfinite(columns).all()


def test_margins_serve_the_curves_of_order_only():
    by_margin = curve("roc", TRUTH, margins(CHANCE - 0.5))
    assert np.array_equal(by_margin["recall"], curve("roc", TRUTH, stated(CHANCE))["recall"])
    with pytest.raises(Unscorable, match="calibrate"):
        curve("murphy", TRUTH, margins(CHANCE))


def test_one_of_many_classes_is_set_against_the_rest():
    truth, output = Truth(np.arange(3), 3), Output(np.arange(3), np.eye(3))
    assert curve("roc", replace(truth, positive=2), output)["recall"].tolist() == [0, 1, 1]
    with pytest.raises(Unscorable, match="about one class"):
        curve("roc", truth, output)


def test_an_unknown_curve_names_the_nearest():
    with pytest.raises(ConfigError, match='Did you mean "murphy"'):
        curve("murphey", TRUTH, stated(CHANCE))
