"""With no options, the expected score holds for the rows that the model will meet."""

import generated
import numpy as np
import pandas as pd
import pytest
import structured
from sklearn.metrics import precision_score, recall_score, root_mean_squared_error

from fitrank import Benchmark, load_results
from fitrank.cli import invoke

TREES = [{"name": "extra_trees", "params": {"n_estimators": [15]}}]
CODES = [f"c{number}" for number in range(150)]


def found(table, **sections):
    data = Benchmark(table, "y", **sections).validate().data
    return data.group, data.time


def said(results):
    return " ".join(repr(results).split())


def error_on(results, new):
    return root_mean_squared_error(new.y, results.best_model().predict(new))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shuffled": True, "trait": 0.5, "text": True},
        {"trait": None},
        {"classes": True},
        {"count": 15, "rows": 30},
        {"count": 300, "rows": 2},
    ],
    ids=str,
)
def test_groups_are_found_whatever_they_are_called(options):
    assert found(structured.people(**options)) == ("k", None)


def test_a_group_is_found_even_when_it_is_excluded():
    assert found(structured.people(), exclude=["k"]) == ("k", None)


@pytest.mark.parametrize("options", [{}, {"shuffled": True}, {"dated": False}], ids=str)
def test_a_time_is_found_whatever_it_is_called(options):
    assert found(structured.days(**options)) == (None, "k")


def test_series_are_found_with_their_time():
    assert found(structured.shops()) == ("s", "k")


def numbered(frame, by):
    return frame.sort_values(by, ignore_index=True).rename_axis("n").reset_index()


@pytest.mark.parametrize(
    "table",
    [
        structured.regions(),
        structured.regions(in_order=True),
        structured.regions(count=45, rows=2000, in_order=True),
        structured.regions(count=30, names=range(30)),
        structured.regions(count=150, rows=1500, names=CODES),
        structured.days(trend=0),
        structured.days(shuffled=True).assign(
            k=lambda t: pd.Timestamp("1940") + 30 * (t.k - t.k.min())
        ),
        numbered(structured.regions(), "y"),
        numbered(structured.regions(), "a"),
    ],
    ids=["region", "sorted", "many", "coded", "cities", "no drift", "births", "by y", "by a"],
)
def test_a_plain_table_is_split_at_random(table):
    assert found(table) == (None, None)


def test_nothing_is_looked_for_when_new_rows_are_a_random_sample():
    table = structured.people()
    assert found(table, evaluation={"split": "random"}) == (None, None)
    verdict = generated.run(table, TREES, evaluation={"split": "random"}).verdict()
    assert [each.kind for each in verdict.scenarios] == ["like_these"]


def test_a_test_table_with_the_same_people_says_that_they_will_recur():
    table = structured.people(shuffled=True)
    assert found(table[:320], evaluation={"test_data": table[320:]}) == (None, None)
    old, new = table[table.k <= 32], table[table.k > 32]
    assert found(old, evaluation={"test_data": new}) == ("k", None)


def test_with_no_models_the_promise_holds_for_new_people():
    results = generated.run(structured.people(), None)
    verdict, true = results.verdict(), error_on(results, structured.people(1, count=400, rows=2))
    assert verdict.expected.low < true < verdict.expected.high
    assert [each.kind for each in verdict.scenarios] == ["new_groups", "like_these"]
    assert 'for a new "k", and' in said(results) and "for rows like these" in said(results)
    assert any('"k" names 40 groups' in choice for choice in results.choices)


def test_the_written_configuration_repeats_the_promise_for_a_time_that_was_found(tmp_path):
    table = structured.days(rows=240, trend=2)
    # It varies only in the latest rows, which a random split would train on.
    table["late"] = np.where(table.index > 225, table.b, 0)
    table.to_csv(tmp_path / "t.csv", index=False)
    first = generated.run(tmp_path / "t.csv", None, evaluation={"cv": 3}, output={"report": False})
    file = first.export(tmp_path / "run") / "config.yaml"
    again = Benchmark.from_yaml(file).run()
    assert (again.config.data.time, again.config.evaluation.drift) == ("k", True)
    assert "late" not in first.best_model().feature_names_in_
    assert again.verdict().expected == first.verdict().expected


def test_drift_widens_the_promise_where_chance_could_explain_the_periods():
    table = structured.days(trend=0, seed=1)
    steady, drifting = (
        generated.run(table, ["ridge"], time="k", evaluation={"drift": drift}).verdict().expected
        for drift in (False, True)
    )
    assert drifting.high > steady.high and drifting.low <= steady.low


@pytest.fixture(scope="module")
def listed():
    return generated.run(structured.people(), [*TREES, "knn"])


def test_listed_models_rank_as_written_and_promise_the_cautious_figure(listed):
    at_random = generated.run(structured.people(), [*TREES, "knn"], evaluation={"split": "random"})
    pd.testing.assert_frame_equal(
        *(generated.without_times(each.leaderboard()) for each in (listed, at_random))
    )
    new = structured.people(1, count=400, rows=2)
    expected, true = listed.verdict().expected, error_on(listed, new)
    assert expected.low < true < expected.high
    assert true > at_random.verdict().expected.high
    assert listed.best_model().card.expected == expected


def test_the_cautious_figure_is_stored_and_follows_a_new_metric(listed, tmp_path):
    loaded = load_results(listed.export(tmp_path / "run"))
    assert loaded.verdict() == listed.verdict()
    verdict = loaded.rerank("mae", refit=False).verdict()
    like_these, new_groups = verdict.scenarios
    assert verdict.expected == new_groups.score
    assert 1.5 * like_these.score.value < verdict.expected.value < listed.verdict().expected.value


def test_a_time_with_gaps_still_tempers_the_promise():
    table = structured.days(trend=8)
    table.loc[::40, "k"] = pd.NaT
    verdict = generated.run(table, TREES, preprocessing="auto").verdict()
    like_these, later = verdict.scenarios
    assert verdict.expected == later.score and later.score.value > 1.2 * like_these.score.value
    assert found(table) == (None, None)


def test_a_new_winner_without_refits_borrows_the_cautious_figure():
    table = structured.people()
    table.loc[::9, "y"] += 12
    results = generated.run(table, [{"name": "knn", "params": {"n_neighbors": [1, 30]}}])
    borrowed, own = (results.rerank("median_absolute_error", refit=it) for it in (False, True))
    like_these, new_groups = borrowed.verdict().scenarios
    assert (new_groups.borrowed_from, own.verdict().scenarios[1].borrowed_from) == ("knn", None)
    assert borrowed.verdict().expected.value > like_these.score.value
    assert "is that of knn as first chosen" in said(borrowed)


def test_the_cautious_figure_is_that_of_the_saved_threshold():
    table, new = (structured.people(seed, count=60, rows=15, classes=True) for seed in (0, 1))
    sections = {
        "decision": {"threshold": {"recall": 0.9}},
        "evaluation": {"primary_metric": "precision"},
    }
    results = generated.run(table, ["knn"], exclude=["b", "c"], **sections)
    flagged, member = results.best_model().predict(new) == "yes", new.y == "yes"
    assert recall_score(member, flagged) < 0.9
    assert 'A recall of 0.9 is out of reach for a new "k"' in said(results)
    expected = results.verdict().expected
    assert expected.low < precision_score(member, flagged) < expected.high


def test_more_folds_than_groups_do_not_lose_the_cautious_figure():
    verdict = generated.run(structured.people(count=20), ["knn"], evaluation={"cv": 20}).verdict()
    assert verdict.expected == verdict.scenarios[1].score


def test_a_group_that_is_the_only_feature_stays_one():
    assert found(structured.people(text=True)[["k", "y"]]) == (None, None)


def test_a_suspect_that_showed_before_the_groups_were_found_is_still_reported(tmp_path, capsys):
    table = structured.people()
    level = table.groupby("k").y.transform("mean")
    table["y"] = 50 * level + table.y
    table["twin"] = table.y + 12 * np.sin(9 * table.k)
    table.to_csv(tmp_path / "t.csv", index=False)
    assert found(table) == ("k", None)
    for group, reported in (("", True), ("k", False)):
        (tmp_path / "c.yaml").write_text(
            f"data: {{path: {tmp_path}/t.csv, target: y, group: {group}}}"
        )
        assert invoke(["validate", str(tmp_path / "c.yaml")]) == 0
        assert ('"twin" alone explains' in capsys.readouterr().out) == reported


def test_a_group_that_the_users_own_steps_prepare_stays_a_feature():
    steps = {"people": {"columns": ["k"], "steps": ["encoder"]}}
    assert found(structured.people(text=True), preprocessing=steps) == (None, None)


def test_a_time_that_was_found_leaves_no_repeats_for_the_written_configuration_to_refuse():
    config = Benchmark(structured.days(), "y", evaluation={"repeats": 2}).validate()
    assert (config.data.time, config.evaluation.repeats) == ("k", 1)


def test_periods_of_one_class_neither_stop_the_run_nor_lose_the_cautious_figure():
    table, day = structured.days(rows=300), np.arange(300)
    table["y"] = ((table.a > 0) & (day > 150)) | ((table.a > 1) & (day < 30))
    by_auc = {"evaluation": {"primary_metric": "roc_auc"}}
    assert found(table, **by_auc) == (None, None)
    assert found(table, evaluation={"primary_metric": "log_loss"}) == (None, "k")
    later = generated.run(table, TREES, preprocessing="auto", **by_auc).verdict().scenarios[1]
    assert later.kind == "later" and later.score


def test_the_race_ranks_a_naive_forecast_however_far_behind():
    models, sections = ["seasonal_naive", "last_value"], {"evaluation": {"search": "race"}}
    results = generated.run(
        structured.shops(months=96), models, time="k", group="s", preprocessing="auto", **sections
    )
    assert generated.ranked(results).index.tolist() == models


def test_a_forecast_is_set_against_the_best_naive_one():
    table, models = structured.shops(), ["seasonal_trend", "seasonal_naive", "last_value"]
    for listed, rival in (
        (models[::2], "Repeating the last value"),
        (models[1:], "Always answering"),
    ):
        results = generated.run(table, listed, time="k", group="s", preprocessing="auto")
        assert rival in said(results)


def test_a_near_copy_of_the_target_gets_a_figure_with_it_and_without():
    table = generated.classes(600)
    table["late"] = np.where(np.arange(600) % 40, table.y, 1 - table.y)
    results = generated.run(table, ["logistic_regression"])
    without = results.verdict().scenarios[-1]
    excluded = generated.run(table, ["logistic_regression"], exclude=["late"]).verdict()
    assert (without.kind, without.columns) == ("without", ("late",))
    assert results.verdict().expected.value > 0.95
    assert without.score.value == pytest.approx(excluded.expected.value, abs=0.02)
    assert 'That is with "late". Fitted without, expect about' in said(results)


@pytest.mark.parametrize(
    "change", [{"positive": 0}, {"decision": {"costs": {"false_negative": 9, "false_positive": 1}}}]
)
def test_other_costs_or_another_positive_class_count_as_a_changed_metric(change):
    decision = {"costs": {"false_negative": 2, "false_positive": 1}}
    results = generated.run(generated.classes(), ["naive_bayes"], decision=decision)

    def codes(results):
        return [finding.code for finding in results.verdict().findings]

    assert "metric-changed" not in codes(results.rerank("cost"))
    assert codes(results.rerank(**change)).count("metric-changed") == 1


def test_errors_that_grow_from_period_to_period_raise_the_promise():
    table = structured.days(rows=720, trend=0)
    table["y"] += table.b * np.arange(720) / 200
    old, new = table[:600], table[600:]
    results = generated.run(old, ["ridge"], time="k", output={"refit": "all"})
    expected, true = results.verdict().expected, error_on(results, new)
    assert true > 1.6 * generated.ranked(results).cv_root_mean_squared_error.iloc[0]
    assert true < 1.3 * expected.value and expected.low < true < expected.high


def test_steady_periods_promise_their_mean():
    results = generated.run(structured.days(trend=0), ["ridge"], time="k")
    expected, folds = results.verdict().expected, generated.ranked(results).iloc[0]
    assert expected.value == pytest.approx(folds.cv_root_mean_squared_error, rel=0.01)
    assert expected.high < 1.3 * expected.low


@pytest.mark.parametrize(
    ("sections", "task"),
    [
        ({}, "regression"),
        ({"models": ["knn"]}, "regression"),
        ({"models": ["knn", "logistic_regression"]}, "classification"),
        ({"models": [{"class": "sklearn.svm.LinearSVC"}]}, "classification"),
        ({"models": ["sklearn.linear_model.Perceptron"]}, "classification"),
        ({"models": ["sklearn.linear_model.Ridge"]}, "regression"),
        ({"evaluation": {"primary_metric": "f1_macro"}}, "classification"),
    ],
    ids=str,
)
def test_ratings_are_numbers_unless_the_configuration_is_about_classes(sections, task):
    table = generated.numbers(400)
    table["y"] = (table.y / table.y.std() + 3).round().clip(1, 5).astype(int)
    assert Benchmark(table, "y", **sections).validate().task == task
