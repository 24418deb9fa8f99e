import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from fitrank.analysis import slice_scores
from fitrank.metrics import Output, Truth, get_metric
from fitrank.ranking import Validation


def scored(column, truth=None, output=None, metric="mean_absolute_error", units=None):
    rows = np.arange(len(column))
    truth, output = truth or Truth(np.sin(rows)), output or Output(np.zeros(len(rows)))
    validation = Validation(truth, np.array([0, len(rows)]), rows, rows if units is None else units)
    return slice_scores(pd.DataFrame({"part": column}), validation, output, get_metric(metric), 0)


def sizes(column):
    return {each.value: each.rows for each in scored(column)}


def test_numbers_fall_into_ranges_and_gaps_stand_apart():
    ranges = ["0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 99"]
    assert sizes([*range(100), np.nan]) == dict.fromkeys(ranges, 20) | {"(missing)": 1}
    assert list(sizes([0.10001, 0.10002])) == ["0.10001", "0.10002"]


def test_a_time_of_day_is_shown_only_where_it_tells_slices_apart():
    times = pd.date_range("2024-01-01 08:30", periods=100, freq="D")
    assert next(iter(sizes(times))) == "2024-01-01 to 2024-01-20"
    assert len(sizes(pd.date_range("2024-01-01", periods=3, freq="h"))) == 3


def test_the_rarest_texts_are_pooled():
    common = [f"common {n:02}" for n in range(49)]
    found = sizes(pd.Categorical([*common, *common, "a", "b", "c"]))
    assert found == dict.fromkeys(common, 2) | {"(3 others)": 3}


def test_a_few_rows_get_no_score_and_one_group_no_interval():
    column, units = ["a"] * 9 + ["b"] * 20 + ["c"] * 20, np.repeat(range(7), [9, 20, *[4] * 5])
    few, one, five = (
        each.scores.get("mean_absolute_error") for each in scored(column, units=units)
    )
    assert few is None and one.low == one.high and five.low < five.high


def test_a_rates_interval_is_near_wilsons_and_no_flag_has_no_precision():
    true = np.tile(np.arange(200) % 2, 2)
    flagged = (np.arange(400) < 60).astype(int)
    some, none = scored(np.arange(400) // 200, Truth(true, 2, 1), Output(flagged), "accuracy")
    recall, wilson = some.scores["recall"], binomtest(30, 100).proportion_ci(method="wilson")
    assert (recall.low, recall.high) == pytest.approx(wilson, abs=0.015)
    assert "precision" not in none.scores and none.scores["recall"].high > 0


@pytest.mark.parametrize("group_size", [1, 10])
def test_equal_slices_are_seldom_pointed_out(group_size):
    """Uncorrected tests would point one out in about 25 of the 40 runs."""
    rng, units = np.random.default_rng(0), np.arange(2100) // group_size
    pointed = 0
    for _ in range(40):
        truth = Truth(rng.normal(size=2100)[units])
        pointed += any(each.gaps for each in scored(units % 20, truth, units=units))
    assert pointed <= 4


def test_a_slice_with_twice_the_error_is_pointed_out_against_the_others():
    part = np.arange(2000) % 20
    errors = np.random.default_rng(0).normal(size=2000) * np.where(part == 7, 2, 1)
    (found,) = [each for each in scored(part, Truth(errors)) if each.gaps]
    assert found.value == "7"
    assert found.gaps["mean_absolute_error"] == pytest.approx(np.abs(errors[part != 7]).mean())
