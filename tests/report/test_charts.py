"""What the charts hold, against scikit-learn and pandas, and their matplotlib figures."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text
from report import cases
from report.cases import case
from sklearn import metrics

from fitrank import ConfigError
from fitrank.report import Axis, Plot, Series, draw

SHARED = ["ranking", "metrics", "folds", "fit_time", "predict_time", "importance", "effect:signal"]
BY_CLASS = ["confusion", "classes", "roc", "precision_recall", "gain", "lift", "calibration"]
EXPECTED = {
    "two": [*SHARED, *BY_CLASS, "cost", "ks", "decision", "murphy", "rates:region"],
    "seven": [*SHARED, *BY_CLASS, "parameters:decision_tree"],
    "regression": [*SHARED, "predicted", "residuals", "largest_errors", "slices:region"],
}
PRICES = 200_000 + 30_000 * cases.table()[1]


def numbers(grid):
    return np.array([[float(cell.replace(",", "")) for cell in row[1:]] for row in grid.rows])


def out_of_fold(results, true=PRICES):
    """The saved model's answers, with the true values and the table's columns."""
    answer = results.oof_predictions()
    return cases.table()[0].assign(true=true, answer=answer).loc[answer.index]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_kind_of_run_has_its_charts_and_each_has_one_sentence(charts, name):
    assert set(EXPECTED[name]) <= set(case(name).chart_names())
    for chart in charts(name).values():
        assert chart.reading.endswith(".") and ". " not in chart.reading


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["two", "seven", "regression", "failures"])
def test_every_chart_is_a_matplotlib_figure_too(charts, name):
    results = case(name)
    # The charts that all runs share are drawn for two of them.
    names = [n for n in results.chart_names() if name in ("two", "failures") or n not in SHARED]
    for chart in names:
        figure = results.plot(chart)
        figure.draw_without_rendering()
        assert figure.get_suptitle() == charts(name)[chart].title
        assert figure.axes[0].has_data()


def test_a_figure_keeps_dollars_and_underscores_and_shows_in_a_notebook():
    figure = case("failures").plot("confusion")
    figure.savefig(io.BytesIO(), format="svg")
    odd = [text for text in figure.findobj(Text) if text.get_text().startswith("_$y_$")]
    assert odd and not any(text.get_parse_math() for text in odd)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_an_unknown_chart_names_the_nearest():
    with pytest.raises(ConfigError, match='Did you mean "residuals"'):
        case("regression").plot("residual")


def test_the_ranking_shows_scores_ties_and_baselines(charts):
    results = case("forty")
    board, strips = results.leaderboard(), charts("forty")["ranking"].strips
    assert [strip.value for strip in strips] == pytest.approx(board["cv_f1_weighted"].tolist())
    assert [strip.tag.startswith(("first", "tied")) for strip in strips] == board.tied.tolist()
    assert [strip.tag == "baseline" for strip in strips] == (board.status == "baseline").tolist()
    assert all(strip.span[0] <= strip.value <= strip.span[1] for strip in strips)


@pytest.mark.parametrize(("name", "ascending"), [("forty", []), ("regression", [0, 2])])
def test_ranks_under_other_metrics_follow_each_metrics_direction(charts, name, ascending):
    grid, board = charts(name)["metrics"], case(name).leaderboard().query("status == 'ok'")
    for column, metric in enumerate(grid.header[1:]):
        ranks = board[f"cv_{metric}"].rank(method="min", ascending=column in ascending)
        assert numbers(grid)[:, column].tolist() == ranks.tolist()[: len(grid.rows)]


def test_a_wild_candidate_does_not_squeeze_the_ranking(charts):
    wild = {"class": "sklearn.dummy.DummyRegressor"}
    wild["params"] = {"strategy": ["constant"], "constant": [1e9]}
    chart = charts(cases.run(*cases.table(), ["ridge", wild]))["ranking"]
    assert chart.x.limits[1] < 10 and "1,000,000,000" in chart.strips[1].text


def test_a_parameter_value_shows_the_best_of_its_settings(charts):
    results = cases.run(*cases.table(), ["knn"])
    means = results.trials().groupby("params").score.mean()
    strips = charts(results)["parameters:knn"].strips
    assert [strip.label for strip in strips] == ["3", "5", "11", "uniform", "distance"]
    assert strips[1].value == pytest.approx(means.filter(like='"n_neighbors": 5').min())
    assert [strip.value for strip in strips if strip.tag] == pytest.approx([means.min()] * 2)


def test_after_a_race_no_value_looks_better_than_the_chosen_one(charts):
    models = [{"name": "ridge", "params": {"alpha": [1, 1e6]}}]
    results = cases.run(*cases.table(), models, evaluation={"search": "race"})
    chosen, dropped = charts(results)["parameters:ridge"].strips
    score = results.leaderboard().cv_root_mean_squared_error[0]
    assert (chosen.label, chosen.tag, chosen.value) == ("1", "chosen", pytest.approx(score))
    assert (dropped.value, dropped.text) == (None, "dropped early")


def test_the_speed_charts_hold_every_ranked_candidate(charts):
    ranked = case("forty").leaderboard().query("status == 'ok'")
    assert [strip.value for strip in charts("forty")["fit_time"].strips] == ranked.fit_s.tolist()
    assert len(charts("forty")["predict_time"].strips) == len(ranked)


def test_the_charts_are_about_the_saved_model_when_it_is_not_the_winner(charts):
    results = cases.bent(evaluation={"blend": True}, output={"model": "recommended"})
    verdict, drawn = results.verdict(), charts(results)
    assert verdict.saved != verdict.winner == "blend"
    own = results.oof_predictions(verdict.saved)
    assert np.sort(drawn["predicted"].series[0].x) == pytest.approx(np.sort(own))
    (saved,) = [strip.label for strip in drawn["ranking"].strips if "saved" in strip.tag]
    assert saved.endswith(verdict.saved)
    weights = {strip.label: strip.value for strip in drawn["blend"].strips}
    assert weights.keys() == {"ridge", "decision_tree"}
    assert sum(weights.values()) == pytest.approx(1)


def test_an_effect_rises_with_the_column_and_an_idle_column_has_none(charts):
    drawn = charts("regression")
    values, means = np.transpose([(float(s.label), s.value) for s in drawn["effect:signal"].strips])
    assert np.polyfit(values, means, 1)[0] == pytest.approx(60_000, rel=0.1)
    assert "effect:weak" in drawn and "effect:noise" not in drawn


def test_the_matrix_and_the_class_scores_are_scikit_learns(charts):
    grades = pd.qcut(cases.table()[1], 7, [f"grade number {k:02}" for k in range(7)]).astype(str)
    rows, charts = out_of_fold(case("seven"), grades), charts("seven")
    assert charts["confusion"].over == "Predicted"
    assert (numbers(charts["confusion"]) == metrics.confusion_matrix(rows.true, rows.answer)).all()
    *scores, support = metrics.precision_recall_fscore_support(rows.true, rows.answer, average=None)
    assert numbers(charts["classes"]) == pytest.approx(np.transpose([support, *scores]), abs=6e-4)


def test_many_classes_are_pooled_without_losing_a_row(charts):
    matrix = numbers(charts(cases.classes(14))["confusion"])
    assert matrix.shape == (10, 10) and matrix.sum() == 320


def test_curves_mark_the_decisions_of_the_verdict(charts):
    charts, verdict = charts("two"), case("two").verdict()
    (tn, fp), (fn, tp) = verdict.outcome.confusion
    mark = charts["roc"].series[-1]
    assert (*mark.x, *mark.y) == pytest.approx((fp / (fp + tn), tp / (tp + fn)))
    for name in ("cost", "ks", "decision", "murphy", "calibration"):
        assert charts[name].guide.at == verdict.threshold


def test_the_largest_errors_point_to_their_rows(charts):
    rows, grid = out_of_fold(case("regression")), charts("regression")["largest_errors"]
    worst = (rows.true - rows.answer).sort_values(key=abs, ascending=False)[:10]
    assert [int(row[0]) - 1 for row in grid.rows] == worst.index.tolist()
    assert numbers(grid)[:, 2] == pytest.approx(worst.to_numpy(), abs=0.5)


def test_slices_score_their_own_rows(charts):
    parts = out_of_fold(case("regression")).groupby("region")
    strips = charts("regression")["slices:region"].strips
    for strip, (name, rows) in zip(strips, parts, strict=True):
        assert (strip.label, strip.tag) == (name, f"{len(rows)} rows")
        assert strip.value == pytest.approx(metrics.root_mean_squared_error(rows.true, rows.answer))
        assert strip.span[0] < strip.value < strip.span[1]


@settings(max_examples=30, deadline=None)
@given(st.floats(-1e15, 1e15), st.floats(0, 1e15), st.booleans())
def test_any_axis_holds_its_data_and_has_distinct_ticks(low, width, log):
    values = np.array([low, low + width])
    values = np.abs(values) + 1e-9 if log else values
    chart = Plot("", "", "", Axis("", log=log), Axis(""), [Series("", values, [0, 1])])
    (axes,) = draw(chart).axes
    labels, (left, right) = [text.get_text() for text in axes.get_xticklabels()], axes.get_xlim()
    assert 1 <= len(set(labels)) == len(labels) <= 6
    slack = 1e-4 * (right - left)
    assert all(left - slack <= at <= right + slack for at in (*values, *axes.get_xticks()))
