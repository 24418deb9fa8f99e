import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from fitrank import score
from fitrank.metrics import Output, Truth, get_metric, naive_errors, refusal


def test_wape_is_the_summed_error_over_the_summed_truth():
    assert score("wape", [0, 10, -30], [2, 7, -25]) == pytest.approx(10 / 40)


def test_mase_scales_each_row_by_the_training_steps_of_its_series():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"shop": np.repeat([0, 1, 2], 20), "day": np.tile(np.arange(20), 3)})
    table = table.assign(y=rng.normal(size=60) * 10.0**table.shop).sample(frac=1, random_state=0)
    train = table.day.to_numpy() < 15
    past = table[train].sort_values("day").groupby("shop").y
    steps = past.apply(lambda series: series.diff().abs().mean())
    y, day, shop = (table[name].to_numpy() for name in ("y", "day", "shop"))
    truth = Truth(y, naive_error=naive_errors(y, day, shop, np.flatnonzero(train))).take(~train)
    expected = (table.y.abs() / table.shop.map(steps))[~train].mean()
    assert get_metric("mase").score(truth, Output(np.zeros(15))) == pytest.approx(expected)


def test_a_series_that_is_new_or_flat_gets_the_mean_step_of_all():
    values, series = np.array([0, 4, 7, 7, 9.0]), np.array([0, 0, 1, 1, 2])
    assert naive_errors(values, None, series, slice(4)).tolist() == [4, 4, 2, 2, 2]


@pytest.mark.parametrize(
    ("name", "truth", "reason"),
    [
        ("mase", Truth(np.arange(3.0)), "data.time"),
        ("mase", Truth(np.ones(3), naive_error=naive_errors(np.ones(3))), "no series moves"),
        ("wape", Truth(np.zeros(3)), "every value is 0"),
        ("mean_tweedie_deviance@2", Truth(np.arange(3.0)), "a power below 2"),
    ],
)
def test_a_target_that_cannot_be_judged_is_refused_before_fitting(name, truth, reason):
    assert reason in refusal(get_metric(name), truth, [], "y")


@pytest.mark.parametrize("power", [None, 1, 1.3, 2, 3])
def test_the_tweedie_deviance_is_scikit_learns(power):
    rng = np.random.default_rng(0)
    truth, predicted, weight = rng.gamma(2, size=(3, 50))
    truth[:10] *= (power or 1.5) >= 2
    expected = sk.mean_tweedie_deviance(truth, predicted, power=power or 1.5, sample_weight=weight)
    name = "mean_tweedie_deviance" + (f"@{power}" if power else "")
    assert score(name, truth, predicted, weight=weight) == pytest.approx(expected)
