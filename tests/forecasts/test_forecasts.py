import numpy as np
import pandas as pd
import pytest
from generated import run
from structured import shops

from fitrank import ConfigError, DataError, load_model
from fitrank.models import FORECASTS, Forecast, find_clock

PANEL = {"time": "k", "group": "s", "preprocessing": "auto"}


def forecast(past, new, method):
    clock = find_clock(past.k.to_numpy(), past.s.nunique())
    return Forecast("k", "s", **clock, method=method).fit(past, past.y).transform(new)[:, 0]


def last_year(seed=0, months=48):
    rows = shops(seed, months=months)
    later = rows.k > rows.k.max() - pd.DateOffset(years=1)
    return rows[~later], rows[later]


def rmse(predicted, rows):
    return np.sqrt(np.mean((predicted - rows.y.to_numpy()) ** 2))


def test_naive_forecasts_repeat_the_last_value_and_the_last_cycle():
    past, later = last_year(months=41)
    past = past.sample(frac=1, random_state=0)
    by_shop = past.sort_values(["k"]).groupby("s").y
    np.testing.assert_allclose(forecast(past, later, "last_value"), later.s.map(by_shop.last()))
    a_year_before = later.assign(k=later.k - pd.DateOffset(years=1))[["s", "k"]].merge(past).y
    for years in (0, 3):
        new = later.assign(k=later.k + pd.DateOffset(years=years))
        np.testing.assert_allclose(forecast(past, new, "seasonal_naive"), a_year_before)


@pytest.mark.parametrize(
    ("frequency", "cycles"),
    [("ME", [12]), ("QS", [4]), ("W", [52]), ("B", [7, 365]), ("h", [24, 168]), ("YS", [])],
)
def test_the_cycles_follow_from_the_step(frequency, cycles):
    times = pd.date_range("1990", periods=40, freq=frequency, unit="us").to_numpy()
    assert find_clock(times, 1)["cycles"] == cycles


def test_times_at_no_regular_step_are_no_series():
    assert find_clock(np.random.default_rng(0).random(200), 1) is None


@pytest.mark.parametrize("cycle", [4, 7, 12])
@pytest.mark.parametrize("level", [50, -50])
def test_a_counter_shows_its_cycle_and_a_trend_goes_on(cycle, level):
    rng, steps = np.random.default_rng(cycle), np.arange(96)
    y = level + steps / 4 + rng.normal(0, 5, cycle)[steps % cycle] + rng.normal(0, 0.5, 96)
    rows = pd.DataFrame({"s": 7, "k": steps, "y": y})
    naive, smooth = (rmse(forecast(rows[:84], rows[84:], m), rows[84:]) for m in FORECASTS[1:])
    assert smooth < 0.7 * naive < 0.7 * 4


@pytest.mark.parametrize("method", FORECASTS)
@pytest.mark.parametrize("seed", range(6))
def test_ragged_series_and_odd_rows_get_a_finite_forecast_in_any_units(method, seed):
    rng, rows = np.random.default_rng(seed), shops(seed, months=(8, 14, 40)[seed % 3])
    rows["y"] = np.where(rng.random(len(rows)) < 0.4, 0, rows.y - 100 * (seed > 3))
    rows.loc[rows.s == rows.s[0], "y"] = 0
    past = rows[(rng.random(len(rows)) < 0.7) & (rows.index < len(rows) * 0.86)]
    odd = pd.DataFrame({"s": ["new", None], "k": pd.to_datetime(["2200-01-01", None])})
    new = pd.concat([rows, odd])
    predicted = forecast(past, new, method)
    assert np.abs(predicted).max() < 10 * rows.y.abs().max()
    assert predicted.min() >= 0 or seed > 3
    rescaled = forecast(past.assign(y=past.y / 1024), new, method)
    np.testing.assert_allclose(rescaled * 1024, predicted, atol=1e-6)


def test_a_naive_forecast_can_win_be_saved_and_predict(tmp_path):
    past, later = last_year()
    results = run(past, ["last_value", "seasonal_naive"], output={"refit": "all"}, **PANEL)
    assert results.verdict().winner == "seasonal_naive"
    results.export(tmp_path / "run")
    predicted = load_model(tmp_path / "run").predict(later.drop(columns="y"))
    np.testing.assert_allclose(predicted, forecast(past, later, "seasonal_naive"))


def test_a_model_gets_the_series_forecast_and_adds_what_other_columns_say():
    rows = shops(months=60, count=10)
    rows["s"] = pd.factorize(rows.s)[0]
    rows["offer"] = np.random.default_rng(0).integers(2, size=len(rows))
    rows["y"] += 40 * rows.offer
    past, later = rows[rows.k < "2025"], rows[rows.k >= "2025"]
    model = run(past, ["ridge"], output={"refit": "all"}, **PANEL).best_model()
    assert rmse(model.predict(later), later) < 0.7 * rmse(
        forecast(past, later, "seasonal_naive"), later
    )


def test_a_forecast_without_a_time_is_refused():
    with pytest.raises(ConfigError, match=r"data\.time"):
        run(shops(), ["seasonal_naive"], preprocessing="auto")


def test_series_named_in_words_do_not_break_a_run_with_no_preprocessing():
    rows = shops().assign(price=lambda rows: rows.y // 50)
    assert run(rows, ["ridge"], time="k", group="s").verdict().winner == "ridge"


def test_a_time_that_is_a_number_is_a_feature_unless_it_numbers_the_rows():
    def fitted(rows):
        return run(rows, ["ridge"], time="k", preprocessing="auto", output={"refit": "all"})

    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"k": np.arange(2000, 2020).repeat(20), "x": rng.normal(size=400)})
    rows["y"] = rng.normal(rows.k - 2000 + rows.x)
    model = fitted(rows).best_model()
    assert model.predict({"k": 2019, "x": 0}) == pytest.approx([19], abs=0.5)
    with pytest.raises(DataError, match='"k"'):
        model.predict(rows[["x"]])
    numbered = rows.assign(k=np.arange(400)).drop(index=[5, 70])
    assert list(fitted(numbered).best_model().feature_names_in_) == ["x"]
