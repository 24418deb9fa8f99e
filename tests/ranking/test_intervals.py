import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ranking_cases import RMSE, judge_of, right_at, scored
from scipy import stats
from sklearn.metrics import roc_auc_score

from fitrank.metrics import Costs, Output, Truth, get_metric
from fitrank.ranking import around, expected_score, sample_noise, score_interval, ties_and_limit

MAE = get_metric("mean_absolute_error")
ACCURACY = get_metric("accuracy")


def mean_of(values):
    return MAE.prepare(Truth(np.zeros(len(values))), Output(values))


def interval(values, units=None, ordered=False):
    """For the mean of numbers that are far above 0, where the interval is all but symmetric."""
    return score_interval(MAE, Truth(np.zeros(len(values))), Output(values), units, ordered)


def tied_with_best(statistics, greater_is_better, n_resamples=1000):
    merits = np.array([each.value() for each in statistics]) * (1 if greater_is_better else -1)
    return ties_and_limit(merits, sample_noise(statistics, None, False, n_resamples, 0), 0)[0]


@pytest.mark.parametrize("right", [100, 180, 198, 200])
def test_accuracy_gets_wilsons_interval(right):
    y = np.tile([0, 1], 100)
    output = Output(np.where(np.arange(200) < right, y, 1 - y))
    found = score_interval(ACCURACY, Truth(y, 2), output)
    expected = stats.binomtest(right, 200).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.006)


def test_auc_agrees_with_scipys_bootstrap():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    chance = 0.25 * y + 0.75 * rng.random(400)
    found = score_interval(get_metric("roc_auc"), Truth(y, 2, 1), scored(chance))
    expected = stats.bootstrap(
        (y, chance), roc_auc_score, paired=True, n_resamples=400, method="percentile", rng=0
    ).confidence_interval
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.01)


def test_perfect_recall_of_three_rows_is_far_from_certain():
    y = np.repeat([0, 1], [997, 3])
    assert score_interval(get_metric("recall"), Truth(y, 2, 1), Output(y)).low < 0.5


@pytest.mark.parametrize("mistakes", [0, 1])
def test_a_cost_is_never_below_that_of_the_cheapest_outcome(mistakes):
    y = np.tile([0, 1], 15)
    truth = Truth(y, 2, 1, costs=Costs(np.array([[0.0, 1], [5, 0]])))
    output = Output(np.where(np.arange(30) < mistakes, 1 - y, y))
    found = score_interval(get_metric("cost"), truth, output)
    assert 0 <= found.low <= found.value < found.high


def test_groups_count_once_however_many_rows_they_have():
    values = 500 + np.random.default_rng(0).standard_normal(30)
    found = interval(values.repeat(20), units=np.arange(30).repeat(20) * 7)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.03)


def test_errors_that_drift_in_time_widen_the_interval():
    values = 5 + np.sin(np.arange(1000) / 150)
    by_rows, by_time = interval(values), interval(values, np.arange(1000), ordered=True)
    assert by_time.high - by_time.low > 5 * (by_rows.high - by_rows.low)


@given(
    st.floats(0, 1),
    st.floats(0, 100),
    st.sampled_from([(0, 1), (-1, 1), (0, np.inf), (-np.inf, 1), (-np.inf, np.inf)]),
)
def test_an_interval_holds_its_value_within_the_bounds(value, error, bounds):
    found = around(value, error, 10, bounds, 30)
    assert bounds[0] <= found.low <= found.value == value <= found.high <= bounds[1]
    assert np.isfinite([found.low, found.high]).all()


@pytest.mark.parametrize(
    ("rows_a_unit", "n_units", "repeats"), [(1, 500, 1), (9, 5, 1), (3, 60, 3)]
)
def test_the_noise_of_a_mean_over_folds_is_the_standard_error(rows_a_unit, n_units, repeats):
    rng = np.random.default_rng(0)
    values = 500 + rng.standard_normal(n_units)
    units = np.concatenate([rng.permutation(n_units) for _ in range(repeats)]).repeat(rows_a_unit)
    truth = Truth(np.zeros(len(units)))
    judge = judge_of(truth, MAE.name, 5 * repeats, units, repeats=repeats)
    found = [expected_score(judge, Output(values[units]), seed) for seed in range(10)]
    reach = np.mean([each.high - each.low for each in found]) / 2
    # The final model is none of the folds' own, for which the expected score allows 15%.
    expected = 1.15 * stats.t.ppf(0.975, n_units - 1) * stats.sem(values)
    assert reach == pytest.approx(expected, rel=0.1)


def test_two_systems_tie_when_a_paired_t_test_sees_no_gap():
    rng = np.random.default_rng(0)
    first, noise = 9 + rng.standard_normal(200), 0.1 * rng.standard_normal(200)
    noise -= noise.mean()
    for t, expected in [(1.7, True), (2.3, False)]:
        pair = [mean_of(first + noise + t * stats.sem(noise)), mean_of(first)]
        assert tied_with_best(pair, greater_is_better=False) == [expected, True]


def test_equally_good_systems_are_rarely_told_apart():
    rng = np.random.default_rng(0)
    truth = Truth(np.tile([0, 1], 100), 2)

    def systems():
        return [ACCURACY.prepare(truth, Output(right_at(truth, 0.8, rng))) for _ in range(8)]

    split = [not all(tied_with_best(systems(), True, n_resamples=200)) for _ in range(300)]
    assert 0.01 < np.mean(split) < 0.08


def test_a_copy_ties_and_a_system_worse_on_every_unit_does_not():
    y = np.arange(1.0, 31)
    statistics = [get_metric(RMSE).prepare(Truth(y), Output(y + off)) for off in (1, 2, 1)]
    assert tied_with_best(statistics, False) == [True, False, True]
