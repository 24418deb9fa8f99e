import numpy as np
import pandas as pd
import pytest
from report import cases
from report.cases import case
from sklearn import inspection

from fitrank.analysis import effort, explain_columns
from fitrank.decisions import Rule
from fitrank.metrics import Output, Truth, get_metric

RMSE = get_metric("root_mean_squared_error")


def measure(n_rows=800, seed=1, predict_us=1.0, metric=RMSE):
    model, (frame, score) = case("regression").best_model(), cases.table(n_rows, seed)
    y = (200_000 + 30_000 * score).to_numpy()
    found, effects = explain_columns(
        model.own_output, Rule(), frame, Truth(y), metric, seed, predict_us
    )
    return found, effects, model, frame, y


def test_it_agrees_with_scikit_learn_on_the_original_columns():
    found, _, model, frame, y = measure()
    expected = inspection.permutation_importance(
        model, frame, y, scoring="neg_root_mean_squared_error", n_repeats=10, random_state=0
    )
    assert list(found) == list(frame)
    losses = [loss for loss, _ in found.values()]
    assert losses == pytest.approx(expected.importances_mean, rel=0.08, abs=100)


def test_the_standard_error_is_about_the_spread_over_new_samples():
    losses, errors = np.transpose([measure(150, seed)[0]["signal"] for seed in range(1, 31)])
    assert errors.mean() == pytest.approx(losses.std(), rel=0.4)


def test_a_table_too_wide_for_one_call_gives_each_column_its_own_figure():
    rows = np.random.default_rng(0).normal(size=(400, 120))
    slopes, calls = np.arange(120) % 3, []

    def predict(frame):
        calls.append(len(frame))
        return Output(frame.to_numpy() @ slopes)

    truth = Truth(rows @ slopes)
    found, _ = explain_columns(predict, Rule(), pd.DataFrame(rows), truth, RMSE, 0, 0.0)
    assert len(calls) > 3
    assert [loss for loss, _ in found.values()] == pytest.approx(slopes * 2**0.5, 0.2, 1e-9)


def test_a_loss_is_positive_whichever_way_the_metric_points():
    assert measure(metric=get_metric("r2"))[0]["signal"][0] > 1
    model, (frame, score) = case("two").best_model(), cases.table(400, 1)
    truth, f1 = Truth((score > 1).to_numpy(int), 2, 1), get_metric("f1")
    found, _ = explain_columns(model.own_output, Rule(), frame, truth, f1, 0, 1.0)
    assert max(found, key=found.get) == "signal"


def test_it_is_absent_for_a_model_too_slow_or_a_metric_without_a_value():
    assert measure(predict_us=1e6)[:2] == ({}, [])
    model, (frame, _) = case("two").best_model(), cases.table(50)
    truth = Truth(np.zeros(50, int), 2, 1)
    auc = get_metric("roc_auc")
    found, effects = explain_columns(model.own_output, Rule(), frame, truth, auc, 0, 1.0)
    assert found == {} and effects[0].column == "signal"


def test_an_effect_is_scikit_learns_partial_dependence():
    _, effects, model, frame, _ = measure(200)
    assert [effect.column for effect in effects[:2]] == ["signal", "weak"]
    grid = np.quantile(frame.signal, [0.05, 0.25, 0.5, 0.75, 0.95], method="inverted_cdf")
    expected = inspection.partial_dependence(
        model, frame, ["signal"], custom_values={"signal": grid}
    )
    assert list(map(float, effects[0].values)) == pytest.approx(grid, rel=5e-3)
    assert np.ravel(effects[0].means) == pytest.approx(expected.average[0])


def test_the_main_columns_do_not_depend_on_the_labels_and_show_their_gaps():
    frame = cases.table(300)[0].assign(note=[f"row {n}" for n in range(300)])
    frame.loc[:59, "weak"] = np.nan

    def predict(rows):
        by_note = rows.note.str.len() * 10
        return Output(
            (10 * (rows.region == "east") + rows.weak.fillna(5) + by_note).to_numpy(float)
        )

    _, effects = explain_columns(predict, Rule(), frame, Truth(np.zeros(300)), RMSE, 0, 1.0)
    means = {
        each.column: dict(zip(each.values, np.ravel(each.means), strict=True)) for each in effects
    }
    assert list(means) == ["region", "weak"]
    assert means["region"]["east"] - means["region"]["north"] == pytest.approx(10)
    assert max(means["weak"], key=means["weak"].get) == "(missing)"


@pytest.mark.parametrize("n_columns", [1, 30, 500])
@pytest.mark.parametrize("predict_us", [0.1, 20, 3000])
def test_the_work_fits_its_time_on_a_large_test_set(n_columns, predict_us):
    rows, shuffles = effort(200_000, n_columns, predict_us)
    assert rows * shuffles * n_columns * predict_us / 1e6 <= 0.25
    assert (rows, shuffles) == (0, 0) or (40 <= rows <= 2000 and shuffles >= 1)
