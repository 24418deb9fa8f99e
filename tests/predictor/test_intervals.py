import warnings

import generated
import numpy as np
import pandas as pd
import pytest

from fitrank import load_results
from fitrank.predictor import fit_intervals

NOISES = {
    "even": lambda rng, mean: rng.normal(size=len(mean)),
    "growing": lambda rng, mean: 0.3 * mean * rng.normal(size=len(mean)),
    "skewed": lambda rng, mean: rng.lognormal(size=len(mean)),
    "heavy": lambda rng, mean: rng.standard_t(2.5, len(mean)),
}
RIDGE = {"name": "ridge", "params": {"alpha": [1]}}
KNN = {"name": "knn", "params": {"n_neighbors": [10]}}


def draw(rng, n_rows, noise):
    X = rng.random((n_rows, 3))
    mean = 1 + 10 * X[:, 0] + 2 * X[:, 1]
    return pd.DataFrame(X).add_prefix("x").assign(y=mean + NOISES[noise](rng, mean))


def trained(noise, model=RIDGE, **sections):
    rng = np.random.default_rng(0)
    results = generated.run(draw(rng, 5000, noise), [model], output={"refit": "all"}, **sections)
    return results.best_model(), draw(rng, 20_000, noise)


def covered(model, rows, level):
    low, high = model.predict_interval(rows, level).T
    return (low <= rows.y) & (rows.y <= high)


@pytest.mark.parametrize(("noise", "model"), [*((n, RIDGE) for n in NOISES), ("growing", KNN)])
def test_intervals_hold_within_two_points_on_unseen_rows(noise, model):
    model, rows = trained(noise, model)
    for level in (0.5, 0.8, 0.9, 0.99):
        assert covered(model, rows, level).mean() == pytest.approx(level, abs=0.02)


def test_intervals_hold_among_small_and_large_predictions_alike():
    model, rows = trained("growing")
    by_size = covered(model, rows, 0.9).groupby(pd.qcut(model.predict(rows), 4)).mean()
    assert by_size.to_numpy() == pytest.approx(0.9, abs=0.03)


def test_intervals_hold_when_costs_move_the_predictions():
    model, rows = trained("growing", decision={"costs": {"under": 5, "over": 1}})
    assert (model.predict(rows) > rows.y).mean() > 0.75
    assert covered(model, rows, 0.9).mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("n_rows", [40, 400])
def test_with_few_rows_intervals_hold_on_average(n_rows):
    rng, shares = np.random.default_rng(1), []
    for _ in range(300):
        predicted = rng.uniform(1, 5, n_rows + 500)
        values = predicted * (1 + rng.normal(size=len(predicted)))
        intervals = fit_intervals(values[:n_rows], predicted[:n_rows])
        low, high = intervals.around(predicted[n_rows:], 0.9, {})
        shares.append(np.mean((low <= values[n_rows:]) & (values[n_rows:] <= high)))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.01)


def test_a_target_that_was_never_negative_has_no_negative_low():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(0, 10, 100)
    intervals = fit_intervals(rng.poisson(predicted).astype(float), predicted)
    assert intervals.around(np.array([0.1, -3]), 0.9, {})[0].tolist() == [0, 0]


def test_a_model_without_errors_has_intervals_without_width():
    values = np.arange(500.0)
    found = fit_intervals(values, values).around(values, 0.9, {})
    np.testing.assert_array_equal(found, [values] * 2)


@pytest.mark.parametrize(
    ("make", "ends"),
    [
        (lambda y: y.round().clip(1, 5), (1, 5)),
        (lambda y: 1 / (1 + np.exp(6 - 2 * y)), (0, 1)),
        (lambda y: 100 / (1 + np.exp(6 - 2 * y)), (0, 100)),
        (lambda y: -np.exp(y), (None, 0)),
        (lambda y: y, (None, None)),
        (lambda y: np.linspace(1, 99, len(y)), (0, None)),
    ],
    ids=["ratings", "shares", "percentages", "losses", "any", "a trend"],
)
def test_intervals_stay_within_what_the_target_can_be(make, ends):
    rng = np.random.default_rng(0)
    truth = make(rng.normal(3, 1.5, 400))
    intervals = fit_intervals(truth, truth + truth.std() * rng.normal(size=400))
    found = intervals.around(np.array([-1e9, 1e9]), 0.9, {})
    assert tuple(x if abs(x) < 1e8 else None for x in (found.min(), found.max())) == ends


def test_intervals_are_wider_where_the_columns_say_that_errors_are_larger(tmp_path):
    rng = np.random.default_rng(0)

    def table(n_rows):
        x, sensor = rng.normal(size=n_rows), rng.choice(["old", "new", "spare"], n_rows)
        noise = np.where(sensor == "old", 4, 1) * rng.normal(size=n_rows)
        return pd.DataFrame({"x": x, "sensor": sensor, "y": 3 * x + noise})

    sections = {"preprocessing": "auto", "output": {"report": False}}
    folder = generated.run(table(2000), [RIDGE], **sections).export(tmp_path / "run")
    model, rows = load_results(folder).best_model(), table(9000)
    by_sensor = covered(model, rows, 0.9).groupby(rows.sensor).mean()
    assert by_sensor.to_numpy() == pytest.approx(0.9, abs=0.04)


def test_intervals_hold_for_new_people_where_the_rows_come_in_groups():
    rng = np.random.default_rng(0)

    def table(n_people):
        person = np.repeat(np.arange(n_people), 10)
        age, level = rng.normal(size=(2, n_people))[:, person]
        y = age + 2 * level + rng.normal(size=len(person)) / 5
        return pd.DataFrame({"code": [f"p{n}" for n in person], "age": age, "y": y})

    tree = {"name": "decision_tree", "params": {"max_depth": [None]}}
    model = generated.run(table(150), [tree], preprocessing="auto").best_model()
    with warnings.catch_warnings(action="ignore"):
        assert covered(model, table(500).replace("p", "q", regex=True), 0.9).mean() > 0.8


def test_with_few_rows_intervals_grow_with_errors_that_grow():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(1, 20, 150)
    intervals = fit_intervals(predicted * rng.normal(1, 0.2, 150), predicted)
    small, large = np.ptp(intervals.around(np.array([4.0, 16.0]), 0.9, {}), axis=0)
    assert large / small == pytest.approx(4, rel=0.3)
