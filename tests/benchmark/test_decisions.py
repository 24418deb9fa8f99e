"""One decision rule, from the configuration to the leaderboard, the saved model and `predict`."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import train_test_split

import fitrank
from fitrank import Benchmark, ConfigError, FitRankError

MISS_5 = {"costs": {"false_negative": 5, "false_positive": 1}}
BY_AMOUNT = {"costs": {"false_negative": {"column": "amount", "times": 0.5}, "false_positive": 1}}
BALANCED = {"name": "logistic_regression", "params": {"class_weight": ["balanced"]}}
MARGINS_ONLY = {"name": "svm", "params": {"kernel": ["linear"]}}
EXAMPLES = Path(__file__).parents[2] / "examples"


def make_loans(n=1000):
    rng = np.random.default_rng(n)
    frame = pd.DataFrame(rng.normal(size=(n, 2)), columns=["debt", "income"])
    bad = rng.logistic(size=n) < 1.5 * frame["debt"] - frame["income"] - 1.7
    return frame.assign(amount=rng.uniform(1, 20, n), risk=np.where(bad, "bad", "good"))


LOANS = make_loans()
TEST = train_test_split(LOANS, test_size=0.2, stratify=LOANS["risk"], random_state=42)[1]


def run(decision, models=(BALANCED,), metric=None, data=LOANS, **keys):
    keys = {"positive": "bad", "project": {"n_jobs": 1}, "output": {"report": False}, **keys}
    evaluation = {"primary_metric": metric} if metric else {}
    return Benchmark(
        data, "risk", models=list(models), decision=decision, evaluation=evaluation, **keys
    ).run()


def cost(risk, predicted, miss=5):
    return np.where(risk == predicted, 0, np.where(risk == "bad", miss, 1)).mean()


def f1(risk, predicted):
    return f1_score(risk, predicted, pos_label="bad")


def command(*arguments):
    line = [sys.executable, "-m", "fitrank", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture
def fits(monkeypatch):
    """Grows by one with each fit of a logistic regression."""
    seen, fit = [], LogisticRegression.fit

    def counted(self, X, y, sample_weight=None):
        seen.append(len(y))
        return fit(self, X, y, sample_weight)

    monkeypatch.setattr(LogisticRegression, "fit", counted)
    return seen


@pytest.mark.parametrize("model", [BALANCED, MARGINS_ONLY])
@pytest.mark.parametrize(
    ("decision", "measure"),
    [
        (MISS_5, cost),
        ({"threshold": "auto"}, f1),
        ({"threshold": 0.3}, f1),
        ({"threshold": {"recall": 0.9}}, f1),
    ],
)
def test_one_threshold_holds_in_the_test_score_and_the_saved_model(
    model, decision, measure, tmp_path
):
    results = run(decision, [model], measure.__name__)
    verdict, saved = results.verdict(), fitrank.load_model(results.export(tmp_path / "run"))
    predicted, chance = saved.predict(TEST), saved.predict_proba(TEST)[:, 0]
    assert np.array_equal(predicted == "bad", chance >= verdict.threshold)
    assert np.array_equal(predicted, results.best_model().predict(TEST))
    listed = results.leaderboard()[f"test_{measure.__name__}"][0]
    assert listed == verdict.test.value == pytest.approx(measure(TEST["risk"], predicted))


def test_the_commands_predict_and_rerank_follow_the_costs(tmp_path):
    loans, dearer = tmp_path / "loans.csv", tmp_path / "dearer.yaml"
    LOANS.to_csv(loans, index=False)
    dearer.write_text("decision:\n  costs: {false_negative: 9, false_positive: 1}")
    first = run(MISS_5, data=loans).export(tmp_path / "a")
    command("rerank", first, "--costs", dearer, "--out", tmp_path / "b")
    command("predict", tmp_path / "b", loans, "-o", tmp_path / "out.csv")
    answers = pd.read_csv(tmp_path / "out.csv")
    assert json.loads((tmp_path / "b" / "verdict.json").read_text())["threshold"] == 0.1
    assert ((answers["prediction"] == "bad") == (answers["probability"] >= 0.1)).all()


def test_the_verdict_and_the_curves_agree_with_the_leaderboard():
    results = run(MISS_5)
    outcome, listed = results.verdict().outcome, results.leaderboard()["cv_cost"][0]
    (_, misses), (false_alarms, _) = outcome.confusion
    assert outcome.cost == listed == pytest.approx((5 * misses + false_alarms) / 800)
    at_threshold = results.curve("cost").query("threshold >= 1 / 6").iloc[0]
    assert at_threshold["cost"] == pytest.approx(listed)
    assert outcome.saving_over_do_nothing > 0


def test_costs_undo_the_distortion_of_balanced_class_weights():
    share = (LOANS["risk"] == "bad").mean()
    assert run({}).oof_proba()["bad"].mean() > share + 0.1
    assert run(MISS_5).oof_proba()["bad"].mean() == pytest.approx(share, abs=0.01)


def test_tuning_a_threshold_or_changing_the_costs_fits_no_model(fits):
    run({})
    plain = len(fits)
    results = run(MISS_5)
    results.rerank(decision={"costs": {"false_negative": 10, "false_positive": 1}})
    assert len(fits) == 2 * plain > 0


def test_the_threshold_is_tuned_for_the_primary_metric():
    thresholds = [
        run({"threshold": "auto"}, metric=metric).verdict().threshold
        for metric in ("fbeta@3", "f1", "accuracy")
    ]
    assert thresholds[0] + 0.1 < thresholds[1] < thresholds[2] - 0.1


def test_a_registered_metric_gets_its_own_threshold():
    def loan_losses(risk, predicted):
        return cost(np.asarray(risk), np.asarray(predicted))

    fitrank.register_metric("loan_losses", loan_losses, greater_is_better=False)
    tuned = run({"threshold": "auto"}, metric="loan_losses").leaderboard()["cv_loan_losses"][0]
    assert tuned == pytest.approx(run(MISS_5).leaderboard()["cv_cost"][0], rel=0.1)


def test_costs_choose_the_setting_and_the_winner():
    results = run(MISS_5, ["decision_tree", "logistic_regression"])
    means = results.trials().groupby(["model", "params"])["score"].mean()
    best = results.leaderboard().iloc[0]
    assert results.verdict().metric == "cost"
    assert best["cv_cost"] == pytest.approx(means.min())
    assert best["model"] == means.idxmin()[0]


def test_reranking_with_other_costs_equals_a_run_with_them():
    models, dearer = ["naive_bayes", "knn"], {"costs": {"false_negative": 12, "false_positive": 1}}
    columns = ["model", "cv_cost", "test_cost", "best_params"]
    again = run(MISS_5, models).rerank(decision=dearer).leaderboard()[columns]
    pd.testing.assert_frame_equal(again, run(dearer, models).leaderboard()[columns])


def test_a_recall_constraint_holds_on_unseen_rows():
    model, unseen = run({"threshold": {"recall": 0.95}}).best_model(), make_loans(5000)
    recall = recall_score(unseen["risk"], model.predict(unseen), pos_label="bad")
    assert recall == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    "decision", [{**MISS_5, "threshold": {"flag_rate": 0.1}}, {"threshold": {"recall": 0.9}}]
)
def test_a_model_is_compared_with_baselines_that_obey_its_constraint(decision):
    results = run(decision)
    assert "flag_at_random" in set(results.leaderboard()["model"])
    assert "no-better-than-baseline" not in [each.code for each in results.verdict().findings]


def test_a_saved_model_fills_its_capacity_by_expected_saving(tmp_path):
    results = run({**BY_AMOUNT, "threshold": {"flag_rate": 0.1}})
    model, unseen = fitrank.load_model(results.export(tmp_path / "run")), make_loans(5000)
    chance, flagged = model.predict_proba(unseen)[:, 0], model.predict(unseen) == "bad"
    saving = chance * 0.5 * unseen["amount"] - (1 - chance)
    assert saving[flagged].min() > saving[~flagged].max()
    assert flagged.mean() == pytest.approx(0.1, abs=0.025)


def test_costs_by_row_decide_each_row_and_need_their_column():
    results = run(BY_AMOUNT, exclude=["amount"])
    model = results.best_model()
    chance, miss = model.predict_proba(TEST)[:, 0], 0.5 * TEST["amount"]
    assert results.verdict().threshold is None
    assert np.array_equal(model.predict(TEST) == "bad", chance * miss >= 1 - chance)
    paid = cost(TEST["risk"], model.predict(TEST), miss)
    assert results.verdict().test.value == pytest.approx(paid)
    with pytest.raises(fitrank.DataError, match="amount"):
        model.predict(TEST.drop(columns="amount"))


def test_a_matrix_gives_the_class_of_least_expected_cost():
    graded = LOANS.assign(risk=LOANS["risk"].mask(LOANS["income"] + LOANS["amount"] / 5 > 3, "top"))
    matrix = {
        "bad": {"good": 5, "top": 9},
        "good": {"bad": 1, "top": 2},
        "top": {"bad": 2, "good": 1},
    }
    model = run({"costs": {"matrix": matrix}}, data=graded, positive=None).best_model()
    cells = np.array([[0, 5, 9], [1, 0, 2], [2, 1, 0]])
    cheapest = (model.predict_proba(TEST) @ cells).argmin(axis=1)
    assert np.array_equal(model.predict(TEST), model.classes_[cheapest])


def test_a_saved_regression_aims_at_the_implied_quantile():
    def priced(frame):
        return frame.assign(risk=frame["debt"] + frame["income"]).drop(columns="income")

    costs, unseen = {"costs": {"under": 4, "over": 1}}, priced(make_loans(5000))
    model = run(costs, ["ridge"], data=priced(LOANS), positive=None).best_model()
    assert (unseen["risk"] <= model.predict(unseen)).mean() == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize(
    ("decision", "metric", "words"),
    [
        ({"threshold": "auto"}, "roc_auc", "does not depend on the threshold"),
        ({"threshold": "auto"}, "recall", "Use a constraint"),
        ({"costs": {"false_negative": 5}}, None, 'always answering "bad" wins'),
        ({"costs": {"matrix": {"bda": {"good": 5}}}}, None, 'Did you mean "bad"'),
        (BY_AMOUNT, None, "missing or infinite in 1 of"),
    ],
)
def test_bad_decisions_are_refused_before_any_fit(decision, metric, words, fits):
    gappy = LOANS.assign(amount=LOANS["amount"].mask(LOANS.index == 3))
    with pytest.raises(FitRankError, match=words):
        run(decision, metric=metric, data=gappy, preprocessing="auto")
    assert not fits


def test_costs_never_guess_the_positive_class():
    with pytest.raises(ConfigError, match=r"data\.positive"):
        run(MISS_5, positive=None)


def test_a_constraint_that_no_model_meets_says_what_can_be_met():
    with pytest.raises(FitRankError, match=r"The most that would hold on new rows is 0\.\d+"):
        run({"threshold": {"precision": 0.95}}, exclude=["debt", "income"])


@pytest.mark.parametrize("name", ["screening", "spam", "fraud", "house_prices", "shops"])
def test_an_example_runs_and_its_winner_beats_the_baselines(name):
    verdict = runpy.run_path(str(EXAMPLES / f"{name}.py"))["results"].verdict()
    assert "no-better-than-baseline" not in [finding.code for finding in verdict.findings]
