"""What the charts hold, against scikit-learn and pandas, and their matplotlib figures."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from report import cases
from report.cases import case
from sklearn import metrics

from fitrank import ConfigError
from fitrank.analysis import divide
from fitrank.report.charts import Axis
from fitrank.report.scales import Scale

SHARED = ["ranking", "metrics", "folds", "fit_time", "predict_time", "importance"]
BY_CLASS = ["confusion", "classes", "roc", "precision_recall", "gain", "lift", "calibration"]
EXPECTED = {
    "two": [*SHARED, *BY_CLASS, "cost", "ks", "decision", "murphy", "slices:region"],
    "seven": [*SHARED, *BY_CLASS, "parameters:decision_tree"],
    "regression": [*SHARED, "predicted", "residuals", "largest_errors", "slices:region"],
}


def numbers(grid):
    return np.array([[float(cell.replace(",", "")) for cell in row[1:]] for row in grid.rows])


def out_of_fold(results):
    """The saved model's answers, with the true values and the table's columns."""
    run = results._run
    validation = run.scoring.validation
    answers = {"true": validation.truth.values, "answer": run.saved.output.predicted}
    return cases.table()[0].iloc[validation.rows].assign(**answers)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_kind_of_run_has_its_charts_and_each_has_one_sentence(name):
    assert set(EXPECTED[name]) <= set(case(name).chart_names())
    for chart in case(name)._charts.values():
        assert chart.reading.endswith(".") and ". " not in chart.reading


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["two", "seven", "regression", "failures"])
def test_every_chart_is_a_matplotlib_figure_too(name):
    results = case(name)
    # The charts that all runs share are drawn for two of them.
    names = [n for n in results.chart_names() if name in ("two", "failures") or n not in SHARED]
    for chart in names:
        figure = results.plot(chart)
        figure.draw_without_rendering()
        assert figure.get_suptitle() == results._charts[chart].title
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


def test_the_ranking_shows_scores_ties_and_baselines():
    results = case("forty")
    board, strips = results.leaderboard(), results._charts["ranking"].strips
    assert [strip.value for strip in strips] == pytest.approx(board["cv_f1_weighted"].tolist())
    assert [strip.tag.startswith(("first", "tied")) for strip in strips] == board.tied.tolist()
    assert [strip.tag == "baseline" for strip in strips] == (board.status == "baseline").tolist()
    assert all(strip.span[0] <= strip.value <= strip.span[1] for strip in strips)


@pytest.mark.parametrize(("name", "ascending"), [("forty", []), ("regression", [0, 2])])
def test_ranks_under_other_metrics_follow_each_metrics_direction(name, ascending):
    grid, board = case(name)._charts["metrics"], case(name).leaderboard().query("status == 'ok'")
    for column, metric in enumerate(grid.header[1:]):
        ranks = board[f"cv_{metric}"].rank(method="min", ascending=column in ascending)
        assert numbers(grid)[:, column].tolist() == ranks.tolist()[: len(grid.rows)]


def test_a_wild_candidate_does_not_squeeze_the_ranking():
    wild = {"class": "sklearn.dummy.DummyRegressor"}
    wild["params"] = {"strategy": ["constant"], "constant": [1e9]}
    chart = cases.run(*cases.table(), ["ridge", wild])._charts["ranking"]
    assert chart.x.limits[1] < 10 and "1,000,000,000" in chart.strips[1].text


def test_a_parameter_value_shows_the_best_of_its_settings():
    results = cases.run(*cases.table(), ["knn"])
    means = results.trials().groupby("params").score.mean()
    strips = results._charts["parameters:knn"].strips
    assert [strip.label for strip in strips] == ["3", "5", "11", "uniform", "distance"]
    assert strips[1].value == pytest.approx(means.filter(like='"n_neighbors": 5').min())
    assert [strip.value for strip in strips if strip.tag] == pytest.approx([means.min()] * 2)


def test_settings_of_a_race_are_compared_on_the_folds_that_all_ran():
    models = [{"name": "ridge", "params": {"alpha": [1, 1e6]}}]
    results = cases.run(*cases.table(), models, evaluation={"search": "race"})
    scores = results.trials().pivot(index="fold", columns="params", values="score").dropna()
    assert len(scores) < 5
    values = [strip.value for strip in results._charts["parameters:ridge"].strips]
    assert values == pytest.approx(sorted(scores.mean()))


def test_the_matrix_and_the_class_scores_are_scikit_learns():
    rows, charts = out_of_fold(case("seven")), case("seven")._charts
    assert (numbers(charts["confusion"]) == metrics.confusion_matrix(rows.true, rows.answer)).all()
    *scores, support = metrics.precision_recall_fscore_support(rows.true, rows.answer, average=None)
    assert numbers(charts["classes"]) == pytest.approx(np.transpose([support, *scores]), abs=6e-4)


def test_many_classes_are_pooled_without_losing_a_row():
    matrix = numbers(cases.classes(14)._charts["confusion"])
    assert matrix.shape == (10, 10) and matrix.sum() == 320


def test_curves_mark_the_decisions_of_the_verdict():
    charts, verdict = case("two")._charts, case("two").verdict()
    (tn, fp), (fn, tp) = verdict.outcome.confusion
    mark = charts["roc"].series[-1]
    assert (*mark.x, *mark.y) == pytest.approx((fp / (fp + tn), tp / (tp + fn)))
    for name in ("cost", "ks", "decision", "murphy", "calibration"):
        assert charts[name].guide.at == verdict.threshold


def test_the_largest_errors_point_to_their_rows():
    rows, grid = out_of_fold(case("regression")), case("regression")._charts["largest_errors"]
    worst = (rows.true - rows.answer).sort_values(key=abs, ascending=False)[:10]
    assert [int(row[0]) - 1 for row in grid.rows] == worst.index.tolist()
    assert numbers(grid)[:, 2] == pytest.approx(worst.to_numpy(), abs=0.5)


def test_slices_score_their_own_rows():
    parts = out_of_fold(case("regression")).groupby("region")
    strips = case("regression")._charts["slices:region"].strips
    for strip, (name, rows) in zip(strips, parts, strict=True):
        assert (strip.label, strip.tag) == (name, f"{len(rows)} rows")
        assert strip.value == pytest.approx(metrics.root_mean_squared_error(rows.true, rows.answer))
        assert strip.span[0] < strip.value < strip.span[1]


def test_numbers_fall_into_ranges_rare_texts_are_pooled_and_gaps_stand_apart():
    codes, labels = divide(pd.Series([*range(100), np.nan]))
    assert labels == ["0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 99", "(missing)"]
    assert np.bincount(codes).tolist() == [20, 20, 20, 20, 20, 1]
    codes, labels = divide(pd.Series(list("zzzaabcd"), dtype="category"), most=3)
    assert [labels[code] for code in codes] == [*"zzzaa", *["(3 others)"] * 3]
    assert divide(pd.Series([0.10001, 0.10002]))[1][:2] == ["0.10001", "0.10002"]


@given(st.floats(-1e15, 1e15), st.floats(0, 1e15), st.booleans())
def test_any_scale_holds_its_data_and_has_distinct_ticks(low, width, log):
    values = np.array([low, low + width])
    values = np.abs(values) + 1e-9 if log else values
    scale = Scale.of(Axis("", log=log), [values])
    places, labels = zip(*scale.ticks(), strict=True)
    assert 1 <= len(set(labels)) == len(labels) <= 6
    assert all(0 <= at <= 100 for at in scale.at([*values, *places]))
