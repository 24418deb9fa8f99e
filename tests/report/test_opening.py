"""The first screen: one model, its own figure, its rival, and how sure that is."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from report import cases
from report.cases import COSTS, case

from fitrank.report import figure, summary


def first_screen(folder):
    text = (folder / "report.html").read_text(encoding="utf-8")
    shown = text[text.index("<header") : text.index("<details")]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", shown)).split())


def test_it_gives_the_prices_and_one_cost_against_one_rival(exported):
    said, verdict = first_screen(exported("two")), case("two").verdict()
    expected = verdict.expected
    blind = case("two").leaderboard().query("status == 'baseline'").cv_cost.min()
    assert "A miss costs 5 and a false alarm costs 1." in said
    assert f"Expected cost a row {figure(expected.value)}" in said
    assert f"Without a model {figure(blind, expected.value)} Flagging every row" in said
    assert "How sure A clear gain" in said
    figures = (verdict.threshold, expected.value, expected.low, expected.high, blind)
    assert set(re.findall(r"\d\.\d{3}", said)) == {f"{each:.3f}" for each in figures}


def test_it_describes_the_saved_model_whichever_that_is(tmp_path):
    for kept in ("winner", "recommended"):
        results = cases.bent(evaluation={"blend": True}, output={"model": kept})
        said, verdict = first_screen(results.export(tmp_path / kept)), results.verdict()
        name = "a blend of 2 models" if kept == "winner" else verdict.recommended
        assert f"Use {name} to predict" in said
        assert f"root mean squared error {figure(verdict.expected.value)}" in said
        assert verdict.alternative.label in said
        assert figure(verdict.alternative.expected.value) not in said


def test_no_model_is_advised_where_there_is_nothing_to_learn(tmp_path):
    results = cases.run(cases.table()[0], cases.table(seed=1)[1], ["ridge"])
    said = first_screen(results.export(tmp_path / "run"))
    assert "No model clearly beats" in said and "Not proven" in said and "Use " not in said


def test_a_gain_that_new_groups_would_not_see_is_not_called_clear(tmp_path):
    rng = np.random.default_rng(0)
    frame, person = cases.table()[0], np.arange(400) // 10
    traits, level = rng.normal(size=(2, 40))[:, person]
    frame = frame.assign(person=[f"p{n}" for n in person], trait=traits)
    y = level + 0.1 * rng.normal(size=400)
    results = cases.run(frame, y, [{"name": "decision_tree", "params": {"max_depth": [None]}}])
    folder = results.export(tmp_path / "run")
    said = first_screen(folder)
    assert re.search(r'Likely [\d.]+ to [\d.]+ for a new "person"', said)
    assert "for rows like these" in said and "Not proven" in said
    assert re.search("could be chance|not expected to do better", " ".join(repr(results).split()))
    assert "expect more mistakes than these" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_forecast_is_set_against_the_naive_one_and_not_the_mean(tmp_path):
    month = np.arange(240)
    frame = pd.DataFrame({"day": pd.date_range("2000-01-01", periods=240, freq="MS")})
    y = 100 + 30 * np.sin(month * np.pi / 6) + np.random.default_rng(0).normal(size=240)
    results = cases.run(frame, y, ["seasonal_trend", "seasonal_naive"], time="day")
    scores = results.leaderboard().set_index("model").cv_root_mean_squared_error
    naive = figure(scores["seasonal_naive"], results.verdict().expected.value)
    said = first_screen(results.export(tmp_path / "run"))
    assert f"Without a model {naive} Repeating the last season." in said
    true, predicted = (line.get_ydata() for line in results.plot("over_time").axes[0].lines)
    answers = results.oof_predictions().sort_index()
    assert true == pytest.approx(y[answers.index]) and predicted == pytest.approx(answers)


def test_the_terminal_too_says_when_the_naive_forecast_is_tied():
    frame = pd.DataFrame({"day": pd.date_range("2000-01-01", periods=120, freq="MS")})
    y = 100 + 30 * np.sin(np.arange(120) * np.pi / 6) + np.random.default_rng(0).normal(size=120)
    results = cases.run(frame, y, ["seasonal_trend", "seasonal_naive"], time="day")
    run = results._run
    tied = replace(run, verdict=replace(run.verdict, tied=("seasonal_trend", "seasonal_naive")))
    assert "and the gain over that could be chance." in " ".join(summary(tied).split())


def test_a_limit_is_stated(tmp_path):
    results = cases.two(decision={"costs": COSTS, "threshold": {"flag_rate": 0.1}})
    said = first_screen(results.export(tmp_path / "run"))
    assert "At most 10% of the rows are to be flagged." in said
    assert "Flagging every row" not in said
